"""Gives code its font and its colours, wherever the window shows it."""

from functools import cache

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QFont

from codeagent_eval.transcript.colouring import Line
from codeagent_eval.transcript.passages import Passage
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.theme import font
from codeagent_eval.ui.widgets.workers import Workers

CODE_TONES = {
    "keyword": "purple",
    "string": "green",
    "number": "orange",
    "name": "blue",
    "comment": "muted",
    "": "text",
}
SIGN_TONES = {"+": "green", "-": "red"}
_MONOSPACED = ["SF Mono", "Menlo", "Cascadia Mono", "Consolas", "DejaVu Sans Mono", "Liberation Mono", "monospace"]
_COLOURINGS_KEPT = 500
TAB_WIDTH = 29


@cache
def code_font() -> QFont:
    chosen = font(12)
    chosen.setFamilies(_MONOSPACED)
    chosen.setStyleHint(QFont.StyleHint.Monospace)
    return chosen


class Typesetter(QObject):
    """Colours passages of code. Each is plain at first, until a worker thread has coloured it."""

    coloured = Signal()
    """It is emitted when code that was laid out plain can be laid out in colour, at the same size."""

    def __init__(self, session_state: SessionState, workers: Workers) -> None:
        super().__init__()
        self._session_state = session_state
        self._workers = workers
        self._colours: dict[Passage, list[Line] | None] = {}
        self._uncoloured: list[Passage] = []
        self._is_colouring = False

    def coloured_lines(self, passage: Passage) -> list[Line]:
        """Returns the passage's lines. They are plain at first, and `coloured` is emitted once that has changed."""
        if passage.language and passage not in self._colours:
            if len(self._colours) >= _COLOURINGS_KEPT:
                del self._colours[next(iter(self._colours))]
            self._colours[passage] = None
            self._uncoloured.append(passage)
            QTimer.singleShot(0, self, self._request_colours)
        return self._colours.get(passage) or [[(line, "")] for line in passage.lines]

    def _request_colours(self) -> None:
        """Colours the waiting passages. One request runs at a time, so that scrolling starts few threads."""
        if self._is_colouring or not self._uncoloured:
            return
        sessions = self._session_state.sessions
        wanted = self._uncoloured
        self._is_colouring = True
        self._uncoloured = []

        def answered(colourings: list[list[Line] | None]) -> None:
            self._is_colouring = False
            self._colours.update(zip(wanted, colourings, strict=False))
            if any(colourings):
                self.coloured.emit()
            self._request_colours()

        # Code that cannot be coloured is still readable, so a failure is not reported.
        self._workers.run(lambda cancel: sessions.colour(wanted, cancel), answered, lambda _: answered([]))
