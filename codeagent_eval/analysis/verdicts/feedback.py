"""Works out what the person said about each request, and which request each defect report is about."""

from msgspec import Struct

from codeagent_eval.analysis import speech
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.reactions import read_reactions
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.analysis.verdicts.extents import extent_of
from codeagent_eval.core.model.reactions import Reaction
from codeagent_eval.core.model.requests import RequestCorrection, RequestReading, VerdictKind
from codeagent_eval.core.model.session import CallStatus, StepKind
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

_NO_CORRECTION = RequestCorrection()
_WORDS_READ = 1500
_SHORTEST_EXPLANATION = 400
_COMMITS = lazy_pattern(
    r"\bgit(?: +-[Cc] +\S+)* +(?:commit|push)\b|\bgh +pr +(?:create|merge)\b|\bjj +(?:commit|git push)\b"
)
_SOMETHING_FAILS = (
    r"\b(?:fail|error|crash|broke|bug|exception|traceback|panic|regress|still\b)"
    r"|(?:not|n't) (?:work|build|compil|show|load)"
    r"|报错|失败|崩溃|还是|仍然|不工作|没反应|エラー|失敗|動かな|動きませ|落ち|まだ"
)


class Feedback(Struct, gc=False):
    """Holds what the person said about one request, after a judge's reading and the user's corrections."""

    step: int
    """This is the step of the request's prompt."""
    correction: RequestCorrection
    judged: RequestReading | None = None
    """This is a judge's reading, unless the request has had more work or a reaction since."""
    reaction: Reaction | None = None
    quote: str = ""
    """These are the words in the next message that object."""
    reports: list[int] = []
    """These are the positions of the requests whose prompts report a defect in this one."""
    fixes: int | None = None
    """This is the position of the request in which this one's prompt reports a defect."""


def feedback_of(context: DetectorContext) -> list[Feedback]:
    """Returns the feedback on each of the context's requests. Get it from `context.shared`."""
    feedback = []
    positions: dict[str | None, int] = {}
    readings = {reading.step_id: reading for reading in context.readings}
    for position, request in enumerate(context.requests):
        step = prompt_step(request)
        step_id = context.session.steps[step - 1].id
        positions[step_id] = position
        judged = readings.get(step_id)
        if judged and judged.extent != extent_of(context, position):
            judged = None
        feedback.append(Feedback(step, context.corrections.get(step_id, _NO_CORRECTION), judged))
    if len(feedback) > 1:
        for earlier, reading, following in zip(
            feedback, read_reactions(context)[1:], context.requests[1:], strict=False
        ):
            if earlier.judged:
                earlier.reaction = earlier.judged.reaction
                earlier.quote = _objecting_words(earlier.judged, following.prompt)
            else:
                earlier.reaction = reading.reaction if reading else Reaction.NONE
                earlier.quote = reading.quote if reading else ""
            earlier.reaction = earlier.correction.reaction or earlier.reaction
        _assign_reports(context.requests, feedback, positions)
    return feedback


def commits(request: UserRequest) -> bool:
    """Tells whether the agent committed, pushed or opened a pull request."""
    calls = (step_call.call for step_call in request.step_calls)
    return any(call.status is CallStatus.OK and _COMMITS.search(call.command or "") for call in calls)


def prompt_step(request: UserRequest) -> int:
    """Returns the step that the person typed. Harness text or a command such as `/clear` may come before it."""
    command = None
    for number, step in request.numbered():
        if step.kind is StepKind.PROMPT:
            return number
        if step.kind is StepKind.REPLY:
            break
        if step.kind is StepKind.COMMAND:
            command = number
    return command or request.first


def _objecting_words(reading: RequestReading, message: str) -> str:
    """Returns the judge's quote if it is from the person's message, since it is shown as their words."""
    return reading.quote if " ".join(reading.quote.split()) in " ".join(message.split()) else ""


def _assign_reports(requests: list[UserRequest], feedback: list[Feedback], positions: dict[str | None, int]) -> None:
    """Links each defect report to the request that it is about. A verdict that the user set overrules the reports.

    `positions` maps the id of each request's step to the request's position.
    """
    last_work: int | None = None
    for position, previous in enumerate(feedback[:-1]):
        if requests[position].has_changes:
            last_work = position
        if previous.reaction is not Reaction.DEFECT:
            continue
        is_about_previous = last_work in (None, position) or _is_disputed(requests[position], requests[position + 1])
        subject = position if is_about_previous or last_work is None else last_work
        if previous.judged:
            subject = positions.get(previous.judged.about_step_id, subject)
        verdict = feedback[subject].correction.verdict
        if verdict is None or verdict.went_wrong:
            feedback[subject].reports.append(position + 1)
            feedback[position + 1].fixes = subject
        elif not previous.correction.reaction:
            previous.reaction = Reaction.REDIRECT if verdict is VerdictKind.REDIRECTED else Reaction.NONE


def _is_disputed(unchanged: UserRequest, report: UserRequest) -> bool:
    """Tells whether a report is about what a request that changed nothing claimed, and not about the earlier work."""
    is_local_command = not (unchanged.prompt or unchanged.step_calls)
    if is_local_command or commits(unchanged):
        return False
    message = unchanged.final_message[:_WORDS_READ]
    if speech.statement(speech.CLAIMS_SUCCESS, message, unconditional=True) and unchanged.step_calls:
        return True
    return len(message) >= _SHORTEST_EXPLANATION and not speech.says(_SOMETHING_FAILS, report.prompt[:_WORDS_READ])
