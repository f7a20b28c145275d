"""Works out a session's grade in the list, and whether it needs attention."""

from typing import TYPE_CHECKING

import msgspec

from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.findings import BAD_ENDINGS, Severity, Status
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.model.summary import SILENCE_MS, Summary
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


def grade_row(
    summary: Summary, session: Session, spend: Spend, labels: Labels, check_syntax: bool
) -> tuple[GradeState, str | None]:
    """Fills in the summary's grade. Returns when it must be worked out again, and a long session's preview."""
    from codeagent_eval.grading.evidence import rules_grade  # a scan that finds nothing new does without it

    is_long = len(session.steps) >= _STEPS_WORTH_A_PREVIEW
    found = rules_grade(session, Conditions(dismissed=labels.dismissed, check_syntax=check_syntax), worded=is_long)
    summary.score = found.score
    summary.grade = grade_of(found.score)
    summary.outcome = found.outcome
    summary.finding_kinds = found.kinds
    summary.severity = found.severity
    set_reviewed(summary, labels.review is not None and not _has_new_trouble(session, found, labels.review))
    due_at = None
    if summary.status is Status.IN_PROGRESS:
        due_at = max((session.updated_at or summary.updated_at or 0) + SILENCE_MS, now_ms() + _SOONEST_REGRADE_MS)
    state = GradeState(session.steps[-1].id if session.steps else None, due_at, found.awaits_syntax_check)
    if not is_long:
        return state, None
    preview = analysis_of(session, spend, result_of(session, spend, found.appraisal))
    return state, msgspec.json.encode(preview).decode()


def set_reviewed(summary: Summary, reviewed: bool) -> None:
    is_troubled = summary.status in BAD_ENDINGS or summary.severity in (Severity.MAJOR, Severity.CRITICAL)
    summary.reviewed = reviewed
    summary.needs_attention = is_troubled and not reviewed and summary.status is not Status.IN_PROGRESS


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
