"""Answers the Overview's questions, for the window and the command line. Each function may block."""

from contextlib import suppress
from pathlib import Path

from msgspec import structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.lessons import Lesson, LessonState
from codeagent_eval.core.model.overview import Overview
from codeagent_eval.core.redaction import map_strings, redact
from codeagent_eval.core.text.output_files import write_file
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.views import inspection
from codeagent_eval.monitor import overview as report
from codeagent_eval.monitor.overview import Evidence, OverviewFilter
from codeagent_eval.service import marked_dates
from codeagent_eval.service.lessons import lessons_of, sessions_behind_effects, update_sightings
from codeagent_eval.service.session_listing import SessionListing
from codeagent_eval.service.sessions import Sessions

_TOP_LESSONS = 5
_IDS = frozenset({"sessionId", "stepId", "stepIds", "sessions", "sessionsBefore", "sessionsSince", "id"})


def overview_of(sessions: Sessions, chosen: OverviewFilter) -> Overview:
    """Returns the Overview without its lessons, which take longer to find."""
    library_ref = sessions.library_ref
    return report.overview_of(library_ref.path, library_ref.collection, chosen)


def period_with_data(sessions: Sessions, chosen: OverviewFilter) -> str | None:
    """Returns the key in `NAMED_PERIODS` of the period to start on, or `None` for all time."""
    library_ref = sessions.library_ref
    return report.period_with_data(library_ref.path, library_ref.collection, chosen)


def sessions_behind(sessions: Sessions, chosen: OverviewFilter, evidence: Evidence) -> list[str]:
    library_ref = sessions.library_ref
    return report.sessions_behind(library_ref.path, library_ref.collection, chosen, evidence)


def has_sessions(sessions: Sessions, chosen: OverviewFilter) -> bool:
    """Tells whether the project has a session from any time."""
    return bool(sessions_behind(sessions, structs.replace(chosen, period=None), Evidence()))


def lessons_in(
    sessions: Sessions, chosen: OverviewFilter, listing: SessionListing, cancel: CancelToken
) -> list[Lesson]:
    """Returns the lessons of the listed sessions that are in the period and the project."""
    summaries = filter(chosen.has_session, listing.sessions)
    lessons = lessons_of(sessions, summaries, cancel, project=chosen.project, listing=listing)
    return [lesson for lesson in lessons if not chosen.is_exact or chosen.has_place(None, lesson.repository)]


def shareable_overview(sessions: Sessions, chosen: OverviewFilter, cancel: CancelToken) -> Overview:
    """Returns the Overview with its top lessons and the marked dates, and with its secrets masked."""
    sessions.app.read_keys()
    listing = sessions.listing()
    needed = [*filter(chosen.has_session, listing.sessions), *sessions_behind_effects(sessions, listing)]
    update_sightings(sessions, cancel, only=list({summary.id for summary in needed}))
    lessons = lessons_in(sessions, chosen, listing, cancel)
    top = [lesson for lesson in lessons if lesson.state is LessonState.OPEN][:_TOP_LESSONS]
    top += [lesson for lesson in lessons if lesson.state is LessonState.APPLIED]
    dates = marked_dates.comparisons(sessions, listing.sessions, chosen)
    overview = structs.replace(overview_of(sessions, chosen), lessons=top, dates=dates)
    return sessions.app.background.call(cancel, _scrubbed, sessions.library_ref, overview)


def write_page(overview: Overview, path: Path) -> None:
    """Writes a `shareable_overview` as one HTML file."""
    from codeagent_eval.export.html.overview import overview_page  # The page does without it until an export.

    write_file(path, overview_page(overview))


def _scrubbed(library_ref: LibraryRef, overview: Overview) -> Overview:
    """Scrubs each quoted request with its own session. If that can no longer be read, the quotes are left out."""
    from codeagent_eval.core.redaction.scrubbing import Scrubber  # The page does without it until an export.

    scrubbers = {}
    for session_id in {request.session_id for request in overview.costliest}:
        with suppress(InputError):
            scrubbers[session_id] = Scrubber(inspection.load(library_ref, session_id)[0])
    costliest = []
    for request in overview.costliest:
        scrubber = scrubbers.get(request.session_id)
        prompt, complaint = (scrubber.text(text) if scrubber else "" for text in (request.prompt, request.complaint))
        costliest.append(structs.replace(request, prompt=prompt, complaint=complaint))
    return map_strings(structs.replace(overview, costliest=costliest), redact, _IDS)
