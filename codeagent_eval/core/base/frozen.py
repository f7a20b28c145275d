"""Prepares the process of a PyInstaller bundle, so that the app and the programs that it starts work as usual."""

import io
import os
import sys

from codeagent_eval.core.base.programs import usual_folders


def prepare_process() -> None:
    """Repairs the environment and the standard streams. Every process of a bundle calls this first."""
    _restore_environment()
    if sys.platform == "darwin":
        _extend_finders_path()
    # A windowed program on Windows has no streams. Its null device would be mistaken for a terminal.
    sys.stdout = sys.stdout or _NullStream()
    sys.stderr = sys.stderr or _NullStream()


def _restore_environment() -> None:
    """Keeps a browser, git or the user's own agent from loading the bundle's libraries in place of the system's.

    This process is not affected, since the loader has already read the variable. A copy of the app that it starts
    finds no `_PYI_` variables, and so sets itself up from the start.

    On macOS and Windows, programs still inherit Qt's plugin path, and on Windows the search for DLLs: the app itself
    may need those later.
    """
    if sys.platform == "linux":
        if (original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None)) is None:
            os.environ.pop("LD_LIBRARY_PATH", None)
        else:
            os.environ["LD_LIBRARY_PATH"] = original
    for name in [name for name in os.environ if name.startswith("_PYI_")]:
        del os.environ[name]


def _extend_finders_path() -> None:
    """Adds the usual folders to `PATH`.

    The Finder passes on only the system's, which have neither node nor any agent.
    """
    usual = [str(folder) for folder in usual_folders() if folder.is_dir()]
    os.environ["PATH"] = os.pathsep.join(dict.fromkeys([*os.get_exec_path(), *usual]))


class _NullStream(io.TextIOBase):
    encoding = "utf-8"

    def write(self, text: str) -> int:
        return len(text)
