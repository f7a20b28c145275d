"""Registers a global shortcut on Windows, with RegisterHotKey."""

import ctypes
from collections.abc import Callable
from ctypes import wintypes
from typing import Any

from PySide6.QtCore import QAbstractNativeEventFilter, QCoreApplication

from codeagent_eval.ui.shared.hotkey.chord import Chord

_ID = 1
_WM_HOTKEY = 0x0312
_NO_REPEAT = 0x4000
_VK_F1 = 0x70


class _Listener(QAbstractNativeEventFilter):
    def __init__(self, pressed: Callable[[], None]) -> None:
        super().__init__()
        self._pressed = pressed

    def nativeEventFilter(self, kind: Any, address: int) -> tuple[bool, int]:
        message = wintypes.MSG.from_address(int(address))
        if is_ours := (message.message, message.wParam) == (_WM_HOTKEY, _ID):
            self._pressed()
        return is_ours, 0


def register(chord: Chord, pressed: Callable[[], None]) -> Callable[[], None] | None:
    user32 = getattr(ctypes, "windll").user32  # noqa: B009 (Windows only)
    application = QCoreApplication.instance()
    code = ord(chord.key) if len(chord.key) == 1 else _VK_F1 + int(chord.key[1:]) - 1
    mask = chord.mask(Alt=1, Ctrl=2, Shift=4, Meta=8) | _NO_REPEAT
    if not (application and user32.RegisterHotKey(None, _ID, mask, code)):
        return None
    listener = _Listener(pressed)
    application.installNativeEventFilter(listener)

    def release() -> None:
        user32.UnregisterHotKey(None, _ID)
        application.removeNativeEventFilter(listener)

    return release
