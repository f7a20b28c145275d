"""Fits a session, or some of its requests, into a digest of a given size. This module decides what matters most."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.grading.digest.entries import DigestEntry
from codeagent_eval.grading.digest.net_change import FileEntry, FileKind
from codeagent_eval.grading.digest.request_entries import RequestEntries
from codeagent_eval.grading.digest.selection import Selection
from codeagent_eval.grading.digest.source import DigestSource, acts, calls_of_concern, interleave, risky_calls, views_of

SMALLEST_BUDGET = 1000
TASK_MESSAGES = 2
"""A prompt, a task file or a plan may be as long as this many other messages."""
_PREVIEW_SIZE = 200
_PROMPT_SIZE = 600
_LAST_WORDS_SIZE = 360
_VERDICT_SIZE = 220
_CALL_SIZE = 420
_TASK_SIZE = 800
_PROMPTS_READ = 8
_FILES_READ = 40
_AMPLE_ROOM = 12_000
_LEAST_REQUEST_SIZE = 40


class _Shares(NamedTuple):
    """Gives the parts of a digest's size that the evidence may take, and that are kept for the diff."""

    evidence: float
    diff: float


_SHARES = {
    None: _Shares(0.25, 0.28),
    Dimension.TASK: _Shares(0.25, 0.24),
    Dimension.CODE: _Shares(0.25, 0.6),
    Dimension.SECURITY: _Shares(0.45, 0.15),
    Dimension.DIALOG: _Shares(0.25, 0.0),
}


class DigestSize(NamedTuple):
    """Limits a digest, in characters."""

    total: int
    per_message: int


class Digest(Struct, frozen=True):
    """Holds the text that a judge is shown."""

    text: str
    steps: dict[int, str]
    """It maps the number of each step that is shown to the step's id."""
    requests: tuple[int, ...] = ()
    """These are the numbers of the requests whose prompt, check, last words and next prompt can all be read."""


def digest(source: DigestSource, budget: DigestSize, concern: Dimension | None = None) -> Digest:
    """Returns one digest that fits the budget, and prefers the entries that matter most to the `concern`."""
    return _Fitter(source, source.requests, concern).digest(budget)


