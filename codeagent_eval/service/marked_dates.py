"""Marks dates, such as that of a change of model, and compares the figures before and since."""

from collections.abc import Sequence
from datetime import date

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.marked_dates import DateComparison, MarkedDate
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import day_start, listed
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.library.query import Query
from codeagent_eval.monitor.overview import OverviewFilter
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.store import database, marked_dates

MAX_NOTE_LENGTH = 200
FIRST_DAY = date(2000, 1, 1)
LAST_DAY = date(2999, 12, 31)


def comparisons(sessions: Sessions, summaries: Sequence[Summary], chosen: OverviewFilter) -> list[DateComparison]:
    """Returns a comparison for each marked date, the latest first. The chosen period makes no difference.

    If a project is chosen, its own dates and those for all projects are compared on its sessions alone.
    """
    with database.reading(sessions.library_ref.path) as store:
        dates = marked_dates.every(store)
    if not dates:
        return []
    from codeagent_eval.monitor.before_and_since import SessionFigures  # It loads NumPy, which the Overview does not.

    places = {place for place in {(row.project, row.repository) for row in summaries} if chosen.has_place(*place)}
    rows = [row for row in summaries if (row.project, row.repository) in places]
    paths = {row.project_path for row in rows}
    figures: dict[str | None, SessionFigures] = {}
    found = []
    for marked in dates:
        if marked.project and marked.project not in paths and not chosen.has_place(None, marked.project):
            continue
        if marked.project not in figures:
            its_rows = [row for row in rows if row.project_path == marked.project] if marked.project else rows
            figures[marked.project] = SessionFigures(its_rows)
        found.append(figures[marked.project].compare(marked))
    return found


def find_project(summaries: Sequence[Summary], name: str) -> str:
    """Returns the path of the one project that the user means. Raises `InputError` if there is none, or several."""
    paths = sorted({row.project_path for row in Query(project=name).apply(summaries) if row.project_path})
    if name in paths:
        return name
    if not paths:
        raise InputError(tr("No session is in a project “{name}”.", name=name))
    if len(paths) > 1:
        raise InputError(tr("“{name}” matches {paths}. Give the whole path.", name=name, paths=listed(paths[:3])))
    return paths[0]


def mark_date(sessions: Sessions, day: date, note: str, project: str | None) -> MarkedDate:
    """Marks the day for the project with this path, or for all. Raises `InputError` for a bad day or note."""
    note = one_line(note)
    if not note:
        raise InputError(tr("The note is empty. Say what changed on that day."))
    if len(note) > MAX_NOTE_LENGTH:
        raise InputError(tr("The note is over the limit of {n} characters. Shorten it.", n=MAX_NOTE_LENGTH))
    if not FIRST_DAY <= day <= LAST_DAY:
        raise InputError(tr("The date must be from {first} to {last}.", first=FIRST_DAY, last=LAST_DAY))
    at = day_start(day)
    with database.writing(sessions.library_ref.path) as store:
        same = (each for each in marked_dates.every(store) if (each.at, each.note, each.project) == (at, note, project))
        return next(same, None) or marked_dates.add(store, at, note, project)


def remove_date(sessions: Sessions, number: int) -> MarkedDate:
    with database.writing(sessions.library_ref.path) as store:
        marked = next((each for each in marked_dates.every(store) if each.id == number), None)
        if marked is None:
            raise InputError(tr("There is no marked date {n}. List them with `codeagent-eval dates list`.", n=number))
        marked_dates.remove(store, number)
    return marked


def restore_date(sessions: Sessions, marked: MarkedDate) -> MarkedDate:
    """Puts back a date that `remove_date` returned."""
    with database.writing(sessions.library_ref.path) as store:
        return marked_dates.add(store, marked.at, marked.note, marked.project)
