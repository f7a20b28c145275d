"""Provides the operations on the sessions of one scope, and on their saved results."""

from datetime import date
from typing import TYPE_CHECKING

from msgspec import Struct

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.model.evaluation import CodeCheck, Evaluation, Tier
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.session import Listing
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library import catalogue, history
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.retention import forgetting
from codeagent_eval.library.views import inspection
from codeagent_eval.library.views.details import SessionDetails
from codeagent_eval.service.session_index import SessionIndex
from codeagent_eval.service.session_listing import SessionListing

# The first list needs none of these modules, so the methods that use them import them.
if TYPE_CHECKING:
    from codeagent_eval.library.views.diffing import SessionDiff
    from codeagent_eval.library.views.tracing import Family, Trace
    from codeagent_eval.trace.waterfall import Waterfall
    from codeagent_eval.transcript.colouring import Line
    from codeagent_eval.transcript.outline import Transcript
    from codeagent_eval.transcript.passages import Passage


class SessionView(Struct, frozen=True):
    """Holds what is shown for one session: its row, its saved results and its analysis."""

    summary: Summary
    history: list[Evaluation]
    analysis: SessionDetails | None = None
    problem: str | None = None
    """It says why there is no analysis: the log is gone or unreadable."""

    @property
    def opening_result(self) -> Evaluation | None:
        if self.analysis:
            return history.opening_result(self.history, self.analysis.rules)
        return self.history[0] if self.history else None

    @property
    def row_is_behind(self) -> bool:
        """Returns whether the analysis disagrees with the session's row in the list."""
        if self.analysis is None:
            return False
        rules = self.analysis.rules
        row = self.summary
        judged = next((result for result in self.history if result.tier in (Tier.PANEL, Tier.SINGLE)), None)
        if row.judge_verdict != (judged.judge_verdict if judged and judged.coverage == rules.coverage else None):
            return True
        counted = {
            finding.kind
            for finding in rules.findings
            if not finding.dismissed and finding.severity is not Severity.INFO
        }
        return (rules.overall_score, rules.outcome, counted) != (row.score, row.outcome, set(row.finding_kinds))

    def change_since(self, result: Evaluation) -> str | None:
        """Returns why `result` no longer describes the session, or `None` if it still does."""
        if self.analysis is None or result.tier is Tier.HOST:
            return None
        return history.change_since(result, self.analysis.rules)


