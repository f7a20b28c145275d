"""Counts the judge's answers. The arithmetic is in fractions, so that rounding never picks a winner."""

from collections.abc import Sequence
from fractions import Fraction

from msgspec import Struct

from codeagent_eval.core.model.comparison import CRITERIA, Strategy

Marks = dict[str, Fraction]


class Ballot(Struct, frozen=True, kw_only=True):
    """One call's answer. Its lists go by position."""

    order: list[int]
    """The candidate in each position."""
    marks: list[Marks]
    best: int | None
    """The position that the judge named, if any."""
    summaries: list[str]
    reason: str


class VoteCount(Struct, frozen=True):
    """Its lists go by candidate."""

    marks: list[Marks]
    times_named: list[int]
    ballots: int

    @property
    def sums(self) -> list[Fraction]:
        return [
            sum((marks[key] * weight for key, (_, weight) in CRITERIA.items()), Fraction()) / 100
            for marks in self.marks
        ]

    @property
    def dimensions_won(self) -> list[list[str]]:
        """Those who share the lead all win a dimension, unless everyone does."""
        leaders = {key: _highest([marks[key] for marks in self.marks]) for key in CRITERIA}
        everyone = range(len(self.marks))
        return [[key for key, its in leaders.items() if n in its and len(its) < len(everyone)] for n in everyone]

    def leaders(self, strategy: Strategy) -> list[int]:
        """One is a winner, and more are a tie."""
        if strategy is Strategy.WEIGHTED:
            return _highest(self.sums)
        if strategy is Strategy.VOTE:
            return _highest([len(won) for won in self.dimensions_won])
        if 2 * max(self.times_named) > self.ballots:
            return _highest(self.times_named)
        named = [n for n, times in enumerate(self.times_named) if times]
        return named if len(named) > 1 else list(range(len(self.marks)))


def rotations(texts: Sequence[str]) -> list[list[int]]:
    """Orders in which each candidate takes each position once. They follow the content, not the user's listing."""
    first = sorted(range(len(texts)), key=lambda n: texts[n])
    return [first[n:] + first[:n] for n in range(len(first))]


def twins_of(texts: Sequence[str]) -> list[list[int]]:
    """For each candidate, all that have its content, itself among them."""
    return [[n for n, other in enumerate(texts) if other == text] for text in texts]


def count(ballots: Sequence[Ballot], twins: Sequence[Sequence[int]]) -> VoteCount:
    """Twins pool what they were given: any difference between them is the judge's noise."""
    marks, times_named = [], []
    for group in twins:
        given = [ballot.marks[ballot.order.index(n)] for ballot in ballots for n in group]
        marks.append({key: sum((each[key] for each in given), Fraction()) / len(given) for key in CRITERIA})
        times_named.append(sum(each.best is not None and each.order[each.best] in group for each in ballots))
    return VoteCount(marks, times_named, len(ballots))


def favoured_position(ballots: Sequence[Ballot], strategy: Strategy) -> int | None:
    """The position that came out on top in every order, whichever candidate was in it."""
    tops = {
        tuple(VoteCount(each.marks, [int(n == each.best) for n in range(len(each.order))], 1).leaders(strategy))
        for each in ballots
    }
    top = tops.pop()
    return top[0] if len(top) == 1 and not tops else None


def _highest(values: Sequence[Fraction | int]) -> list[int]:
    return [n for n, value in enumerate(values) if value == max(values)]
