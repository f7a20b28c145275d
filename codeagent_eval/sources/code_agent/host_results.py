"""Reads the results that Code Agent stored in its own `evaluations` table."""

from typing import Any

import msgspec
from msgspec import Struct

from codeagent_eval.core.model.evaluation import Dimension, DimensionScore, Evaluation, Statistics, SubMetric, Tier
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.text.grades import grade_of, to_score
from codeagent_eval.sources.code_agent.tables import SessionRows
from codeagent_eval.sources.sqlite import Row
from codeagent_eval.sources.values import integer, moment, text


class _SubMetric(Struct):
    name: str = ""
    value: Any = None
    unit: str | None = None


class _Details(Struct):
    reason: Any = None


class _Metric(Struct, rename="camel"):
    dimension: str
    score: float | None = None
    weight: float | None = None
    sub_metrics: list[_SubMetric] | None = None
    suggestions: list[str] | None = None
    details: _Details | None = None


class _Result(Struct, rename="camel"):
    metrics: list[_Metric] | None = None
    statistics: dict[str, Any] | None = None
    top_suggestions: list[str] | None = None
    ai_summary: str | None = None


def read_host_results(rows: SessionRows, session: Session) -> list[Evaluation]:
    return [_convert(row, _data(rows, row), session) for row in rows.tables["evaluations"]]


def _data(rows: SessionRows, row: Row) -> _Result:
    """Returns a result's detail.

    If its cell is damaged, the detail is empty, and the row's score and time still show.
    """
    place = f"evaluations.data [{row['id']}]"
    try:
        return msgspec.convert(rows.parse(row["data"], dict, place) or {}, _Result)
    except msgspec.ValidationError:
        rows.note_bad_cell(place)
        return _Result()


def _convert(row: Row, data: _Result, session: Session) -> Evaluation:
    stored = [_dimension(metric) for metric in data.metrics or ()]
    by_name = {metric.dimension: metric for metric in stored}
    standard = [
        by_name.pop(name, DimensionScore(dimension=name.value, score=None, weight=0, source=Tier.HOST))
        for name in Dimension
    ]
    score = None if (raw := integer(row["score"])) is None else to_score(raw)
    return Evaluation(
        id=text(row["id"]),
        session_id=session.id,
        session_title=session.title,
        timestamp=moment(row["timestamp"]) or 0,
        overall_score=score,
        grade=grade_of(score),
        metrics=[*standard, *by_name.values()],
        statistics=_statistics(data.statistics or {}),
        top_suggestions=data.top_suggestions or [],
        ai_summary=data.ai_summary,
        tier=Tier.HOST,
    )


def _dimension(metric: _Metric) -> DimensionScore:
    reason = metric.details.reason if metric.details else None
    return DimensionScore(
        dimension=metric.dimension,
        score=None if metric.score is None else to_score(metric.score),
        weight=metric.weight or 0,
        source=Tier.HOST,
        reasons=[reason] if reason and isinstance(reason, str) else [],
        sub_metrics=[
            SubMetric(name=part.name, value=_number(part.value), unit=part.unit or "")
            for part in metric.sub_metrics or ()
        ],
        suggestions=metric.suggestions or [],
    )


def _statistics(stored: dict[str, Any]) -> Statistics:
    # The February evaluator could not see calls or tokens, and stored 0 for them.
    return Statistics(
        duration=integer(stored.get("duration")),
        turn_count=integer(stored.get("turnCount")),
        tool_call_count=integer(stored.get("toolCallCount")) or None,
        input_tokens=integer(stored.get("inputTokens")) or None,
        output_tokens=integer(stored.get("outputTokens")) or None,
        total_cost=_number(stored.get("totalCost")) or None,
    )


def _number(value: object) -> int | float | None:
    return value if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 2**53 else None
