"""Defines the field that searches the trace."""

from bisect import bisect_left, bisect_right

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.ui.sessions.trace.model import SpanModel
from codeagent_eval.ui.sessions.trace.view import WaterfallView
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.widgets.basics import label, row, set_text
from codeagent_eval.ui.widgets.theme import XS, Theme
from codeagent_eval.ui.widgets.workers import Workers

_TYPING_MS = 120
_WIDEST = 260


class SpanFinder(QWidget):
    """Searches the spans as the user types, and moves from match to match."""

    def __init__(
        self, model: SpanModel, view: WaterfallView, commands: CommandRegistry, workers: Workers, theme: Theme
    ) -> None:
        super().__init__()
        self._model = model
        self._view = view
        self._commands = commands
        self._workers = workers
        self._theme = theme
        self.field = QLineEdit(placeholderText=tr("Find in the trace"), clearButtonEnabled=True)
        self.field.setAccessibleName(tr("Find in the trace"))
        self.field.setMaximumWidth(_WIDEST)
        self._icon = self.field.addAction(theme.icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        self.count = label(role="caption")
        self.previous = commands.icon_button("trace-previous")
        self.next = commands.icon_button("trace-next")
        layout = row(spacing=XS)
        layout.addWidget(self.field, 100)
        for widget in (self.previous, self.next, self.count):
            layout.addWidget(widget)
        layout.addStretch(1)
        self.setLayout(layout)
        self._jump_pending = self._has_searched = False
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._typing.timeout.connect(self.search)
        self.field.textChanged.connect(self._on_typed)
        view.chosen_changed.connect(self._show_count)
        theme.changed.connect(self._paint_icon)
        self._show_count()

    def take_focus(self) -> None:
        self.field.setFocus()
        self.field.selectAll()

    def search(self) -> None:
        """Starts a search. The selection moves to a match only if the user has just changed the text."""
        trace = self._model.trace
        text = self.field.text()
        self._typing.stop()
        self._workers.cancel("find spans")
        if trace and text.strip():
            self._workers.run(lambda cancel: trace.search(text, cancel), self._on_found, key="find spans")
        else:
            self._jump_pending = False
            self._on_found([], has_searched=False)

    def go_to_match(self, by: int) -> None:
        """Selects the next match if `by` is positive, or else the previous one. It wraps around."""
        if matches := self._model.matches:
            chosen = self._view.chosen
            position = bisect_right(matches, chosen) if by > 0 else bisect_left(matches, chosen) - 1
            self._view.reveal(matches[position % len(matches)])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key == Qt.Key.Key_Escape:
            self.field.clear()
            self._view.setFocus()
        elif key == Qt.Key.Key_Down:
            self._view.setFocus()
        elif key not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif not self._jump_pending:  # the current matches still belong to the previous text
            self.go_to_match(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)

    def _on_typed(self, text: str) -> None:
        self._jump_pending = True
        self._workers.cancel("find spans")
        if text.strip():
            self._typing.start()
        else:
            self.search()

    def _on_found(self, matches: list[int], has_searched: bool = True) -> None:
        self._model.matches = matches
        self._has_searched = has_searched
        if self._jump_pending and matches:
            self._view.reveal(matches[bisect_left(matches, self._view.chosen) % len(matches)])
        self._jump_pending = False
        self._view.viewport().update()
        self._commands.update()
        self._show_count()

    def _show_count(self) -> None:
        matches = self._model.matches
        chosen = self._view.chosen
        position = bisect_left(matches, chosen)
        if matches[position : position + 1] == [chosen]:
            text = tr("{n:,} of {total:,}", n=position + 1, total=len(matches))
        else:
            text = trn("{n} match", "{n} matches", len(matches)) if matches else tr("No match")
        set_text(self.count, text if self._has_searched else "")
        for button in (self.previous, self.next):
            button.setVisible(bool(matches))

    def _paint_icon(self) -> None:
        self._icon.setIcon(self._theme.icon("search"))
