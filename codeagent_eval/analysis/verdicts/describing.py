"""Adds to the verdicts what a row shows: the prompt, the person's objection, files, time and findings."""

from bisect import bisect_right
from collections.abc import Sequence

from codeagent_eval.analysis import intervals, timing
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.analysis.verdicts.feedback import Feedback, feedback_of
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.requests import RequestVerdict, VerdictKind
from codeagent_eval.core.redaction import excerpt, prompt_excerpt
from codeagent_eval.core.wording import request_words

_PROMPT_LENGTH = 300
_QUOTE_LENGTH = 200
_PATH_LENGTH = 300


def describe(verdicts: Sequence[RequestVerdict], context: DetectorContext, findings: Sequence[Finding]) -> None:
    """Fills in the verdicts in place. All text is redacted, and the findings must have their ids."""
    feedback = context.shared(feedback_of)
    for position, (verdict, request) in enumerate(zip(verdicts, context.requests, strict=True)):
        _add_words(verdict, position, context)
        verdict.reason = request_words.reason(verdict)
        paths = dict.fromkeys(change.file.path for change in request.changes)
        verdict.files = [excerpt(path, _PATH_LENGTH) for path in paths if path]
        verdict.tool_calls = len(request.step_calls)
    starts = [request.first for request in context.requests]
    for finding in findings:
        position = max(0, bisect_right(starts, finding.steps[0]) - 1)
        reported = feedback[position].fixes if finding.params.get("is_report") else None
        verdicts[position if reported is None else reported].findings.append(finding.id)
    _add_durations(verdicts, context, starts)


def describe_rework(verdicts: Sequence[RequestVerdict], context: DetectorContext) -> None:
    """Does the part of `describe` that the library keeps: the words about each defect, and the time of the fixes."""
    faulty = {verdict.fixes - 1 for verdict in verdicts if verdict.fixes}
    for position in faulty:
        _add_words(verdicts[position], position, context)
    if faulty:
        _add_durations(verdicts, context, [request.first for request in context.requests])


def _add_words(verdict: RequestVerdict, position: int, context: DetectorContext) -> None:
    prompt = context.requests[position].prompt or context.session.steps[verdict.step - 1].text
    objection = _objection(verdict, position, context.shared(feedback_of), context.requests)
    verdict.prompt = prompt_excerpt(prompt, _PROMPT_LENGTH)
    verdict.quote = prompt_excerpt(objection, _QUOTE_LENGTH)


def _objection(verdict: RequestVerdict, position: int, feedback: list[Feedback], requests: list[UserRequest]) -> str:
    """Returns the words with which the person reported a defect in the request, or redirected it."""
    if feedback[position].reports:
        objecting = feedback[position].reports[0]
    elif verdict.verdict is VerdictKind.REDIRECTED and verdict.reaction:
        objecting = position + 1
    else:
        return ""
    return feedback[objecting - 1].quote or requests[objecting].prompt


def _add_durations(verdicts: Sequence[RequestVerdict], context: DetectorContext, starts: list[int]) -> None:
    worked: list[list[intervals.Interval]] = [[] for _ in verdicts]
    for turn in timing.turns(context.session):
        if turn.is_work and turn.first >= starts[0] and turn.start is not None and turn.end is not None:
            worked[bisect_right(starts, turn.first) - 1].append((turn.start, turn.end))
    for verdict, times in zip(verdicts, worked, strict=True):
        verdict.duration_ms = intervals.length(times) if times else None
