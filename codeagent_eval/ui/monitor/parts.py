"""Defines the widgets that the Monitor's views are built from."""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from codeagent_eval.core.text.formatting import labelled
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.monitor.selection import SessionLookup
from codeagent_eval.trace.landmarks import Landmark
from codeagent_eval.ui.monitor.context import Csv, MonitorContext
from codeagent_eval.ui.shared.stat_cards import StatCard
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, column, label, row, set_text
from codeagent_eval.ui.widgets.columns import Column, as_csv
from codeagent_eval.ui.widgets.grid import ItemGrid
from codeagent_eval.ui.widgets.link_row import LinkRow
from codeagent_eval.ui.widgets.section_card import SectionCard
from codeagent_eval.ui.widgets.theme import Theme

T = TypeVar("T")


class TableSection(SectionCard, Generic[T]):
    """Shows a table in a card, with buttons to show all its rows and to export it as CSV."""

    def __init__(
        self,
        context: MonitorContext,
        title: str,
        key: Callable[[T], Hashable],
        follow: Callable[[T], object],
        most_rows: int = 10,
        controls: Sequence[QWidget] = (),
    ) -> None:
        self.grid: ItemGrid[T] = ItemGrid(context.theme, title, key, follow, most_rows)
        self.export = export_button(context, title, self.csv)
        self.more = Button("", "link")
        self.more.setCheckable(True)
        super().__init__(title, self.grid, controls=[self.more, *controls, self.export])
        self.more.toggled.connect(self._show_length)
        self._columns: Sequence[Column[T]] = []

    def rename(self, title: str) -> None:
        self.title.setText(title)
        self.grid.setAccessibleName(title)

    def csv(self) -> Csv:
        return as_csv(self._columns, self.grid.items)

    def show_items(self, columns: Sequence[Column[T]], items: Sequence[T], note: str = "", if_none: str = "") -> None:
        """Shows the items. With none, it shows `if_none`, or hides itself if that is empty too."""
        self._columns = columns
        self.grid.show_items(columns, items)
        self._show_length()
        set_text(self.note, note if items else if_none)
        for widget in (self.grid, self.export):
            widget.setVisible(bool(items))
        self.setVisible(bool(items or if_none))

    def _show_length(self) -> None:
        n = len(self.grid.items)
        is_long = self.more.isChecked()
        self.grid.set_long(is_long)
        self.more.setText(tr("Show fewer") if is_long else tr("Show all {n:,}", n=n))
        self.more.setAccessibleName(labelled(self.title.text(), self.more.text()))
        self.more.setVisible(n > self.grid.usual_rows)


def export_button(context: MonitorContext, title: str, csv: Callable[[], Csv], text: str = "") -> Button:
    button = Button(text or tr("CSV"), "quiet", context.theme, "download")
    button.setAccessibleName(tr("Export as CSV: {title}", title=title))
    button.setToolTip(button.accessibleName())
    button.clicked.connect(lambda: context.export(title, csv()))
    return button


def asides_box() -> QCheckBox:
    box = QCheckBox(tr("With sub-agents and rewound calls"))
    box.setToolTip(tr("Calls that ran, but are not in a session's own conversation or its count of tool calls"))
    return box


class Figure(LinkRow):
    """Shows one number in a card, which opens the sessions behind it when clicked."""

    def __init__(self, context: MonitorContext, icon: str, name: str, landmark: Landmark | None = None) -> None:
        super().__init__(context.theme)
        self.card = StatCard(context.theme, icon, name)
        self._find_sessions: SessionLookup = list
        self.setLayout(column(self.card, margins=1))
        self.clicked.connect(lambda: context.to_sessions(name, self._find_sessions, landmark))

    def show_value(self, value: str, note: str, find_sessions: SessionLookup, tip: str = "") -> None:
        self._find_sessions = find_sessions
        self.card.show_value(value, note, tip)
        self.setAccessibleName(self.card.accessibleName())


class Meter(LinkRow):
    """Shows how much of a limit is used."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.title = ElidedLabel(role="strong")
        self.amount = label()
        self.note = ElidedLabel(role="caption")
        self._track = _Track(theme)
        heading = row(self.amount)
        heading.insertWidget(0, self.title, 1)
        self.setLayout(column(heading, self._track, self.note, spacing=6, margins=8))

    def show_use(self, title: str, amount: str, note: str, percentage: float | None) -> None:
        for target, text in ((self.title, title), (self.amount, amount), (self.note, note)):
            target.setText(text)
        self.setAccessibleName(labelled(title, f"{amount} · {note}"))
        self._track.percentage = percentage
        self._track.update()


class _Track(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.percentage: float | None = None
        self.setFixedHeight(8)

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(self._theme.color("border"))
            painter.drawRoundedRect(area, 4, 4)
            if used := self.percentage:
                area.setWidth(max(area.height(), area.width() * min(used, 100) / 100))
                painter.setBrush(self._theme.fill("red" if used >= 100 else "orange" if used >= 80 else "blue"))
                painter.drawRoundedRect(area, 4, 4)
