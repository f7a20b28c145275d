"""Tells cheaply which calls are worth parsing, by the triggers and filters that the detectors declare."""

import re
import string
from collections import defaultdict
from collections.abc import Callable
from functools import cache

from codeagent_eval.analysis.security.detector import command_detectors, file_detectors
from codeagent_eval.core.model.session import ToolCall
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

# This table lower-cases letters, keeps digits, and turns every other byte into a space.
_WORDS_ONLY = bytes(
    ord(chr(code).lower() if chr(code) in string.ascii_letters + string.digits else " ") for code in range(256)
)


class _ScriptScreen:
    """Merges the triggers and filters of all command detectors, so that a script is split into words only once."""

    def __init__(self) -> None:
        self._patterns: dict[bytes, list[re.Pattern[str]]] = defaultdict(list)
        self._filters: list[Callable[[str], bool]] = []
        for detector in command_detectors():
            for words, pattern in detector.triggers.items():
                for word in words.split():
                    self._patterns[word.encode()].append(lazy_pattern(pattern))
            if detector.script_filter:
                self._filters.append(detector.script_filter)
        self._words = frozenset(self._patterns)

    def accepts(self, script: str) -> bool:
        if words := self._words.intersection(script.encode(errors="replace").translate(_WORDS_ONLY).split()):
            lowered = script.lower()
            for word in words:
                for pattern in self._patterns[word]:
                    if pattern.search(lowered):
                        return True
        for accepts in self._filters:  # noqa: SIM110 (this runs for every call, and a generator is slower)
            if accepts(script):
                return True
        return False


_script_screen = cache(_ScriptScreen)


def is_worth_a_look(call: ToolCall) -> bool:
    """Tells whether any security detector might find something in a call."""
    if call.command:
        return _script_screen().accepts(call.command)
    for detector in file_detectors(call.kind):  # noqa: SIM110 (this runs for every call, and a generator is slower)
        if detector.call_filter(call):
            return True
    return False
