"""Defines the Overview's sections: open sessions, the costliest rework, and the table of models."""

from PySide6.QtCore import Signal

from codeagent_eval.core.model.overview import CostlyRequest, OpenSession, Overview, Performer
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import overview_words
from codeagent_eval.monitor.overview import Evidence
from codeagent_eval.ui.overview.cards import CostlyRequestRow, OpenSessionRow
from codeagent_eval.ui.widgets.basics import Button, label, set_text
from codeagent_eval.ui.widgets.columns import SHARED, Column, figure
from codeagent_eval.ui.widgets.grid import ItemGrid
from codeagent_eval.ui.widgets.pool import WidgetPool
from codeagent_eval.ui.widgets.section_card import SectionCard
from codeagent_eval.ui.widgets.switch import Switch
from codeagent_eval.ui.widgets.theme import Theme

_OPEN_SHOWN = 3
_MOST_OPEN_SHOWN = 50
_PERFORMERS_SHOWN = 6
_FIGURE_WIDTH = 84


class _MoreButton(Button):
    def __init__(self) -> None:
        super().__init__("", "link")
        self.setCheckable(True)

    def offer(self, n: int, usual: int) -> None:
        self.setText(tr("Show fewer") if self.isChecked() else tr("Show all {n:,}", n=n))
        self.setVisible(n > usual)


class OpenSection(SectionCard):
    """Lists the sessions that wait for the user, and then those that are running. It is hidden if there are none."""

    chosen = Signal(object)
    """It carries an `OpenSession`."""

    def __init__(self, theme: Theme) -> None:
        self._theme = theme
        self._sessions: list[OpenSession] = []
        self.rows = WidgetPool(self._make_row)
        self.more = _MoreButton()
        super().__init__("", self.rows, controls=[self.more])
        self.more.toggled.connect(self._fill)

    def show_overview(self, overview: Overview) -> None:
        self._sessions = [*overview.waiting, *overview.running][:_MOST_OPEN_SHOWN]
        self.title.setText(overview_words.open_sessions(overview))
        self.setVisible(bool(self._sessions))
        self._fill()

    def _fill(self) -> None:
        for widget, session in self.rows.paired(self._sessions[: None if self.more.isChecked() else _OPEN_SHOWN]):
            widget.show_session(session)
        self.more.offer(len(self._sessions), _OPEN_SHOWN)

    def _make_row(self, position: int) -> OpenSessionRow:
        widget = OpenSessionRow(self._theme)
        widget.clicked.connect(lambda: self.chosen.emit(self._sessions[position]))
        return widget


class CostliestSection(SectionCard):
    """Lists the requests that cost most to put right. It is hidden if none had to be."""

    chosen = Signal(object)
    """It carries a `CostlyRequest`."""

    def __init__(self, theme: Theme) -> None:
        self._theme = theme
        self._requests: list[CostlyRequest] = []
        self.rows = WidgetPool(self._make_row)
        super().__init__(tr("Cost most to put right"), self.rows)

    def show_overview(self, overview: Overview) -> None:
        self._requests = overview.costliest
        for widget, request in self.rows.paired(overview.costliest):
            widget.show_request(request)
        self.setVisible(bool(overview.costliest))

    def _make_row(self, position: int) -> CostlyRequestRow:
        widget = CostlyRequestRow(self._theme)
        widget.clicked.connect(lambda: self.chosen.emit(self._requests[position]))
        return widget


class PerformersSection(SectionCard):
    """Compares the models, or the agents."""

    chosen = Signal(str, object)
    """It carries a row's name, and the `Evidence` that finds its sessions."""

    def __init__(self, theme: Theme) -> None:
        title = tr("Which model is worth it")
        self._overview: Overview | None = None
        self.by_agent = Switch({False: tr("Model"), True: tr("Agent")})
        self.ranking = label(wrap=True)
        self.grid: ItemGrid[Performer] = ItemGrid(theme, title, lambda row: row.key, self._open, _PERFORMERS_SHOWN)
        self.more = _MoreButton()
        super().__init__(title, self.ranking, self.grid, controls=[self.more, self.by_agent])
        self.by_agent.changed.connect(self._fill)
        self.more.toggled.connect(self._fill)

    def show_overview(self, overview: Overview) -> None:
        self._overview = overview
        self.setVisible(bool(overview.models))
        self._fill()

    def _fill(self) -> None:
        if self._overview is None:
            return
        rows = self._overview.agents if self.by_agent.value else self._overview.models
        name: Column[Performer] = Column(
            tr("Agent") if self.by_agent.value else tr("Model"), lambda row: row.name, SHARED
        )
        figures = [
            figure(column.title, column.value, _FIGURE_WIDTH, text=column.text, hint=column.meaning)
            for column in overview_words.performer_columns()
        ]
        self.grid.show_items([name, *figures], rows)
        self.grid.set_long(self.more.isChecked())
        self.more.offer(len(rows), _PERFORMERS_SHOWN)
        set_text(self.ranking, overview_words.ranking(rows))
        set_text(self.note, overview_words.ranking_note(rows))

    def _open(self, row: Performer) -> None:
        self.chosen.emit(row.name, Evidence(agent=row.key) if self.by_agent.value else Evidence(model=row.key or ""))
