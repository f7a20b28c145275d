"""Reports failed model requests and tool calls: by class, over time, and the latest."""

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

MAX_RECENT = 200
_HANDLING_OF = np.array([0, *(list(Handling).index(error_class.handling) for error_class in sorted(ErrorClass))])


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
    """It is `None` for a model request."""
    model: str
    note: Note


class ErrorsReport(NamedTuple):
    total: ErrorTotals
    by_handling: dict[Handling, ErrorTotals]
    by_class: list[tuple[ErrorClass, ErrorTotals]]
    timeline: Timeline
    recent: list[RecentError]
    has_sessions: bool


def errors_report(data: SelectedData, source: ErrorSource, include_asides: bool) -> ErrorsReport:
    all_errors = data.snapshot.errors
    is_request = all_errors["tool"] == NO_NAME
    wanted = np.where(is_request, counted(all_errors, True), counted(all_errors, include_asides))
    if source is not ErrorSource.ALL:
        wanted &= is_request == (source is ErrorSource.REQUESTS)
    errors = data.of(all_errors | {"index": np.arange(all_errors["at"].size)}, wanted)
    handling = _HANDLING_OF[errors["class"]]
    classes = [(ErrorClass(code), _totals(data, rows)) for code, rows in groups(errors, "class")]
    return ErrorsReport(
        _totals(data, errors),
        {kind: _totals(data, where(errors, handling == n)) for n, kind in enumerate(Handling)},
        sorted(classes, key=lambda pair: -pair[1].errors),
        data.timeline(errors, list(Handling), handling),
        _recent(data, all_errors, errors),
        bool(data.of(data.snapshot.sessions)["at"].size),
    )


def _totals(data: SelectedData, errors: Table) -> ErrorTotals:
    last = int(errors["at"].max(initial=UNKNOWN))
    retries = int(errors["retries"].sum())
    return ErrorTotals(
        errors["at"].size, retries, session_count(errors), None if last == UNKNOWN else last, data.lookup(errors)
    )


def _recent(data: SelectedData, all_errors: Table, selected: Table) -> list[RecentError]:
    """Returns the latest of the selected errors, each with its text from the library."""
    snapshot = data.snapshot
    latest = selected["index"][np.argsort(selected["at"], kind="stable")[::-1][:MAX_RECENT]]
    sessions = all_errors["session"][latest].tolist()
    # Each session's errors are adjacent, so an error's distance from the first of them finds its note.
    starts = np.flatnonzero(np.diff(all_errors["session"], prepend=-1))
    offsets = (latest - starts[np.searchsorted(starts, latest, "right") - 1]).tolist()
    with database.reading(snapshot.library) as store:
        notes = activity.notes(store, {snapshot.rows[session] for session in sessions})
    tools = data.names(all_errors["tool"][latest])
    models = data.names(all_errors["model"][latest])
    recent = []
    for index, session, offset, tool, model in zip(latest, sessions, offsets, tools, models, strict=True):
        session_notes = notes.get(snapshot.rows[session], [])
        # A session that has been rewritten since the snapshot may no longer hold the error.
        if offset < len(session_notes) and session_notes[offset].at == all_errors["at"][index]:
            error_class = ErrorClass(all_errors["class"][index])
            summary = snapshot.summaries[session]
            recent.append(RecentError(summary, error_class, tool or None, model, session_notes[offset]))
    return recent
