"""Counts the judge's answers. The arithmetic is in fractions, so that rounding never picks a winner."""

from collections.abc import Sequence
from fractions import Fraction

from msgspec import Struct

from codeagent_eval.core.model.comparison import CRITERIA, Strategy

Marks = dict[str, Fraction]


class Ballot(Struct, frozen=True, kw_only=True):
    """Holds the judge's answer for one order of the candidates. Its lists are indexed by position."""

    order: list[int]
    """It holds the candidate in each position."""
    marks: list[Marks]
    best: int | None
    """This is the position that the judge named best, if any."""
    summaries: list[str]
    reason: str


class VoteCount(Struct, frozen=True):
    """Holds the totals over all ballots. Its lists are indexed by candidate."""

    marks: list[Marks]
    times_named: list[int]
    ballots: int

    @property
    def sums(self) -> list[Fraction]:
        """Returns each candidate's weighted sum."""
        return [
            sum((marks[key] * weight for key, (_, weight) in CRITERIA.items()), Fraction()) / 100
            for marks in self.marks
        ]

    @property
    def dimensions_won(self) -> list[list[str]]:
        """Returns the dimensions that each candidate wins. All who tie for first win, unless every candidate ties."""
        leaders = {key: _highest([marks[key] for marks in self.marks]) for key in CRITERIA}
        everyone = range(len(self.marks))
        return [
            [key for key, winners in leaders.items() if n in winners and len(winners) < len(everyone)] for n in everyone
        ]

    def leaders(self, strategy: Strategy) -> list[int]:
        """Returns the candidates that come first by this strategy. More than one means a tie."""
        if strategy is Strategy.WEIGHTED:
            return _highest(self.sums)
        if strategy is Strategy.VOTE:
            return _highest([len(won) for won in self.dimensions_won])
        if 2 * max(self.times_named) > self.ballots:
            return _highest(self.times_named)
        named = [n for n, times in enumerate(self.times_named) if times]
        return named if len(named) > 1 else list(range(len(self.marks)))


def rotations(texts: Sequence[str]) -> list[list[int]]:
    """Returns orders in which each candidate takes each position once. They depend only on the candidates' content."""
    first = sorted(range(len(texts)), key=lambda n: texts[n])
    return [first[n:] + first[:n] for n in range(len(first))]


def duplicates_of(texts: Sequence[str]) -> list[list[int]]:
    """Returns, for each candidate, all the candidates with the same text, including itself."""
    return [[n for n, other in enumerate(texts) if other == text] for text in texts]


def count(ballots: Sequence[Ballot], duplicates: Sequence[Sequence[int]]) -> VoteCount:
    """Adds up the ballots. Duplicates pool their marks, since any difference between them is the judge's noise."""
    marks = []
    times_named = []
    for group in duplicates:
        given = [ballot.marks[ballot.order.index(n)] for ballot in ballots for n in group]
        marks.append(
            {key: sum((given_marks[key] for given_marks in given), Fraction()) / len(given) for key in CRITERIA}
        )
        times_named.append(sum(ballot.best is not None and ballot.order[ballot.best] in group for ballot in ballots))
    return VoteCount(marks, times_named, len(ballots))


def always_winning_position(ballots: Sequence[Ballot], strategy: Strategy) -> int | None:
    """Returns the position that won in every order, whichever candidate was in it, if there is one."""
    winners = set()
    for ballot in ballots:
        times_named = [int(position == ballot.best) for position in range(len(ballot.order))]
        winners.add(tuple(VoteCount(ballot.marks, times_named, 1).leaders(strategy)))
    positions = winners.pop()
    return positions[0] if len(positions) == 1 and not winners else None


def _highest(values: Sequence[Fraction | int]) -> list[int]:
    return [n for n, value in enumerate(values) if value == max(values)]
