"""Registers a shortcut that works while another app has the focus. Each platform has a module for that."""

import importlib
import os
import time
from collections.abc import Callable
from typing import Protocol

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.shared.hotkey.chord import Chord
from codeagent_eval.ui.widgets.workers import Workers

_MODULES = {"xcb": "ui.shared.hotkey.x11", "windows": "ui.shared.hotkey.windows", "cocoa": "ui.shared.hotkey.macos"}
_SLOW_TO_IMPORT = {_MODULES["xcb"]}  # macOS's must be imported on the main thread, where it installs its handler
_REPEAT_SECONDS = 1.0
Release = Callable[[], None]


class _Platform(Protocol):
    def register(self, chord: Chord, pressed: Callable[[], None]) -> Release | None:
        """Registers the keys and returns a function that releases them, or `None` if the system refuses."""


def _module() -> str | None:
    # Through XWayland, a key would be seen only while an X11 window has the focus.
    return None if os.environ.get("WAYLAND_DISPLAY") else _MODULES.get(QGuiApplication.platformName())


def is_possible() -> bool:
    return _module() is not None


class GlobalShortcut(QObject):
    """Holds at most one system-wide shortcut, and emits `pressed` when the user presses it."""

    pressed = Signal()

    def __init__(self, workers: Workers) -> None:
        super().__init__()
        self._workers = workers
        self._release: Release | None = None
        self._last_press = -_REPEAT_SECONDS
        self.problem = ""
        """It says why the chosen keys do nothing."""

    def bind_soon(self, keys: str) -> None:
        """Binds the keys without stalling the window. A refusal is only noted in `problem`."""

        def bind() -> None:
            try:
                self.bind(keys)
            except AppError as error:
                self.problem = str(error)

        if keys.strip() and (module := _module()):
            self._workers.load(_SLOW_TO_IMPORT.intersection([module]), bind)

    def bind(self, keys: str) -> None:
        """Binds the keys, or none if they are empty. If it raises `AppError`, no keys are held."""
        self.release()
        self.problem = ""
        if keys.strip() and (module := _module()):
            platform: _Platform = importlib.import_module(f"codeagent_eval.{module}")
            self._release = platform.register(Chord.parse(keys), self._on_pressed)
            if self._release is None:
                raise AppError(tr("{keys} is taken by another app or the desktop. Choose other keys.", keys=keys))

    @property
    def is_bound(self) -> bool:
        return self._release is not None

    def release(self) -> None:
        if self._release:
            self._release()
        self._release = None

    def _on_pressed(self) -> None:
        """Ignores the repeats of a key that is held down, since each evaluation may cost money."""
        before = self._last_press
        self._last_press = time.monotonic()
        if self._last_press - before >= _REPEAT_SECONDS:
            self.pressed.emit()
