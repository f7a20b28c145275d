"""The rules tier: grades a session by a rubric, with no model."""

import time
import uuid
from collections.abc import Iterable
from itertools import islice

from codeagent_eval.analysis.metrics import duration
from codeagent_eval.core.evaluation import Coverage, Dimension, DimensionScore, Evaluation, Statistics, Tier
from codeagent_eval.core.grades import grade_of, weighted_score
from codeagent_eval.core.i18n import tr
from codeagent_eval.core.prices import Spend
from codeagent_eval.core.session import Session, StepKind
from codeagent_eval.grading.classic import CLASSIC
from codeagent_eval.grading.rubric import Assessment, Rubric

RUBRICS = {CLASSIC.name: CLASSIC}
DEFAULT_RUBRIC = CLASSIC.name
WEIGHTS = {
    Dimension.TASK: 0.30,
    Dimension.TOOLS: 0.20,
    Dimension.DIALOG: 0.15,
    Dimension.CODE: 0.15,
    Dimension.PERFORMANCE: 0.10,
    Dimension.SECURITY: 0.10,
}
SUGGESTIONS_KEPT = 5


def grade_by_rules(session: Session, spend: Spend, rubric_name: str = DEFAULT_RUBRIC) -> Evaluation:
    rubric, graded = RUBRICS[rubric_name], session.own_part()
    metrics = [_dimension(rubric, dimension, graded, spend) for dimension in Dimension]
    score = overall_score(metrics)
    return Evaluation(
        id=str(uuid.uuid4()),
        session_id=session.id,
        session_title=session.title,
        timestamp=now(),
        overall_score=score,
        grade=grade_of(score),
        unscored_reason=tr("This session has no agent activity to grade.") if score is None else None,
        metrics=metrics,
        statistics=_statistics(graded, spend),
        top_suggestions=top_suggestions(text for metric in _by_urgency(metrics) for text in metric.suggestions),
        tier=Tier.RULES,
        rubric=rubric.name,
        rubric_version=rubric.version,
        coverage=_coverage(session),
    )


def overall_score(metrics: list[DimensionScore]) -> int | None:
    return weighted_score((metric.score, metric.weight) for metric in metrics)


def top_suggestions(suggestions: Iterable[str]) -> list[str]:
    return list(islice(dict.fromkeys(suggestions), SUGGESTIONS_KEPT))


def now() -> int:
    return round(time.time() * 1000)


def _dimension(rubric: Rubric, dimension: Dimension, session: Session, spend: Spend) -> DimensionScore:
    found = rubric.evaluators[dimension](session, spend) if session.has_agent_activity else Assessment(None, [])
    return DimensionScore(
        dimension=dimension.value,
        score=found.score,
        weight=WEIGHTS[dimension],
        reasons=found.reasons,
        sub_metrics=found.sub_metrics,
        suggestions=found.suggestions,
    )


def _by_urgency(metrics: list[DimensionScore]) -> list[DimensionScore]:
    """Security first, so that it is never the suggestion that is cut; then by the points lost."""
    return sorted(metrics, key=lambda m: (m.dimension != Dimension.SECURITY, ((m.score or 0) - 100) * m.weight))


def _statistics(session: Session, spend: Spend) -> Statistics:
    return Statistics(
        duration=duration(session),
        turn_count=len(session.steps_of(StepKind.PROMPT)),
        tool_call_count=len(session.calls),
        input_tokens=spend.tokens.prompt if spend.tokens else None,
        output_tokens=spend.tokens.output if spend.tokens else None,
        total_cost=spend.cost_usd,
        flat_rate_cost=spend.flat_rate_usd,
    )


def _coverage(session: Session) -> Coverage:
    messages = session.messages
    return Coverage(
        steps=len(messages),
        last_step_id=messages[-1].id if messages else None,
        finished_calls=sum(call.has_ended for call in session.calls),
    )