def shrinking_digests(
    source: DigestSource,
    budget: DigestSize,
    concern: Dimension | None = None,
    requests: Sequence[RequestEntries] | None = None,
) -> list[Digest]:
    """Returns the digest, and then ones of half the size in turn, for a model whose context overflows.

    With `requests`, they are about those requests alone.
    """
    fitter = _Fitter(source, requests or source.requests, concern)
    digests = [fitter.digest(budget)]
    while (total := len(digests[-1].text) // 2) >= SMALLEST_BUDGET * 0.9:
        digests.append(fitter.digest(DigestSize(total, min(budget.per_message, total // 4))))
    return digests


def needed_to_read(source: DigestSource, request: RequestEntries, budget: DigestSize) -> list[tuple[DigestEntry, int]]:
    """Returns the entries without which a request cannot be judged, each with its least size."""
    following = source.requests[request.position + 1 : request.position + 2]
    prompts = _main_prompts(request) + [entry for each in following for entry in _main_prompts(each)]
    # Many prompts in a row share the room of two.
    prompt_size = max(_PREVIEW_SIZE, min(_PROMPT_SIZE, 4 * _PROMPT_SIZE // max(1, len(prompts))))
    wanted = [(entry, prompt_size) for entry in prompts] + [(entry, _LAST_WORDS_SIZE) for entry in request.last_words]
    wanted += [(entry, _VERDICT_SIZE) for entry in source.deciding_check(request)]
    return [(entry, min(size, budget.per_message)) for entry, size in wanted]


def _main_prompts(request: RequestEntries) -> list[DigestEntry]:
    """Returns a request's prompts, or the first and the last few if the user typed very many in a row."""
    return request.prompts[:1] + request.prompts[1:][1 - _PROMPTS_READ :]


class _Fitter:
    """Lists the entries of some requests by importance, once, and then fills digests of any size from the lists."""

    def __init__(self, source: DigestSource, requests: Sequence[RequestEntries], concern: Dimension | None) -> None:
        self._source = source
        self._requests = requests
        self._concern = concern
        self._is_part = len(requests) < len(source.requests)
        # The first request says what the session is for. After it, the later ones matter more.
        self._by_importance = [requests[0], *reversed(requests[1:])]
        self._positions = {request.position for request in requests}
        self._files = source.files_of(requests)
        self._evidence = self._own(source.serious_evidence())
        if concern is Dimension.SECURITY:
            self._evidence = interleave([self._evidence + risky_calls(requests)])
        self._prompts = [entry for request in self._by_importance for entry in request.prompts]
        self._last_words = [entry for request in reversed(requests) for entry in request.last_words]
        self._tasks = interleave(self._task_of(request) for request in self._by_importance)
        self._answers = [entry for request in reversed(requests) for entry in request.answers]
        self._last_checks = source.last_checks(requests)
        self._checks = interleave(source.checks_of(request) for request in reversed(requests))
        self._further = interleave([self._own(source.evidence_for(concern)), calls_of_concern(requests, concern)])
        self._commands = [entry for each in reversed(requests) for call, entry in reversed(each.calls) if acts(call)]
        self._views = views_of([file for file in self._files if file.kind is FileKind.SOURCE], requests)
        steps = {number for request in requests for number in request.steps}
        self._shipped = [entry for entry in source.shipped if steps.issuperset(entry.steps)]

    def digest(self, budget: DigestSize) -> Digest:
        selection = Selection(self._source, self._files, self._heading()[: budget.total // 8], budget.total)
        self._take_essentials(selection, budget)
        diff = self._main_files()
        diff_size = sum(len(file.written(sys.maxsize)) + 1 for file in diff[:_FILES_READ])
        for_diff = min(diff_size, round(_SHARES[self._concern].diff * budget.total))
        self._take_conversation(selection, budget, for_diff)
        self._take_task(selection, budget, for_diff)
        selection.take_files(diff, keep=selection.left - for_diff)
        self._take_remainder(selection, budget)
        readable = tuple(
            request.position + 1
            for request in self._requests
            if all(entry in selection for entry in request.prompts[:1])
            and all(selection.shows(*wanted) for wanted in needed_to_read(self._source, request, budget))
        )
        return Digest(selection.text(), {step: self._source.step_id(step) for step in selection.steps()}, readable)

    def _take_essentials(self, selection: Selection, budget: DigestSize) -> None:
        """Takes the first and last prompt, the ending, the last checks, the evidence and what shipped."""
        first, last = self._requests[0], self._requests[-1]
        preview = min(_PREVIEW_SIZE, budget.per_message)
        call_size = min(_CALL_SIZE, budget.per_message)
        selection.take_each([*first.prompts[:1], *last.timeline[-1:], *last.last_words, *last.prompts[-1:]], preview)
        if self._is_part:
            for request in self._requests:
                selection.take(needed_to_read(self._source, request, budget))
            before = self._source.requests[max(0, first.position - 1)]
            selection.take_each([*before.prompts[:1], *before.last_words], preview)
        selection.take_each(self._last_checks, call_size)
        for_evidence = round(_SHARES[self._concern].evidence * budget.total)
        selection.take_each(self._evidence, call_size, keep=selection.left - for_evidence)
        selection.take_each(self._shipped, preview, keep=selection.left - budget.total // 16)

    def _take_conversation(self, selection: Selection, budget: DigestSize, for_diff: int) -> None:
        """Takes every prompt, and then makes as many requests readable as there is room for."""
        selection.take_each(self._prompts, min(_PREVIEW_SIZE, budget.per_message), keep=for_diff // 2)
        selection.take_each(self._tasks[:1], min(_TASK_SIZE, budget.per_message), keep=for_diff // 2)
        # For those who read each request, a shorter diff is better than one more call.
        if self._concern in (None, Dimension.TASK) and len(self._requests) <= budget.total // _LEAST_REQUEST_SIZE:
            selection.take([each for one in self._requests for each in needed_to_read(self._source, one, budget)])
        for request in reversed(self._requests):
            if not selection.take(needed_to_read(self._source, request, budget), for_diff):
                break

    def _take_task(self, selection: Selection, budget: DigestSize, for_diff: int) -> None:
        """Takes the task files, the plans, the user's answers and each request's check, and lengthens the task."""
        call_size = min(_CALL_SIZE, budget.per_message)
        selection.take_each(self._tasks, min(_TASK_SIZE, budget.per_message), for_diff)
        selection.take_each(self._answers, call_size, max(for_diff, selection.left - budget.total // 6))
        checks = self._checks[: len(self._requests) + 1]
        selection.take_each(checks, call_size, max(for_diff, selection.left - budget.total // 8))
        for size in (budget.per_message // 2, budget.per_message):
            selection.take_each([*self._tasks, *self._prompts, *self._requests[-1].last_words[:1]], size, for_diff)
        if self._concern is not Dimension.SECURITY:
            for size in (budget.per_message * 3 // 2, budget.per_message * TASK_MESSAGES):
                selection.take_each([*self._tasks, *self._prompts], size, for_diff)

    def _take_remainder(self, selection: Selection, budget: DigestSize) -> None:
        """Spends what is left. Narration and the reading of files are shown only where room is ample."""
        per_message = budget.per_message
        call_size = min(per_message, max(_CALL_SIZE, per_message // 4))
        if self._concern is Dimension.DIALOG:
            for size in (per_message // 2, per_message):
                selection.take_each(self._last_words, size)
            replies = [entry for request in reversed(self._requests) for entry in reversed(request.replies)]
            selection.take_each(replies, per_message, keep=selection.left // 2)
        if self._concern is Dimension.SECURITY:
            selection.take_each([*self._evidence, *self._further], call_size, keep=selection.left // 4)
        selection.take_files(self._main_files(), keep=0 if self._concern is Dimension.CODE else selection.left // 3)
        selection.take_each([*self._evidence, *self._checks], call_size, keep=selection.left // 2)
        selection.take_files([file for file in self._files if file.kind is FileKind.TEST], keep=selection.left // 3)
        selection.take_each(self._shipped, _PREVIEW_SIZE)
        selection.take_each(self._last_words, per_message // 2)
        selection.take_each([*self._evidence, *self._answers, *self._checks, *self._further], call_size)
        selection.take_each(self._last_words, per_message)
        selection.take_files([file for file in self._files if file.kind <= FileKind.DOCUMENT])
        if self._concern in (None, Dimension.TASK, Dimension.CODE):
            selection.take_each(self._views, per_message, only_whole=True)
        selection.take_each(self._commands[: budget.total // 100], per_message // 2, only_whole=True)
        rest = [entry for request in self._requests for entry in request.timeline]
        if len(rest) <= budget.total // 20:
            selection.take([(entry, per_message) for entry in rest])
        selection.take_each(reversed(rest), call_size, keep=_AMPLE_ROOM)

    def _main_files(self) -> list[FileEntry]:
        """Returns the source and settings. If there are none, the work is the tests, the documents or the notes."""
        first_kind = min((file.kind for file in self._files), default=FileKind.SOURCE)
        last_kind = min(max(first_kind, FileKind.SETTINGS), FileKind.NOTES)
        return [file for file in self._files if file.kind <= last_kind]

    def _task_of(self, request: RequestEntries) -> list[DigestEntry]:
        """Returns what a request asks beyond its prompt: a task file, a plan, or the proposal that it says yes to."""
        entries = [*request.task_files, *request.plans]
        if request.is_go_ahead and request.position:
            before = self._source.requests[request.position - 1]
            entries += before.plans or before.replies[-1:]
        return entries

    def _own(self, entries: list[DigestEntry]) -> list[DigestEntry]:
        return [entry for entry in entries if entry.request in self._positions]

    def _heading(self) -> str:
        if not self._is_part:
            return self._source.facts
        first, last = self._requests[0].position + 1, self._requests[-1].position + 1
        return f"This is a part of the session: requests {first} to {last} of {len(self._source.requests)}."
