"""Defines the Monitor's filters, for the period, agent, project and model."""

from bisect import bisect_right
from datetime import date

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.monitor.periods import DEFAULT_PERIOD, NAMED_PERIODS
from codeagent_eval.monitor.selection import Choices, Selection
from codeagent_eval.sources.registry import agent_name
from codeagent_eval.ui.monitor import words
from codeagent_eval.ui.widgets.basics import Button, row
from codeagent_eval.ui.widgets.choice import Choice


class MonitorFilters(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.period = Choice(tr("Period"), tr("All time"))
        self.agent = Choice(tr("Agent"), tr("All agents"))
        self.project = Choice(tr("Project"), tr("All projects"))
        self.model = Choice(tr("Model"), tr("All models"))
        self._all = (self.period, self.agent, self.project, self.model)
        self.period.offer({key: tr(key) for key in NAMED_PERIODS})
        self.period.choose(DEFAULT_PERIOD)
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
        return Selection(period=key and NAMED_PERIODS[key](date.today()), agent=agent, project=project, model=model)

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
        n = _ended_before(sessions, period.since) if period else 0
        if self.older.hasFocus() and not n:
            self.period.setFocus()
        self.older.setText(trn("{n} older session", "{n} older sessions", n))
        self.older.setVisible(bool(n))

    def clear(self) -> None:
        for choice in self._all:
            choice.choose(None)

    def start_over(self) -> None:
        self.clear()
        self.period.choose(DEFAULT_PERIOD)
        self._is_default = True

    def _on_chosen(self) -> None:
        self._is_default = False
        self.changed.emit()


def _ended_before(sessions: list[Summary], time: int) -> int:
    """Counts the sessions that ended before a time. They are listed newest first, with the undated ones last."""

    def age(session: Summary) -> int:
        return -(session.ended_at or 0)

    return bisect_right(sessions, -1, key=age) - bisect_right(sessions, -time, key=age)
