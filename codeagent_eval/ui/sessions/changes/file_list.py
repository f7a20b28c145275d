"""Lists the changed files with their counts of lines."""

from typing import Any

from PySide6.QtCore import QSize, QStringListModel, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QListView, QStyledItemDelegate, QStyleOptionViewItem

from codeagent_eval.core.model.changes import FileChange
from codeagent_eval.core.text.cleaning import file_name, one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import change_words
from codeagent_eval.ui.sessions.changes.diff_painting import file_icon, paint_counts
from codeagent_eval.ui.widgets.basics import plain_tip
from codeagent_eval.ui.widgets.rows import paint_row_background, paint_text
from codeagent_eval.ui.widgets.table import Index
from codeagent_eval.ui.widgets.theme import XS, S, Theme, font

_ROW_HEIGHT = 42
_LINE_HEIGHT = 17
_ICON = 14
_Role = Qt.ItemDataRole


class FileModel(QStringListModel):
    """Holds the changed files. The list beside the diff shows it, or a drop-down where there is no room for that."""

    def __init__(self) -> None:
        super().__init__()
        self.files: list[FileChange] = []

    def replace(self, files: list[FileChange]) -> None:
        self.files = files
        self.setStringList([one_line(file.path) for file in files])

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if not index.isValid() or role not in (_Role.ToolTipRole, _Role.AccessibleTextRole):
            return super().data(index, role)
        file = self.files[index.row()]
        parts = [one_line(file.path), change_words.file_status(file), change_words.counts([file])]
        text = " · ".join(filter(None, parts))
        return plain_tip(text) if role == _Role.ToolTipRole else text


class FileDelegate(QStyledItemDelegate):
    """Paints a file's name above its folder, with its counts at the right."""

    def __init__(self, model: FileModel, theme: Theme) -> None:
        super().__init__(model)
        self._model = model
        self._theme = theme

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, _ROW_HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        file = self._model.files[index.row()]
        theme = self._theme
        path = one_line(file.path)
        name = file_name(path)
        folder = path.removesuffix(name).rstrip("/\\")
        painter.save()
        area = paint_row_background(painter, option, theme)
        painter.drawPixmap(area.left(), area.center().y() - _ICON // 2 + 1, theme.pixmap(*file_icon(file), _ICON))
        line = area.adjusted(_ICON + S, XS - 1, XS, 0)
        line.setHeight(_LINE_HEIGHT)
        second_line = line.translated(0, _LINE_HEIGHT)
        if not folder:
            line = second_line = line.translated(0, _LINE_HEIGHT // 2)
        painter.setFont(font(12))
        second_line.setRight(second_line.right() - paint_counts(painter, second_line, file, theme))
        painter.setPen(theme.color("muted"))
        elided = painter.fontMetrics().elidedText
        paint_text(painter, second_line, elided(folder, Qt.TextElideMode.ElideLeft, second_line.width()))
        painter.setFont(font(13))
        painter.setPen(theme.color("text"))
        paint_text(painter, line, painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, line.width()))
        painter.restore()


def file_list(model: FileModel, theme: Theme) -> QListView:
    view = QListView(uniformItemSizes=True)
    view.setAccessibleName(tr("Changed files"))
    view.setMouseTracking(True)
    view.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
    view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    view.setModel(model)
    view.setItemDelegate(FileDelegate(model, theme))
    return view
