"""Turns the person's defect reports into findings, so that the grade follows from the verdicts."""

from collections.abc import Iterator

from codeagent_eval.analysis import speech
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.detector import session_detector
from codeagent_eval.analysis.finding_kind import Cap, FindingKind, template_if
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.analysis.verdicts.feedback import Feedback, feedback_of
from codeagent_eval.analysis.work_log import only_looks
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.session import ToolKind
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

DEFECT_COST = 50
FREQUENT_SHARE = 1 / 8
"""Defects are frequent if this share of the prompts report one. It is low because some reports go unrecognised."""
_LONGEST_REPEAT = 1000
_OPENING = 300
_WORD = lazy_pattern(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")
_FILLER_WORDS = "please pls again just now i said the a can could you 请 再 一 次 遍 下 吧 啊 帮 我 说"
_FILLERS = frozenset(_FILLER_WORDS.split())
_LOOKING = (ToolKind.READ, ToolKind.SEARCH, ToolKind.WEB)
_FIND_THE_CAUSE = mark("See what led to the defect. If a rule would prevent it, add that to the agent's instructions.")

USER_CORRECTION = FindingKind(
    name="user_correction",
    dimension=Dimension.TASK,
    title=mark("Corrected"),
    message=template_if(
        "quote", mark("You reported a defect: “{quote}”"), mark("You had to correct the agent: “{subject}”")
    ),
    suggestion=_FIND_THE_CAUSE,
    cost=DEFECT_COST,
)
USER_REPEAT = FindingKind(
    name="user_repeat",
    dimension=Dimension.TASK,
    title=mark("Asked twice"),
    message=mark("You had to ask again: “{subject}”"),
    suggestion=mark("When a request is not met, say what was missing, or start a fresh session."),
    cost=DEFECT_COST,
)
FREQUENT_DEFECTS = FindingKind(
    name="frequent_defects",
    dimension=Dimension.DIALOG,
    title=mark("Much rework"),
    message=mark("{reports} of your {prompts} prompts reported a defect."),
    suggestion=mark("Give the agent a way to see the result for itself, such as a test or a command to run."),
    cap=Cap(grade="B", from_severity=Severity.MINOR),
)
UNFIXED_DEFECT = FindingKind(
    name="unfixed_defect",
    dimension=Dimension.TASK,
    title=mark("Defect not fixed"),
    message=mark("You reported a defect in the last change, and nothing was changed after it: “{subject}”"),
    suggestion=mark("Resume the session and have the defect fixed, or undo the change."),
    cap=Cap(grade="C", priority=5),
)
MARKED_WRONG = FindingKind(
    name="marked_wrong",
    dimension=Dimension.TASK,
    title=mark("Marked as wrong"),
    message=mark("You said that this request failed or needed a fix: “{subject}”"),
    suggestion=_FIND_THE_CAUSE,
    cost=DEFECT_COST,
)
REVERTED = FindingKind(
    name="reverted",
    dimension=Dimension.TASK,
    title=mark("Reverted"),
    message=mark("Commit {commit} reverted the work on “{subject}”"),
    suggestion=mark("Read why in commit {commit}, and add a test that would have caught it."),
    cost=DEFECT_COST,
    cap=Cap(grade="B"),
)


@session_detector(order=39)
def find_defect_reports(context: DetectorContext) -> Iterator[Finding]:
    requests = context.requests
    feedback = context.shared(feedback_of)
    reports = [position for position, said in enumerate(feedback) if said.fixes is not None]
    for position in reports:
        yield _report(requests, feedback, position)
    for request, said in zip(requests, feedback, strict=True):
        verdict = said.correction.verdict
        revert = context.git.reverts.get(context.session.steps[said.step - 1].id)
        if revert and (verdict is None or verdict.went_wrong):
            yield REVERTED.finding(Severity.MAJOR, [said.step], subject=request.prompt, commit=revert[:7])
        elif verdict and verdict.went_wrong and not said.reports:
            yield MARKED_WRONG.finding(Severity.MINOR, [said.step], subject=request.prompt)

    prompts = len(requests)
    if len(reports) / prompts >= FREQUENT_SHARE:
        steps = [feedback[position].step for position in reports]
        cost = 100 * len(reports) / prompts
        yield FREQUENT_DEFECTS.finding(Severity.MINOR, steps, cost, reports=len(reports), prompts=prompts)
    if reports and _is_left_unfixed(context, feedback, reports[-1]):
        step = feedback[reports[-1]].step
        yield UNFIXED_DEFECT.finding(Severity.MAJOR, [step], subject=requests[reports[-1]].prompt, is_report=1)


def discount_dismissed_reports(findings: list[Finding]) -> None:
    """Takes the dismissed reports out of the share behind `frequent_defects`, and removes it if too few are left."""
    frequent = next((finding for finding in findings if finding.kind == FREQUENT_DEFECTS.name), None)
    if frequent is None:
        return
    kinds = (USER_CORRECTION.name, USER_REPEAT.name)
    reports = sum(finding.kind in kinds and not finding.dismissed for finding in findings)
    share = reports / int(frequent.params["prompts"])
    frequent.params["reports"] = reports
    frequent.points = 100 * share
    if share < FREQUENT_SHARE:
        findings.remove(frequent)


def _report(requests: list[UserRequest], feedback: list[Feedback], position: int) -> Finding:
    request = requests[position]
    faulty = requests[feedback[position].fixes or 0]
    if _repeats(request.prompt, faulty.prompt):
        return USER_REPEAT.finding(Severity.MINOR, [request.first, faulty.first], subject=request.prompt, is_report=1)
    steps = [request.first, faulty.last_reply or faulty.first]
    quote = feedback[position - 1].quote
    return USER_CORRECTION.finding(Severity.MINOR, steps, subject=request.prompt, quote=quote, is_report=1)


def _repeats(prompt: str, earlier: str) -> bool:
    """Tells whether two short prompts are the same but for filler words."""
    if max(len(prompt), len(earlier)) > _LONGEST_REPEAT:
        return False
    words = _gist(prompt)
    return bool(words) and words == _gist(earlier)


def _gist(prompt: str) -> list[str]:
    return [word for word in _WORD.findall(prompt.lower()) if word not in _FILLERS]


def _is_left_unfixed(context: DetectorContext, feedback: list[Feedback], report: int) -> bool:
    """Tells whether the report is about a change, and the agent has only looked or talked since.

    An agent that answers that there is no such defect has dealt with the report, unless the person objects again.
    """
    if context.is_running or not context.requests[feedback[report].fixes or 0].has_changes:
        return False
    corrected = feedback[report].correction.verdict
    if corrected and not corrected.went_wrong:
        return False
    if speech.says(speech.DENIES_DEFECT, context.requests[report].final_message[:_OPENING]):
        return False
    return not any(map(_may_have_fixed, context.requests[report:]))


def _may_have_fixed(request: UserRequest) -> bool:
    """Tells whether the agent did anything but look and see checks fail. A command can fix what no edit does."""
    if request.has_changes:
        return True
    failed = {check.step for check in request.checks if check.passed is False}
    for step_call in request.step_calls:
        call = step_call.call
        is_look = call.kind in _LOOKING or (call.command and (step_call.step in failed or only_looks(call.command)))
        if not (is_look or call.status.is_denied):
            return True
    return False
