"""Holds a judge's citations to the steps that it was shown."""

import re
from collections.abc import Sequence
from typing import Annotated

from msgspec import Struct

from codeagent_eval.core.model.evaluation import Remark
from codeagent_eval.grading.answers import Sentence, at_most, remark
from codeagent_eval.grading.digest import Digest

_REMARKS_KEPT, _STEPS_KEPT = 8, 8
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
    """For one answer."""

    def __init__(self, shown: Digest) -> None:
        self._ids = shown.steps
        self.dropped = 0

    def remark(self, text: str, steps: Sequence[int] = ()) -> Remark:
        """A step named in the text is a citation too. One that was not shown becomes "?"."""
        cited = list(steps)

        def checked(number: re.Match[str]) -> str:
            cited.append(int(number[0]))
            return number[0] if cited[-1] in self._ids else "?"

        line = _IN_TEXT.sub(lambda phrase: re.sub(r"\d+", checked, phrase[0]), remark(text))
        self.dropped += len(set(cited) - self._ids.keys())
        kept = [each for each in dict.fromkeys(cited) if each in self._ids][:_STEPS_KEPT]
        return Remark(text=line, steps=kept, step_ids=[self._ids[each] for each in kept])

    def remarks(self, said: Sequence[Cited | str]) -> list[Remark]:
        """A model without schema support may give bare strings."""
        parts = [Cited(text=each) if isinstance(each, str) else each for each in said[:_REMARKS_KEPT]]
        return [self.remark(each.text, each.steps) for each in parts if each.text.strip()]
