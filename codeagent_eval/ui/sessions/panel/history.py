"""Shows a session's saved results, as a trend chart and as a list that reopens them."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer

from codeagent_eval.core.model.evaluation import Evaluation
from codeagent_eval.core.text.formatting import local_time
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import result_words
from codeagent_eval.ui.sessions.pyqtgraph_import import import_pyqtgraph
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.basics import Frame, column, label, row
from codeagent_eval.ui.widgets.table import Cell, Table
from codeagent_eval.ui.widgets.theme import L, M, Theme, grade_tone
from codeagent_eval.ui.widgets.workers import Workers

if TYPE_CHECKING:
    from codeagent_eval.ui.sessions.panel.trend import Trend

_SETTLE_MS = 150  # lets the panel paint before the import competes with it


class HistoryCard(Frame):
    def __init__(self, session_state: SessionState, commands: CommandRegistry, workers: Workers, theme: Theme) -> None:
        super().__init__("card")
        self._session_state = session_state
        self._workers = workers
        self._theme = theme
        self._results: list[Evaluation] = []
        self._is_filling = self._trend_requested = False
        self.trend: Trend | None = None
        self.table = Table(theme, tr("Saved results"), [84, 136, 0], max_rows=6)
        self.delete = commands.button("delete", "link")
        heading = row(label(tr("History"), "heading"), None, self.delete)
        self._layout = column(heading, self.table, spacing=M, margins=L)
        self.setLayout(self._layout)
        self.table.selectionModel().selectionChanged.connect(self._on_row)

    @property
    def is_in_use(self) -> bool:
        return self.table.hasFocus() or self.underMouse()

    def refresh(self) -> None:
        view = self._session_state.view
        shown = self._session_state.result
        self._results = view.history if view else []
        self._is_filling = True
        self.table.set_rows(
            [
                [
                    Cell(result_words.overall(result), grade_tone(result.grade)),
                    Cell(local_time(result.timestamp), "muted"),
                    Cell(result_words.method(result)),
                ]
                for result in self._results
            ]
        )
        position = next((n for n, result in enumerate(self._results) if shown and result.id == shown.id), -1)
        self.table.setCurrentIndex(self.table.model().index(position, 0))
        self._is_filling = False
        self.delete.setVisible(position >= 0)
        self.setVisible(bool(self._results))
        self._show_trend()

    def _show_trend(self) -> None:
        scored = [result for result in reversed(self._results) if result.grade]
        shown = self._session_state.result
        if self.trend:
            self.trend.show_results(scored, shown.id if shown else None)
        elif len(scored) > 1 and not self._trend_requested:
            self._trend_requested = True
            QTimer.singleShot(_SETTLE_MS, self, self._load_pyqtgraph)

    def _load_pyqtgraph(self) -> None:
        self._workers.run(import_pyqtgraph, self._add_trend)

    def _add_trend(self, _: object) -> None:
        from codeagent_eval.ui.sessions.panel.trend import Trend

        self.trend = Trend(self._theme)
        self.trend.chosen.connect(self._session_state.show_result)
        self._layout.insertWidget(1, self.trend)
        self._show_trend()

    def _on_row(self) -> None:
        rows = self.table.selectionModel().selectedRows()
        if rows and not self._is_filling:
            self._session_state.show_result(self._results[rows[0].row()].id)
