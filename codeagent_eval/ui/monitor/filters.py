"""Defines the Monitor's filters, for the period, agent, project and model."""

from collections.abc import Callable, Mapping
from datetime import date, timedelta

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QWidget

from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import mark, tr, trn
from codeagent_eval.monitor.periods import Period
from codeagent_eval.monitor.selection import Choices, Selection
from codeagent_eval.sources.registry import agent_name
from codeagent_eval.ui.monitor import words
from codeagent_eval.ui.widgets.basics import Button, row

_WIDTH = 150
_POPUP_WIDTH = 280
_DEFAULT_PERIOD = mark("Last 30 days")


def _month_up_to(day: date) -> Period:
    return Period(day.replace(day=1), day)


_PERIODS: dict[str, Callable[[date], Period]] = {
    mark("Today"): lambda today: Period.ending(today, 1),
    mark("Yesterday"): lambda today: Period.ending(today - timedelta(1), 1),
    mark("Last 7 days"): lambda today: Period.ending(today, 7),
    _DEFAULT_PERIOD: lambda today: Period.ending(today, 30),
    mark("Last 90 days"): lambda today: Period.ending(today, 90),
    mark("This month"): _month_up_to,
    mark("Last month"): lambda today: _month_up_to(today - timedelta(today.day)),
    mark("Last 365 days"): lambda today: Period.ending(today, 365),
}


class Choice(QComboBox):
    """Offers the values of one filter. Its first entry turns the filter off."""

    def __init__(self, name: str, everything: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setAccessibleDescription(name)  # on Linux, Qt gives the choice in place of the name
        self.setFixedWidth(_WIDTH)
        self.setMaxVisibleItems(16)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.addItem(everything)
        self._names: Mapping[str, str] = {}

    def offer(self, names: Mapping[str, str]) -> None:
        """Replaces the entries, keeping the current choice among them. It does nothing while the list is open."""
        chosen = self.currentData()
        names = dict(names)
        if chosen is not None and chosen not in names:
            names[chosen] = self.currentText()
        if names == self._names or self.view().isVisible():
            return
        self._names = names
        self.blockSignals(True)
        self.model().removeRows(1, self.count() - 1)
        for key, name in names.items():
            self.addItem(name, key)
        self.choose(chosen)
        self.blockSignals(False)

    def choose(self, key: str | None) -> None:
        self.setCurrentIndex(0 if key is None else self.findData(key))

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 32, _POPUP_WIDTH))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class MonitorFilters(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.period = Choice(tr("Period"), tr("All time"))
        self.agent = Choice(tr("Agent"), tr("All agents"))
        self.project = Choice(tr("Project"), tr("All projects"))
        self.model = Choice(tr("Model"), tr("All models"))
        self._all = (self.period, self.agent, self.project, self.model)
        self.period.offer({key: tr(key) for key in _PERIODS})
        self.period.choose(_DEFAULT_PERIOD)
        self._is_default = True
        self.older = Button("", "link")
        self.older.setToolTip(tr("Show all time"))
        self.older.clicked.connect(lambda: self.period.choose(None))
        self.setLayout(row(self.older, *self._all))
        self.older.hide()
        for choice in self._all:
            choice.currentIndexChanged.connect(self._on_chosen)

    @property
    def selection(self) -> Selection:
        key = self.period.currentData()
        agent, project, model = (choice.currentData() for choice in self._all[1:])
        return Selection(period=key and _PERIODS[key](date.today()), agent=agent, project=project, model=model)

    def describe(self, with_period: bool) -> str:
        choices = self._all if with_period else self._all[1:]
        return " · ".join(choice.currentText() for choice in choices if choice.currentIndex())

    def offer(self, choices: Choices) -> None:
        """Updates the filters' entries. A library with nothing recent opens on all time, and not on an empty page."""
        self.agent.offer({key: agent_name(key) for key in choices.agents})
        self.project.offer(words.project_names(choices.projects))
        self.model.offer({key: words.name(key) for key in choices.models})
        period = self.selection.period
        if self._is_default and choices.agents and period and (choices.last_active or 0) < period.since:
            self.period.choose(None)

    def count_older(self, sessions: list[Summary]) -> None:
        """Shows how many sessions the default period leaves out, so that its totals are not taken for those of all
        time.
        """
        period = self.selection.period if self._is_default else None
        n = sum(0 < (session.ended_at or 0) < period.since for session in sessions) if period else 0
        if self.older.hasFocus() and not n:
            self.period.setFocus()
        self.older.setText(trn("{n} older session", "{n} older sessions", n))
        self.older.setVisible(bool(n))

    def clear(self) -> None:
        for choice in self._all:
            choice.choose(None)

    def start_over(self) -> None:
        self.clear()
        self.period.choose(_DEFAULT_PERIOD)
        self._is_default = True

    def _on_chosen(self) -> None:
        self._is_default = False
        self.changed.emit()
