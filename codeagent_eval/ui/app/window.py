"""The main window: a rail of pages, of which the first has the session list and the evaluation panel."""

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QPaintEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QStackedWidget

from codeagent_eval.core.base.desktop import APP_NAME
from codeagent_eval.core.base.paths import abbreviate
from codeagent_eval.core.model.events import Event, Notice
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.formatting import listed
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.app.menus import declare_commands
from codeagent_eval.ui.app.preferences import Preferences
from codeagent_eval.ui.app.rail import rail
from codeagent_eval.ui.app.window_state import WindowState
from codeagent_eval.ui.sessions.sidebar.sidebar import Sidebar
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.state.deleting import Deletions
from codeagent_eval.ui.state.evaluations import Evaluations
from codeagent_eval.ui.state.navigator import Navigator
from codeagent_eval.ui.state.operations import Operations
from codeagent_eval.ui.state.pages import Page, PageId, Pages
from codeagent_eval.ui.state.session_filter import SessionFilter
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.basics import Callout, Frame, column, row
from codeagent_eval.ui.widgets.theme import Theme, app_icon
from codeagent_eval.ui.widgets.toast import Toast
from codeagent_eval.ui.widgets.workers import Workers

# The first paint shows none of these, so they are imported after it.
if TYPE_CHECKING:
    from codeagent_eval.ui.compare.page import ComparePage
    from codeagent_eval.ui.lab.page import LabPage
    from codeagent_eval.ui.monitor.page import MonitorPage
    from codeagent_eval.ui.sessions.welcome import Welcome
    from codeagent_eval.ui.shared.palette import Palette
    from codeagent_eval.ui.state.bulk import Bulk
    from codeagent_eval.ui.state.triage import Triage

_SIDEBAR_WIDTH, _MIN_PANEL_WIDTH = 312, 640


