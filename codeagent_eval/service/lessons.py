"""Finds the mistakes that recur in each repository."""

from collections.abc import Iterable

from codeagent_eval.core.model.lessons import Lesson, MinedLesson
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library.lessons import reading, states
from codeagent_eval.library.lessons.planning import LessonPass
from codeagent_eval.service.session_listing import SessionListing
from codeagent_eval.service.sessions import Sessions


def update_sightings(sessions: Sessions, cancel: CancelToken, *, only: list[str] | None = None) -> bool:
    """Reads the sessions whose sightings are missing or out of date, and returns whether there were any.

    `only` limits that to the sessions with these ids.
    """
    return any(sessions.run_passes([LessonPass()], cancel, only))


def lessons_of(
    sessions: Sessions,
    summaries: Iterable[Summary],
    cancel: CancelToken,
    *,
    project: str | None = None,
    listing: SessionListing | None = None,
) -> list[Lesson]:
    """Returns the lessons in these sessions, the most costly first, from what `update_sightings` has stored.

    Those that the instructions files already teach are left out. The applied lessons of `project`, or of all projects,
    are listed whatever the sessions. Their effect is counted in the whole `listing`, which is read if not given.
    """
    every = sessions_behind_effects(sessions, listing)
    return states.listed_lessons(sessions.library_ref, list(summaries), project, every, cancel.check)


def sessions_behind_effects(sessions: Sessions, listing: SessionListing | None) -> list[Summary]:
    """Returns the sessions of the repositories in which a lesson has been applied, archived ones included."""
    repositories = {record.repository for record in states.applied_lessons(sessions.library_ref).values()}
    if not repositories:
        return []
    listing = listing or sessions.listing()
    rows = (summary for summary in [*listing.sessions, *listing.archived] if summary.project_path in repositories)
    return list({summary.id: summary for summary in rows}.values())


def mined_lessons(sessions: Sessions, summaries: Iterable[Summary], cancel: CancelToken) -> list[MinedLesson]:
    """Works like `lessons_of`, and adds which of the sessions made each mistake and which could have.

    The results may be shared between calls, so change only a copy of one.
    """
    return reading.mined_lessons(sessions.library_ref, summaries, cancel.check)
