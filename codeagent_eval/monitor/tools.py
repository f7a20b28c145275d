"""Reports how often each tool is called, how well it works and how long it takes, and how long the models take."""

import math
from typing import NamedTuple

import numpy as np

from codeagent_eval.core.model.session import CallStatus
from codeagent_eval.core.wording.error_classes import ErrorClass
from codeagent_eval.monitor.selection import SelectedData, SessionLookup, session_count
from codeagent_eval.monitor.snapshot import Array, Table
from codeagent_eval.store.activity import NO_NAME, STATUS_CODES, UNKNOWN, CallOrigin

SEQUENCE_LENGTH = 3
_MAX_SEQUENCES = 10


class Latency(NamedTuple):
    """Summarises the calls whose duration is known, in milliseconds."""

    timed: int = 0
    total: int | None = None
    mean: float | None = None
    p95: int | None = None
    p99: int | None = None


class ToolUse(NamedTuple):
    name: str
    calls: int
    failed: int
    success_rate: float | None
    """This is a percentage of the calls that either worked or failed."""
    latency: Latency
    errors: list[tuple[ErrorClass, int]]
    """The most common class is first."""
    busiest: SessionLookup
    slowest: SessionLookup
    failing: SessionLookup


class ModelUse(NamedTuple):
    name: str
    calls: int
    latency: Latency
    slowest: SessionLookup


class ToolSequence(NamedTuple):
    tools: list[str]
    times: int
    sessions: int
    find_sessions: SessionLookup


class ToolsReport(NamedTuple):
    total: ToolUse
    by_origin: dict[CallOrigin, int]
    """This counts all calls by origin, whether or not the other figures include them."""
    tools: list[ToolUse]
    all_models: ModelUse
    models: list[ModelUse]
    sequences: list[ToolSequence]

    @property
    def aside_calls(self) -> int:
        """Returns the number of calls that sub-agents made or that were rewound."""
        return self.by_origin[CallOrigin.SUBAGENT] + self.by_origin[CallOrigin.REWOUND]

    @property
    def copied_calls(self) -> int:
        """Returns the number of calls that are copies of another session's, as in a fork."""
        return self.by_origin[CallOrigin.COPIED]


def tools_report(data: SelectedData, include_asides: bool) -> ToolsReport:
    """Covers the main agents' visible conversations, and with `include_asides` sub-agents' and rewound calls too."""
    all_calls = data.snapshot.table("calls")
    passing = data.passing(all_calls)
    indexes = np.flatnonzero(passing & counted(all_calls, include_asides))
    calls = {name: all_calls[name][indexes] for name in ("session", "tool", "status", "duration")}
    failures = data.snapshot.errors
    failures = data.of(failures, (failures["tool"] != NO_NAME) & counted(failures, include_asides))
    classes = {name: rows["class"] for name, rows in data.groups(_only(failures, "tool", "class"), "tool")}
    tools = [_tool(data, name, rows, classes.get(name)) for name, rows in data.groups(calls, "tool")]
    replies = _only(data.of(data.snapshot.table("replies")), "session", "model", "duration")
    models = [_model(data, name, rows) for name, rows in data.groups(replies, "model")]
    return ToolsReport(
        _tool(data, "", calls, failures["class"]),
        {origin: int(np.count_nonzero(passing & (all_calls["origin"] == origin.value))) for origin in CallOrigin},
        sorted(tools, key=lambda tool: (-(tool.latency.total or 0), -tool.calls, tool.name)),
        _model(data, "", replies),
        sorted(models, key=lambda model: (-(model.latency.total or 0), -model.calls, model.name)),
        _sequences(data, calls, all_calls["follows"][indexes[1:]] & (np.diff(indexes) == 1)),
    )


def counted(table: Table, include_asides: bool) -> Array:
    """Returns a mask of the rows that count. A copy never does, because the call ran once."""
    mask: Array = table["origin"] != CallOrigin.COPIED if include_asides else table["origin"] == CallOrigin.MAIN
    return mask


def latency(durations: Array) -> Latency:
    """Summarises the durations. Percentiles are by nearest rank."""
    known = durations[durations != UNKNOWN]
    if not known.size:
        return Latency()
    ranks = [math.ceil(known.size * percent / 100) - 1 for percent in (95, 99)]
    total = known.sum(dtype=float)
    known.partition(ranks)
    return Latency(known.size, int(total), float(total / known.size), *known[ranks].tolist())


def _only(table: Table, *columns: str) -> Table:
    return {name: table[name] for name in columns}


def _tool(data: SelectedData, name: str, calls: Table, classes: Array | None) -> ToolUse:
    has_failed = calls["status"] == STATUS_CODES[CallStatus.FAILED]
    failed = int(has_failed.sum())
    worked = int((calls["status"] == STATUS_CODES[CallStatus.OK]).sum())
    counts = [] if classes is None else np.bincount(classes).tolist()
    return ToolUse(
        name,
        calls["status"].size,
        failed,
        100 * worked / (worked + failed) if worked + failed else None,
        latency(calls["duration"]),
        sorted(((ErrorClass(code), n) for code, n in enumerate(counts) if n), key=lambda pair: -pair[1]),
        data.lookup(calls),
        data.lookup(calls, "duration"),
        data.lookup(calls, only=lambda: has_failed),
    )


def _model(data: SelectedData, name: str, replies: Table) -> ModelUse:
    return ModelUse(name, replies["duration"].size, latency(replies["duration"]), data.lookup(replies, "duration"))


def _sequences(data: SelectedData, calls: Table, is_linked: Array) -> list[ToolSequence]:
    """Returns the most common runs of tools.

    `is_linked` says whether each call's next came right after it in its turn.
    """
    starts = np.flatnonzero(is_linked[:-1] & is_linked[1:])
    shape = (len(data.snapshot.name_codes),) * SEQUENCE_LENGTH
    keys = np.ravel_multi_index([calls["tool"][starts + n] for n in range(SEQUENCE_LENGTH)], shape)
    distinct, counts = np.unique(keys, return_counts=True)
    found = []
    for position in np.argsort(-counts, kind="stable")[:_MAX_SEQUENCES]:
        rows = {"session": calls["session"][starts[keys == distinct[position]]]}
        tools = data.names(np.array(np.unravel_index(distinct[position], shape)))
        found.append(ToolSequence(tools, int(counts[position]), session_count(rows), data.lookup(rows)))
    return found
