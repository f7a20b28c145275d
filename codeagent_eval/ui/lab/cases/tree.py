"""Defines a plain tree of names, and a tree of a workspace's files."""

from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.widgets.basics import Item, clear, column, plain_tip
from codeagent_eval.ui.widgets.theme import Theme, font

T = TypeVar("T")
Mark = tuple[str, str]
_ROW_HEIGHT = 26
_INDENT = 14
_MAX_ROWS = 9


class ItemTree(QTreeWidget, Generic[T]):
    """Shows names with icons, and keeps a value for each row that can be selected."""

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__(columnCount=2)
        self.setHeaderHidden(True)
        self.setIndentation(_INDENT)
        self.setUniformRowHeights(True)
        self.setObjectName("names")
        self.setAccessibleName(name)
        self.setRootIsDecorated(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # paths differ at their ends
        self.setAllColumnsShowFocus(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self._theme = theme
        self.rows: list[tuple[QTreeWidgetItem, T | None, Mark | None]] = []
        theme.changed.connect(self._paint)

    @property
    def current(self) -> T | None:
        item = self.currentItem()
        return self.rows[item.data(0, Qt.ItemDataRole.UserRole)][1] if item else None

    def empty(self) -> None:
        self.clear()
        self.rows = []

    def add(
        self, parent: QTreeWidgetItem | None, name: str, value: T | None, mark: Mark | None = None, aside: str = ""
    ) -> QTreeWidgetItem:
        """Adds a row. One with no `value` cannot be selected, and one with no `mark` either is a heading."""
        item = QTreeWidgetItem(parent or self.invisibleRootItem(), [one_line(name, 200), aside])
        item.setData(0, Qt.ItemDataRole.UserRole, len(self.rows))
        item.setToolTip(0, plain_tip(one_line(name, 400)))
        item.setSizeHint(0, QSize(0, _ROW_HEIGHT))
        item.setFont(1, font(12))
        item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        item.setExpanded(True)
        item.setFirstColumnSpanned(not aside)
        if value is None:
            item.setFlags(Qt.ItemFlag.ItemIsEnabled if mark else Qt.ItemFlag.NoItemFlags)
        if value is None and mark is None:
            item.setFont(0, font(12, bold=True))
        self.rows.append((item, value, mark))
        self._paint_row(item, value, mark)
        return item

    def choose(self, is_wanted: Callable[[T], bool]) -> None:
        """Selects the first wanted row, or else the first row that can be selected."""
        rows = [(item, value) for item, value, _ in self.rows if value is not None]
        if rows:
            self.setCurrentItem(next((item for item, value in rows if is_wanted(value)), rows[0][0]))

    def _paint(self) -> None:
        for row in self.rows:
            self._paint_row(*row)

    def _paint_row(self, item: QTreeWidgetItem, value: T | None, mark: Mark | None) -> None:
        item.setForeground(0, self._theme.color("muted" if value is None else "text"))
        item.setForeground(1, self._theme.color("muted"))
        if mark:
            item.setIcon(0, self._theme.icon(*mark, 14))


class FileTree(QWidget):
    """Shows a tree of files, with the selected file's content below it."""

    def __init__(self, theme: Theme, files: Mapping[str, tuple[Mark, str]], show: Callable[[str], Item]) -> None:
        super().__init__()
        self.tree: ItemTree[str] = ItemTree(theme, tr("Files"))
        self._shown = column()
        self._show = show
        folders: dict[tuple[str, ...], QTreeWidgetItem] = {}
        for path in sorted(files, key=_folders_first):
            *parents, name = path.split("/")
            for depth in range(1, len(parents) + 1):
                if (key := tuple(parents[:depth])) not in folders:
                    folders[key] = self.tree.add(folders.get(key[:-1]), key[-1], None, ("folder-open", "faint"))
            if name:
                self.tree.add(folders.get(tuple(parents)), name, path, *files[path])
        self.tree.setFixedHeight(min(len(self.tree.rows), _MAX_ROWS) * _ROW_HEIGHT + 4)
        self.setLayout(column(self.tree, self._shown))
        self.tree.currentItemChanged.connect(self._on_chosen)

    def _on_chosen(self) -> None:
        clear(self._shown)
        if path := self.tree.current:
            self._shown.addLayout(column(self._show(path)))


def _folders_first(path: str) -> list[tuple[bool, str]]:
    parts = path.casefold().split("/")
    return [(n == len(parts) - 1, part) for n, part in enumerate(parts)]
