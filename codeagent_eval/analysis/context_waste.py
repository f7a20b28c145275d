"""Measures the tokens that a conversation paid for needlessly, because it went on after its work was done.

The figures are in tokens, and err on the low side. A finding weighs them, and a lesson prices them.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct

from codeagent_eval.analysis.changes import TrackedFile
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.core.model.session import StepKind, Usage

CACHE_LIFE_MS = 300_000
LONG_CACHE_LIFE_MS = 3_600_000
KEPT_AFTER_COMMIT = 200_000
"""This many tokens are taken to be needed by work that follows on from a commit. It is a usual model's whole window."""
KEPT_FOR_NEW_TOPIC = 50_000
"""This many tokens, beyond those that the session started with, are taken to be needed by work on other files."""
FEWEST_TOKENS = 50_000
"""Carrying or rewriting fewer tokens than this is not worth a fresh start."""
_SAME_TOPIC_SHARE = 0.2
_SHRUNK_SHARE = 0.7
_TYPED = (StepKind.PROMPT, StepKind.COMMAND)


class ModelCall(NamedTuple):
    step: int
    usage: Usage


class Carried(NamedTuple):
    """Says that finished work was sent again with every call of a stretch from the position `first` on."""

    prompt_step: int
    tokens: int
    first: int


class Rewrite(NamedTuple):
    """Says that a call paid for tokens in full, because the cache had expired while the person was away."""

    call: ModelCall
    tokens: int


class Stretch(Struct, gc=False):
    """Holds a run of the main agent's model calls with no compaction, so that each sends all that came before."""

    calls: list[ModelCall]
    carried: list[Carried] = []
    """No token is in two of these."""
    rewrites: list[Rewrite] = []


def stretches_of(context: DetectorContext) -> list[Stretch]:
    """Returns the session's stretches, each with what it wasted. Get them through `context.shared`."""
    stretches = [Stretch(calls) for calls in _calls_between_compactions(context)]
    for stretch in stretches:
        if stretch.calls[-1].usage.tokens.prompt >= FEWEST_TOKENS:
            stretch.carried = list(_carried(stretch.calls, context))
            stretch.rewrites = list(_rewrites(stretch.calls, context))
    return stretches


def _calls_between_compactions(context: DetectorContext) -> Iterator[list[ModelCall]]:
    """Splits the calls at each compaction, and wherever the context shrank, since not every log records one."""
    records = {record.request: record for record in context.session.usage if record.tokens.prompt}
    calls: list[ModelCall] = []
    for request in context.requests:
        for number, step in request.numbered():
            usage = records.pop(step.request or "", None) if step.kind is StepKind.REPLY else None
            has_shrunk = calls and usage and usage.tokens.prompt < _SHRUNK_SHARE * calls[-1].usage.tokens.prompt
            if calls and (has_shrunk or step.kind is StepKind.COMPACTION):
                yield calls
                calls = []
            if usage:
                calls.append(ModelCall(number, usage))
    if calls:
        yield calls


def _carried(calls: list[ModelCall], context: DetectorContext) -> Iterator[Carried]:
    """Finds the prompts at which a fresh start was due: those after a commit, and those that turn to other files."""
    steps = [call.step for call in calls]
    requests = _requests_with(steps, context)
    files = [_code_changed(request) for request in requests]
    last_changed = {file: position for position, its_files in enumerate(files) for file in its_files}
    committing = {context.request_at(step).first for step in context.work_log.commit_steps}
    kept_for_new_topic = context.requests[0].spent[0][1].prompt if context.requests[0].spent else 0
    kept_for_new_topic += KEPT_FOR_NEW_TOPIC
    earlier: set[TrackedFile] = set()
    still_in_use: set[TrackedFile] = set()
    dropped = 0
    for position, (before, request) in enumerate(pairwise(requests), 1):
        earlier |= files[position - 1]
        still_in_use |= files[position - 1]
        still_in_use -= {file for file in files[position - 1] if last_changed[file] < position}
        is_new_topic = files[position] and len(still_in_use) < _SAME_TOPIC_SHARE * len(earlier)
        if is_new_topic and earlier.isdisjoint(files[position]):
            kept = kept_for_new_topic
        elif before.first in committing:
            kept = KEPT_AFTER_COMMIT
        else:
            continue
        first = bisect_left(steps, request.first)
        size = min(calls[first - 1].usage.tokens.prompt, calls[first].usage.tokens.prompt)
        needless = size - kept - dropped
        if needless >= FEWEST_TOKENS:
            dropped += needless
            yield Carried(request.first, needless, first)


def _requests_with(steps: list[int], context: DetectorContext) -> list[UserRequest]:
    """Returns the requests that hold any of the steps, which are in order."""
    requests = []
    position = 0
    while position < len(steps):
        requests.append(context.request_at(steps[position]))
        position = bisect_right(steps, requests[-1].last, position + 1)
    return requests


def _code_changed(request: UserRequest) -> set[TrackedFile]:
    """Leaves out prose, since carrying out a plan that was just written is no new topic."""
    return {change.file for change in request.changes if not change.file.is_prose}


def _rewrites(calls: list[ModelCall], context: DetectorContext) -> Iterator[Rewrite]:
    if not any(call.usage.tokens.cache_read for call in calls):
        return  # There is no cache, or the log does not show it.
    for (before_step, before), call in pairwise(calls):
        usage = call.usage
        if usage.model != before.model or not before.timestamp:
            continue
        life = LONG_CACHE_LIFE_MS if before.cache_write_1h else CACHE_LIFE_MS
        missed = min(before.tokens.prompt, usage.tokens.prompt) - usage.tokens.cache_read
        if missed < FEWEST_TOKENS:
            continue
        # A slow tool or a long reply is no pause, and no fresh start could have avoided it.
        between = context.session.steps[before_step : call.step - 1]
        came_back = max((step.timestamp or 0 for step in between if step.kind in _TYPED), default=0)
        if came_back - before.timestamp >= life:
            yield Rewrite(call, missed)
