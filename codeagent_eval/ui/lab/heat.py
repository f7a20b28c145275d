"""Problems down, contestants across, each cell tinted by how it went."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from codeagent_eval.core.formatting import UNKNOWN
from codeagent_eval.core.i18n import mark, tr
from codeagent_eval.core.text import one_line
from codeagent_eval.lab import wording
from codeagent_eval.lab.runs import Status
from codeagent_eval.lab.statistics import Cell
from codeagent_eval.service.lab.sheet import Sheet
from codeagent_eval.ui.theme import XS, M, S, Theme, font
from codeagent_eval.ui.widgets.basics import plain_tip
from codeagent_eval.ui.widgets.table import ROOT, Index

_ROW_HEIGHT, _LINE, _PROBLEM_WIDTH, _NARROWEST, _WIDEST = 30, 17, 180, 146, 190
_Role, _Align = Qt.ItemDataRole, Qt.AlignmentFlag
FILTERS: dict[str, tuple[str, Callable[[list[Cell]], bool]]] = {
    "all": (mark("All results"), lambda _: True),
    "failed": (mark("With a failure"), lambda cells: any(each.count(Status.FAILED) for each in cells)),
    "split": (mark("Where models differ"), lambda cells: len({each.rate for each in cells} - {None}) > 1),
    "errors": (mark("With an error"), lambda cells: any(each.count(Status.ERROR) for each in cells)),
}


def tone_of(cell: Cell) -> str:
    """Empty where nothing has been decided."""
    if (rate := cell.rate) is None:
        return "purple" if cell.count(Status.ERROR) else ""
    return "green" if rate == 1 else "red" if rate == 0 else "yellow" if rate >= 0.5 else "orange"


def paint_tile(
    painter: QPainter, rect: QRect, theme: Theme, tone: str, is_chosen: bool, strength: float = 0.26
) -> None:
    painter.setBrush(theme.fill(tone, strength) if tone else theme.color("hover"))
    painter.setPen(theme.color("text") if is_chosen else Qt.PenStyle.NoPen)
    painter.drawRoundedRect(QRectF(rect).adjusted(1.5, 1.5, -1.5, -1.5), 5, 5)


class _Model(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.sheet: Sheet | None = None
        self.tasks: list[int] = []

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.tasks)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 1 + len(self.sheet.tallies) if self.sheet else 0

    def cell(self, index: Index) -> Cell:
        assert self.sheet
        return self.sheet.cells.get((self.tasks[index.row()], index.column() - 1), Cell())

    def names(self, index: Index) -> tuple[str, str]:
        assert self.sheet
        heading = self.sheet.results.headings[self.tasks[index.row()]]
        return one_line(heading.id), one_line(heading.group or heading.title)

    def header_lines(self, section: int) -> list[str]:
        if not (self.sheet and section):
            return [wording.task_title(self.sheet.results.run) if self.sheet else ""]
        rates = wording.rates(self.sheet.results.run, self.sheet.tallies[section - 1])
        shown = [*rates[:1], *rates[1:][-1:]]
        lines = [f"{name} {wording.share(each.value)} ({wording.interval(each)})" for name, each in shown]
        return [one_line(self.sheet.results.run.contestants[section - 1].name), *(lines or [UNKNOWN])]

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation is not Qt.Orientation.Horizontal or role not in (_Role.DisplayRole, _Role.ToolTipRole):
            return None
        text = "\n".join(self.header_lines(section))
        return text if role == _Role.DisplayRole else plain_tip(text)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.DisplayRole:
            return wording.cell(self.cell(index)) if index.column() else "  ".join(self.names(index)).strip()
        if role == _Role.ToolTipRole:
            reasons = (each.outcome.brief for each in self.cell(index).trials) if index.column() else self.names(index)
            return plain_tip("\n".join(list(dict.fromkeys(filter(None, reasons)))[:5]))
        return None


class _Header(QHeaderView):
    def __init__(self, theme: Theme, model: _Model) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._theme, self._model = theme, model

    def sizeHint(self) -> QSize:
        lines = max((len(self._model.header_lines(n)) for n in range(self.count())), default=1)
        return QSize(0, lines * _LINE + M)

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        painter.fillRect(rect, self._theme.color("surface"))
        painter.fillRect(rect.adjusted(0, rect.height() - 1, 0, 0), self._theme.color("border"))
        for n, text in enumerate(self._model.header_lines(section)):
            painter.setFont(font(11) if n else font(12, True))
            painter.setPen(self._theme.color("text" if section and not n else "muted"))
            inset = XS if section else S
            line = QRect(rect.left() + inset, rect.top() + XS + n * _LINE, rect.width() - 2 * inset, _LINE)
            fitted = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, line.width())
            painter.drawText(line, _Align.AlignCenter if section else _Align.AlignVCenter, fitted)


class _Painter(QStyledItemDelegate):
    def __init__(self, theme: Theme, model: _Model) -> None:
        super().__init__(model)
        self._theme, self._model = theme, model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        painter.save()
        painter.fillRect(option.rect, self._theme.color("surface"))  # the selection's own colour would change the tint
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if index.column():
            self._paint_cell(painter, option.rect, index, QStyle.StateFlag.State_Selected in option.state)
        else:
            self._paint_names(painter, option.rect.adjusted(S, 0, -S, 0), index)
        painter.restore()

    def _paint_cell(self, painter: QPainter, rect: QRect, index: Index, is_chosen: bool) -> None:
        tone, theme = tone_of(self._model.cell(index)), self._theme
        paint_tile(painter, rect, theme, tone, is_chosen)
        painter.setFont(font(12, is_chosen))
        painter.setPen(theme.color("text" if tone else "muted"))
        painter.drawText(rect, _Align.AlignCenter, index.data())

    def _paint_names(self, painter: QPainter, rect: QRect, index: Index) -> None:
        painter.setFont(font(12))
        for text, tone in zip(self._model.names(index), ("text", "muted"), strict=True):
            fitted = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, rect.width())
            painter.setPen(self._theme.color(tone))
            painter.drawText(rect, _Align.AlignVCenter, fitted)
            rect.setLeft(min(rect.right(), rect.left() + painter.fontMetrics().horizontalAdvance(fitted) + S))


class HeatTable(QTableView):
    moved = Signal()
    """`place` has."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(showGrid=False)
        self.setTabKeyNavigation(False)
        self.setAccessibleName(tr("Results by problem and model"))
        self._model = _Model()
        self.setModel(self._model)
        self.setHorizontalHeader(_Header(theme, self._model))
        self.setItemDelegate(_Painter(theme, self._model))
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.selectionModel().selectionChanged.connect(self._on_selection)

    @property
    def place(self) -> tuple[int, int] | None:
        """The task and the contestant that are chosen."""
        chosen = self.selectedIndexes()
        return (self._model.tasks[chosen[0].row()], max(0, chosen[0].column() - 1)) if chosen else None

    def show_sheet(self, sheet: Sheet, only: str) -> None:
        model, keeps, across = self._model, FILTERS[only][1], range(len(sheet.tallies))
        tasks = list(range(len(sheet.results.headings)))
        if only != "all":
            tasks = [task for task in tasks if keeps([sheet.cells.get((task, n), Cell()) for n in across])]
        is_same_run = model.sheet is not None and model.sheet.results.run.id == sheet.results.run.id
        if is_same_run and tasks == model.tasks:
            model.sheet = sheet
            model.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(across))
            self.updateGeometries()
            self.viewport().update()
            return
        place, scrolled = self.place if is_same_run else None, self.verticalScrollBar().value()
        model.beginResetModel()
        model.sheet, model.tasks = sheet, tasks
        model.endResetModel()
        self._share_width()
        if place and place[0] in tasks:
            self.setCurrentIndex(model.index(tasks.index(place[0]), place[1] + 1))
        self.verticalScrollBar().setValue(scrolled if is_same_run else 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._share_width()

    def _on_selection(self) -> None:
        current: QModelIndex = next(iter(self.selectedIndexes()), ROOT)
        if current.column() == 0:
            self.setCurrentIndex(current.siblingAtColumn(1))
        else:
            self.moved.emit()

    def _share_width(self) -> None:
        if (across := self._model.columnCount() - 1) > 0:
            room = self.viewport().width()
            each = min(_WIDEST, max(_NARROWEST, (room - _PROBLEM_WIDTH) // across))
            for n in range(across + 1):
                self.setColumnWidth(n, each if n else max(_PROBLEM_WIDTH - 40, room - each * across))