class Sessions(SessionIndex):
    """Lists, finds and reads the sessions of one `Scope`. It is the fronts' main way into the library.

    Any method may block, so the window calls them from a worker. Heavy work goes on to the app's runners.
    """

    def spent_on(self, day: date) -> Cost:
        """Returns what the agents spent on one local day."""
        from codeagent_eval.monitor.budgets import spent_on

        library_ref = self.library_ref
        return spent_on(library_ref.path, library_ref.collection, day)

    def forget(self, session_id: str) -> forgetting.Forgotten:
        return forgetting.forget(self.library_ref, session_id)

    def remember_all(self) -> int:
        return forgetting.remember_all(self.library_ref)

    def listing(self, include_all: bool = False, earlier: SessionListing | None = None) -> SessionListing:
        """Returns what the index holds now, without looking at the sources. It shares unchanged rows with `earlier`."""
        library_ref = self.library_ref
        stored = catalogue.stored(library_ref, earlier.stored if earlier else None)
        summaries = catalogue.newest_first(stored)
        subagents: dict[str, list[Summary]] = {}
        children = [summary for summary in summaries if summary.parent_id]
        for child in reversed(catalogue.listed(children, include_all=True)):
            subagents.setdefault(child.parent_id or "", []).append(child)
        archived = [summary for summary in summaries if summary.listing is Listing.ARCHIVED]
        listed = catalogue.listed(summaries, include_all)
        judged = history.latest_judged(library_ref)
        return SessionListing(listed, catalogue.current(summaries), judged, subagents, archived, stored)

    def find(self, reference: str | None) -> Summary:
        """Returns the session with this id, native id or unique prefix. `None` means the current one."""
        if reference is None:
            if found := catalogue.current(catalogue.summaries(self.library_ref)):
                return found
            raise InputError(tr("No sessions were found. Name a log with --source, or try --demo."))
        by_id = {summary.id: summary for summary in catalogue.candidates(self.library_ref, reference)}
        if (session_id := catalogue.match(reference, list(by_id))) in by_id:
            return by_id[session_id]
        raise InputError(tr("No session matches “{id}”. List them with `codeagent-eval sessions`.", id=reference))

    def view(self, summary: Summary, cancel: CancelToken, *, scrub: bool = False) -> SessionView:
        """Reads and analyses the session. `scrub` is slower, but masks secrets that only the whole session reveals."""
        library_ref = self.library_ref
        results = history.of_session(library_ref, summary.id, self.app.bus)
        try:
            analysis = self.app.foreground.call(cancel, inspection.analyse, library_ref, summary.id, scrub)
            return SessionView(summary, results, analysis)
        except InputError as error:
            return SessionView(summary, results, problem=str(error))

    def preview(self, summary: Summary) -> SessionView | None:
        """Returns a quick stand-in for `view`, if the session is one of those that are slow to read."""
        library_ref = self.library_ref
        analysis = inspection.preview(library_ref, summary.id)
        if not analysis:
            return None
        return SessionView(summary, history.of_session(library_ref, summary.id, self.app.bus), analysis)

    def check_code(self, session_id: str, cancel: CancelToken) -> list[CodeCheck]:
        return self.app.background.call(cancel, inspection.code_checks, self.library_ref, session_id)

    def read_trace(self, session_id: str, cancel: CancelToken) -> "Trace":
        """Returns the session's whole trace, content included. Raises `InputError` if it can no longer be read."""
        from codeagent_eval.library.views import tracing

        return self.app.foreground.call(cancel, tracing.load, self.library_ref, session_id)

    def read_waterfall(
        self, session_id: str, family: "Family", findings: list[Finding], cancel: CancelToken
    ) -> "Waterfall":
        """Returns the session's trace in the paged form that the window draws."""
        from codeagent_eval.library.views import tracing

        return self.app.foreground.call(cancel, tracing.waterfall, self.library_ref, session_id, family, findings)

    def read_transcript(self, session_id: str, cancel: CancelToken) -> "Transcript":
        """Returns the session for the transcript view. Raises `InputError` if it can no longer be read."""
        return self.app.foreground.call(cancel, _read_transcript, self.library_ref, session_id)

    def colour(self, passages: "list[Passage]", cancel: CancelToken) -> "list[list[Line] | None]":
        """Highlights the syntax of passages of code, in a background process."""
        from codeagent_eval.transcript.colouring import colour_all

        return self.app.background.call(cancel, colour_all, passages)

    def diff(self, first: Summary, second: Summary, cancel: CancelToken) -> "SessionDiff":
        """Compares two sessions by the rules and metrics. Raises `InputError` if either can no longer be read."""
        from codeagent_eval.library.views import diffing

        if first.id == second.id:
            raise InputError(tr("Both are the session {id}. Name two different ones.", id=first.id))
        first_details = self.app.background.call(cancel, inspection.analyse, self.library_ref, first.id)
        second_details = self.app.background.call(cancel, inspection.analyse, self.library_ref, second.id)
        return diffing.diff(first, first_details, second, second_details)

    def history(self, reference: str | None) -> list[Evaluation]:
        return history.of_session(self.library_ref, self.find_id(reference), self.app.bus)

    def find_id(self, reference: str | None) -> str:
        """Returns a session's id like `find`, but also looks among the sessions whose source is not in use."""
        try:
            return self.find(reference).id
        except InputError:
            ids = {*history.evaluated_sessions(self.library_ref), *forgetting.known_ids(self.library_ref)}
            if reference is None or not (found := catalogue.match(reference, sorted(ids))):
                raise
            return found

    def resolve_session_id(self, reference: str) -> str:
        """Returns the id of the session that `reference` names, either directly or through one of its results."""
        try:
            return self.find(reference).id
        except InputError:
            if not self.has_result(reference):
                raise
            return self.result(reference).session_id

    def has_result(self, reference: str) -> bool:
        return history.exists(self.library_ref, reference)

    def result(self, reference: str) -> Evaluation:
        return history.load(self.library_ref, reference)

    def delete_result(self, reference: str) -> str:
        return history.delete(self.library_ref, reference)

    def restore_result(self, result: Evaluation) -> None:
        """Undoes `delete_result`."""
        history.restore(self.library_ref, result)


def _read_transcript(library_ref: LibraryRef, session_id: str) -> "Transcript":
    from codeagent_eval.transcript.outline import Transcript

    session, _ = inspection.load(library_ref, session_id)
    return Transcript(session)
