"""Works out a session's grade in the list, and whether it needs attention."""

from typing import TYPE_CHECKING, NamedTuple

import msgspec

from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.analysis.verdicts.judged import with_judge_verdict, with_rules_scores
from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.changes import Fate
from codeagent_eval.core.model.findings import BAD_ENDINGS, Finding, Mark, Severity, Status, Verdict
from codeagent_eval.core.model.request_records import RequestRecord, record_of
from codeagent_eval.core.model.requests import RequestVerdict, figures_of
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.model.summary import IDLE_TIMEOUT_MS, Summary
from codeagent_eval.core.pricing.prices import Spend
from codeagent_eval.core.text.grades import grade_of
from codeagent_eval.grading.rules import result_of
from codeagent_eval.library.views.details import analysis_of
from codeagent_eval.store.grades import GradeState
from codeagent_eval.store.labels import Labels, ReviewPoint

if TYPE_CHECKING:
    from codeagent_eval.grading.evidence import RulesGrade

_STEPS_WORTH_A_PREVIEW = 300  # shorter sessions are read again faster than the panel paints
_SOONEST_REGRADE_MS = 1000


class RowGrade(NamedTuple):
    """Holds what grading stores beside a session's summary."""

    state: GradeState
    preview: str | None
    """Only a long session has one, and only once its syntax is checked."""
    requests: list[RequestRecord] | None
    """This is `None` if the session could not be read, so that its stored records stand."""
    detected: list[Finding] | None = None
    """This is not stored. It is `RulesGrade.detected`, which saves other passes running the detectors."""


def grade_row(summary: Summary, session: Session, spend: Spend, labels: Labels, check_syntax: bool) -> RowGrade:
    """Fills in the summary's grade, and returns what is stored beside it."""
    from codeagent_eval.grading.evidence import rules_grade  # a scan that finds nothing new does without it
    from codeagent_eval.library.index.live_state import set_live_state

    is_long = len(session.steps) >= _STEPS_WORTH_A_PREVIEW
    has_preview = is_long and check_syntax  # A bulk import leaves it to the second pass, with the syntax check.
    conditions = Conditions(
        dismissed=labels.dismissed, corrections=labels.corrections, git=labels.git, check_syntax=check_syntax
    )
    found = by_rules = rules_grade(session, conditions, spend, worded=has_preview)
    if labels.readings:
        found = rules_grade(
            session, msgspec.structs.replace(conditions, readings=labels.readings), spend, worded=has_preview
        )
    # The grade ignores a judge's readings, so that rows are comparable. All else in the row follows them.
    summary.score = by_rules.score
    summary.grade = grade_of(by_rules.score)
    summary.outcome = found.outcome
    summary.finding_kinds = found.kinds
    summary.severity = found.severity
    summary.fate = labels.git.fate or (Fate.UNKNOWN if found.has_work else Fate.NO_CHANGES)
    summary.judge_verdict = labels.judge_verdict(session)
    requests = with_judge_verdict(found.requests, summary.judge_verdict)
    _set_figures(summary, requests)
    now = now_ms()
    set_live_state(summary, session, now, labels.review)
    set_mark(summary, labels.mark)
    set_reviewed(summary, labels.review is not None and not _has_new_trouble(session, found, labels.review))
    due_at = None
    if summary.status is Status.IN_PROGRESS:
        due_at = max((session.updated_at or summary.updated_at or 0) + IDLE_TIMEOUT_MS, now + _SOONEST_REGRADE_MS)
        if session.awaits_permission_at is not None and session.awaits_permission_at > now:
            due_at = min(due_at, session.awaits_permission_at)
    awaits_second_pass = found.awaits_syntax_check or (is_long and not has_preview)
    state = GradeState(session.steps[-1].id if session.steps else None, due_at, awaits_second_pass)
    step_ids = [step.id for step in session.steps]
    # A fork with no turn of its own is graded on its parent's requests, which must not count twice.
    own = (request for request in requests if request.step > session.copied_steps)
    records = [record_of(request, step_ids, summary.ended_at) for request in own]
    if not has_preview:
        return RowGrade(state, None, records, by_rules.detected)
    rules = result_of(session, spend, by_rules.appraisal)
    if labels.readings:
        rules = with_rules_scores(result_of(session, spend, found.appraisal), rules)
    preview = analysis_of(session, spend, rules)
    preview.rules.requests = requests
    return RowGrade(state, msgspec.json.encode(preview).decode(), records, by_rules.detected)


def set_mark(summary: Summary, verdict: Verdict | None) -> None:
    """Puts the user's verdict in the row. The note stays out of it, and the catalogue adds that when it lists."""
    summary.mark = Mark(verdict=verdict) if verdict else None
    set_reviewed(summary, summary.reviewed)


def set_reviewed(summary: Summary, reviewed: bool) -> None:
    summary.reviewed = reviewed
    summary.needs_attention = _is_troubled(summary) and not reviewed and summary.status is not Status.IN_PROGRESS


def _is_troubled(summary: Summary) -> bool:
    """Tells whether the session went wrong. The user's mark decides that, then a judge's result, then the rules."""
    if summary.mark:
        return summary.mark.verdict is Verdict.FAILED
    if summary.judge_verdict:
        # That the work succeeded does not undo a critical action, such as a leak.
        return summary.judge_verdict is Verdict.FAILED or summary.severity is Severity.CRITICAL
    return summary.status in BAD_ENDINGS or summary.severity in (Severity.MAJOR, Severity.CRITICAL)


def _set_figures(summary: Summary, requests: list[RequestVerdict]) -> None:
    figures = figures_of(requests)
    summary.requests = figures.requests
    summary.needed_fix = figures.needed_fix
    summary.first_tries = figures.first_tries
    summary.first_try_rate = figures.first_try_rate
    summary.rework_usd = figures.rework_cost.whole_usd


def _has_new_trouble(session: Session, found: "RulesGrade", seen: ReviewPoint) -> bool:
    """Tells whether a serious finding or a bad ending came after the review. If its step was rewound, any did."""
    numbers = {step.id: number for number, step in enumerate(session.steps, 1)}
    reviewed = numbers.get(seen.step_id or "", 0)
    if numbers.get(found.last_serious_step_id or "", 0) > reviewed:
        return True
    ending = found.outcome
    if ending is None or ending.status not in BAD_ENDINGS:
        return False
    return ending.status != seen.status or (ending.step or len(session.steps)) > reviewed
