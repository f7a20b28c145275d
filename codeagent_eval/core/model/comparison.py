"""Candidate solutions, and the result of comparing them, whose JSON is a public contract."""

from collections.abc import Collection
from enum import StrEnum
from typing import Literal

from msgspec import Struct

from codeagent_eval.core.model.evaluation import Judging
from codeagent_eval.core.model.events import EvaluationEvent
from codeagent_eval.core.text.formatting import listed
from codeagent_eval.core.text.i18n import mark, tr

FEWEST_CANDIDATES, MOST_CANDIDATES = 2, 6
LONGEST_TASK = 8000
# id: (title, weight in percent)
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
    name: str
    """For the user. The judge never sees it."""
    text: str
    session_id: str | None = None
    """With it, `text` is only a preview: the digest is made anew to fit its room."""


class OrderAnswered(EvaluationEvent, frozen=True):
    """The call for one order has ended, well or not."""

    name: str
    done: int
    total: int


class CandidateResult(Struct, frozen=True, kw_only=True, rename="camel"):
    """Each figure is over all the orders, and `None` in a comparison that is unscored."""

    name: str
    score: float | None = None
    """The weighted sum."""
    scores: dict[str, float | None]
    dimensions_won: list[str] | None = None
    times_named: int | None = None
    summary: str | None = None
    clipped: bool = False


class Comparison(Struct, frozen=True, kw_only=True, rename="camel"):
    winner: str | None
    status: Literal["winner", "tie", "unscored"]
    tied: list[str] = []
    strategy: Strategy
    reason: str
    """How the strategy came to this."""
    judge_reason: str | None = None
    """The judge's own words for the winner."""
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
        """How it was made, in one line."""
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
    """A result tells candidates apart by name."""
    names = (wanted, *(f"{wanted} ({n + 2})" for n in range(len(taken))))
    return next(name for name in names if name not in taken)
