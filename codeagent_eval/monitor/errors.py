"""Failed model requests and tool calls: by class, over time, and the latest."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.wording.error_classes import ErrorClass, Handling
from codeagent_eval.monitor.selection import SelectedData, SessionLookup, Timeline, groups, session_count, where
from codeagent_eval.monitor.snapshot import Table
from codeagent_eval.monitor.tools import counted
from codeagent_eval.store import activity, database
from codeagent_eval.store.activity import NO_NAME, UNKNOWN, Note

MOST_RECENT = 200
_HANDLING_OF = np.array([0, *(list(Handling).index(each.handling) for each in sorted(ErrorClass))])


class ErrorSource(StrEnum):
    ALL = "all"
    REQUESTS = "requests"
    TOOLS = "tools"


class ErrorTotals(NamedTuple):
    errors: int
    retries: int
    sessions: int
    last_at: int | None
    find_sessions: SessionLookup


class RecentError(NamedTuple):
    summary: Summary
    error_class: ErrorClass
    tool: str | None
    """`None` for a model request."""
    model: str
    note: Note


class ErrorsReport(NamedTuple):
    total: ErrorTotals
    by_handling: dict[Handling, ErrorTotals]
    by_class: list[tuple[ErrorClass, ErrorTotals]]
    timeline: Timeline
    recent: list[RecentError]
    has_sessions: bool


def errors_report(cut: SelectedData, source: ErrorSource, include_asides: bool) -> ErrorsReport:
    every = cut.snapshot.errors
    is_request = every["tool"] == NO_NAME
    wanted = np.where(is_request, counted(every, True), counted(every, include_asides))
    if source is not ErrorSource.ALL:
        wanted &= is_request == (source is ErrorSource.REQUESTS)
    errors = cut.of(every | {"place": np.arange(every["at"].size)}, wanted)
    handling = _HANDLING_OF[errors["class"]]
    classes = [(ErrorClass(code), _tally(cut, rows)) for code, rows in groups(errors, "class")]
    return ErrorsReport(
        _tally(cut, errors),
        {each: _tally(cut, where(errors, handling == n)) for n, each in enumerate(Handling)},
        sorted(classes, key=lambda each: -each[1].errors),
        cut.timeline(errors, list(Handling), handling),
        _recent(cut, every, errors),
        bool(cut.of(cut.snapshot.sessions)["at"].size),
    )


def _tally(cut: SelectedData, errors: Table) -> ErrorTotals:
    last = int(errors["at"].max(initial=UNKNOWN))
    retries = int(errors["retries"].sum())
    return ErrorTotals(
        errors["at"].size, retries, session_count(errors), None if last == UNKNOWN else last, cut.find_sessions(errors)
    )


def _recent(cut: SelectedData, every: Table, errors: Table) -> list[RecentError]:
    snapshot = cut.snapshot
    latest = errors["place"][np.argsort(errors["at"], kind="stable")[::-1][:MOST_RECENT]]
    holders, starts = every["session"][latest].tolist(), np.flatnonzero(np.diff(every["session"], prepend=-1))
    positions = (latest - starts[np.searchsorted(starts, latest, "right") - 1]).tolist()
    with database.reading(snapshot.library) as store:
        notes = activity.notes(store, {snapshot.rows[each] for each in holders})
    tools, models = cut.names(every["tool"][latest]), cut.names(every["model"][latest])
    found = []
    for place, holder, position, tool, model in zip(latest, holders, positions, tools, models, strict=True):
        # A session that has been rewritten since the snapshot may no longer hold it.
        for note in notes.get(snapshot.rows[holder], [])[position : position + 1]:
            if note.at == every["at"][place]:
                error_class = ErrorClass(every["class"][place])
                found.append(RecentError(snapshot.summaries[holder], error_class, tool or None, model, note))
    return found
