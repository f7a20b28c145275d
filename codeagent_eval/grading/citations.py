"""Checks that a judge cites only the steps, and quotes only the lines, that it was shown."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated

from msgspec import Struct

from codeagent_eval.core.model.evaluation import Remark
from codeagent_eval.core.redaction import excerpt
from codeagent_eval.grading.answers import Sentence, at_most, remark
from codeagent_eval.grading.digest import Digest
from codeagent_eval.grading.prompting import enclosed

_REMARKS_KEPT = 8
_STEPS_KEPT = 8
_MAX_QUOTE_LENGTH = 300
_MAX_QUOTE_READ = 2000
_BREAK = re.compile(r"\n|\[…]|…|\.\.\.")
_NUMBER = r"[#\[]?\d{1,9}\b(?!\.\d)]?"
_IN_TEXT = re.compile(
    rf"\bstep {_NUMBER}|\bsteps {_NUMBER}(?:(?:, ?|,? (?:and|or|to) |[-–]){_NUMBER})*"
    r"|步骤 ?\d{1,9}|第 ?\d{1,9} ?步",
    re.IGNORECASE,
)
Steps = Annotated[list[int], at_most(4)]


class Cited(Struct, kw_only=True):
    quote: Sentence | None = ""
    text: Sentence
    steps: Steps = []


class Citations:
    """Checks the citations in one answer, and counts those that it drops."""

    def __init__(self, digest: Digest) -> None:
        self.digest = digest
        self._ids = digest.steps
        self.dropped = 0

    def remark(self, text: str, steps: Sequence[int] = (), quote: str = "") -> Remark:
        """Returns the text with its valid citations. The number of a step that was not shown becomes "?" in it.

        A quote that was not shown is dropped, and the remark is marked.
        """
        cited = list(steps)

        def checked(number: re.Match[str]) -> str:
            cited.append(int(number[0]))
            return number[0] if cited[-1] in self._ids else "?"

        line = _IN_TEXT.sub(lambda mention: re.sub(r"\d+", checked, mention[0]), remark(text))
        self.dropped += len(set(cited) - self._ids.keys())
        kept = [step for step in dict.fromkeys(cited) if step in self._ids][:_STEPS_KEPT]
        shown = self._shown_form(quote.strip()[:_MAX_QUOTE_READ])
        return Remark(
            text=line,
            steps=kept,
            step_ids=[self._ids[step] for step in kept],
            quote=excerpt(shown, _MAX_QUOTE_LENGTH),
            quote_dropped=bool(quote.strip() and not shown),
        )

    def remarks(self, items: Sequence[Cited | str]) -> list[Remark]:
        """Checks a list of remarks. A model without schema support may give them as bare strings."""
        parts = [Cited(text=item) if isinstance(item, str) else item for item in items[:_REMARKS_KEPT]]
        return [self.remark(part.text, part.steps, part.quote or "") for part in parts if part.text.strip()]

    def _shown_form(self, quote: str) -> str:
        """Returns the quote, without any marks that the model put round it, or "" if it was not shown."""
        return next((form for form in (quote, quote.strip("`\"'“”「」")) if self._was_shown(form)), "")

    def _was_shown(self, quote: str) -> bool:
        """Tells whether the quote's pieces come in order. A model may skip words, or leave out a diff's signs."""
        pieces = list(filter(None, map(_without_spaces, _BREAK.split(quote))))
        reached = 0
        for piece in pieces:
            found = self._shown.find(piece, reached)
            if found < 0:
                return False
            reached = found + len(piece)
        return bool(pieces)

    @cached_property
    def _shown(self) -> str:
        return _without_spaces(enclosed(self.digest.text))


def _without_spaces(text: str) -> str:
    return "".join(text.split())
