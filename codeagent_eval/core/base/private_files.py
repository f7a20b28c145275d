"""Keeps the app's own files for their owner alone. On Windows, the user's profile folder already does."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from codeagent_eval.core.base.paths import APP_ID, AppPaths

_OTHERS = stat.S_IRWXG | stat.S_IRWXO
# `CODEAGENT_EVAL_HOME` may name a folder that also holds other things, and their modes are not ours to change.
_OWN_NAMES = ("library.db", "settings.json", "window.ini", "window.lock", "prices.json")
_OWN_FOLDERS = ("cases", "demo", "logs", "search", "trials")


def make_private_folder(folder: Path) -> None:
    """Makes the folder and any missing parents, each for its owner alone. Raises `OSError`."""
    if not folder.is_dir():
        if folder.parent != folder:
            make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def make_private(path: Path) -> bool:
    """Takes away all access but the owner's, and returns whether there was any. Links are not followed."""
    with suppress(OSError):  # It is gone, or its file system has no modes.
        mode = path.lstat().st_mode
        if os.name == "posix" and mode & _OTHERS and not stat.S_ISLNK(mode):
            path.chmod(stat.S_IMODE(mode) & ~_OTHERS)
            return True
    return False


def protect_stored_files(paths: AppPaths) -> None:
    """Makes private whatever an earlier version, a copy or a restored backup left open to other users."""
    for home in {paths.data, paths.config}:
        try:
            children = list(home.iterdir())
        except OSError:
            continue
        own = [child for child in children if child.name in _OWN_FOLDERS or child.name.startswith(_OWN_NAMES)]
        were_open = [child for child in own if make_private(child)]
        if len(own) == len(children) or home.name == APP_ID:
            make_private(Path(os.path.realpath(home)))
        if were_open:  # With thousands of trials, this walk is too slow for every start.
            for folder in (child for child in own if child.name in _OWN_FOLDERS and not child.is_symlink()):
                for inner in folder.rglob("*"):
                    make_private(inner)
