"""Shows the changed files beside their diff, and keeps the two on the same file."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.transcript.diff_rows import DiffRows
from codeagent_eval.ui.sessions.changes.chooser import Chooser
from codeagent_eval.ui.sessions.changes.diff_view import DiffView
from codeagent_eval.ui.sessions.changes.file_list import FileModel, file_list
from codeagent_eval.ui.shared.typesetter import Typesetter
from codeagent_eval.ui.widgets.basics import Frame, column
from codeagent_eval.ui.widgets.theme import XS, Theme

_LIST_WIDTH = 240
_NARROWEST_LIST = 160
_WIDTH_FOR_LIST = 820


class DiffPane(QSplitter):
    """Holds the list of files and the diff. In a narrow window, `file_chooser` stands in for the list."""

    def __init__(self, typesetter: Typesetter, theme: Theme) -> None:
        super().__init__(handleWidth=1, childrenCollapsible=False)
        self._is_following_diff = False
        self.model = FileModel()
        self.files = file_list(self.model, theme)
        self.view = DiffView(typesetter, theme)
        self.file_chooser = Chooser(tr("Changed files"), Qt.TextElideMode.ElideLeft)
        """The page places it above the pane."""
        self.file_chooser.setModel(self.model)
        self._side = Frame("sidebar", column(self.files, margins=(0, XS, 0, 0)))
        self._side.setMinimumWidth(_NARROWEST_LIST)
        self.addWidget(self._side)
        self.addWidget(self.view)
        self.setStretchFactor(1, 1)
        self.setSizes([_LIST_WIDTH, _WIDTH_FOR_LIST - _LIST_WIDTH])
        self.files.selectionModel().currentChanged.connect(lambda index: self._go_to_file(index.row()))
        self.files.clicked.connect(lambda index: self._go_to_file(index.row()))
        self.files.activated.connect(lambda: self.view.setFocus())
        self.file_chooser.activated.connect(self._go_to_file)
        self.view.file_reached.connect(self._mark_file)

    def show_diff(self, diff: DiffRows, *, keep_place: bool = False) -> None:
        self._is_following_diff = True
        self.model.replace(diff.files)
        self._is_following_diff = False
        self.view.show_diff(diff, keep_place=keep_place)
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        has_several = len(self.model.files) > 1
        is_wide = self.width() >= _WIDTH_FOR_LIST
        self._side.setVisible(has_several and is_wide)
        self.file_chooser.setVisible(has_several and not is_wide)

    def _go_to_file(self, position: int) -> None:
        if position >= 0 and not self._is_following_diff:
            self.view.go_to_file(position)

    def _mark_file(self, position: int) -> None:
        self._is_following_diff = True
        self.files.setCurrentIndex(self.model.index(position))
        self.file_chooser.setCurrentIndex(position)
        self._is_following_diff = False
