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
from codeagent_eval.grading.compare.counting import Ballot, duplicates_of, rotations
from codeagent_eval.grading.compare.deciding import ComparisonAnswers
from codeagent_eval.grading.prompting import question
from codeagent_eval.llm.messages import Fault, ModelError
from codeagent_eval.llm.model_session import ModelSession
from codeagent_eval.llm.questions import Answer, Question

_REPLY_TOKENS = 500
_REPLY_TOKENS_EACH = 250
_TIE = "tie"
_MENTION = re.compile(r"(?:\b[Cc]andidate )?(?<![\w\]])\[([A-F])\]|\b[Cc]andidate ([A-F])\b")


class ComparisonQuestions:
    """Holds one question for each order of the candidates, so that every candidate takes every position."""

    def __init__(self, names: list[str], shrinking_texts: list[CandidateTexts]) -> None:
        self._names = names
        self._shrinking_texts = shrinking_texts
        self._orders = rotations(shrinking_texts[0].texts)
        self._letters = list(LETTERS[: len(names)])
        self.questions = [self._question(n) for n in range(len(self._orders))]

    def ask(self, model_session: ModelSession, on_ended: Callable[[str, int], object]) -> ComparisonAnswers:
        """Asks all the questions, and raises `ModelError` if none could be asked.

        As each question ends, `on_ended` gets its name and how many have ended.
        """
        outcomes: dict[int, Answer[Any] | ModelError] = {}
        for n, outcome in model_session.ask(self.questions):
            outcomes[n] = outcome
            on_ended(self.questions[n].name, len(outcomes))
        in_order = sorted(outcomes.items())
        answers = {n: outcome for n, outcome in in_order if isinstance(outcome, Answer)}
        errors = [outcome for _, outcome in in_order if isinstance(outcome, ModelError)]
        if not answers and all(error.fault is not Fault.REJECTED for error in errors):
            raise errors[0]
        sizes_used = [answer.position for answer in answers.values()] or [0]
        longest_shown = self._shrinking_texts[min(sizes_used)]
        shortest_shown = self._shrinking_texts[max(sizes_used)]
        return ComparisonAnswers(
            names=self._names,
            duplicates=duplicates_of(longest_shown.texts),
            clipped=shortest_shown.clipped,
            ballots=[self._ballot(self._orders[n], answer.value) for n, answer in answers.items()],
            errors=list(map(str, errors)) or _mixed_model_errors({answer.model for answer in answers.values()}),
            judging=model_session.judging_summary(),
        )

    def _question(self, n: int) -> Question[Any]:
        count = len(self._names)
        return question(
            tr("Order {n}", n=n + 1),
            "comparison",
            _shape(count),
            [texts.written(self._orders[n]) for texts in self._shrinking_texts],
            _REPLY_TOKENS + _REPLY_TOKENS_EACH * count,
            check=self._best_position,
            count=str(count),
            entries=", ".join(f'"{letter}": marks' for letter in self._letters),
        )

    def _best_position(self, answer: Any) -> int | None:
        """Returns the position that the judge named best, or `None` for a tie. Raises `ModelError` otherwise."""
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
            """Replaces letters with names, since a letter means a different candidate in each order."""
            return _MENTION.sub(lambda match: names.get(match[1] or match[2], match[0]), remark(text))

        ratings = [getattr(answer, letter) for letter in self._letters]
        return Ballot(
            order=order,
            marks=[{key: Fraction(str(getattr(rating, key))) for key in CRITERIA} for rating in ratings],
            best=self._best_position(answer),
            summaries=[with_names(rating.summary) for rating in ratings],
            reason=with_names(answer.reason),
        )


@cache
def _shape(count: int) -> type[Struct]:
    """Returns the answer's type. It has a key for each letter, so that a strict schema requires every candidate."""
    marks = defstruct("Marks", [("summary", Sentence, ""), *((key, Score) for key in CRITERIA)], kw_only=True)
    best = Annotated[str, Meta(extra_json_schema={"enum": [*LETTERS[:count], _TIE]})]
    fields: list[Any] = [*((letter, marks) for letter in LETTERS[:count]), ("reason", Sentence, ""), ("best", best)]
    return defstruct("Comparison", fields, kw_only=True)


def _mixed_model_errors(models: set[str]) -> list[str]:
    """Returns an error if several models answered, since rotation cancels only a single model's position bias."""
    if len(models) == 1:
        return []
    return [
        tr(
            "Different models answered ({models}), so position could decide. Compare again.",
            models=listed(sorted(models)),
        )
    ]
