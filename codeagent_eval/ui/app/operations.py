"""Carries out the menus' commands: asks the user for what is missing, calls the service, and reports back."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs
from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication

from codeagent_eval import __version__
from codeagent_eval.core.base.desktop import APP_NAME
from codeagent_eval.core.base.paths import abbreviate
from codeagent_eval.core.base.private_files import make_private_folder
from codeagent_eval.core.model.evaluation import Evaluation, Tier
from codeagent_eval.core.text.formatting import join_sentences
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording import result_words
from codeagent_eval.grading.rubric import DEFAULT_RUBRIC
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.service.scope import Scope
from codeagent_eval.ui.state.evaluations import RunningEvaluation
from codeagent_eval.ui.state.shell import Shell
from codeagent_eval.ui.widgets.dialogs import MessageDialog, choose_sources

if TYPE_CHECKING:
    from codeagent_eval.library.retention.forgetting import Forgotten
    from codeagent_eval.service.evaluating import PreparedEvaluation
    from codeagent_eval.sources.scan import Location


class Operations:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._window = shell.dialog_parent
        self._session_state = shell.session_state
        self._evaluations = shell.evaluations
        self._workers = shell.workers
        self._theme = shell.theme
        self._toast = shell.toast
        self._app = shell.app
        shell.evaluations.consent_needed.connect(self._ask_consent)

    def refresh(self) -> None:
        self._session_state.scanner.restart()
        self._session_state.reload_view()

    def open_files(self) -> None:
        choose_sources(self._window, self.add_sources, folder=False)

    def open_folder(self) -> None:
        choose_sources(self._window, self.add_sources, folder=True)

    def add_sources(self, paths: list[str]) -> None:
        from codeagent_eval.service import adding  # not at start-up

        def added(locations: "list[Location]") -> None:
            self._toast.inform(trn("Added to your sources.", "Added {n} sources.", len(paths)))
            self.show_everyday()
            self._session_state.select_newest_in(locations)

        self._shell.run_with_notice(
            tr("Looking for your sessions…"), lambda cancel: adding.add_sources(self._app, paths, cancel), added
        )

    def show_demo(self) -> None:
        self._toast.hide()
        self._shell.switch_scope(Scope(demo=True))

    def show_everyday(self) -> None:
        self._shell.switch_scope(Scope())

    def toggle_archived(self) -> None:
        self._session_state.include_all = not self._session_state.include_all
        self._session_state.reload_list()

    def evaluate_selected(self, *, again: bool = False, preview: bool = False) -> None:
        if selected := self._session_state.selected:
            self._evaluations.start(selected, again=again, preview=preview)

    def save_rules_grade(self) -> None:
        if selected := self._session_state.selected:
            rubric = "classic" if self._session_state.shows_classic else DEFAULT_RUBRIC
            self._evaluations.start(selected, tier=Tier.RULES, rubric=rubric)

    def cancel_selected(self) -> None:
        if selected := self._session_state.selected:
            self._evaluations.cancel(selected.id)
            self._toast.inform(tr("The evaluation was cancelled."))

    def export(self, file_format: str) -> None:
        if result := self._session_state.result:
            self._shell.save_as(result.session_title, file_format, self._report_writer(result, file_format))

    def copy_report(self) -> None:
        def copy(text: str) -> None:
            QGuiApplication.clipboard().setText(text)
            self._toast.inform(tr("The report is on the clipboard as Markdown, with secrets redacted."))

        if result := self._session_state.result:
            report = self._report_writer(result, "md")
            self._shell.run_with_notice(tr("Exporting…"), lambda cancel: report(None, cancel), copy)

    def _report_writer(self, result: Evaluation, file_format: str) -> Callable[[Path | None, CancelToken], str]:
        """Returns a function that builds the result's report on a worker thread."""
        shown = structs.replace(result, code_check=self._session_state.code_checks)
        sessions = self._session_state.sessions

        def report(path: Path | None, cancel: CancelToken) -> str:
            from codeagent_eval.service import reporting  # not at start-up

            return reporting.export(sessions, shown, file_format, cancel, path)

        return report

    def export_session(self) -> None:
        if selected := self._session_state.selected:
            sessions = self._session_state.sessions

            def write(path: Path, cancel: CancelToken) -> None:
                from codeagent_eval.service import reporting  # not at start-up

                reporting.export_atif(sessions, selected.id, cancel, path)

            self._shell.save_as(f"{selected.title[:44]} atif", "json", write)

    def export_transcript(self, file_format: str) -> None:
        if selected := self._session_state.selected:
            sessions = self._session_state.sessions

            def write(path: Path, cancel: CancelToken) -> None:
                from codeagent_eval.service import reporting  # not at start-up

                reporting.export_transcript(sessions, selected.id, file_format, cancel, path)

            self._shell.save_as(f"{selected.title[:38]} transcript", file_format, write)

    def send_trace(self) -> None:
        from codeagent_eval.ui.app.send_dialog import SendDialog

        if selected := self._session_state.selected:
            SendDialog(self._window, self._theme, self._workers, self._session_state.sessions, selected).open()

    def forget_session(self, then: Callable[[list[str]], object]) -> None:
        """Forgets the selected session once the user confirms, and calls `then` with the forgotten ids."""
        selected = self._session_state.selected
        sessions = self._session_state.sessions
        if selected is None:
            return
        text = tr(
            "Its summary, usage, results and kept transcript are removed, with those of its sub-agents, and it is "
            "not read again. The agent's own log is not touched."
        )
        dialog = MessageDialog(
            self._window, tr("Forget this session?"), [selected.display_title, text], confirm=tr("Forget")
        )

        def forgotten(done: "Forgotten") -> None:
            then(done.forgotten)
            if not done.erased:
                self._toast.warn(result_words.not_yet_erased())
            self._session_state.rescan()

        def forget() -> None:
            self._evaluations.cancel(selected.id)
            self._shell.run_with_notice(
                tr("Forgetting the session…"), lambda _: sessions.forget(selected.id), forgotten
            )

        dialog.accepted.connect(forget)
        dialog.open()

    def remember_all(self) -> None:
        def report(n: int) -> None:
            self._toast.inform(
                trn("{n} forgotten session will be read again.", "{n} forgotten sessions will be read again.", n)
            )
            self._session_state.scanner.restart()

        sessions = self._session_state.sessions
        self._workers.run(lambda _: sessions.remember_all(), report)

    def show_problems(self) -> None:
        scan = self._session_state.scanner.last
        problems = list(scan.problems.values()) if scan else []
        MessageDialog(self._window, tr("What could not be read"), problems).open()

    def show_log_folder(self) -> None:
        log = self._app.paths.log
        with suppress(OSError):
            make_private_folder(log.parent)
        QDesktopServices.openUrl(QUrl.fromLocalFile(log.parent))  # which cannot tell whether anything opened
        self._toast.inform(tr("The log is {path}", path=abbreviate(log)))

    def show_about(self) -> None:
        lines = [
            tr("Shows which coding-agent sessions went wrong, where, and what they cost."),
            tr("Library: {path}", path=abbreviate(self._session_state.sessions.library_ref.path)),
            tr("The Chinese translation was written by a model."),
            tr("MIT licence. Built with Qt, with icons from Lucide and the Inter typeface."),
        ]
        MessageDialog(self._window, f"{APP_NAME} {__version__}", lines).open()

    def _ask_consent(self, run: RunningEvaluation, prepared: "PreparedEvaluation") -> None:
        from codeagent_eval.ui.shared.consent import ConsentDialog

        introduction = tr(
            "A shortened copy is sent, with its code and file paths, and without the secrets that were found."
        )
        if prepared.plan.needs_approval:
            introduction = join_sentences(introduction, tr("You are asked once for each address."))
        dialog = ConsentDialog(
            self._window, self._theme, prepared.plan, tr("Send this session to the judge?"), introduction
        )
        dialog.accepted.connect(lambda: self._evaluations.send(run, prepared))
        dialog.rejected.connect(lambda: self._evaluations.cancel(run.summary.id))
        dialog.open()
