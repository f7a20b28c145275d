"""Turns the library's figures into Prometheus metrics. Their names and labels are a public contract."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector, CollectorRegistry
from prometheus_client.utils import floatToGoString

from codeagent_eval.core.model.session import Tokens
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.wording.error_classes import ErrorClass
from codeagent_eval.monitor.budgets import BudgetUse
from codeagent_eval.monitor.selection import SelectedData, groups, where
from codeagent_eval.monitor.snapshot import Table
from codeagent_eval.store.activity import NO_NAME, STATUS_CODES, UNKNOWN, CallOrigin

_TURN_SECONDS = (1, 5, 10, 30, 60, 120, 300, 600, 1800, 3600)
_MODEL_SECONDS = (0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300)
_TOOL_SECONDS = (0.01, 0.05, 0.1, 0.5, 1, 5, 10, 30, 60, 300)
_ITERATIONS = (1, 2, 3, 5, 10, 20, 50, 100, 200)
_STATUSES = {code: status.value for status, code in STATUS_CODES.items()}
_CODED: dict[str, Callable[[int], str]] = {
    "status": _STATUSES.__getitem__,
    "origin": lambda code: CallOrigin(code).name.lower(),
    "class": lambda code: ErrorClass(code).name.lower(),
    "handling": lambda code: ErrorClass(code).handling.value,
    "source": ("model", "tool").__getitem__,
}


def to_text(metrics: Sequence[Metric]) -> str:
    class Finished(Collector):
        def collect(self) -> Sequence[Metric]:
            return metrics

    registry = CollectorRegistry()
    registry.register(Finished())
    return generate_latest(registry).decode()


def collect(data: SelectedData, budget_uses: Sequence[BudgetUse]) -> list[Metric]:
    snapshot = data.snapshot
    counter = partial(_counter, data)
    histogram = partial(_histogram, data)
    turns, replies, calls = map(snapshot.table, ("turns", "replies", "calls"))
    errors = where(snapshot.errors, snapshot.errors["origin"] != CallOrigin.COPIED)
    spend = snapshot.spend
    main = where(calls, calls["origin"] == CallOrigin.MAIN)
    asides = where(calls, np.isin(calls["origin"], (CallOrigin.SUBAGENT, CallOrigin.REWOUND)))
    errors = errors | {"handling": errors["class"], "source": (errors["tool"] != NO_NAME).astype(int)}
    tokens = CounterMetricFamily("agent_tokens", "Tokens, each once.", labels=("agent", "model", "type"))
    for labels, rows in _grouped(data, spend, ("agent", "model")):
        for bucket in Tokens.__struct_fields__:
            tokens.add_metric([*labels, bucket], float(rows[bucket].sum()))
    budgets = GaugeMetricFamily(
        "agent_budget_remaining_dollars", "What is left of a budget. Negative once over.", labels=("period", "project")
    )
    for use in budget_uses:
        budgets.add_metric([use.period, use.project or ""], round(use.limit_usd - use.spent_usd, 10))
    priced = where(spend, spend["priced"])
    unpriced = where(spend, ~spend["priced"])
    estimated = where(spend, spend["estimated_cost"] > 0)
    return [
        counter("agent_requests", "Prompts that users gave.", turns, ()),
        histogram("agent_request_duration_seconds", "From a prompt to the end of its work.", turns, (), _TURN_SECONDS),
        histogram("agent_loop_iterations", "Model calls for one prompt.", turns, (), _ITERATIONS, "iterations", 1),
        counter("agent_model_calls", "Model calls whose usage was logged.", spend, ("model",), "requests"),
        histogram(
            "agent_model_call_duration_seconds", "The main agents' model calls.", replies, ("model",), _MODEL_SECONDS
        ),
        counter("agent_tool_calls", "Tool calls in sessions' own conversations.", main, ("tool", "status")),
        counter("agent_other_tool_calls", "Sub-agents' and rewound calls.", asides, ("tool", "status", "origin")),
        histogram(
            "agent_tool_call_duration_seconds",
            "Durations of the calls in agent_tool_calls_total.",
            main,
            ("tool",),
            _TOOL_SECONDS,
        ),
        tokens,
        counter("agent_cost_dollars", "At API list prices.", priced, ("model",), "cost"),
        counter("agent_estimated_cost_dollars", "The estimated part of the cost.", estimated, ("model",), "cost"),
        counter("agent_unpriced_tokens", "Tokens with no known price, so in no cost.", unpriced, ("model",), "tokens"),
        budgets,
        counter("agent_errors", "Failed model and tool calls.", errors, ("source", "class", "handling", "origin")),
        counter("agent_retries", "Attempts after a failed one.", errors, ("source", "origin"), "retries"),
    ]


def _counter(
    data: SelectedData, name: str, about: str, table: Table, by: tuple[str, ...], amount: str | None = None
) -> Metric:
    family = CounterMetricFamily(name, about, labels=("agent", *by))
    for labels, rows in _grouped(data, table, ("agent", *by)):
        family.add_metric(labels, round(float(rows[amount].sum()), 10) if amount else rows["session"].size)
    return family


def _histogram(
    data: SelectedData,
    name: str,
    about: str,
    table: Table,
    by: tuple[str, ...],
    bounds: Sequence[float],
    column: str = "duration",
    per_unit: int = 1000,
) -> Metric:
    family = HistogramMetricFamily(name, about, labels=("agent", *by))
    limits = [*bounds, np.inf]
    for labels, rows in _grouped(data, where(table, table[column] != UNKNOWN), ("agent", *by)):
        counts = np.searchsorted(np.sort(rows[column]) / per_unit, limits, "right").tolist()
        buckets = list(zip(map(floatToGoString, limits), counts, strict=True))
        family.add_metric(labels, buckets, float(rows[column].sum(dtype=float)) / per_unit)
    return family


def _grouped(data: SelectedData, table: Table, by: tuple[str, ...]) -> list[tuple[list[str], Table]]:
    """Splits the rows by label. Names that print alike are merged, since a series may not appear twice."""
    printable_names = [one_line(name) or "unknown" for name in data.snapshot.name_codes]
    first: dict[str, int] = {}
    merged = np.array([first.setdefault(name, code) for code, name in enumerate(printable_names)])
    table = table | {"agent": data.snapshot.sessions["agent"][table["session"]]}
    table |= {name: merged[table[name]] for name in by if name not in _CODED}

    def split(rows: Table, names: tuple[str, ...]) -> Iterator[tuple[list[str], Table]]:
        if not names:
            yield [], rows
            return
        for code, part in groups(rows, names[0]):
            label = _CODED.get(names[0], printable_names.__getitem__)(code)
            yield from (([label, *labels], group) for labels, group in split(part, names[1:]))

    return sorted(split(table, by), key=lambda pair: pair[0])
