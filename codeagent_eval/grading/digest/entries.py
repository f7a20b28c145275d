"""Defines one entry of a digest, which can be written at any length."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from codeagent_eval.core.text.cleaning import clip_middle

_ARROW = "\n  => "
_CUT = " […] "
_KEY_TEXT_WORDS = 8
_KEY_TEXTS_KEPT = 3
_MIN_CONTEXT = 60


class DigestEntry:
    """Represents one message, tool call or changed file. Its text is read only if it is shown."""

    def __init__(
        self, steps: Sequence[int], head: str, read: Callable[[], tuple[str, str]], start_share: float = 0.5
    ) -> None:
        """Takes `read`, a slow function that returns the scrubbed text and any result."""
        self.steps = steps
        self.head = head
        self._read = read
        self._start_share = start_share
        self.key_texts: list[str] = []
        """Clipping must keep these, such as the line that shows a failure."""

    def length(self) -> int:
        text, result = self._texts
        return len(self._prefix) + len(text) + (len(_ARROW) + len(result) if result else 0)

    def written(self, size: int) -> str:
        """Returns the entry's text, clipped to `size` characters."""
        text, result = self._texts
        size = max(0, size - len(self._prefix))
        if not result:
            return self._prefix + clip(text, size, self.key_texts, self._start_share)
        size = max(0, size - len(_ARROW))
        text = clip(text, max(size * 2 // 5, size - len(result)), self.key_texts)
        return self._prefix + text + _ARROW + clip(result, size - len(text), self.key_texts)

    @property
    def _prefix(self) -> str:
        return f"[{', '.join(map(str, self.steps))}] {self.head}: "

    @cached_property
    def _texts(self) -> tuple[str, str]:
        text, result = self._read()
        return _indented(text), _indented(result)


def clip(text: str, size: int, key_texts: Sequence[str], start_share: float = 0.5) -> str:
    """Shortens text to `size`, keeping both ends and the context of the first key texts that are found."""
    if len(text) <= size or size < 2 * _MIN_CONTEXT:
        return clip_middle(text, size)
    found = [at for key_text in key_texts if (at := _find(key_text, text)) is not None]
    places = list(dict.fromkeys(found))[: min(_KEY_TEXTS_KEPT, size // _MIN_CONTEXT - 1)]
    kept = size - len(_CUT) * (len(places) + 1)
    around = max(kept // 2 // max(1, len(places)), _MIN_CONTEXT)
    ends = max(0, kept - around * len(places))
    start = round(ends * start_share)
    spans = [(0, start), (len(text) - ends + start, len(text))]
    spans += [(max(0, at - around // 5), max(0, at - around // 5) + around) for at in places]
    pieces = []
    reached = 0
    for first, stop in sorted(spans):
        if first > reached:
            pieces.append(_CUT)
        pieces.append(text[max(first, reached) : stop])
        reached = max(reached, stop)
    return "".join(pieces)[:size]


def _find(key_text: str, text: str) -> int | None:
    """Returns where the key text begins. Only its words are matched, since a command is quoted as the shell read it."""
    words = re.findall(r"\w+", key_text.strip().partition("\n")[0][:200])[:_KEY_TEXT_WORDS]
    match = re.search(r"\W{1,200}".join(words), text) if words else None
    return match.start() if match else None


def _indented(text: str) -> str:
    """Indents continuation lines, so that a session's text cannot look like the start of an entry."""
    return "\n  ".join(text.strip().splitlines())
