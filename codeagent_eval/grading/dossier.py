"""All that the cascade needs of a session, small enough to pass between processes."""

from msgspec import Struct

from codeagent_eval.analysis.code_check import check_code
from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.core import formatting, wording
from codeagent_eval.core.evaluation import CodeCheck, CodeStatus, Evaluation
from codeagent_eval.core.prices import Spend
from codeagent_eval.core.session import CallStatus, Session, ToolKind
from codeagent_eval.grading.digest import Budget, as_data, digest
from codeagent_eval.grading.rules import grade_by_rules

PANEL_BUDGET, SINGLE_BUDGET = Budget(8000, 1500), Budget(12_000, 2000)
_FAULTS_LISTED = 5


class Dossier(Struct, frozen=True, kw_only=True):
    rules: Evaluation
    """The rules' result, with the code check."""
    has_code: bool
    facts: str
    panel_digest: str
    single_digest: str


def compile_dossier(session: Session, spend: Spend, rubric: str, conditions: Conditions | None = None) -> Dossier:
    graded = session.own_part()
    rules = grade_by_rules(session, spend, rubric, conditions)
    rules.code_check = check_code(session)
    edits_files = any(call.kind in (ToolKind.WRITE, ToolKind.EDIT) for call in graded.calls)
    return Dossier(
        rules=rules,
        has_code=bool(rules.code_check) or edits_files,
        facts=_facts(graded, rules, rules.code_check),
        panel_digest=digest(session, PANEL_BUDGET),
        single_digest=digest(session, SINGLE_BUDGET),
    )


def _facts(session: Session, rules: Evaluation, checks: list[CodeCheck]) -> str:
    """Counts over the whole session, since the digest may leave much of it out."""
    figures, failed = rules.statistics, sum(call.status is CallStatus.FAILED for call in session.calls)
    lines = [
        f"User prompts: {figures.turn_count}. Tool calls: {figures.tool_call_count}, of which {failed} failed. "
        f"Duration: {formatting.duration(figures.duration)}."
    ]
    faults = [check for check in checks if check.status is CodeStatus.ERROR][:_FAULTS_LISTED]
    lines += [
        f"Syntax error: {wording.code_check_subject(check)}, {wording.code_check_outcome(check)}" for check in faults
    ]
    return "\n".join(" ".join(as_data(line).split())[:300] for line in lines)
