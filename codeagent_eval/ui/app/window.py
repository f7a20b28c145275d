"""Defines the main window: a rail of buttons, and the pages that they switch between."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QPaintEvent
from PySide6.QtWidgets import QMainWindow

from codeagent_eval.core.base.desktop import APP_NAME
from codeagent_eval.core.base.paths import abbreviate
from codeagent_eval.core.model.events import Event, Notice
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.formatting import listed
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.service.scope import Scope
from codeagent_eval.ui.app.deletions import Deletions
from codeagent_eval.ui.app.operations import Operations
from codeagent_eval.ui.app.pages import Page, Pages
from codeagent_eval.ui.app.preferences import Preferences
from codeagent_eval.ui.app.rail import rail
from codeagent_eval.ui.app.window_state import WindowState
from codeagent_eval.ui.overview.page import OverviewPage
from codeagent_eval.ui.sessions.page import SessionsPage
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.state.evaluations import Evaluations
from codeagent_eval.ui.state.navigator import Navigator
from codeagent_eval.ui.state.page_id import PageId
from codeagent_eval.ui.state.session_filter import SessionFilter
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.state.shell import Shell
from codeagent_eval.ui.widgets.basics import Callout, Frame, column, row
from codeagent_eval.ui.widgets.building import open_in_steps
from codeagent_eval.ui.widgets.theme import Theme, app_icon
from codeagent_eval.ui.widgets.toast import Toast
from codeagent_eval.ui.widgets.workers import Workers

# The first paint shows none of these, so they are imported after it.
if TYPE_CHECKING:
    from codeagent_eval.ui.compare.page import ComparePage
    from codeagent_eval.ui.lab.page import LabPage
    from codeagent_eval.ui.monitor.page import MonitorPage
    from codeagent_eval.ui.shared.palette import Palette


class MainWindow(QMainWindow):
    """Holds the pages and the state that they share. Menus and the tray use it, and pages get its `shell` instead."""

    first_painted = Signal()
    closed = Signal()
    quit_requested = Signal()

    def __init__(
        self,
        session_state: SessionState,
        workers: Workers,
        theme: Theme,
        declare_commands: Callable[["MainWindow"], None],
    ) -> None:
        """Builds the window. It calls `declare_commands` to fill the menus, before any button needs a command."""
        super().__init__()
        self.setWindowTitle(APP_NAME)
        self.setWindowIcon(app_icon())
        self.setAcceptDrops(True)
        self.setMinimumSize(960, 560)
        self.resize(self.screen().availableSize().boundedTo(QSize(1320, 880)))
        self.session_state = session_state
        self.theme = theme
        self.command_palette: Palette | None = None
        self._has_painted = False
        self._last_selected: Summary | None = None

        self.pages = self._make_pages()
        self.evaluations = Evaluations(session_state, workers)
        self.commands = CommandRegistry(self, theme, self.pages.open)
        self.toast = Toast(self, theme)
        self.session_filter = SessionFilter(session_state, workers)
        self.navigator = Navigator(session_state)
        self.shell = Shell(
            dialog_parent=self,
            theme=theme,
            workers=workers,
            commands=self.commands,
            toast=self.toast,
            session_state=session_state,
            session_filter=self.session_filter,
            navigator=self.navigator,
            evaluations=self.evaluations,
            open_page=self.pages.open,
        )
        # An evaluation may start from the tray. The window must come forward before `Operations` opens its dialog.
        self.evaluations.consent_needed.connect(self.bring_forward)
        self.operations = Operations(self.shell)
        self.preferences = Preferences(self.shell)
        self.deletions = Deletions(self.shell)
        self.sessions = SessionsPage(self.shell)
        declare_commands(self)

        self.scope_banner = Callout(theme, "folder-open", tr("Show my sessions"))
        self._lay_out()
        self._state = WindowState(session_state.app.paths.data)
        self._state.restore(self, self.sessions.splitter)
        self._connect_signals(workers)
        self._show_scope()
        self.shell.show_sessions()

    @cached_property
    def overview(self) -> OverviewPage:
        return OverviewPage(self.shell)

    @cached_property
    def monitor(self) -> "MonitorPage":
        from codeagent_eval.ui.monitor.page import MonitorPage

        return MonitorPage(self.shell)

    @cached_property
    def compare(self) -> "ComparePage":
        from codeagent_eval.ui.compare.page import ComparePage

        return ComparePage(self.shell)

    @cached_property
    def lab(self) -> "LabPage":
        from codeagent_eval.ui.lab.page import LabPage

        return LabPage(self.shell)

    def take_over_from(self, old: "MainWindow") -> None:
        """Carries on where the window that this one replaces left off, after a change of language."""
        self.deletions.done = old.deletions.done
        if old.pages.current == PageId.OVERVIEW:
            self.pages.open(PageId.OVERVIEW)
        self.session_state.include_all = old.session_state.include_all
        self.session_state.select(old.session_state.selected)
        if not old.session_filter.query.picked:  # a picked list has its title in the old language
            self.session_filter.refine(
                order=old.session_filter.query.order, needs_attention=old.session_filter.query.needs_attention
            )

    def remember(self) -> None:
        """Saves the window's geometry and current page for the next start."""
        if self._has_painted:  # one that stayed in the tray has no place of its own yet
            self._state.save(self, self.sessions.splitter, page=str(self.pages.current))

    def start_on_overview(self, *, may_return: bool) -> None:
        """Opens the Overview on a first launch or, with `may_return`, if the user left the app there."""
        page = self._state.choice("page")
        if page not in self.pages.buttons or (may_return and page == PageId.OVERVIEW):
            self.pages.open(PageId.OVERVIEW)

    def return_to_last_page(self) -> None:
        """Opens the page that was showing when the app last quit, unless the user has already gone to another.

        The Overview is left to `start_on_overview`, since it is light enough for the first paint.
        """
        page = self._state.choice("page")
        if self.pages.current == PageId.SESSIONS and page in self.pages.buttons and page != PageId.OVERVIEW:
            self.pages.open(page)

    def show_shortcuts(self) -> None:
        from codeagent_eval.ui.app.shortcut_sheet import ShortcutSheet

        open_in_steps(ShortcutSheet(self, self.commands, self.preferences.global_keys))

    def open_palette(self) -> None:
        from codeagent_eval.ui.shared.palette import Palette

        if self.command_palette is None:
            self.command_palette = Palette(self, self.session_state, self.commands, self.shell.workers, self.theme)
            self.command_palette.session_chosen.connect(self.shell.open_session)
            self.command_palette.change_chosen.connect(lambda: self.shell.navigator.show_changes(None))
            self.pages.changed.connect(self.command_palette.hide)
        self.command_palette.toggle()

    def bring_forward(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._has_painted:
            self._has_painted = True
            QTimer.singleShot(0, self, self.first_painted.emit)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.session_state.scanner.scan_if_idle()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)  # a file manager would delete a file that was moved
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        paths = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        if not self.pages.take_files(paths):
            self.operations.add_sources(paths)

    def closeEvent(self, event: QCloseEvent) -> None:
        super().closeEvent(event)
        self.remember()
        self.closed.emit()

    def _make_pages(self) -> Pages:
        return Pages(
            self.theme,
            Page(PageId.OVERVIEW, tr("Overview"), "gauge", lambda: self.overview, lambda: self.overview.entry),
            Page(PageId.SESSIONS, tr("Sessions"), "list-checks", lambda: self.sessions, lambda: self.sessions.entry),
            Page(PageId.MONITOR, tr("Monitor"), "chart-column", lambda: self.monitor, lambda: self.monitor.entry),
            Page(PageId.COMPARE, tr("Compare"), "git-compare-arrows", lambda: self.compare, lambda: self.compare.entry),
            Page(PageId.LAB, tr("Lab"), "flask-conical", lambda: self.lab, lambda: self.lab.entry),
        )

    def _lay_out(self) -> None:
        self.scope_banner.setProperty("edge", True)
        content = column(self.scope_banner, self.pages, spacing=0)
        self.setCentralWidget(Frame("page", row(rail(self.pages, self.commands, self.theme), content, spacing=0)))

    def _connect_signals(self, workers: Workers) -> None:
        session_state = self.session_state
        self.scope_banner.action.clicked.connect(lambda: self.commands.run("everyday"))
        workers.failed.connect(self.toast.warn)
        workers.published.connect(self._on_event)
        session_state.list_changed.connect(self._show_scope)
        session_state.scanner.changed.connect(self._show_scope)
        session_state.selection_changed.connect(self._follow_selection)
        for changed in (
            self.pages.changed,
            session_state.scanner.changed,
            session_state.selection_changed,
            session_state.row_changed,
            session_state.view_changed,
            session_state.list_changed,
            self.navigator.moved,
        ):
            changed.connect(self.commands.update)
        # This is queued so that the panel can move the focus before the button that has it is disabled.
        self.evaluations.changed.connect(self.commands.update, Qt.ConnectionType.QueuedConnection)

    def _show_scope(self) -> None:
        scope = self.session_state.scope
        self.scope_banner.icon.set_icon("flask-conical" if scope.demo or scope.lab else "folder-open", "accent_text")
        self.scope_banner.show_message(_scope_notice(scope))

    def _follow_selection(self) -> None:
        """Shows the Sessions page when a session is chosen, but not when the selected one has only left the list."""
        previous = self._last_selected
        self._last_selected = self.session_state.selected
        if previous is None or self._last_selected is None or self.pages.current == PageId.SESSIONS:
            return
        if any(summary.id == previous.id for summary in self.session_state.listing.sessions):
            self.shell.show_sessions()

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Notice):
            self.toast.warn(event.message)


def _scope_notice(scope: Scope) -> str | None:
    """Returns the banner's text, or `None` while the user's usual sessions are listed."""
    if scope.demo:
        return tr("Demo: these sessions are invented, and kept apart from yours.")
    if scope.lab:
        return tr("The session list holds the Lab's trials, which are kept apart from yours.")
    if scope.sources:  # A shell's wildcard can name hundreds, which would fill the window.
        first, *others = scope.sources
        rest = [tr("…and {n} more", n=len(others))] if len(others) > 1 else map(abbreviate, others)
        return tr("Showing only {sources}", sources=listed([abbreviate(first), *rest]))
    return None
