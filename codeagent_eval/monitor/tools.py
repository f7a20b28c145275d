"""How often each tool is called, how well it works and how long it takes; and how long the models take."""

import math
from typing import NamedTuple

import numpy as np

from codeagent_eval.core.model.session import CallStatus
from codeagent_eval.core.wording.error_classes import ErrorClass
from codeagent_eval.monitor.selection import SelectedData, SessionLookup, session_count
from codeagent_eval.monitor.snapshot import Array, Table
from codeagent_eval.store.activity import NO_NAME, STATUS_CODES, UNKNOWN, CallOrigin

SEQUENCE_LENGTH, _MOST_SEQUENCES = 3, 10


class Latency(NamedTuple):
    """In milliseconds, of the calls whose time is known."""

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
    """A percentage of the calls that worked or failed."""
    latency: Latency
    errors: list[tuple[ErrorClass, int]]
    """The commonest first."""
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


def tools_report(cut: SelectedData, include_asides: bool) -> ToolsReport:
    """Covers the main agents' visible conversations, and with `include_asides` sub-agents' and rewound calls too."""
    every = cut.snapshot.table("calls")
    passing = cut.passing(every)
    places = np.flatnonzero(passing & counted(every, include_asides))
    calls = {name: every[name][places] for name in ("session", "tool", "status", "duration")}
    failures = cut.snapshot.errors
    failures = cut.of(failures, (failures["tool"] != NO_NAME) & counted(failures, include_asides))
    classes = {name: rows["class"] for name, rows in cut.groups(_only(failures, "tool", "class"), "tool")}
    tools = [_tool(cut, name, rows, classes.get(name)) for name, rows in cut.groups(calls, "tool")]
    replies = _only(cut.of(cut.snapshot.table("replies")), "session", "model", "duration")
    models = [_model(cut, name, rows) for name, rows in cut.groups(replies, "model")]
    return ToolsReport(
        _tool(cut, "", calls, failures["class"]),
        {each: int(np.count_nonzero(passing & (every["origin"] == each.value))) for each in CallOrigin},
        sorted(tools, key=lambda each: (-(each.latency.total or 0), -each.calls, each.name)),
        _model(cut, "", replies),
        sorted(models, key=lambda each: (-(each.latency.total or 0), -each.calls, each.name)),
        _chains(cut, calls, every["follows"][places[1:]] & (np.diff(places) == 1)),
    )


def counted(table: Table, include_asides: bool) -> Array:
    """A copy never is: the call ran once."""
    mask: Array = table["origin"] != CallOrigin.COPIED if include_asides else table["origin"] == CallOrigin.MAIN
    return mask


def latency(durations: Array) -> Latency:
    """A percentile is the least time that at least that share of the calls kept within."""
    known = durations[durations != UNKNOWN]
    if not known.size:
        return Latency()
    ranks = [math.ceil(known.size * percent / 100) - 1 for percent in (95, 99)]
    total = known.sum(dtype=float)
    known.partition(ranks)
    return Latency(known.size, int(total), float(total / known.size), *known[ranks].tolist())


def _only(table: Table, *columns: str) -> Table:
    return {name: table[name] for name in columns}


def _tool(cut: SelectedData, name: str, calls: Table, classes: Array | None) -> ToolUse:
    has_failed = calls["status"] == STATUS_CODES[CallStatus.FAILED]
    failed, worked = int(has_failed.sum()), int((calls["status"] == STATUS_CODES[CallStatus.OK]).sum())
    counts = [] if classes is None else np.bincount(classes).tolist()
    return ToolUse(
        name,
        calls["status"].size,
        failed,
        100 * worked / (worked + failed) if worked + failed else None,
        latency(calls["duration"]),
        sorted(((ErrorClass(code), n) for code, n in enumerate(counts) if n), key=lambda each: -each[1]),
        cut.find_sessions(calls),
        cut.find_sessions(calls, "duration"),
        cut.find_sessions(calls, only=lambda: has_failed),
    )


def _model(cut: SelectedData, name: str, replies: Table) -> ModelUse:
    return ModelUse(
        name, replies["duration"].size, latency(replies["duration"]), cut.find_sessions(replies, "duration")
    )


def _chains(cut: SelectedData, calls: Table, is_linked: Array) -> list[ToolSequence]:
    """`is_linked` says of each call whether the next came straight after it, in the same turn."""
    starts = np.flatnonzero(is_linked[:-1] & is_linked[1:])
    shape = (len(cut.snapshot.words),) * SEQUENCE_LENGTH
    keys = np.ravel_multi_index([calls["tool"][starts + n] for n in range(SEQUENCE_LENGTH)], shape)
    distinct, counts = np.unique(keys, return_counts=True)
    found = []
    for position in np.argsort(-counts, kind="stable")[:_MOST_SEQUENCES]:
        rows = {"session": calls["session"][starts[keys == distinct[position]]]}
        tools = cut.names(np.array(np.unravel_index(distinct[position], shape)))
        found.append(ToolSequence(tools, int(counts[position]), session_count(rows), cut.find_sessions(rows)))
    return found
