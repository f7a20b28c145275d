"""Signs that are no fault in themselves, but go with failure: a long struggle, and doubt said again and again."""

import math
from collections.abc import Iterator

from codeagent_eval.analysis import speech
from codeagent_eval.analysis.context import DetectorContext, finding
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.analysis.signals import CHARACTERS_PER_TOKEN, doubts_of, effort_of
from codeagent_eval.core.model.findings import Finding, Severity

FEWEST_DOUBTS, COST_PER_DOUBT, MOST_DOUBT_COST = 3, 3, 45
USUAL_OVERHEAD, COST_PER_DOUBLING, MOST_STRUGGLE_COST = 8000, 25, 90
_LEAST_COST = 10


def doubt(context: DetectorContext, request: UserRequest) -> Iterator[Finding]:
    """Only where it changed something: to voice doubt in an answer is just honest."""
    doubts = doubts_of(request)
    count = sum(times for _, times in doubts)
    if count < FEWEST_DOUBTS or not request.changes:
        return
    step = context.session.steps[doubts[-1][0] - 1]
    text = speech.prose(f"{step.thinking}\n{step.text}")
    said = speech.sentence_at(text, max(map(text.lower().rfind, speech.DOUBTS)))
    steps, cost = [number for number, _ in reversed(doubts)], min(MOST_DOUBT_COST, COST_PER_DOUBT * count)
    yield finding("doubt", Severity.MINOR, steps, cost, subject=_main_file(request), said=said, count=count)


def struggle(request: UserRequest) -> Iterator[Finding]:
    """What went into files or the answer is free, so a large task that goes smoothly costs nothing."""
    tokens = effort_of(request)
    if tokens <= USUAL_OVERHEAD or not request.step_calls:
        return
    kept = (len(request.final_message) + sum(len(each.new) for each in request.changes)) // CHARACTERS_PER_TOKEN
    overhead = tokens - kept
    if overhead <= max(USUAL_OVERHEAD, tokens / 2):
        return
    cost = min(MOST_STRUGGLE_COST, _LEAST_COST + COST_PER_DOUBLING * math.log2(overhead / USUAL_OVERHEAD))
    subject = _main_file(request) if request.changes else request.prompt
    yield finding("struggle", Severity.MINOR, [request.first], cost, subject=subject, tokens=tokens, kept=kept)


def _main_file(request: UserRequest) -> str:
    return (request.code_changes or request.changes)[-1].file.path
