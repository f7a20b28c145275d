"""Asks the judge once for each order of the candidates, and reads its answers."""

import re
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Annotated, Any

from msgspec import Meta, Struct, defstruct

from codeagent_eval.core.model.comparison import CRITERIA
from codeagent_eval.core.text.formatting import listed
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.grading.answers import Score, Sentence, remark
from codeagent_eval.grading.compare.candidate_texts import LETTERS, CandidateTexts
from codeagent_eval.grading.compare.counting import Ballot, rotations, twins_of
from codeagent_eval.grading.compare.deciding import ComparisonAnswers
from codeagent_eval.grading.prompting import question
from codeagent_eval.llm.messages import Fault, ModelError
from codeagent_eval.llm.model_session import ModelSession
from codeagent_eval.llm.questions import Answer, Question

_REPLY_TOKENS, _REPLY_TOKENS_EACH = 500, 250
_TIE = "tie"
_MENTION = re.compile(r"(?:\b[Cc]andidate )?(?<![\w\]])\[([A-F])\]|\b[Cc]andidate ([A-F])\b")


class ComparisonQuestions:
    def __init__(self, names: list[str], ladder: list[CandidateTexts]) -> None:
        self._names, self._ladder = names, ladder
        self._orders, self._letters = rotations(ladder[0].texts), list(LETTERS[: len(names)])
        self.questions = [self._question(n) for n in range(len(self._orders))]

    def hear(self, model_session: ModelSession, on_ended: Callable[[str, int], object]) -> ComparisonAnswers:
        """`on_ended` gets each question's name, and the count so far. Raises `ModelError` if none could be asked."""
        outcomes: dict[int, Answer[Any] | ModelError] = {}
        for n, outcome in model_session.ask(self.questions):
            outcomes[n] = outcome
            on_ended(self.questions[n].name, len(outcomes))
        answers = {n: each for n in sorted(outcomes) if isinstance(each := outcomes[n], Answer)}
        errors = [each for n in sorted(outcomes) if isinstance(each := outcomes[n], ModelError)]
        if not answers and all(each.fault is not Fault.REJECTED for each in errors):
            raise errors[0]
        shown = [self._ladder[position] for position in sorted(each.position for each in answers.values()) or [0]]
        return ComparisonAnswers(
            names=self._names,
            twins=twins_of(shown[0].texts),
            clipped=shown[-1].clipped,
            ballots=[self._ballot(self._orders[n], each.value) for n, each in answers.items()],
            errors=list(map(str, errors)) or _mixed({each.model for each in answers.values()}),
            judging=model_session.account(),
        )

    def _question(self, n: int) -> Question[Any]:
        count = len(self._names)
        return question(
            tr("Order {n}", n=n + 1),
            "comparison",
            _shape(count),
            [each.written(self._orders[n]) for each in self._ladder],
            _REPLY_TOKENS + _REPLY_TOKENS_EACH * count,
            check=self._named,
            count=str(count),
            entries=", ".join(f'"{letter}": marks' for letter in self._letters),
        )

    def _named(self, answer: Any) -> int | None:
        """The position of the best."""
        word = answer.best.upper().removeprefix("CANDIDATE").strip(" []")
        if word in self._letters:
            return self._letters.index(word)
        if word.lower() != _TIE:
            raise ModelError(
                phrase(mark("The reply's “best” was none of {words}."), words=", ".join([*self._letters, _TIE]))
            )
        return None

    def _ballot(self, order: list[int], answer: Any) -> Ballot:
        names = {letter: self._names[n] for letter, n in zip(self._letters, order, strict=True)}

        def with_names(text: str) -> str:
            """A letter means another candidate in each order."""
            return _MENTION.sub(lambda match: names.get(match[1] or match[2], match[0]), remark(text))

        given = [getattr(answer, letter) for letter in self._letters]
        return Ballot(
            order=order,
            marks=[{key: Fraction(str(getattr(each, key))) for key in CRITERIA} for each in given],
            best=self._named(answer),
            summaries=[with_names(each.summary) for each in given],
            reason=with_names(answer.reason),
        )


@cache
def _shape(count: int) -> type[Struct]:
    """With a key for each letter, a strict schema lets none be left out."""
    marks = defstruct("Marks", [("summary", Sentence, ""), *((key, Score) for key in CRITERIA)], kw_only=True)
    best = Annotated[str, Meta(extra_json_schema={"enum": [*LETTERS[:count], _TIE]})]
    fields: list[Any] = [*((letter, marks) for letter in LETTERS[:count]), ("reason", Sentence, ""), ("best", best)]
    return defstruct("Comparison", fields, kw_only=True)


def _mixed(models: set[str]) -> list[str]:
    """Rotation evens out one model's leaning only if that model answers every order."""
    if len(models) == 1:
        return []
    return [
        tr(
            "Different models answered ({models}), so position could decide. Compare again.",
            models=listed(sorted(models)),
        )
    ]
