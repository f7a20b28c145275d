"""Detects signs that are not faults but often go with failure: a long struggle, and repeated doubt."""

import math
from collections.abc import Iterator

from codeagent_eval.analysis import speech
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.detector import request_detector
from codeagent_eval.analysis.finding_kind import FindingKind, Params
from codeagent_eval.analysis.hinted_pattern import HintedPattern
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.analysis.signals import CHARACTERS_PER_TOKEN, doubts_in, doubts_of, effort_of
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

FEWEST_DOUBTS = 3
COST_PER_DOUBT = 3
MAX_DOUBT_COST = 45
USUAL_OVERHEAD = 5000
COST_PER_DOUBLING = 25
MAX_STRUGGLE_COST = 90
FEWEST_SETBACKS = 3
CHANGES_PER_SETBACK = 5
"""A large task meets more setbacks even when it goes well, so one more is allowed for this many changes."""
LONG_HUNT_CALLS = 25
SMALL_FIX_LINES = 30
_LEAST_COST = 10
_NAMES_A_FAULT = lazy_pattern(r"(?i)\b(?:fix|bugs?|issue|errors?|fail\w*|broken|crash\w*)\b|修复|报错|失败|バグ|修正")
_ASKS_FOR_A_SURVEY = lazy_pattern(r"(?i)\b(?:review|audit|survey|research|explore)\b|审查|评审|调研|レビュー")
_OPENING = 120
# These words are ordinary in thinking aloud, so it takes three of them to make one doubt.
_MUSINGS = frozenset({"maybe", "perhaps", "confusing", "也许", "或许"})
_MUSINGS_PER_DOUBT = 3
_SECOND_THOUGHT = HintedPattern(
    r"Wait[,.!—]|[Bb]ut wait|Hmm|等等[，,]|不对[，,]", hints=("Wait", "ut wait", "Hmm", "等等", "不对")
)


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
    texts = [f"{step.thinking}\n{step.text}" for step in (context.session.steps[number - 1] for number, _ in doubts)]
    matches = [match for text in texts for match in doubts_in(text)]
    musings = sum(match[0] in _MUSINGS for match in matches)
    if count - musings + musings // _MUSINGS_PER_DOUBT < FEWEST_DOUBTS:
        return
    said = speech.sentence_at(speech.prose(texts[-1]), matches[-1].start())
    steps = [number for number, _ in reversed(doubts)]
    cost = min(MAX_DOUBT_COST, COST_PER_DOUBT * count)
    yield DOUBT.finding(Severity.MINOR, steps, cost, subject=_main_file(request), said=said, count=count)


@request_detector(order=10)
def find_struggle(_: DetectorContext, request: UserRequest) -> Iterator[Finding]:
    """Reports much output that went into setbacks or a long hunt, and not into files or the answer."""
    tokens = effort_of(request)
    if tokens <= USUAL_OVERHEAD or not request.step_calls:
        return
    kept = (len(request.final_message) + sum(len(change.new) for change in request.changes)) // CHARACTERS_PER_TOKEN
    overhead = tokens - kept
    if overhead <= max(USUAL_OVERHEAD, tokens / 2):
        return
    fewest_setbacks = FEWEST_SETBACKS + len(request.changes) // CHANGES_PER_SETBACK
    if not _is_long_hunt(request) and not _has_setbacks(request, fewest_setbacks):
        return
    cost = min(MAX_STRUGGLE_COST, _LEAST_COST + COST_PER_DOUBLING * math.log2(overhead / USUAL_OVERHEAD))
    subject = _main_file(request) if request.changes else request.prompt
    yield STRUGGLE.finding(Severity.MINOR, [request.first], cost, subject=subject, tokens=tokens, kept=kept)


def _is_long_hunt(request: UserRequest) -> bool:
    """Tells whether a small fix took very many calls. A review is meant to read much and change little."""
    if len(request.step_calls) < LONG_HUNT_CALLS:
        return False
    if not 0 < sum(change.size for change in request.code_changes) <= SMALL_FIX_LINES:
        return False
    return bool(_NAMES_A_FAULT.search(request.prompt)) and not _ASKS_FOR_A_SURVEY.search(request.prompt[:_OPENING])


def _has_setbacks(request: UserRequest, fewest: int) -> bool:
    """Counts the steps at which a check failed, and the times that the agent had second thoughts or voiced doubt."""
    setbacks = len({check.step for check in request.checks if check.passed is False})
    if setbacks < fewest:
        replies = [step.thinking + step.text for _, step in request.replies]
        setbacks += len(_SECOND_THOUGHT.findall("\n".join(replies)))
    return setbacks >= fewest or setbacks + sum(times for _, times in doubts_of(request)) >= fewest


def _main_file(request: UserRequest) -> str:
    return (request.code_changes or request.changes)[-1].file.path
