"""Defines candidate solutions, and the result of comparing them, whose JSON is a public contract."""

from collections.abc import Collection
from enum import StrEnum
from typing import Literal

from msgspec import Struct

from codeagent_eval.core.model.evaluation import Judging
from codeagent_eval.core.model.events import EvaluationEvent
from codeagent_eval.core.text.formatting import listed
from codeagent_eval.core.text.i18n import mark, tr

FEWEST_CANDIDATES = 2
MAX_CANDIDATES = 6
LONGEST_TASK = 8000
# This maps each criterion's id to its title and its weight in percent.
CRITERIA = {
    "correctness": (mark("Correctness"), 25),
    "efficiency": (mark("Efficiency"), 15),
    "readability": (mark("Readability"), 15),
    "maintainability": (mark("Maintainability"), 15),
    "security": (mark("Security"), 10),
    "performance": (mark("Performance"), 10),
    "coverage": (mark("Coverage"), 5),
    "simplicity": (mark("Simplicity"), 5),
}


class Strategy(StrEnum):
    BEST = "best"
    VOTE = "vote"
    WEIGHTED = "weighted"


class Candidate(Struct, frozen=True):
    """Holds one of the solutions to compare, which is a text or a session."""

    name: str
    """This is shown to the user. The judge never sees it."""
    text: str
    session_id: str | None = None
    """If it is set, `text` is only a preview, and the session's digest is made again to fit the prompt."""


class OrderAnswered(EvaluationEvent, frozen=True):
    """The judge's call for one ordering of the candidates has ended, successfully or not."""

    name: str
    done: int
    total: int


class CandidateResult(Struct, frozen=True, kw_only=True, rename="camel"):
    """Holds one candidate's figures over all the orderings. They are `None` in an unscored comparison."""

    name: str
    score: float | None = None
    """This is the weighted sum of `scores`."""
    scores: dict[str, float | None]
    dimensions_won: list[str] | None = None
    times_named: int | None = None
    summary: str | None = None
    clipped: bool = False


class Comparison(Struct, frozen=True, kw_only=True, rename="camel"):
    """Holds the result of judging several candidates against each other."""

    winner: str | None
    status: Literal["winner", "tie", "unscored"]
    tied: list[str] = []
    strategy: Strategy
    reason: str
    """This says how the strategy reached the result."""
    judge_reason: str | None = None
    """This is the judge's own explanation of why the winner won."""
    followed_position: bool = False
    candidates: list[CandidateResult]
    notes: list[str] = []
    judging: Judging | None = None

    @property
    def headline(self) -> str:
        if self.winner is not None:
            return tr("{name} wins", name=self.winner)
        return tr("A tie") if self.status == "tie" else tr("Unscored")

    @property
    def method(self) -> str:
        """Returns one line that says how the comparison was made."""
        if (judging := self.judging) is None:
            return ""
        orders = tr("Judged anonymously, in {n} orders", n=len(self.candidates))
        return " · ".join(filter(None, [orders, listed(judging.models), judging.cost_text]))

    @property
    def all_notes(self) -> list[str]:
        return [*self.notes, *(self.judging.notes if self.judging else ())]


def orders_finished(done: int, total: int) -> str:
    return tr("{done} of {total} orders finished", done=done, total=total)


def free_name(wanted: str, taken: Collection[str]) -> str:
    """Returns `wanted`, with a number after it if that name is already taken."""
    names = (wanted, *(f"{wanted} ({n + 2})" for n in range(len(taken))))
    return next(name for name in names if name not in taken)
