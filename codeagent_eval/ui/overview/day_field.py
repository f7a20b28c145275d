"""Defines the field in which the user picks a day."""

from datetime import date

from PySide6.QtCore import QDate, Qt
from PySide6.QtGui import QMouseEvent, QTextCharFormat
from PySide6.QtWidgets import QDateEdit

_DATE_WIDTH = 126


class DayField(QDateEdit):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setToolTip(name)
        self.setDisplayFormat("yyyy-MM-dd")
        self.setCalendarPopup(True)
        self.setFixedWidth(_DATE_WIDTH)

    @property
    def day(self) -> date:
        return date(self.date().year(), self.date().month(), self.date().day())

    def set_quietly(self, day: date) -> None:
        self.blockSignals(True)
        self.setDate(QDate(day.year, day.month, day.day))
        self.blockSignals(False)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Styles the calendar before a click can open it. Any earlier, that would build one that few users open."""
        for weekday in (Qt.DayOfWeek.Saturday, Qt.DayOfWeek.Sunday):  # Qt's red is hard to read on a dark theme.
            self.calendarWidget().setWeekdayTextFormat(weekday, QTextCharFormat())
        super().mousePressEvent(event)
