"""Builds a view in small steps, so that the window does not stall."""

from collections.abc import Callable, Iterator

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog, QWidget

STEP_DELAY_MS = 3  # with 0, Qt would run several steps before it looks at input


def build_in_steps(owner: QWidget, parts: Iterator[QWidget], then: Callable[[], None]) -> None:
    """Takes one part from `parts` in each turn of the event loop, and calls `then` after the last."""

    def advance() -> None:
        if part := next(parts, None):
            part.ensurePolished()
            QTimer.singleShot(STEP_DELAY_MS, owner, advance)
        else:
            then()

    QTimer.singleShot(STEP_DELAY_MS, owner, advance)


def open_in_steps(dialog: QDialog) -> None:
    """Styles and then opens a large dialog in later turns of the event loop than the one that built it."""
    build_in_steps(dialog, iter([dialog]), dialog.open)
