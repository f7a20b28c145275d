"""Defines the Sessions page: the session list beside the evaluation panel."""

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from codeagent_eval.ui.sessions.sidebar.sidebar import Sidebar
from codeagent_eval.ui.shared.scan_status import has_found_nothing
from codeagent_eval.ui.state.shell import Shell
from codeagent_eval.ui.widgets.basics import Frame, column

# The first paint shows none of these, so they are imported after it.
if TYPE_CHECKING:
    from codeagent_eval.ui.sessions.bulk import Bulk
    from codeagent_eval.ui.sessions.changes.page import ChangesPage
    from codeagent_eval.ui.sessions.panel.panel import EvaluationPanel
    from codeagent_eval.ui.sessions.sidebar.bulk_bar import BulkBar
    from codeagent_eval.ui.sessions.trace.page import TracePage
    from codeagent_eval.ui.sessions.transcript.page import TranscriptPage
    from codeagent_eval.ui.sessions.triage import Triage
    from codeagent_eval.ui.shared.welcome import Welcome

_SIDEBAR_WIDTH = 312
_MIN_PANEL_WIDTH = 640


class SessionsPage(QStackedWidget):
    """Shows the session list and the evaluation panel, or the welcome screen while there are no sessions.

    Only the sidebar exists at the first paint. `finish_building` adds the other parts, which are `None` until then.
    """

    built = Signal()
    """It is emitted when `finish_building` has added the last part."""

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self.sidebar = Sidebar(
            shell.session_state, shell.session_filter, shell.navigator, shell.evaluations, shell.commands, shell.theme
        )
        self.panel: EvaluationPanel | None = None
        self.bulk: Bulk | None = None
        self.bulk_bar: BulkBar | None = None
        self.welcome: Welcome | None = None

        self._panel_layout = column()
        panel_frame = Frame("page", self._panel_layout)
        panel_frame.setMinimumWidth(_MIN_PANEL_WIDTH)
        self.splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        self.splitter.addWidget(self.sidebar)
        self.splitter.addWidget(panel_frame)
        self.splitter.setStretchFactor(1, 1)
        self.splitter.setSizes([_SIDEBAR_WIDTH, _MIN_PANEL_WIDTH])
        self.addWidget(self.splitter)

        shell.session_filter.text_cleared.connect(self.sidebar.search.clear)
        shell.session_state.list_changed.connect(self._show_list_or_welcome)
        shell.session_state.scanner.changed.connect(self._show_list_or_welcome)

    @property
    def entry(self) -> QWidget:
        """Returns the widget that takes the focus when the page opens."""
        return self.sidebar.list

    @property
    def transcript(self) -> "TranscriptPage | None":
        """Returns the Transcript tab, if it has been opened yet."""
        return self.panel.transcript if self.panel else None

    @property
    def trace(self) -> "TracePage | None":
        """Returns the Trace tab, if it has been opened yet."""
        return self.panel.trace if self.panel else None

    @property
    def changes(self) -> "ChangesPage | None":
        """Returns the Changes tab, if it has been opened yet."""
        return self.panel.changes if self.panel else None

    @cached_property
    def triage(self) -> "Triage":
        from codeagent_eval.ui.sessions.triage import Triage

        return Triage(self._shell)

    def finish_building(self) -> None:
        """Adds the parts that the first paint does without. Their modules are imported on worker threads."""
        self.sidebar.list.prepare_rows()
        self._shell.workers.load(["ui.sessions.panel.panel"], self._add_panel)

    def _add_panel(self) -> None:
        from codeagent_eval.ui.sessions.panel.panel import EvaluationPanel

        shell = self._shell
        self.panel = EvaluationPanel(
            shell.session_state,
            shell.evaluations,
            shell.navigator,
            self.triage,
            shell.commands,
            shell.workers,
            shell.theme,
        )
        self._panel_layout.addWidget(self.panel)
        self.panel.build(lambda: shell.workers.load(["ui.sessions.sidebar.bulk_bar"], self._add_bulk_bar))

    def _add_bulk_bar(self) -> None:
        from codeagent_eval.ui.sessions.bulk import Bulk
        from codeagent_eval.ui.sessions.sidebar.bulk_bar import BulkBar

        shell = self._shell
        self.bulk = Bulk(shell.dialog_parent, shell.session_state, shell.workers, shell.theme, shell.toast)
        self.bulk_bar = BulkBar(self.bulk, self.sidebar.list, shell.session_filter, shell.commands)
        self.sidebar.sections.addWidget(self.bulk_bar)
        self.built.emit()

    def _show_list_or_welcome(self) -> None:
        session_state = self._shell.session_state
        if not has_found_nothing(session_state):
            self.setCurrentWidget(self.splitter)
            return
        if self.welcome is None:
            from codeagent_eval.ui.shared.welcome import Welcome

            self.welcome = Welcome(session_state, self._shell.commands, self._shell.theme)
            self.addWidget(self.welcome)
        self.setCurrentWidget(self.welcome)
