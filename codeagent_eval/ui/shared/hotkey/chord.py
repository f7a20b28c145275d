"""Parses the key combinations that every platform accepts as a global shortcut."""

import re
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.i18n import tr

_MODIFIERS = {
    "Ctrl": Qt.KeyboardModifier.ControlModifier,
    "Alt": Qt.KeyboardModifier.AltModifier,
    "Shift": Qt.KeyboardModifier.ShiftModifier,
    "Meta": Qt.KeyboardModifier.MetaModifier,
}


class Chord(NamedTuple):
    key: str
    """This is a capital letter, a digit, or F1 to F12."""
    modifiers: frozenset[str]
    """These have Qt's names: on macOS, Ctrl is Cmd and Meta is Control."""

    @classmethod
    def parse(cls, keys: str) -> "Chord":
        sequence = QKeySequence(keys.replace(" ", ""))
        if sequence.count() == 1:
            first = sequence[0]  # type: ignore[index]
            key = QKeySequence(first.key()).toString()
            held = frozenset(name for name, flag in _MODIFIERS.items() if flag in first.keyboardModifiers())
            # Every app has a use for Ctrl+C or Ctrl+Shift+C, and each press could cost money.
            if re.fullmatch(r"[A-Z0-9]|F([1-9]|1[0-2])", key) and len(held) > 1 and held != {"Ctrl", "Shift"}:
                return cls(key, held)
        message = tr(
            "“{keys}” cannot be a global shortcut. Hold two modifiers, such as Ctrl+Alt but not Ctrl+Shift, "
            "with a letter, a digit or F1–F12.",
            keys=keys,
        )
        raise InputError(message)

    def mask(self, **bits: int) -> int:
        """Returns the modifiers as a bit mask, given the platform's bit for each."""
        return sum(bits[name] for name in self.modifiers)
