"""Makes a view without stalling the window."""

from collections.abc import Callable, Iterator

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

BREATH_MS = 3  # with 0, Qt would run several steps before it looks at input


def build_in_turns(owner: QWidget, parts: Iterator[QWidget], then: Callable[[], None]) -> None:
    """Takes one part in each turn of the event loop."""

    def advance() -> None:
        if part := next(parts, None):
            part.ensurePolished()
            QTimer.singleShot(BREATH_MS, owner, advance)
        else:
            then()

    QTimer.singleShot(BREATH_MS, owner, advance)
