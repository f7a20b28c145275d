"""Defines the entries of a digest. Each can be written at several lengths, and is read only if it may be shown."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from codeagent_eval.analysis.checks.results import verdict_lines
from codeagent_eval.grading.digest.clipping import CUT, clip, indented, without_boilerplate

_ARROW = "\n  => "
_LINE_NUMBER = re.compile(r"^ *\d+(?:→|\t)", re.MULTILINE)
_NAMES_A_FAILURE = re.compile(r"FAIL|ERROR|Error|error:|[1-9]\d* fail|\(fail\)|[✕✗×●]|^E |^not ok")
_LONGEST_VERDICT_LINE = 160


class DigestEntry:
    """Represents one thing that a digest may show. It is cited by its `steps`."""

    def __init__(self, steps: Sequence[int], head: str) -> None:
        self.steps = steps
        self.head = head
        self.request: int | None = None
        """This is the position of its request, if it is a message or a call."""
        self.key_texts: list[str] = []
        """Clipping must keep these, such as the line that shows a failure."""
        self._written: dict[int, str] = {}

    def written(self, size: int) -> str:
        """Returns the entry in at most `size` characters, or "" if nothing of use fits."""
        if size not in self._written:
            prefix = f"[{', '.join(map(str, self.steps))}] {self.head}: " if self.steps else f"{self.head}: "
            body = self._body(size - len(prefix)) if size > len(prefix) else None
            self._written[size] = "" if body is None else prefix + body
        return self._written[size]

    def _body(self, size: int) -> str | None:
        raise NotImplementedError


class TextEntry(DigestEntry):
    """Represents a message or a fact. `read` returns its scrubbed text."""

    def __init__(self, steps: Sequence[int], head: str, read: Callable[[], str], start_share: float = 0.5) -> None:
        super().__init__(steps, head)
        self._read = read
        self._start_share = start_share

    @cached_property
    def _text(self) -> str:
        return indented(self._read())

    def _body(self, size: int) -> str:
        return clip(self._text, size, self.key_texts, self._start_share)


class PromptEntry(TextEntry):
    """Represents what the user typed. If it is too long, its boilerplate goes first."""

    @cached_property
    def _task(self) -> str:
        return indented(without_boilerplate(self._read()))

    def _body(self, size: int) -> str:
        return self._text if len(self._text) <= size else clip(self._task, size, self.key_texts, self._start_share)


class CallEntry(DigestEntry):
    """Represents a tool call. `read` returns its scrubbed input and result, and is told if a repeat is needed too."""

    def __init__(self, step: int, head: str, read: Callable[[bool], tuple[str, str]]) -> None:
        super().__init__([step], head)
        self._read = read
        self.is_check = False
        """If this is true, a long result is cut down to its verdict lines."""
        self.is_document = False
        """If this is true, the call holds a task or a plan, whose start matters most."""

    @cached_property
    def _texts(self) -> tuple[str, str]:
        text, result = self._read(self.is_document or self.is_check)
        return indented(text), indented(_LINE_NUMBER.sub("", result) if self.is_document else result)

    @cached_property
    def _verdicts(self) -> list[str]:
        lines = verdict_lines(self._read(True)[1]) if self.is_check else []
        return [clip(" ".join(line.split()), _LONGEST_VERDICT_LINE, ()) for line in lines]

    def _body(self, size: int) -> str:
        text, result = self._texts
        if not result:
            return clip(text, size, self.key_texts, 0.85 if self.is_document else 0.5)
        size = max(0, size - len(_ARROW))
        text = clip(text, max(size * 2 // 5, size - len(result)), self.key_texts, 0.75)
        return text + _ARROW + self._result(result, size - len(text))

    def _result(self, result: str, size: int) -> str:
        if len(result) <= size:
            return result
        if self._verdicts and (verdicts := self._chosen_verdicts(result, size)):
            return verdicts
        if result.startswith("diff --git ") and not self.key_texts:
            return "[… a diff left out …]"[:size]
        return clip(result, size, self.key_texts, 0.85 if self.is_document else 0.3)

    def _chosen_verdicts(self, result: str, size: int) -> str:
        """Returns the whole verdict lines that fit: the last, those with a key text, the failures and the rest."""
        starts = [key_text.strip().partition("\n")[0][:40] for key_text in self.key_texts[:4] if key_text.strip()]
        quoted = [next((line for line in result.split("\n") if start in line), "") for start in starts]
        keyed = [clip(" ".join(line.split()), _LONGEST_VERDICT_LINE, self.key_texts) for line in quoted if line]
        room = size - len(CUT)
        chosen = set()
        failures = filter(_NAMES_A_FAILURE.search, self._verdicts)
        for line in dict.fromkeys([self._verdicts[-1], *keyed, *failures, *reversed(self._verdicts)]):
            if len(line) + 3 <= room:
                chosen.add(line)
                room -= len(line) + 3
        ordered = dict.fromkeys([*(line for line in keyed if line not in self._verdicts), *self._verdicts])
        return "\n  ".join([CUT.strip(), *(line for line in ordered if line in chosen)]) if chosen else ""
