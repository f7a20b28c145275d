"""Finds the mistakes that recur in each repository."""

from collections.abc import Iterable

from codeagent_eval.core.model.events import LessonProgress
from codeagent_eval.core.model.lessons import Lesson, MinedLesson
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library.lessons import planning, reading, states
from codeagent_eval.library.progress import run_batches
from codeagent_eval.service.session_listing import SessionListing
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.store import database


def update_sightings(sessions: Sessions, cancel: CancelToken, *, only: list[str] | None = None) -> bool:
    """Reads the sessions whose sightings are missing or out of date, and returns whether there were any.

    `only` limits that to the sessions with these ids.
    """
    app = sessions.app
    library_ref = sessions.library_ref
    with database.held_open(library_ref.path):
        batches = app.background.call(cancel, planning.outstanding, library_ref, only)
        total = sum(len(batch.stamps) for batch in batches)
        run_batches(_observe_batch, batches, total, LessonProgress, app.background, app.bus, cancel)
    return bool(batches)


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


def _observe_batch(batch: planning.SightingBatch) -> int:
    from codeagent_eval.library.lessons.saving import observe_batch  # Only the process that reads the logs needs it.

    return observe_batch(batch)
