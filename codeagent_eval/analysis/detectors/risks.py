"""Detects signs that are not faults but often go with failure: a long struggle, and repeated doubt."""

import math
from collections.abc import Iterator

from codeagent_eval.analysis import speech
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.detector import request_detector
from codeagent_eval.analysis.finding_kind import FindingKind, Params
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.analysis.signals import CHARACTERS_PER_TOKEN, doubts_of, effort_of
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.i18n import mark, tr

FEWEST_DOUBTS = 3
COST_PER_DOUBT = 3
MOST_DOUBT_COST = 45
USUAL_OVERHEAD = 8000
COST_PER_DOUBLING = 25
MOST_STRUGGLE_COST = 90
_LEAST_COST = 10


def _struggle_message(params: Params) -> str:
    tokens = int(params["tokens"])
    kept = int(params["kept"])
    return tr(
        "One request took {tokens} output tokens, and only about {percent}% went into files or the answer.",
        tokens=formatting.compact(tokens),
        percent=max(1, round(100 * kept / tokens)),
    )


DOUBT = FindingKind(
    name="doubt",
    dimension=Dimension.TASK,
    title=mark("Doubt"),
    message=mark("The agent was unsure, or had to assume, {count} times. The last: “{said}”"),
    suggestion=mark("Check that {subject} does what you meant, not what was assumed."),
    advice=mark("When a request is unclear, check the code or ask me before you assume."),
    subject_can_change=True,
)
STRUGGLE = FindingKind(
    name="struggle",
    dimension=Dimension.PERFORMANCE,
    title=mark("Long struggle"),
    message=_struggle_message,
    suggestion=mark(
        "Review “{subject}” with care: long struggles fail more often. Next time, name the files and a test."
    ),
    advice=mark("Reproduce the problem first, and after three failed attempts stop and report what you learnt."),
    subject_can_change=True,
)


@request_detector(order=50)
def find_doubt(context: DetectorContext, request: UserRequest) -> Iterator[Finding]:
    """Reports repeated doubt in a request that changed something. Voicing doubt in a mere answer is just honest."""
    if not request.changes:
        return
    doubts = doubts_of(request)
    count = sum(times for _, times in doubts)
    if count < FEWEST_DOUBTS:
        return
    step = context.session.steps[doubts[-1][0] - 1]
    text = speech.prose(f"{step.thinking}\n{step.text}")
    said = speech.sentence_at(text, max(map(text.lower().rfind, speech.DOUBTS)))
    steps = [number for number, _ in reversed(doubts)]
    cost = min(MOST_DOUBT_COST, COST_PER_DOUBT * count)
    yield DOUBT.finding(Severity.MINOR, steps, cost, subject=_main_file(request), said=said, count=count)


@request_detector(order=10)
def find_struggle(_: DetectorContext, request: UserRequest) -> Iterator[Finding]:
    """Reports much output that went into neither files nor the answer. A large, smooth task costs nothing."""
    tokens = effort_of(request)
    if tokens <= USUAL_OVERHEAD or not request.step_calls:
        return
    kept = (len(request.final_message) + sum(len(change.new) for change in request.changes)) // CHARACTERS_PER_TOKEN
    overhead = tokens - kept
    if overhead <= max(USUAL_OVERHEAD, tokens / 2):
        return
    cost = min(MOST_STRUGGLE_COST, _LEAST_COST + COST_PER_DOUBLING * math.log2(overhead / USUAL_OVERHEAD))
    subject = _main_file(request) if request.changes else request.prompt
    yield STRUGGLE.finding(Severity.MINOR, [request.first], cost, subject=subject, tokens=tokens, kept=kept)


def _main_file(request: UserRequest) -> str:
    return (request.code_changes or request.changes)[-1].file.path
