"""Defines the Overview's filters, for the period and the project."""

from collections.abc import Mapping
from datetime import date

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.monitor.overview import OverviewFilter
from codeagent_eval.monitor.periods import DEFAULT_PERIOD, NAMED_PERIODS, Period, named_period
from codeagent_eval.ui.overview.day_field import DayField
from codeagent_eval.ui.widgets.basics import Frame, label, row
from codeagent_eval.ui.widgets.choice import Choice

_CUSTOM = mark("Custom dates")


class OverviewFilters(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.period = Choice(tr("Period"), tr("All time"))
        self.period.offer({key: tr(key) for key in (*NAMED_PERIODS, _CUSTOM)})
        self.project = Choice(tr("Project"), tr("All projects"))
        self.first_day = DayField(tr("First day"))
        self.last_day = DayField(tr("Last day"))
        self._days = Frame("", row(self.first_day, label("–", "muted"), self.last_day))
        self.is_automatic = True
        """This is true until the user chooses a period. Until then, the period is one that has data."""
        self.setLayout(row(self.period, self._days, self.project))
        self.suggest_period(DEFAULT_PERIOD)
        self.period.currentIndexChanged.connect(self._on_period)
        self.project.currentIndexChanged.connect(self.changed)
        for field in (self.first_day, self.last_day):
            field.dateChanged.connect(self.changed)

    @property
    def chosen(self) -> OverviewFilter:
        return OverviewFilter(period=self._period(), project=self.project.currentData(), is_exact=True)

    def describe(self) -> str:
        period = self._period()
        is_custom = self.period.currentData() == _CUSTOM
        days = f"{period.first} – {period.last}" if period and is_custom else self.period.currentText()
        return f"{days} · {self.project.currentText()}" if self.project.currentIndex() else days

    def suggest_period(self, key: str | None) -> None:
        """Shows a period that the user did not choose, without emitting `changed`."""
        self.period.blockSignals(True)
        self.period.choose(key)
        self.period.blockSignals(False)
        self._show_days()

    def offer_projects(self, names: Mapping[str, str]) -> None:
        self.project.offer(names)

    def show_everything(self) -> None:
        self.period.choose(None)
        self.project.choose(None)

    def start_over(self) -> None:
        self.is_automatic = True
        self.project.choose(None)

    def _period(self) -> Period | None:
        key = self.period.currentData()
        if key == _CUSTOM:
            return Period(*sorted((self.first_day.day, self.last_day.day)))
        return named_period(key)

    def _on_period(self) -> None:
        self.is_automatic = False
        self._show_days()
        self.changed.emit()

    def _show_days(self) -> None:
        """Shows the date fields for custom dates. Otherwise it fills them, so that they start from the last period."""
        is_custom = self.period.currentData() == _CUSTOM
        self._days.setVisible(is_custom)
        if not is_custom:
            period = self._period() or NAMED_PERIODS[DEFAULT_PERIOD](date.today())
            self.first_day.set_quietly(period.first)
            self.last_day.set_quietly(period.last)
