"""Registers a global shortcut on macOS, which does not say when another app has it."""

from collections.abc import Callable

from quickmachotkey import constants, quickHotKey

from codeagent_eval.ui.shared.hotkey.chord import Chord


def register(chord: Chord, pressed: Callable[[], None]) -> Callable[[], None] | None:
    code = getattr(constants, f"kVK_ANSI_{chord.key}" if len(chord.key) == 1 else f"kVK_{chord.key}")
    mask = chord.mask(
        Ctrl=constants.cmdKey, Alt=constants.optionKey, Shift=constants.shiftKey, Meta=constants.controlKey
    )
    # The library sets attributes on the handler, which a bound method would refuse.
    release: Callable[[], None] = quickHotKey(virtualKey=code, modifierMask=mask)(lambda: pressed()).unregister
    return release
