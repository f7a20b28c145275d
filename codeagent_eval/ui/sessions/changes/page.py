"""Defines the Changes tab's page."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QStackedWidget

from codeagent_eval.core.model.changes import Gap, SessionChanges
from codeagent_eval.core.text.cleaning import file_name, one_line, printable
from codeagent_eval.core.text.formatting import join_sentences, labelled
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording import change_words
from codeagent_eval.transcript.citations import Citation
from codeagent_eval.transcript.diff_rows import DiffRow, DiffRows
from codeagent_eval.ui.sessions.changes.chooser import Chooser
from codeagent_eval.ui.sessions.changes.diff_pane import DiffPane
from codeagent_eval.ui.sessions.changes.fate_header import FateHeader
from codeagent_eval.ui.sessions.changes.loader import ChangesLoader
from codeagent_eval.ui.shared.typesetter import Typesetter
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.state.navigator import Navigator, Tab
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.basics import Button, Frame, Icon, column, label, plain_tip, row
from codeagent_eval.ui.widgets.dialogs import ask_for_paths
from codeagent_eval.ui.widgets.empty import EmptyState
from codeagent_eval.ui.widgets.tab_order import order_tabs
from codeagent_eval.ui.widgets.theme import XL, XS, S, Theme
from codeagent_eval.ui.widgets.workers import Workers

_SLOW_LOAD_MS = 200
_PROMPT_SHOWN = 100
_WIDEST_CHOOSER = 420


class _UnlistedLine(Frame):
    """Says that some steps changed files which the log does not name, and links to those steps."""

    def __init__(self, theme: Theme) -> None:
        super().__init__("")
        self.steps: list[int] = []
        self.causes = ""
        self.message = label(role="caption", wrap=True)
        self.link = Button("", "step")
        self.link.setProperty("inline", True)
        layout = row(margins=(XL + 1, 0, XL + XS, S))
        for widget in (Icon(theme, "eye-off", size=15), self.message, self.link):
            layout.addWidget(widget, 1 if widget is self.message else 0, Qt.AlignmentFlag.AlignTop)
        self.setLayout(layout)

    def show_gaps(self, gaps: list[Gap], *, has_files: bool) -> None:
        """Shows the gaps. Above a diff the causes go in the tooltip, since its files often give the same ones."""
        self.steps = sorted({gap.step for gap in gaps})
        self.causes = join_sentences(*(sentence for sentence, _ in change_words.gap_notes(gaps)))
        others = tr("Other files may have changed too, which the log does not name.")
        self.message.setText(others if has_files else self.causes)
        self.message.setToolTip(plain_tip(self.causes) if has_files else "")
        self.link.setText(trn("Show the step", "Show the {n} steps", len(self.steps)))
        self.setVisible(bool(gaps))


class ChangesPage(Frame):
    """Shows the net diff of the selected session or of one of its requests, under what became of that work."""

    def __init__(
        self,
        session_state: SessionState,
        navigator: Navigator,
        commands: CommandRegistry,
        workers: Workers,
        theme: Theme,
        max_width: int,
    ) -> None:
        super().__init__("page")
        self._session_state = session_state
        self._navigator = navigator
        self._commands = commands
        self._loader = ChangesLoader(session_state, navigator, workers)
        self._request_choices: list[tuple[str, int | None]] = []
        self.changes: SessionChanges | None = None
        """This is what is shown. It is `None` while another session or request is being read."""
        self.header = FateHeader(theme)
        self.requests = Chooser(tr("Whose changes to show"), Qt.TextElideMode.ElideRight)
        self.totals = label(role="caption")
        self.unlisted = _UnlistedLine(theme)
        self.pane = DiffPane(Typesetter(session_state, workers), theme)
        self.view = self.pane.view
        self.empty = EmptyState(theme)
        self._pages = QStackedWidget()
        # The last request's diff stays for a moment, so that a quick load does not flicker.
        self._slow_load = QTimer(self, singleShot=True, interval=_SLOW_LOAD_MS)
        self._lay_out(max_width)
        self._connect()
        self._on_selection()

    def take_focus(self) -> None:
        (self.view if self._pages.currentWidget() is self.pane else self).setFocus()

    def copy_diff(self) -> None:
        """Puts the shown files' diff on the clipboard, in the unified format."""
        QApplication.clipboard().setText(printable("".join(file.diff for file in self.view.diff.files)))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._list_requests()
        self._loader.read_again()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.header.fit(self.height())

    def focusNextPrevChild(self, forward: bool) -> bool:
        order_tabs(self)
        return super().focusNextPrevChild(forward)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._navigator.show(Tab.EVALUATION)
        else:
            super().keyPressEvent(event)

    def _lay_out(self, max_width: int) -> None:
        buttons = [self._commands.icon_button(name) for name in ("previous-change", "next-change", "copy-diff")]
        controls = row(margins=(XL, S, XL, S))
        for box in (self.requests, self.pane.file_chooser):
            box.setMaximumWidth(_WIDEST_CHOOSER)
            controls.addWidget(box, 100)
        controls.addStretch(1)
        controls.addWidget(self.totals)
        controls.addLayout(row(*buttons, spacing=0))
        self._controls = Frame("", controls)
        content = Frame("", column(self.header, self._controls, self.unlisted, spacing=0))
        content.setMaximumWidth(max_width)
        self._top = Frame("header", row(content))
        self._pages.addWidget(self.empty)
        self._pages.addWidget(self.pane)
        layout = column(self._top, spacing=0)
        layout.addWidget(self._pages, 1)
        self.setLayout(layout)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # It holds the focus until there is a diff to take it.

    def _connect(self) -> None:
        self._session_state.selection_changed.connect(self._on_selection)
        self._session_state.view_changed.connect(self._read_if_shown)
        self._navigator.changes_request_chosen.connect(self._on_request)
        self._loader.loaded.connect(self._on_loaded)
        self._loader.failed.connect(self._on_failed)
        self._slow_load.timeout.connect(self._show_loading)
        self.requests.activated.connect(lambda: self._navigator.choose_changes(self.requests.currentData()))
        self.header.cited.connect(self._cite)
        self.header.locate.clicked.connect(self._ask_for_repository)
        self.header.settings.clicked.connect(lambda: self._commands.run("sources"))
        self.unlisted.link.clicked.connect(self._cite_unlisted)
        self.empty.action.clicked.connect(self._try_again)
        self.view.step_chosen.connect(self._cite_hunk)
        self.view.menu_commands = [self._commands.actions[name] for name in ("copy-diff", "change-step")]

    def _on_selection(self) -> None:
        self._loader.drop()
        self.header.start_over()
        self._show_loading()
        self._top.hide()

    def _on_request(self) -> None:
        self._loader.drop()
        self.changes = None
        self._slow_load.start()
        self._read_if_shown()

    def _read_if_shown(self) -> None:
        if self.isVisible():
            self._list_requests()
            self._loader.read_if_changed()

    def _list_requests(self) -> None:
        """Offers the requests that changed something. One that the session has lost gives way to the whole."""
        requests = self._loader.requests
        chosen = self._navigator.changes_request
        if requests and chosen and chosen > len(requests):
            self._navigator.choose_changes(None)
            return
        choices: list[tuple[str, int | None]] = [(tr("The whole session"), None)]
        for request in requests:
            if request.has_changes or request.number == chosen:
                prompt = one_line(request.prompt, _PROMPT_SHOWN) or tr("(no text)")
                choices.append((labelled(tr("Request {n}", n=request.number), prompt), request.number))
        if choices != self._request_choices:
            self._request_choices = choices
            self.requests.clear()
            for title, number in choices:
                self.requests.addItem(title, number)
        self.requests.setCurrentIndex(max(0, self.requests.findData(chosen)))

    def _on_loaded(self, changes: SessionChanges, diff: DiffRows) -> None:
        self._slow_load.stop()
        before = self.changes
        self.changes = changes
        if changes != before:
            self._show_top(changes)
            self._show_files(changes, diff, before)
            order_tabs(self)
            self._commands.update()
        self._read_if_shown()

    def _show_top(self, changes: SessionChanges) -> None:
        """Shows what stands above the diff. Where nothing happened, the empty state alone says so."""
        files = changes.files
        has_activity = bool(files or changes.unlisted or changes.commits or changes.pushes or changes.pull_requests)
        has_controls = bool(files) or len(self._request_choices) > 1
        is_turned_off = not self._session_state.app.settings.read_repositories
        self.header.show_changes(changes, is_located=self._loader.located is not None, is_turned_off=is_turned_off)
        self.header.setVisible(has_activity)
        self._controls.setVisible(has_controls)
        self._top.setVisible(has_activity or has_controls)
        totals = [change_words.file_count(files), change_words.counts(files)] if files else []
        self.totals.setText(" · ".join(filter(None, totals)))
        self.unlisted.show_gaps(changes.unlisted, has_files=bool(files))

    def _show_files(self, changes: SessionChanges, diff: DiffRows, before: SessionChanges | None) -> None:
        if not changes.files:
            self._show_placeholder("file-diff", tr("No diff to show"), self._why_empty(changes))
            return
        if before is None or before.files != changes.files:
            self.pane.show_diff(diff, keep_place=before is not None)
        had_focus = self.hasFocus()
        self._pages.setCurrentWidget(self.pane)
        if had_focus:
            self.view.setFocus()

    def _why_empty(self, changes: SessionChanges) -> str:
        if changes.unlisted:
            return tr("The log names no file that was changed.")
        if self._navigator.changes_request:
            return tr("This request changed no file, or undid what it changed.")
        return tr("The agent changed no file, or undid what it changed.")

    def _on_failed(self, error: str) -> None:
        self._slow_load.stop()
        self._loader.locate(None)
        self._show_nothing("triangle-alert", tr("The changes cannot be shown"), error, tr("Try again"))
        self.header.hide()
        self._top.setVisible(self._navigator.changes_request is not None)

    def _try_again(self) -> None:
        self._show_loading()
        self._loader.read_again()

    def _show_loading(self) -> None:
        self._slow_load.stop()
        self._show_nothing("loader-circle", tr("Reading the changes…") if self._session_state.selected else "", "")

    def _show_nothing(self, icon: str, title: str, text: str, action: str = "") -> None:
        self.changes = None
        self.totals.clear()
        self.unlisted.hide()
        self._show_placeholder(icon, title, text, action)
        self._commands.update()

    def _show_placeholder(self, icon: str, title: str, text: str, action: str = "") -> None:
        if self._pages.isAncestorOf(self.window().focusWidget() or self):
            self.setFocus()
        self.pane.show_diff(DiffRows())
        self.empty.show_message(icon, title, text, action)
        self._pages.setCurrentWidget(self.empty)

    def _ask_for_repository(self) -> None:
        def use(paths: list[str]) -> None:
            self._loader.locate(paths[0])
            self._on_request()

        ask_for_paths(self, tr("Locate the repository"), use, mode=QFileDialog.FileMode.Directory)

    def _cite(self, title: str, detail: str, steps: list[int]) -> None:
        self._navigator.follow(Citation(title, detail, steps))

    def _cite_unlisted(self) -> None:
        self._cite(tr("Not in the diff"), self.unlisted.causes, self.unlisted.steps)

    def _cite_hunk(self, diff_row: DiffRow, step: int) -> None:
        path = self.view.diff.files[diff_row.file].path
        steps = list(diff_row.steps)
        self._navigator.follow(Citation(tr("Changed file"), path, steps, subject=file_name(path)), steps.index(step))