class MainWindow(QMainWindow):
    first_painted = Signal()
    closed = Signal()
    quit_requested = Signal()
    built = Signal()
    """All that follows the first paint is there."""

    def __init__(self, session_state: SessionState, workers: Workers, theme: Theme) -> None:
        super().__init__()
        self.setWindowTitle(APP_NAME)
        self.setWindowIcon(app_icon())
        self.setAcceptDrops(True)
        self.setMinimumSize(960, 560)
        self.resize(self.screen().availableSize().boundedTo(QSize(1320, 880)))
        self.session_state, self._workers, self.theme = session_state, workers, theme
        self._has_painted = False
        self.evaluations = Evaluations(session_state, workers)
        # It may have been started from the tray. This comes before the dialog, which would else be covered.
        self.evaluations.consent_needed.connect(self.bring_forward)
        self.commands = CommandRegistry(self, theme)
        self.toast = Toast(self, theme)
        self.operations = Operations(self, session_state, self.evaluations, workers, theme, self.toast)
        self.preferences = Preferences(self, session_state, workers, theme, self.toast)
        self.deletions = Deletions(session_state, workers, self.toast)
        self.session_filter = SessionFilter(session_state, workers)
        self.navigator = Navigator(session_state)
        self.sidebar = Sidebar(session_state, self.session_filter, self.evaluations, self.commands, theme)
        self.bulk: Bulk | None = None
        self._home = QStackedWidget()
        self.pages = Pages(
            theme,
            Page(PageId.SESSIONS, tr("Sessions"), "list-checks", lambda: self._home, lambda: self.sidebar.list),
            Page(PageId.MONITOR, tr("Monitor"), "chart-column", lambda: self.monitor, lambda: self.monitor.entry),
            Page(PageId.COMPARE, tr("Compare"), "git-compare-arrows", lambda: self.compare, lambda: self.compare.entry),
            Page(PageId.LAB, tr("Lab"), "flask-conical", lambda: self.lab, lambda: self.lab.entry),
        )
        self._last_selected: Summary | None = None
        declare_commands(self)

        self.scope_banner = Callout(theme, "folder-open", tr("Show my sessions"))
        self.welcome: Welcome | None = None
        self.command_palette: Palette | None = None
        self._lay_out()
        self._state = WindowState(session_state.app.paths.data)
        self._state.restore(self, self._splitter)

        self.scope_banner.action.clicked.connect(lambda: self.commands.run("everyday"))
        workers.failed.connect(self.toast.warn)
        workers.published.connect(self._on_event)
        session_state.list_changed.connect(self._choose_page)
        session_state.scanner.changed.connect(self._choose_page)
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
        # Queued, so that the panel can move the focus before the button that has it is disabled.
        self.evaluations.changed.connect(self.commands.update, Qt.ConnectionType.QueuedConnection)
        self._choose_page()
        self.show_sessions()

    @cached_property
    def triage(self) -> "Triage":
        from codeagent_eval.ui.state.triage import Triage

        return Triage(self, self.session_state, self.session_filter, self.navigator, self._workers, self.toast)

    @cached_property
    def monitor(self) -> "MonitorPage":
        from codeagent_eval.ui.monitor.page import MonitorPage

        return MonitorPage(self, self._workers)

    @cached_property
    def compare(self) -> "ComparePage":
        from codeagent_eval.ui.compare.page import ComparePage

        return ComparePage(self, self._workers)

    @cached_property
    def lab(self) -> "LabPage":
        from codeagent_eval.ui.lab.page import LabPage

        return LabPage(self, self._workers)

    def show_sessions(self) -> None:
        self.pages.open(PageId.SESSIONS)

    def open_session(self, summary: Summary, finding: Finding | None = None) -> None:
        """From any page. With a finding, at its step in the transcript."""
        from codeagent_eval.transcript.citations import of_finding

        self.show_sessions()
        self.session_state.select(summary)
        if finding:
            self.navigator.follow(of_finding(finding))

    def build_panel(self) -> None:
        self._workers.load(["ui.sessions.panel.panel"], self._add_panel)

    def _add_panel(self) -> None:
        from codeagent_eval.ui.sessions.panel.panel import EvaluationPanel

        self.panel = EvaluationPanel(
            self.session_state, self.evaluations, self.navigator, self.triage, self.commands, self._workers, self.theme
        )
        self._panel_place.addWidget(self.panel)
        self.panel.build(self._load_bulk)

    def _load_bulk(self) -> None:
        self._workers.load(["ui.sessions.sidebar.bulk_bar"], self._add_bulk)

    def _add_bulk(self) -> None:
        from codeagent_eval.ui.sessions.sidebar.bulk_bar import BulkBar
        from codeagent_eval.ui.state.bulk import Bulk

        self.bulk = Bulk(self, self.session_state, self._workers, self.theme, self.toast)
        self.bulk_bar = BulkBar(self.bulk, self.sidebar.list, self.session_filter, self.commands)
        self.sidebar.sections.addWidget(self.bulk_bar)
        self.built.emit()

    def take_over_from(self, old: "MainWindow") -> None:
        self.deletions.done = old.deletions.done
        self.session_state.include_all = old.session_state.include_all
        self.session_state.select(old.session_state.selected)
        if not old.session_filter.query.picked:  # whose title is in the old language
            self.session_filter.refine(
                order=old.session_filter.query.order, needs_attention=old.session_filter.query.needs_attention
            )

    def remember(self) -> None:
        if self._has_painted:  # one that stayed in the tray has no place of its own yet
            self._state.save(self, self._splitter, page=str(self.pages.current))

    def return_to_last_page(self) -> None:
        if self.pages.current == PageId.SESSIONS and (page := self._state.choice("page")) in self.pages.buttons:
            self.pages.open(page)

    def show_shortcuts(self) -> None:
        from codeagent_eval.ui.app.shortcut_sheet import ShortcutSheet

        ShortcutSheet(self, self.commands, self.preferences.global_keys).open()

    def open_palette(self) -> None:
        from codeagent_eval.ui.shared.palette import Palette

        if self.command_palette is None:
            self.command_palette = Palette(self, self.session_state, self.commands, self.theme)
            self.command_palette.session_chosen.connect(self.open_session)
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
            self.session_state.scanner.look_again()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)  # a file manager deletes what it takes for moved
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

    def _lay_out(self) -> None:
        self._splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        self._splitter.addWidget(self.sidebar)
        self._panel_place = column()
        beside = Frame("page", self._panel_place)
        beside.setMinimumWidth(_MIN_PANEL_WIDTH)
        self._splitter.addWidget(beside)
        self._splitter.setStretchFactor(1, 1)
        self._splitter.setSizes([_SIDEBAR_WIDTH, _MIN_PANEL_WIDTH])
        self._home.addWidget(self._splitter)
        self.scope_banner.setProperty("edge", True)
        self.setCentralWidget(
            Frame(
                "page",
                row(
                    rail(self.pages, self.commands, self.theme),
                    column(self.scope_banner, self.pages, spacing=0),
                    spacing=0,
                ),
            )
        )

    def _choose_page(self) -> None:
        session_state, scope = self.session_state, self.session_state.scope
        sources = listed(map(abbreviate, scope.sources))
        only = tr("Showing only {sources}", sources=sources) if sources else None
        if scope.lab:
            only = tr("The session list holds the Lab's trials, which are kept apart from yours.")
        self.scope_banner.icon.set_icon("flask-conical" if scope.demo or scope.lab else "folder-open", "accent_text")
        self.scope_banner.say(
            tr("Demo: these sessions are invented, and kept apart from yours.") if scope.demo else only
        )
        if (
            session_state.overview.sessions
            or scope.lab
            or session_state.scanner.progress
            or not (session_state.scanner.last or session_state.scanner.error)
        ):
            self._home.setCurrentWidget(self._splitter)
            return
        if self.welcome is None:
            from codeagent_eval.ui.sessions.welcome import Welcome

            self.welcome = Welcome(session_state, self.commands, self.theme)
            self._home.addWidget(self.welcome)
        self._home.setCurrentWidget(self.welcome)

    def _follow_selection(self) -> None:
        """A session that was asked for, as from the tray, is shown. One that the list fell back on is not."""
        before, self._last_selected = self._last_selected, self.session_state.selected
        if (
            before
            and self._last_selected
            and any(each.id == before.id for each in self.session_state.overview.sessions)
        ):
            self.show_sessions()

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Notice):
            self.toast.warn(event.message)
