"""Shows a table with a row for each problem and a column for each contestant, tinted by pass rate."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt, Signal
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import UNKNOWN, labelled, with_parenthetical
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.lab import wording
from codeagent_eval.lab.kinds import vocabulary_of
from codeagent_eval.lab.runs import TrialStatus
from codeagent_eval.lab.statistics import TaskRepeats
from codeagent_eval.service.lab.sheet import RunSheet
from codeagent_eval.ui.lab.tiles import Caption, TileTable, paint_tile
from codeagent_eval.ui.widgets.basics import plain_tip
from codeagent_eval.ui.widgets.table import ROOT, Index
from codeagent_eval.ui.widgets.theme import Theme, font

_ROW_HEIGHT = 30
_PROBLEM_WIDTH = 180
_NARROWEST = 146
_WIDEST = 190
_Role = Qt.ItemDataRole
FILTERS: dict[str, tuple[str, Callable[[list[TaskRepeats]], bool]]] = {
    "all": (mark("All results"), lambda _: True),
    "failed": (mark("With a failure"), lambda cells: any(cell.count(TrialStatus.FAILED) for cell in cells)),
    "split": (mark("Where models differ"), lambda cells: len({cell.rate for cell in cells} - {None}) > 1),
    "errors": (mark("With an error"), lambda cells: any(cell.count(TrialStatus.ERROR) for cell in cells)),
}


def tone_of(cell: TaskRepeats) -> str:
    """Returns the cell's colour, or an empty string if nothing has been decided."""
    if (rate := cell.rate) is None:
        return "purple" if cell.count(TrialStatus.ERROR) else ""
    if rate == 1:
        return "green"
    if rate == 0:
        return "red"
    return "yellow" if rate >= 0.5 else "orange"


class _Model(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.sheet: RunSheet | None = None
        self.tasks: list[int] = []

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.tasks)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.sheet.tallies) if self.sheet else 0

    def cell(self, index: Index) -> TaskRepeats:
        assert self.sheet
        return self.sheet.cells.get((self.tasks[index.row()], index.column()), TaskRepeats())

    def caption(self, section: int, orientation: Qt.Orientation) -> Caption:
        assert self.sheet
        results = self.sheet.results
        if orientation is Qt.Orientation.Vertical:
            heading = results.headings[self.tasks[section]]
            return Caption(one_line(heading.id), [one_line(heading.group or heading.title)])
        rates = vocabulary_of(results.run).named_rates(self.sheet.tallies[section])
        shown = [*rates[:1], *rates[1:][-1:]]
        notes = [
            with_parenthetical(f"{name} {wording.share(rate.value)}", wording.interval(rate)) for name, rate in shown
        ]
        return Caption(one_line(results.run.contestants[section].title), notes or [UNKNOWN])

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        size = self.rowCount() if orientation is Qt.Orientation.Vertical else self.columnCount()
        if 0 <= section < size and role in Caption.ROLES:
            return self.caption(section, orientation).for_role(role)
        return None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        match role:
            case _Role.DisplayRole:
                return wording.cell(self.cell(index))
            case _Role.AccessibleTextRole:
                task = self.caption(index.row(), Qt.Orientation.Vertical).title
                player = self.caption(index.column(), Qt.Orientation.Horizontal).title
                return labelled(f"{task} · {player}", self.data(index))
            case _Role.ToolTipRole:
                reasons = (trial.outcome.brief for trial in self.cell(index).trials)
                return plain_tip("\n".join(list(dict.fromkeys(filter(None, reasons)))[:5]))
        return None


class _Painter(QStyledItemDelegate):
    def __init__(self, theme: Theme, model: _Model) -> None:
        super().__init__(model)
        self._theme = theme
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        tone = tone_of(self._model.cell(index))
        theme = self._theme
        states = QStyle.StateFlag
        is_chosen = states.State_Selected in option.state
        painter.save()
        paint_tile(painter, option.rect, theme, tone, is_chosen or states.State_HasFocus in option.state)
        painter.setFont(font(12, is_chosen))
        painter.setPen(theme.color("text" if tone else "muted"))
        painter.drawText(option.rect, Qt.AlignmentFlag.AlignCenter, index.data())
        painter.restore()


class TrialHeatTable(TileTable):
    moved = Signal()
    """It is emitted when `place` has changed."""

    def __init__(self, theme: Theme) -> None:
        self._model = _Model()
        super().__init__(theme, tr("Results by problem and model"), self._model, _ROW_HEIGHT)
        self.setItemDelegate(_Painter(theme, self._model))
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.selectionModel().selectionChanged.connect(self.moved)
        self.opened.connect(self.setCurrentIndex)
        self.verticalHeader().setSectionsClickable(True)
        self.verticalHeader().sectionClicked.connect(lambda row: self.setCurrentIndex(self._model.index(row, 0)))

    @property
    def place(self) -> tuple[int, int] | None:
        """Returns the positions of the selected task and contestant."""
        chosen = self.selectedIndexes()
        return (self._model.tasks[chosen[0].row()], chosen[0].column()) if chosen else None

    def show_sheet(self, sheet: RunSheet, only: str) -> None:
        model = self._model
        keeps = FILTERS[only][1]
        across = range(len(sheet.tallies))
        tasks = list(range(len(sheet.results.headings)))
        if only != "all":
            tasks = [task for task in tasks if keeps([sheet.cells.get((task, n), TaskRepeats()) for n in across])]
        is_same_run = model.sheet is not None and model.sheet.results.run.id == sheet.results.run.id
        if is_same_run and tasks == model.tasks:
            model.sheet = sheet
            model.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(across) - 1)
            self._fit()
            self.viewport().update()
            return
        place = self.place if is_same_run else None
        scrolled = self.verticalScrollBar().value()
        model.beginResetModel()
        model.sheet = sheet
        model.tasks = tasks
        model.endResetModel()
        self._fit()
        if place and place[0] in tasks:
            self.setCurrentIndex(model.index(tasks.index(place[0]), place[1]))
        self.verticalScrollBar().setValue(scrolled if is_same_run else 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        if columns := self._model.columnCount():
            room = self.contentsRect().width() - self.verticalScrollBar().sizeHint().width()
            width = min(_WIDEST, max(_NARROWEST, (room - _PROBLEM_WIDTH) // columns))
            notes = max(len(self._model.caption(n, Qt.Orientation.Horizontal).notes) for n in range(columns))
            self.set_sizes(max(_PROBLEM_WIDTH - 40, room - width * columns), width, 1 + notes)
