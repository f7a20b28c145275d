"""Waits for a file that another program is using. Windows refuses to replace one that is open, even for reading."""

import sys
import time
from collections.abc import Callable

_PATIENCE_SECONDS = 2 if sys.platform == "win32" else 0
_PAUSE_SECONDS = 0.002


def when_not_in_use(action: Callable[[], object]) -> None:
    """Runs the action, and tries again while it is refused. A virus scanner or a reader holds a file only briefly."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            action()
            return
        except PermissionError:
            if time.monotonic() >= deadline:
                raise
        time.sleep(_PAUSE_SECONDS)
