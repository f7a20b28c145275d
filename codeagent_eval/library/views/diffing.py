"""Works out how two sessions differ, by the rules and the metrics. Its JSON is a public contract."""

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
# These say which way a figure is better.
_MORE = 1
_NEITHER = 0
_LESS = -1


class _Measure(NamedTuple):
    title: str
    read: Callable[[SessionDetails], float | None]
    better: int
    format: Callable[[Any], str] = formatting.number


_OVERALL = {"overall": _Measure(mark("Overall"), lambda details: details.rules.overall_score, _MORE)}
ACTIVITY = {
    "turns": _Measure(mark("Turns"), lambda details: details.metrics.time.turns, _NEITHER),
    "tool_calls": _Measure(mark("Tool calls"), lambda details: details.metrics.tools.calls, _NEITHER),
    "failed_tool_calls": _Measure(mark("Failed calls"), lambda details: details.metrics.tools.failed, _LESS),
    "success_rate": _Measure(
        mark("Calls that worked"), lambda details: details.metrics.tools.success_rate, _MORE, formatting.percent
    ),
}
_METRICS = {
    "duration_ms": _Measure(
        mark("Duration"), lambda details: details.metrics.time.duration_ms, _LESS, formatting.duration
    ),
    "active_ms": _Measure(
        mark("Active time"), lambda details: details.metrics.time.active_ms, _LESS, formatting.duration
    ),
    "tokens": _Measure(mark("Tokens"), lambda details: details.metrics.tokens.total, _LESS, formatting.compact),
    "output_tokens": _Measure(
        mark("Output tokens"), lambda details: details.metrics.tokens.output, _LESS, formatting.compact
    ),
    "cost_usd": _Measure(mark("Cost"), lambda details: details.metrics.tokens.cost_usd, _LESS, formatting.dollars),
    **ACTIVITY,
}


class Difference(Struct, frozen=True, omit_defaults=True):
    """Compares one figure of two sessions."""

    id: str
    first: float | None
    second: float | None
    change: float | None
    """This is the second less the first, or `None` if either is unknown."""
    better: Side | None
    """This is also `None` where neither more nor less is better."""
    costs: tuple[Cost | None, Cost | None] | None = None
    """For the cost, this holds each side's amount with what is uncertain about it."""

    @property
    def cells(self) -> tuple[str, str, str, str]:
        """Returns its name, both values and the change, as text for people."""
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
        """Says whether the second session is better or worse."""
        return {"first": tr("worse"), "second": tr("better"), None: ""}[self.better]


class KindOfFinding(Struct, frozen=True):
    """Holds both sessions' findings of one kind. They share no steps, so findings are matched by kind."""

    kind: str
    first: list[Finding]
    second: list[Finding]


class SessionDiff(Struct, frozen=True, kw_only=True):
    """Holds all the differences between two sessions. It is the JSON of `diff`."""

    first: Summary
    second: Summary
    overall: Difference
    dimensions: list[Difference]
    metrics: list[Difference]
    findings: list[KindOfFinding]
    """These come most severe first, without the dismissed ones."""

    @property
    def only_in_first(self) -> list[KindOfFinding]:
        return [kind for kind in self.findings if not kind.second]

    @property
    def only_in_second(self) -> list[KindOfFinding]:
        return [kind for kind in self.findings if not kind.first]

    @property
    def in_both(self) -> list[KindOfFinding]:
        return [kind for kind in self.findings if kind.first and kind.second]


def diff(first: Summary, of_first: SessionDetails, second: Summary, of_second: SessionDetails) -> SessionDiff:
    def measured(measures: dict[str, _Measure]) -> list[Difference]:
        return [
            _difference(key, measure.read(of_first), measure.read(of_second), measure.better)
            for key, measure in measures.items()
        ]

    costs = _cost_of(of_first), _cost_of(of_second)
    return SessionDiff(
        first=_as_graded(first, of_first),
        second=_as_graded(second, of_second),
        overall=measured(_OVERALL)[0],
        dimensions=[
            _difference(dimension.value, of_first.rules.score_of(dimension), of_second.rules.score_of(dimension), _MORE)
            for dimension in Dimension
        ],
        metrics=[
            structs.replace(metric, costs=costs) if metric.id == "cost_usd" else metric for metric in measured(_METRICS)
        ],
        findings=_by_kind(of_first.rules.findings, of_second.rules.findings),
    )


def _cost_of(analysis: SessionDetails) -> Cost | None:
    tokens = analysis.metrics.tokens
    return None if tokens.total is None else tokens.cost


def _as_graded(summary: Summary, analysis: SessionDetails) -> Summary:
    """Returns the summary with the present grade, since its row may be behind a session that is still growing."""
    rules = analysis.rules
    return structs.replace(summary, score=rules.overall_score, grade=rules.grade, outcome=rules.outcome)


def _difference(key: str, first: float | None, second: float | None, better: int) -> Difference:
    if first is None or second is None:
        return Difference(key, first, second, None, None)
    change = round(second - first, 9)
    gain = change * better
    return Difference(key, first, second, change, "second" if gain > 0 else "first" if gain < 0 else None)


def _by_kind(first: list[Finding], second: list[Finding]) -> list[KindOfFinding]:
    first = _counted(first)
    second = _counted(second)
    most_severe_first = sorted([*first, *second], key=lambda finding: (-finding.severity.rank, finding.kind))
    kinds = dict.fromkeys(finding.kind for finding in most_severe_first)
    return [KindOfFinding(kind, _of_kind(first, kind), _of_kind(second, kind)) for kind in kinds]


def _counted(findings: list[Finding]) -> list[Finding]:
    return sorted(
        (finding for finding in findings if not finding.dismissed), key=lambda finding: -finding.severity.rank
    )


def _of_kind(findings: list[Finding], kind: str) -> list[Finding]:
    return [finding for finding in findings if finding.kind == kind]
