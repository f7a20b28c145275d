"""The field that finds spans, and goes from match to match."""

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

_TYPING_MS, _WIDEST = 120, 260


class SpanFinder(QWidget):
    def __init__(
        self, model: SpanModel, view: WaterfallView, commands: CommandRegistry, workers: Workers, theme: Theme
    ) -> None:
        super().__init__()
        self._model, self._view, self._commands, self._workers, self._theme = model, view, commands, workers, theme
        self.field = QLineEdit(placeholderText=tr("Find in the trace"), clearButtonEnabled=True)
        self.field.setAccessibleName(tr("Find in the trace"))
        self.field.setMaximumWidth(_WIDEST)
        self._icon = self.field.addAction(theme.icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        self.count = label(role="caption")
        self.previous, self.next = commands.icon_button("trace-previous"), commands.icon_button("trace-next")
        layout = row(spacing=XS)
        layout.addWidget(self.field, 100)
        for widget in (self.previous, self.next, self.count):
            layout.addWidget(widget)
        layout.addStretch(1)
        self.setLayout(layout)
        self._must_go = self._has_answer = False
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
        """Also for a trace that has been read again, which leaves the chosen span alone."""
        trace, text = self._model.trace, self.field.text()
        self._typing.stop()
        self._workers.cancel("find spans")
        if trace and text.strip():
            self._workers.run(lambda cancel: trace.search(text, cancel), self._on_found, key="find spans")
        else:
            self._must_go = False
            self._on_found([], has_answer=False)

    def move_on(self, by: int) -> None:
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
        elif not self._must_go:  # or it would be among the matches of the text before
            self.move_on(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)

    def _on_typed(self, text: str) -> None:
        self._must_go = True
        self._workers.cancel("find spans")
        if text.strip():
            self._typing.start()
        else:
            self.search()

    def _on_found(self, matches: list[int], has_answer: bool = True) -> None:
        self._model.matches, self._has_answer = matches, has_answer
        if self._must_go and matches:
            self._view.reveal(matches[bisect_left(matches, self._view.chosen) % len(matches)])
        self._must_go = False
        self._view.viewport().update()
        self._commands.update()
        self._show_count()

    def _show_count(self) -> None:
        matches, chosen = self._model.matches, self._view.chosen
        position = bisect_left(matches, chosen)
        if matches[position : position + 1] == [chosen]:
            text = tr("{n:,} of {total:,}", n=position + 1, total=len(matches))
        else:
            text = trn("{n} match", "{n} matches", len(matches)) if matches else tr("No match")
        set_text(self.count, text if self._has_answer else "")
        for button in (self.previous, self.next):
            button.setVisible(bool(matches))

    def _paint_icon(self) -> None:
        self._icon.setIcon(self._theme.icon("search"))
