"""One entry of a digest, which can be written at any length."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from codeagent_eval.core.text.cleaning import clip_middle

_ARROW, _CUT = "\n  => ", " […] "
_NEEDLE_WORDS, _NEEDLES_KEPT, _LEAST_AROUND = 8, 3, 60


class DigestEntry:
    def __init__(
        self, steps: Sequence[int], head: str, read: Callable[[], tuple[str, str]], start_share: float = 0.5
    ) -> None:
        """`read` gives the scrubbed text and any result. It is slow, and most of a long session is never shown."""
        self.steps, self.head, self._read = steps, head, read
        self._start_share = start_share
        self.needles: list[str] = []
        """Words that a cut must spare, such as the line that shows a failure."""

    def length(self) -> int:
        text, result = self._texts
        return len(self._lead) + len(text) + (len(_ARROW) + len(result) if result else 0)

    def written(self, room: int) -> str:
        text, result = self._texts
        room = max(0, room - len(self._lead))
        if not result:
            return self._lead + clip(text, room, self.needles, self._start_share)
        room = max(0, room - len(_ARROW))
        text = clip(text, max(room * 2 // 5, room - len(result)), self.needles)
        return self._lead + text + _ARROW + clip(result, room - len(text), self.needles)

    @property
    def _lead(self) -> str:
        return f"[{', '.join(map(str, self.steps))}] {self.head}: "

    @cached_property
    def _texts(self) -> tuple[str, str]:
        text, result = self._read()
        return _indented(text), _indented(result)


def clip(text: str, room: int, needles: Sequence[str], start_share: float = 0.5) -> str:
    """Keeps both ends, and what lies around the first needles that are found."""
    if len(text) <= room or room < 2 * _LEAST_AROUND:
        return clip_middle(text, room)
    found = [at for needle in needles if (at := _find(needle, text)) is not None]
    places = list(dict.fromkeys(found))[: min(_NEEDLES_KEPT, room // _LEAST_AROUND - 1)]
    kept = room - len(_CUT) * (len(places) + 1)
    around = max(kept // 2 // max(1, len(places)), _LEAST_AROUND)
    ends = max(0, kept - around * len(places))
    start = round(ends * start_share)
    spans = [(0, start), (len(text) - ends + start, len(text))]
    spans += [(max(0, at - around // 5), max(0, at - around // 5) + around) for at in places]
    pieces, reached = [], 0
    for first, stop in sorted(spans):
        if first > reached:
            pieces.append(_CUT)
        pieces.append(text[max(first, reached) : stop])
        reached = max(reached, stop)
    return "".join(pieces)[:room]


def _find(needle: str, text: str) -> int | None:
    """By its words alone: a command is quoted as the shell read it."""
    words = re.findall(r"\w+", needle.strip().partition("\n")[0][:200])[:_NEEDLE_WORDS]
    match = re.search(r"\W{1,200}".join(words), text) if words else None
    return match.start() if match else None


def _indented(text: str) -> str:
    """So that session text cannot pass for an entry of ours."""
    return "\n  ".join(text.strip().splitlines())
