"""Defines the field that searches the transcript."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.transcript.search import Matches, find
from codeagent_eval.ui.sessions.transcript.view import TranscriptView
from codeagent_eval.ui.widgets.basics import IconButton, label, row, set_text, set_tone
from codeagent_eval.ui.widgets.theme import XS, Theme
from codeagent_eval.ui.widgets.workers import Workers

_TYPING_MS = 150
_WIDEST = 260
_WORK = "find in transcript"


class TranscriptFinder(QWidget):
    """Searches on a worker thread as the user types, and moves from match to match."""

    def __init__(self, view: TranscriptView, workers: Workers, theme: Theme) -> None:
        super().__init__()
        self._view = view
        self._rows = view.rows
        self._workers = workers
        self._theme = theme
        self._number = 0
        """This is the number of the current match."""
        self.is_waiting_to_jump = False
        """This is true from when the query changes until the view has gone to its first match."""
        self.field = QLineEdit(placeholderText=tr("Find in the transcript"), clearButtonEnabled=True)
        self.field.setAccessibleName(tr("Find in the transcript"))
        self.field.setToolTip(tr("Finds the steps that have all the words. Put a phrase in quotes."))
        self.field.setMaximumWidth(_WIDEST)
        self._icon = self.field.addAction(theme.icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        self.count = label(role="caption")
        self.previous = IconButton(theme, "chevron-up", tr("Previous match"))
        self.next = IconButton(theme, "chevron-down", tr("Next match"))
        for button, keys, by in ((self.previous, "Shift+F3", -1), (self.next, "F3", 1)):
            button.setToolTip(f"{button.toolTip()}  ({keys})")
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.clicked.connect(lambda _=False, by=by: self.go_to_match(by))
        layout = row(spacing=XS)
        layout.addWidget(self.field, 100)
        for widget in (self.previous, self.next, self.count):
            layout.addWidget(widget)
        layout.addStretch(1)
        self.setLayout(layout)
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._typing.timeout.connect(self.search)
        self.field.textChanged.connect(self._on_typed)
        theme.changed.connect(self._paint_icon)
        self._show_count()

    def take_focus(self) -> None:
        self.field.setFocus()
        self.field.selectAll()

    def open_at_first_match(self, query: str) -> None:
        """Searches for the query from the top. If the transcript is still being read, `search` does so later."""
        self.field.setText(query)
        self.is_waiting_to_jump = bool(query.strip())
        self.search()

    def search(self) -> None:
        """Starts a search of the transcript as it is now."""
        transcript = self._rows.transcript
        text = self.field.text()
        self._typing.stop()
        self._workers.cancel(_WORK)
        if transcript and text.strip():
            if self.is_waiting_to_jump:
                set_tone(self.count, "")
                set_text(self.count, tr("Searching…"))
            self._workers.run(lambda cancel: find(transcript, text, cancel), self._on_found, key=_WORK)
        else:
            self._rows.set_matches(None)
            self._show_count()

    def go_to_match(self, by: int) -> None:
        """Goes to the next or previous match, counting from the current row if the user has moved. It wraps around."""
        matches = self._rows.matches
        if not matches or self.is_waiting_to_jump:
            return
        current_row = self._view.currentIndex().row()
        if current_row in (-1, matches.locate(self._number)[0]):
            self._go(matches, self._number + by)
        else:
            self._go(matches, matches.first_from(current_row) + min(by, 0))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key == Qt.Key.Key_Escape:
            self.field.clear()
            self._view.setFocus()
        elif key == Qt.Key.Key_Down:
            self._view.setFocus()
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.go_to_match(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        else:
            super().keyPressEvent(event)

    def _on_typed(self, text: str) -> None:
        self._workers.cancel(_WORK)
        self.is_waiting_to_jump = bool(text.strip())
        if text.strip():
            self._typing.start()
        else:
            self.search()

    def _on_found(self, matches: Matches) -> None:
        self._rows.set_matches(matches)
        self._number = max(0, min(self._number, len(matches) - 1))
        if matches and self.is_waiting_to_jump:
            self._go(matches, matches.best)
        self.is_waiting_to_jump = False
        self._show_count()

    def _go(self, matches: Matches, number: int) -> None:
        self._number = number % len(matches)
        match_row, position = matches.locate(self._number)
        places = matches.query.places(self._rows.item(match_row))
        self._view.reveal_match(match_row, places[position] if position < len(places) else None)
        self._show_count()

    def _show_count(self) -> None:
        matches = self._rows.matches
        text = "" if matches is None else tr("No match")
        if matches:
            text = tr("{n:,} of {total:,}", n=self._number + 1, total=len(matches))
        set_text(self.count, text)
        set_tone(self.count, "" if matches else "red")
        is_spread = bool(matches and matches.is_spread)
        self.count.setToolTip(tr("No step has all the words, so each word is found by itself.") if is_spread else "")
        for button in (self.previous, self.next):
            button.setVisible(bool(matches))

    def _paint_icon(self) -> None:
        self._icon.setIcon(self._theme.icon("search"))
