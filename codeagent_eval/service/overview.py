"""Answers the Overview's questions, for the window and the command line. Each function may block."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec import structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.lessons import Lesson, LessonState
from codeagent_eval.core.model.overview import Overview
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.redaction import map_strings, redact
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.views import inspection
from codeagent_eval.monitor import overview as report
from codeagent_eval.monitor.overview import Evidence, OverviewFilter
from codeagent_eval.service.lessons import lessons_of
from codeagent_eval.service.sessions import Sessions

_TOP_LESSONS = 5
_IDS = frozenset({"sessionId", "stepId", "stepIds", "sessions", "id"})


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


def lessons_in(
    sessions: Sessions, chosen: OverviewFilter, summaries: Iterable[Summary], cancel: CancelToken
) -> list[Lesson]:
    """Returns the lessons of those `summaries` that are in the period and the project."""
    return lessons_of(sessions, filter(chosen.has_session, summaries), cancel)


def shareable_overview(sessions: Sessions, chosen: OverviewFilter, cancel: CancelToken) -> Overview:
    """Returns the Overview with its top lessons, and masks the secrets that only a whole session reveals."""
    sessions.app.read_keys()
    lessons = lessons_in(sessions, chosen, sessions.listing().sessions, cancel)
    top = [lesson for lesson in lessons if lesson.state is not LessonState.DISMISSED][:_TOP_LESSONS]
    overview = structs.replace(overview_of(sessions, chosen), lessons=top)
    return sessions.app.background.call(cancel, _scrubbed, sessions.library_ref, overview)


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
