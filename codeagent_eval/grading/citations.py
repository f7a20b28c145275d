"""Checks that a judge cites only the steps that it was shown."""

import re
from collections.abc import Sequence
from typing import Annotated

from msgspec import Struct

from codeagent_eval.core.model.evaluation import Remark
from codeagent_eval.grading.answers import Sentence, at_most, remark
from codeagent_eval.grading.digest import Digest

_REMARKS_KEPT = 8
_STEPS_KEPT = 8
_NUMBER = r"[#\[]?\d{1,9}\b(?!\.\d)]?"
_IN_TEXT = re.compile(
    rf"\bstep {_NUMBER}|\bsteps {_NUMBER}(?:(?:, ?|,? (?:and|or|to) |[-–]){_NUMBER})*"
    r"|步骤 ?\d{1,9}|第 ?\d{1,9} ?步",
    re.IGNORECASE,
)
Steps = Annotated[list[int], at_most(4)]


class Cited(Struct, kw_only=True):
    text: Sentence
    steps: Steps = []


class Citations:
    """Checks the citations in one answer, and counts those that it drops."""

    def __init__(self, digest: Digest) -> None:
        self._ids = digest.steps
        self.dropped = 0

    def remark(self, text: str, steps: Sequence[int] = ()) -> Remark:
        """Returns the text with its valid citations. The number of a step that was not shown becomes "?" in it."""
        cited = list(steps)

        def checked(number: re.Match[str]) -> str:
            cited.append(int(number[0]))
            return number[0] if cited[-1] in self._ids else "?"

        line = _IN_TEXT.sub(lambda mention: re.sub(r"\d+", checked, mention[0]), remark(text))
        self.dropped += len(set(cited) - self._ids.keys())
        kept = [step for step in dict.fromkeys(cited) if step in self._ids][:_STEPS_KEPT]
        return Remark(text=line, steps=kept, step_ids=[self._ids[step] for step in kept])

    def remarks(self, items: Sequence[Cited | str]) -> list[Remark]:
        """Checks a list of remarks. A model without schema support may give them as bare strings."""
        parts = [Cited(text=item) if isinstance(item, str) else item for item in items[:_REMARKS_KEPT]]
        return [self.remark(part.text, part.steps) for part in parts if part.text.strip()]
