"""How two sessions differ, by the rules and the objective metrics. Its JSON is a public contract."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from msgspec import Struct, structs

from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.wording import result_words
from codeagent_eval.library.views.details import SessionDetails

Side = Literal["first", "second"]
_MORE, _NEITHER, _LESS = 1, 0, -1


class _Measure(NamedTuple):
    title: str
    read: Callable[[SessionDetails], float | None]
    better: int
    format: Callable[[Any], str] = formatting.number


_OVERALL = {"overall": _Measure(mark("Overall"), lambda it: it.rules.overall_score, _MORE)}
ACTIVITY = {
    "turns": _Measure(mark("Turns"), lambda it: it.metrics.time.turns, _NEITHER),
    "tool_calls": _Measure(mark("Tool calls"), lambda it: it.metrics.tools.calls, _NEITHER),
    "failed_tool_calls": _Measure(mark("Failed calls"), lambda it: it.metrics.tools.failed, _LESS),
    "success_rate": _Measure(
        mark("Calls that worked"), lambda it: it.metrics.tools.success_rate, _MORE, formatting.percent
    ),
}
_METRICS = {
    "duration_ms": _Measure(mark("Duration"), lambda it: it.metrics.time.duration_ms, _LESS, formatting.duration),
    "active_ms": _Measure(mark("Active time"), lambda it: it.metrics.time.active_ms, _LESS, formatting.duration),
    "tokens": _Measure(mark("Tokens"), lambda it: it.metrics.tokens.total, _LESS, formatting.compact),
    "output_tokens": _Measure(mark("Output tokens"), lambda it: it.metrics.tokens.output, _LESS, formatting.compact),
    "cost_usd": _Measure(mark("Cost"), lambda it: it.metrics.tokens.cost_usd, _LESS, formatting.dollars),
    **ACTIVITY,
}


class Difference(Struct, frozen=True, omit_defaults=True):
    id: str
    first: float | None
    second: float | None
    change: float | None
    """The second less the first. `None` if either is unknown."""
    better: Side | None
    """`None` also where neither more nor less is better."""
    costs: tuple[Cost | None, Cost | None] | None = None
    """For the cost, each side with its marks."""

    @property
    def cells(self) -> tuple[str, str, str, str]:
        """Its name, both values and the change, for people."""
        measure = (_OVERALL | _METRICS).get(self.id)
        show = measure.format if measure else formatting.number
        if self.change:
            change = ("+" if self.change > 0 else "−") + show(abs(self.change))
        else:
            change = formatting.UNKNOWN if self.change is None else tr("same")
        costs = self.costs or (None, None)
        if self.change and any(cost and cost.is_estimate for cost in costs):
            change = f"~{change}"
        sides = zip(costs, (self.first, self.second), strict=True)
        first, second = (cost.text if cost else show(value) for cost, value in sides)
        return tr(measure.title) if measure else result_words.dimension(self.id), first, second, change

    @property
    def verdict(self) -> str:
        """On the second session."""
        return {"first": tr("worse"), "second": tr("better"), None: ""}[self.better]


class KindOfFinding(Struct, frozen=True):
    """Two sessions share no steps, so their findings are matched by kind."""

    kind: str
    first: list[Finding]
    second: list[Finding]


class SessionDiff(Struct, frozen=True, kw_only=True):
    first: Summary
    second: Summary
    overall: Difference
    dimensions: list[Difference]
    metrics: list[Difference]
    findings: list[KindOfFinding]
    """The gravest first, without the dismissed."""

    @property
    def only_in_first(self) -> list[KindOfFinding]:
        return [each for each in self.findings if not each.second]

    @property
    def only_in_second(self) -> list[KindOfFinding]:
        return [each for each in self.findings if not each.first]

    @property
    def in_both(self) -> list[KindOfFinding]:
        return [each for each in self.findings if each.first and each.second]


def diff(first: Summary, of_first: SessionDetails, second: Summary, of_second: SessionDetails) -> SessionDiff:
    def measured(measures: dict[str, _Measure]) -> list[Difference]:
        return [_difference(key, it.read(of_first), it.read(of_second), it.better) for key, it in measures.items()]

    costs = _cost_of(of_first), _cost_of(of_second)
    return SessionDiff(
        first=_as_graded(first, of_first),
        second=_as_graded(second, of_second),
        overall=measured(_OVERALL)[0],
        dimensions=[
            _difference(each.value, of_first.rules.score_of(each), of_second.rules.score_of(each), _MORE)
            for each in Dimension
        ],
        metrics=[structs.replace(it, costs=costs) if it.id == "cost_usd" else it for it in measured(_METRICS)],
        findings=_by_kind(of_first.rules.findings, of_second.rules.findings),
    )


def _cost_of(analysis: SessionDetails) -> Cost | None:
    tokens = analysis.metrics.tokens
    return None if tokens.total is None else tokens.cost


def _as_graded(summary: Summary, analysis: SessionDetails) -> Summary:
    """The list's row may be behind a session that is still growing."""
    rules = analysis.rules
    return structs.replace(summary, score=rules.overall_score, grade=rules.grade, outcome=rules.outcome)


def _difference(key: str, first: float | None, second: float | None, better: int) -> Difference:
    if first is None or second is None:
        return Difference(key, first, second, None, None)
    change = round(second - first, 9)
    gain = change * better
    return Difference(key, first, second, change, "second" if gain > 0 else "first" if gain < 0 else None)


def _by_kind(first: list[Finding], second: list[Finding]) -> list[KindOfFinding]:
    first, second = (
        sorted((each for each in side if not each.dismissed), key=lambda each: -each.severity.rank)
        for side in (first, second)
    )
    gravest_first = sorted([*first, *second], key=lambda each: (-each.severity.rank, each.kind))
    return [
        KindOfFinding(kind, *([each for each in side if each.kind == kind] for side in (first, second)))
        for kind in dict.fromkeys(each.kind for each in gravest_first)
    ]
