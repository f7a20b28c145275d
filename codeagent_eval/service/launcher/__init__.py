"""Adds the app to the current user's desktop menu and login items, and removes it."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from codeagent_eval.core.base.desktop import own_command
from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.text.i18n import tr

if sys.platform == "win32":
    from codeagent_eval.service.launcher import windows as _native
elif sys.platform == "darwin":
    from codeagent_eval.service.launcher import macos as _native
else:
    from codeagent_eval.service.launcher import linux as _native


class _Platform(Protocol):
    """Lists what each platform's module provides. Any function may raise `OSError`, but not for a missing entry."""

    def menu_entry(self) -> Path: ...
    def add_to_menu(self, command: Sequence[str]) -> None: ...
    def remove_from_menu(self) -> None: ...
    def starts_at_login(self) -> bool: ...
    def add_to_login(self, command: Sequence[str]) -> None: ...
    def remove_from_login(self) -> None: ...


_platform: _Platform = _native


def add_to_menu() -> Path:
    with _reporting_errors():
        _platform.add_to_menu(own_command())
    return _platform.menu_entry()


def remove_from_menu() -> Path | None:
    """Removes the menu entry, and returns its path if there was one."""
    with _reporting_errors():
        was_there = _platform.menu_entry().exists()
        _platform.remove_from_menu()
    return _platform.menu_entry() if was_there else None


def starts_at_login() -> bool:
    """Reads the desktop's own record. The app keeps none, since the desktop's settings can change it too."""
    try:
        return _platform.starts_at_login()
    except OSError:
        return False


def set_start_at_login(is_wanted: bool) -> None:
    with _reporting_errors():
        if is_wanted:
            _platform.add_to_login([*own_command(), "gui", "--tray"])
        else:
            _platform.remove_from_login()


@contextmanager
def _reporting_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = error.filename or _platform.menu_entry()
        raise AppError(tr("Cannot write {path}: {reason}.", path=place, reason=error.strerror or error)) from None
