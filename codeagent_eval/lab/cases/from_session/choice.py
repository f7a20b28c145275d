"""Chooses the request that a draft is made of."""

from typing import NamedTuple

from codeagent_eval.analysis.changes import Role
from codeagent_eval.analysis.checks import Check, CheckKind
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.analysis.session_analysis import SessionAnalysis
from codeagent_eval.analysis.verdicts.feedback import feedback_of
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.findings import Verdict
from codeagent_eval.core.text.formatting import join_sentences
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.lab.cases.from_session.prompt import prompt_of
from codeagent_eval.lab.cases.from_session.source import DraftSource

_SHORTEST_CLEAR_PROMPT = 40


class ChosenRequest(NamedTuple):
    number: int
    request: UserRequest
    fixes: list[int]
    """These are the numbers of the later requests that mended it."""
    checks: list[Check]
    """These ran during it, or after it and before the next change."""
    note: str


class _Merits(NamedTuple):
    """Holds what makes a request worth a case, the weightiest first."""

    has_work: bool
    shipped_with_tests: bool
    went_wrong: bool
    is_clear: bool
    changed_code: bool
    ran_tests: bool
    is_first_try: bool


def choose_request(source: DraftSource, analysis: SessionAnalysis) -> ChosenRequest:
    """Returns the request that the user named, or else the most useful one. Raises `InputError`."""
    context = analysis.context
    total = len(context.requests)
    if source.request is None:
        merits = {number: _merits(source, analysis, number) for number in range(1, total + 1)}
        number = max(merits, key=merits.__getitem__)
        how = tr("To choose another, pass --request N, or use the button on its row in the window.")
        note = join_sentences(_why(merits[number]).format(n=number, total=total), how)
    elif 1 <= source.request <= total:
        number = source.request
        note = tr("This is request {n} of {total}.", n=number, total=total)
    else:
        raise InputError(trn("The session has only {n} request.", "The session has only {n} requests.", total))
    request = context.requests[number - 1]
    if not request.is_answered:
        raise InputError(tr("The agent did nothing for request {n}, so there is nothing to make a case of.", n=number))
    return ChosenRequest(number, request, _fixes(context, number), _checks(context, number), note if total > 1 else "")


def _merits(source: DraftSource, analysis: SessionAnalysis, number: int) -> _Merits:
    context = analysis.context
    request = context.requests[number - 1]
    verdict = analysis.verdicts[number - 1]
    roles = {change.file.role for change in request.changes}
    commits = source.repository.shipping.commits if source.repository else []
    is_committed = any(number in commit.requests and not commit.reverted_by for commit in commits)
    is_marked_bad = (source.verdict or source.mark) is Verdict.FAILED and request is context.last_worked_request
    return _Merits(
        has_work=request.is_answered and (request.has_changes or request is context.last_worked_request),
        shipped_with_tests=is_committed and {Role.CODE, Role.TEST} <= roles,
        went_wrong=verdict.verdict.went_wrong or is_marked_bad,
        is_clear=bool(request.prompt) and len(prompt_of(context, number).text) >= _SHORTEST_CLEAR_PROMPT,
        changed_code=Role.CODE in roles,
        ran_tests=any(check.kind is CheckKind.TEST for check in request.checks),
        is_first_try=not verdict.is_rework,
    )


def _why(merits: _Merits) -> str:
    if merits.shipped_with_tests:
        return tr("This is request {n} of {total}, chosen because it was committed with tests.")
    if merits.went_wrong:
        return tr("This is request {n} of {total}, chosen because it went wrong.")
    return tr("This is request {n} of {total}, chosen because it gives the most to check.")


def _fixes(context: DetectorContext, number: int) -> list[int]:
    feedback = context.shared(feedback_of)
    positions = [number - 1]
    for position in positions:
        positions += feedback[position].reports
    return sorted(position + 1 for position in positions[1:])


def _checks(context: DetectorContext, number: int) -> list[Check]:
    checks = list(context.requests[number - 1].checks)
    for later in context.requests[number:]:
        if later.has_changes:
            break
        checks += later.checks
    return checks
