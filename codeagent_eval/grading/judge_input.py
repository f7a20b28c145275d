"""Prepares all that the cascade needs from a session, small enough to pass between processes."""

from msgspec import Struct

from codeagent_eval.analysis.code_check import check_code
from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.analysis.rewording import reworded
from codeagent_eval.analysis.session_analysis import analyse
from codeagent_eval.analysis.verdicts.places import places_of
from codeagent_eval.core.config.settings import Depth
from codeagent_eval.core.model.changes import Shipping
from codeagent_eval.core.model.evaluation import CodeStatus, Dimension, Evaluation
from codeagent_eval.core.model.requests import RequestPlace
from codeagent_eval.core.model.session import CallStatus, Session, ToolKind
from codeagent_eval.core.pricing.prices import Spend
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import in_english
from codeagent_eval.core.wording import result_words
from codeagent_eval.grading.digest import Digest, DigestSize, DigestSource, further_parts, shrinking_digests
from codeagent_eval.grading.evidence import appraise_analysis
from codeagent_eval.grading.reviewers import REVIEWERS
from codeagent_eval.grading.rules import grade_by_rules, result_of

PANEL_BUDGET = DigestSize(8000, 1500)
SINGLE_BUDGET = DigestSize(12_000, 2000)
THOROUGH_BUDGET = DigestSize(100_000, 10_000)
CONCERNS = tuple(reviewer.speciality for reviewer in REVIEWERS)
_SYNTAX_ERRORS_LISTED = 3


class JudgeInput(Struct, frozen=True, kw_only=True):
    """Holds a session's rules result and digests. A worker process builds it, and `run_cascade` grades from it."""

    rules: Evaluation
    """This is the rules' result, with the code check."""
    has_code: bool = False
    depth: Depth | None = None
    digests: dict[Dimension | None, list[Digest]] = {}
    """It holds digests of shrinking sizes for each reviewer's concern, and under `None` for the single judge."""
    parts: list[list[Digest]] = []
    """These further digests, each at shrinking sizes, cover in order the requests that the task analyst's does not."""
    single_parts: list[list[Digest]] = []
    """These do the same for the single judge's digest."""
    places: list[RequestPlace] = []
    """There is one for each request, in order."""


def build_judge_input(
    session: Session,
    spend: Spend,
    rubric: str,
    depth: Depth | None,
    conditions: Conditions | None = None,
    shipping: Shipping | None = None,
) -> JudgeInput:
    """Grades a session by the rules and builds its digests. With no `depth`, no judge is asked, so there are none."""
    conditions = conditions or Conditions()
    analysis = analyse(session, conditions) if session.has_agent_activity else None
    if analysis and rubric == "evidence":
        rules = result_of(session, spend, appraise_analysis(analysis, spend, conditions), rubric)
    else:
        rules = grade_by_rules(session, spend, rubric, conditions)
    rules.code_check = check_code(session, analysis.context if analysis else None)
    scrubber = Scrubber(session)
    if depth is None or analysis is None or rules.overall_score is None:
        return JudgeInput(rules=scrubber.result(rules))
    # The judges are shown the steps behind the findings, whatever the rubric, and are not told the findings.
    source = DigestSource(analysis, scrubber, _facts(session.own_part(), rules, scrubber), shipping)
    budgets = dict.fromkeys(CONCERNS, PANEL_BUDGET) | {None: SINGLE_BUDGET}
    if depth is Depth.THOROUGH:
        budgets = dict.fromkeys(budgets, THOROUGH_BUDGET)
    digests = {concern: shrinking_digests(source, budget, concern) for concern, budget in budgets.items()}
    edits_files = any(call.kind in (ToolKind.WRITE, ToolKind.EDIT) for call in session.own_part().calls)
    return JudgeInput(
        rules=scrubber.result(rules),
        has_code=bool(rules.code_check or source.files) or edits_files,
        depth=depth,
        places=places_of(analysis.context),
        digests=digests,
        parts=further_parts(source, digests[Dimension.TASK][0], budgets[Dimension.TASK], Dimension.TASK),
        single_parts=further_parts(source, digests[None][0], budgets[None], None),
    )


@in_english()
def _facts(session: Session, rules: Evaluation, scrubber: Scrubber) -> str:
    """Returns counts over the whole session, since the digest may leave much of it out."""
    statistics = rules.statistics
    failed = sum(call.status is CallStatus.FAILED for call in session.calls)
    lines = [
        f"The main agent made {statistics.tool_call_count} tool calls, of which {failed} failed. "
        f"Duration: {formatting.duration(statistics.duration)}."
    ]
    errors = [check for check in reworded(rules).code_check or [] if check.status is CodeStatus.ERROR][
        :_SYNTAX_ERRORS_LISTED
    ]
    lines += [
        f"Syntax error: {result_words.code_check_subject(check)}, {result_words.code_check_outcome(check)}"
        for check in errors
    ]
    return "\n".join(one_line(scrubber.text(line), 200) for line in lines)
