"""Carries out the Session menu's commands, which record the user's verdict and lead back to the work."""

from collections.abc import Callable

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication

from codeagent_eval.analysis import kinds
from codeagent_eval.core.model.findings import Finding, Mark, Verdict
from codeagent_eval.core.model.requests import RequestCorrection, RequestVerdict, VerdictKind
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.formatting import join_sentences
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import request_words
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.service import resuming, triage
from codeagent_eval.ui.state.shell import Shell
from codeagent_eval.ui.widgets.dialogs import NoteDialog


class Triage:
    """Dismisses findings, corrects requests, marks and reviews the selected session, and opens its project."""

    def __init__(self, shell: Shell) -> None:
        self._window = shell.dialog_parent
        self._session_state = shell.session_state
        self._session_filter = shell.session_filter
        self._navigator = shell.navigator
        self._workers = shell.workers
        self._toast = shell.toast

    def title_to_dismiss(self) -> str:
        """Returns the title of the finding that Dismiss would act on."""
        finding = self._navigator.finding_to_dismiss
        return kinds.title(finding.kind) if finding else ""

    def dismiss_current(self) -> None:
        if finding := self._navigator.finding_to_dismiss:
            self.toggle_dismissal(finding)

    def toggle_dismissal(self, finding: Finding) -> None:
        message = tr("Restored “{title}”.") if finding.dismissed else tr("Dismissed “{title}”.")
        self._set_dismissed([finding], not finding.dismissed, message.format(title=kinds.title(finding.kind)))

    def restore_all(self) -> None:
        dismissed = [finding for finding in self._session_state.present_findings if finding.dismissed]
        self._set_dismissed(dismissed, False, tr("Every finding counts again."))

    def correct_request(self, request: RequestVerdict, verdict: VerdictKind | None) -> None:
        """Sets the request's verdict, or with `None` removes the user's correction."""
        sessions = self._session_state.sessions
        correction = RequestCorrection(verdict=verdict) if verdict else None
        message = tr("Your correction of request {n} is undone.", n=request.number)
        if verdict:
            word = request_words.verdict_label(verdict)
            message = tr("Request {n} is now “{verdict}”.", n=request.number, verdict=word)

        def change(session_id: str, cancel: CancelToken) -> None:
            triage.correct_request(sessions, session_id, request.step_id, correction, cancel)

        self._regrade(change, message)

    def toggle_review(self) -> None:
        selected = self._session_state.selected
        sessions = self._session_state.sessions
        if selected is None:
            return
        if self._session_filter.query.needs_attention and not selected.reviewed:
            self._session_state.select(self._session_filter.neighbour_of(selected) or selected)
        self._record(lambda _: triage.review(sessions, selected.id, not selected.reviewed))

    def mark(self, verdict: Verdict) -> None:
        if selected := self._session_state.selected:
            title = tr("Mark as worked") if verdict is Verdict.WORKED else tr("Mark as failed")
            text = tr("Your mark leaves the grade as it is, and lets you measure how often the grades are right.")
            dialog = NoteDialog(self._window, title, text, selected.mark.note if selected.mark else "")
            dialog.saved.connect(lambda note: self._set_mark(selected, Mark(verdict=verdict, note=note)))
            if selected.mark:
                dialog.offer(tr("Remove the mark"), lambda: self._set_mark(selected, None))
            dialog.open()

    def unmark(self) -> None:
        if selected := self._session_state.selected:
            self._set_mark(selected, None)

    def can_resume(self) -> bool:
        selected = self._session_state.selected
        return selected is not None and not resuming.why_no_resume(selected)

    def copy_resume_command(self) -> None:
        if selected := self._session_state.selected:
            command = resuming.resume_command(selected)
            QGuiApplication.clipboard().setText(command)
            self._toast.inform(tr("Copied: {command}", command=command))

    def open_project(self) -> None:
        if selected := self._session_state.selected:
            # A folder on a network drive can take seconds to answer.
            self._workers.run(lambda _: str(resuming.project_folder(selected)), self._open_folder)

    def _open_folder(self, folder: str) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(folder)):
            self._toast.warn(tr("No file manager could open {path}.", path=folder))

    def _set_mark(self, summary: Summary, mark: Mark | None) -> None:
        sessions = self._session_state.sessions
        self._record(lambda _: triage.mark(sessions, summary.id, mark))

    def _record(self, write: Callable[[CancelToken], None]) -> None:
        self._workers.run(write, lambda _: self._session_state.reload_list())

    def _set_dismissed(self, findings: list[Finding], dismissed: bool, message: str) -> None:
        sessions = self._session_state.sessions
        ids = [finding.id for finding in findings]
        self._regrade(lambda session_id, cancel: triage.dismiss(sessions, session_id, ids, dismissed, cancel), message)

    def _regrade(self, change: Callable[[str, CancelToken], None], message: str) -> None:
        """Makes a change to the selected session on a worker, and then shows and announces its new grade."""
        session_state = self._session_state
        selected = self._session_state.selected
        sessions = self._session_state.sessions
        if selected is None:
            return

        def write(cancel: CancelToken) -> Summary:
            change(selected.id, cancel)
            return sessions.find(selected.id)

        def show(regraded: Summary) -> None:
            grade = tr("The grade is still {grade} {score}.")
            if regraded.score != selected.score:
                grade = tr("The grade is now {grade} {score}.")
            self._toast.inform(join_sentences(message, grade.format(grade=regraded.grade, score=regraded.score)))
            session_state.show_regraded(regraded.id)

        self._workers.run(write, show)
