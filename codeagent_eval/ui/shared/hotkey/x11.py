"""Registers a global shortcut on X11, through a connection of its own."""

from collections.abc import Callable
from contextlib import suppress

from PySide6.QtCore import QSocketNotifier
from Xlib import XK, X, error
from Xlib.display import Display

from codeagent_eval.ui.shared.hotkey.chord import Chord

# To X11, Caps Lock and Num Lock make it another combination.
_LOCKS = (0, X.LockMask, X.Mod2Mask, X.LockMask | X.Mod2Mask)


def register(chord: Chord, pressed: Callable[[], None]) -> Callable[[], None] | None:
    try:
        display = Display()
    except error.DisplayError:
        return None
    code = display.keysym_to_keycode(XK.string_to_keysym(chord.key))
    mask = chord.mask(Ctrl=X.ControlMask, Alt=X.Mod1Mask, Shift=X.ShiftMask, Meta=X.Mod4Mask)
    refusal = error.CatchError()
    if code:  # 0 would grab every key
        for locks in _LOCKS:
            display.screen().root.grab_key(code, mask | locks, False, X.GrabModeAsync, X.GrabModeAsync, refusal)
    display.sync()
    if not code or refusal.get_error():
        display.close()
        return None
    notifier = QSocketNotifier(display.fileno(), QSocketNotifier.Type.Read)

    def read() -> None:
        try:
            while display.pending_events():
                if display.next_event().type == X.KeyPress:
                    pressed()
        except error.ConnectionClosedError:
            notifier.setEnabled(False)

    def release() -> None:
        notifier.setEnabled(False)
        notifier.deleteLater()
        with suppress(error.ConnectionClosedError):
            display.screen().root.ungrab_key(X.AnyKey, X.AnyModifier)
            display.sync()  # so that the same keys can be taken again at once
            display.close()

    notifier.activated.connect(read)
    return release
