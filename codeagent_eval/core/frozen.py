"""Undoes what PyInstaller does to a process, where the app or the programs that it starts would suffer."""

import io
import os
import sys


def settle() -> None:
    """The first thing that every process of a bundle does."""
    _restore_environment()
    # A windowed program on Windows has no streams. Its null device would pass for a terminal.
    sys.stdout, sys.stderr = sys.stdout or _Nowhere(), sys.stderr or _Nowhere()


def _restore_environment() -> None:
    """Otherwise a browser, git or the user's own agent would load the bundle's libraries in place of the system's.

    This process is not affected, since the loader has already read the variable. A copy of the app that it starts
    finds no `_PYI_` variables, and so sets itself up afresh.
    """
    if sys.platform == "linux":
        if (original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None)) is None:
            os.environ.pop("LD_LIBRARY_PATH", None)
        else:
            os.environ["LD_LIBRARY_PATH"] = original
    for name in [name for name in os.environ if name.startswith("_PYI_")]:
        del os.environ[name]


class _Nowhere(io.TextIOBase):
    encoding = "utf-8"

    def write(self, text: str) -> int:
        return len(text)
