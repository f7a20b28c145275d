"""Turns the judge's answers into a result. The same answers serve every strategy."""

from fractions import Fraction

from msgspec import Struct, structs

from codeagent_eval.core.model.comparison import CRITERIA, CandidateResult, Comparison, Strategy
from codeagent_eval.core.model.evaluation import Judging
from codeagent_eval.core.text.formatting import listed, number
from codeagent_eval.core.text.grades import round_half_up
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.grading.compare.counting import Ballot, VoteCount, always_winning_position, count


class ComparisonAnswers(Struct, frozen=True, kw_only=True):
    """Holds all that the judge answered. `names`, `duplicates` and `clipped` are indexed by candidate."""

    names: list[str]
    duplicates: list[list[int]]
    clipped: list[bool]
    ballots: list[Ballot]
    errors: list[str] = []
    """These say why the ballots cannot be counted."""
    judging: Judging | None = None


def decide(answers: ComparisonAnswers, strategy: Strategy) -> Comparison:
    """Returns the comparison's result by one strategy: a winner, a tie, or the reason why it is unscored."""
    if answers.errors:
        return _unscored(answers, strategy)
    names = answers.names
    ballots = answers.ballots
    counted = count(ballots, answers.duplicates)
    leaders = counted.leaders(strategy)
    notes = _notes(answers)
    reason = _reason(counted, leaders, strategy, names)
    biases = _position_biases(ballots)
    if strategy in biases:
        # The means may still differ, but no candidate was ever preferred away from that position.
        leaders = list(range(len(names)))
        reason = _position_bias_reason(biases[strategy])
    else:
        notes += [
            tr(
                "By the strategy “{strategy}”, position {n} came out on top in every order.",
                strategy=other,
                n=position + 1,
            )
            for other, position in biases.items()
        ]
    winner = leaders[0] if len(leaders) == 1 else None
    reasons = (ballot.reason for ballot in ballots if ballot.best is not None and ballot.order[ballot.best] == winner)
    return Comparison(
        winner=None if winner is None else names[winner],
        status="tie" if winner is None else "winner",
        tied=[names[n] for n in leaders] if winner is None else [],
        strategy=strategy,
        reason=reason,
        judge_reason=next(filter(None, reasons), None),
        followed_position=bool(biases),
        candidates=[_scored(answers, counted, n) for n in range(len(names))],
        notes=notes,
        judging=answers.judging,
    )


def _position_biases(ballots: list[Ballot]) -> dict[Strategy, int]:
    """Returns the strategies by which one position won in every order, each with that position."""
    positions = {strategy: always_winning_position(ballots, strategy) for strategy in Strategy}
    return {strategy: position for strategy, position in positions.items() if position is not None}


def _unscored(answers: ComparisonAnswers, strategy: Strategy) -> Comparison:
    """Returns a result with no scores. Unless every order was answered, counting would be biased by position."""
    reason = answers.errors[0]
    if 0 < len(answers.ballots) < len(answers.names):
        reason = tr(
            "Only {n} of {total} orders were answered, so position could decide. {error}",
            n=len(answers.ballots),
            total=len(answers.names),
            error=reason,
        )
    return Comparison(
        winner=None,
        status="unscored",
        strategy=strategy,
        reason=reason,
        candidates=[_blank(answers, n) for n in range(len(answers.names))],
        notes=_notes(answers),
        judging=answers.judging,
    )


def _blank(answers: ComparisonAnswers, n: int) -> CandidateResult:
    return CandidateResult(name=answers.names[n], scores=dict.fromkeys(CRITERIA), clipped=answers.clipped[n])


def _scored(answers: ComparisonAnswers, counted: VoteCount, n: int) -> CandidateResult:
    summaries = (ballot.summaries[ballot.order.index(n)] for ballot in answers.ballots)
    return structs.replace(
        _blank(answers, n),
        score=_rounded(counted.sums[n]),
        scores={key: _rounded(value) for key, value in counted.marks[n].items()},
        dimensions_won=counted.dimensions_won[n],
        times_named=counted.times_named[n],
        summary=next(filter(None, summaries), None),
    )


def _reason(counted: VoteCount, leaders: list[int], strategy: Strategy, names: list[str]) -> str:
    first = leaders[0]
    is_tie = len(leaders) > 1
    tied = listed(names[n] for n in leaders)
    if strategy is Strategy.BEST:
        if is_tie:
            return tr("No one candidate was named best in more than half of the {n} orders.", n=counted.ballots)
        return tr(
            "The judge named it best in {n} of {total} orders.", n=counted.times_named[first], total=counted.ballots
        )
    values = counted.sums if strategy is Strategy.WEIGHTED else [Fraction(len(won)) for won in counted.dimensions_won]
    runner_up = max((n for n in range(len(names)) if n != first), key=lambda n: values[n])
    figures = {"top": number(_rounded(values[first])), "next": number(_rounded(values[runner_up]))}
    if strategy is Strategy.VOTE:
        if is_tie:
            return tr("These each win {top} of the eight dimensions: {names}.", names=tied, **figures)
        return tr("It wins {top} of the eight dimensions, against {next} for {name}.", name=names[runner_up], **figures)
    if is_tie:
        return tr("These share the highest weighted sum, {top}: {names}.", names=tied, **figures)
    if figures["top"] == figures["next"]:
        return tr("Its weighted sum is the highest, by less than 0.01 over {name}.", name=names[runner_up])
    return tr("Its weighted sum is {top}, against {next} for {name}.", name=names[runner_up], **figures)


def _position_bias_reason(position: int) -> str:
    return tr(
        "In every order the judge preferred whichever candidate was in position {n}, so its answers pick no winner. "
        "A stronger model may tell them apart.",
        n=position + 1,
    )


def _notes(answers: ComparisonAnswers) -> list[str]:
    names = answers.names
    notes = [
        tr(
            "These looked identical to the judge, and share their scores: {names}.",
            names=listed(names[n] for n in group),
        )
        for first, group in enumerate(answers.duplicates)
        if len(group) > 1 and group[0] == first
    ]
    if clipped := [name for name, is_clipped in zip(names, answers.clipped, strict=True) if is_clipped]:
        notes.append(tr("All had the same room, and these were shortened to fit: {names}.", names=listed(clipped)))
    return notes


def _rounded(value: Fraction) -> float:
    return round_half_up(float(value * 100)) / 100
