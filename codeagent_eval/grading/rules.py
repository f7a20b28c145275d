"""Grades a session by a rubric, with no model. This is the rules tier."""

import uuid
from collections.abc import Iterable
from itertools import islice

from msgspec import structs

from codeagent_eval.analysis import timing
from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.evaluation import Coverage, Dimension, DimensionScore, Evaluation, Statistics, Tier
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.pricing.prices import Spend
from codeagent_eval.core.text.grades import grade_of, weighted_score
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Words, phrase, wordings
from codeagent_eval.grading.caps import capped, has_positive_evidence
from codeagent_eval.grading.rubric import DEFAULT_RUBRIC, RUBRIC_VERSIONS, WEIGHTS, Appraisal, Assessment, rubric_named

SUGGESTIONS_KEPT = 5
_NO_ACTIVITY = phrase(mark("This session has no agent activity to grade."))
_UNSCORED = Appraisal(dict.fromkeys(Dimension, Assessment(None, [])), [])


def grade_by_rules(
    session: Session, spend: Spend, rubric: str = DEFAULT_RUBRIC, conditions: Conditions | None = None
) -> Evaluation:
    appraise = rubric_named(rubric)
    appraisal = appraise(session, spend, conditions or Conditions()) if session.has_agent_activity else None
    return result_of(session, spend, appraisal, rubric)


def result_of(session: Session, spend: Spend, appraisal: Appraisal | None, rubric: str = DEFAULT_RUBRIC) -> Evaluation:
    """Builds the result from an appraisal. With no appraisal, the session is unscored."""
    found = appraisal or _UNSCORED
    phrases: list[Words] = [] if appraisal else [_NO_ACTIVITY]
    for assessment in found.assessments.values():
        phrases += [*assessment.reasons, *assessment.suggestions]
    result = Evaluation(
        id=str(uuid.uuid4()),
        session_id=session.id,
        session_title=session.title,
        timestamp=now_ms(),
        overall_score=None,
        grade=None,
        unscored_reason=None if appraisal else str(_NO_ACTIVITY),
        metrics=[],
        statistics=_statistics(session.own_part(), spend),
        top_suggestions=top_suggestions(map(str, found.suggestions)),
        tier=Tier.RULES,
        rubric=rubric,
        rubric_version=RUBRIC_VERSIONS[rubric],
        coverage=_coverage(session),
        outcome=found.outcome,
        requests=found.requests,
        findings=found.findings,
        wordings=wordings(phrases),
    )
    return with_scores(result, [_dimension(dimension, found.assessments[dimension]) for dimension in Dimension])


def with_scores(result: Evaluation, metrics: list[DimensionScore]) -> Evaluation:
    """Returns the result with these dimension scores, and with their overall score capped by its findings."""
    is_judged = any(metric.source is not Tier.RULES for metric in metrics)
    has_evidence = is_judged or has_positive_evidence(result.outcome, result.requests)
    overall = weighted_score((metric.score, metric.weight) for metric in metrics)
    score, cap = capped(overall, result.findings, has_evidence=has_evidence)
    return structs.replace(result, metrics=metrics, overall_score=score, grade=grade_of(score), capped_by=cap)


def top_suggestions(suggestions: Iterable[str]) -> list[str]:
    return list(islice(dict.fromkeys(suggestions), SUGGESTIONS_KEPT))


def _dimension(dimension: Dimension, assessment: Assessment) -> DimensionScore:
    return DimensionScore(
        dimension=dimension.value,
        score=assessment.score,
        weight=WEIGHTS[dimension],
        reasons=list(map(str, assessment.reasons)),
        sub_metrics=assessment.sub_metrics,
        suggestions=list(map(str, assessment.suggestions)),
    )


def _statistics(session: Session, spend: Spend) -> Statistics:
    times = timing.times(session)
    return Statistics(
        duration=times.duration_ms,
        turn_count=times.turns,
        tool_call_count=len(session.calls),
        input_tokens=spend.tokens.prompt if spend.tokens else None,
        output_tokens=spend.tokens.output if spend.tokens else None,
        total_cost=spend.cost_usd,
        flat_rate_cost=spend.flat_rate_usd,
        **spend.cost_fields(),
    )


def _coverage(session: Session) -> Coverage:
    messages = session.messages
    return Coverage(
        steps=len(messages),
        last_step_id=messages[-1].id if messages else None,
        finished_calls=sum(call.has_ended for call in session.calls),
    )
