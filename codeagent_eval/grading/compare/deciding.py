"""Turns the judge's answers into a result. The same answers serve every strategy."""

from fractions import Fraction

from msgspec import Struct, structs

from codeagent_eval.core.model.comparison import CRITERIA, CandidateResult, Comparison, Strategy
from codeagent_eval.core.model.evaluation import Judging
from codeagent_eval.core.text.formatting import listed, number
from codeagent_eval.core.text.grades import round_half_up
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.grading.compare.counting import Ballot, VoteCount, count, favoured_position


class ComparisonAnswers(Struct, frozen=True, kw_only=True):
    """All that came of asking the judge. The lists of names, twins and clips go by candidate."""

    names: list[str]
    twins: list[list[int]]
    clipped: list[bool]
    ballots: list[Ballot]
    errors: list[str] = []
    """Why the ballots cannot be counted."""
    judging: Judging | None = None


def decide(hearing: ComparisonAnswers, strategy: Strategy) -> Comparison:
    if hearing.errors:
        return _unscored(hearing, strategy)
    names, ballots = hearing.names, hearing.ballots
    counted = count(ballots, hearing.twins)
    leaders, notes = counted.leaders(strategy), _notes(hearing)
    reason = _reason(counted, leaders, strategy, names)
    favoured = {each: at for each in Strategy if (at := favoured_position(ballots, each)) is not None}
    if strategy in favoured:
        # The means may still differ, but no candidate was ever preferred away from that position.
        leaders, reason = list(range(len(names))), _followed(favoured[strategy])
    else:
        notes += [
            tr("By the strategy “{strategy}”, position {n} came out on top in every order.", strategy=each, n=at + 1)
            for each, at in favoured.items()
        ]
    winner = leaders[0] if len(leaders) == 1 else None
    reasons = (each.reason for each in ballots if each.best is not None and each.order[each.best] == winner)
    return Comparison(
        winner=None if winner is None else names[winner],
        status="tie" if winner is None else "winner",
        tied=[names[n] for n in leaders] if winner is None else [],
        strategy=strategy,
        reason=reason,
        judge_reason=next(filter(None, reasons), None),
        followed_position=bool(favoured),
        candidates=[_scored(hearing, counted, n) for n in range(len(names))],
        notes=notes,
        judging=hearing.judging,
    )


def _unscored(hearing: ComparisonAnswers, strategy: Strategy) -> Comparison:
    """Without every order, some candidate has not had every position, and the rest would be biased."""
    reason = hearing.errors[0]
    if 0 < len(hearing.ballots) < len(hearing.names):
        reason = tr(
            "Only {n} of {total} orders were answered, so position could decide. {error}",
            n=len(hearing.ballots),
            total=len(hearing.names),
            error=reason,
        )
    return Comparison(
        winner=None,
        status="unscored",
        strategy=strategy,
        reason=reason,
        candidates=[_blank(hearing, n) for n in range(len(hearing.names))],
        notes=_notes(hearing),
        judging=hearing.judging,
    )


def _blank(hearing: ComparisonAnswers, n: int) -> CandidateResult:
    return CandidateResult(name=hearing.names[n], scores=dict.fromkeys(CRITERIA), clipped=hearing.clipped[n])


def _scored(hearing: ComparisonAnswers, counted: VoteCount, n: int) -> CandidateResult:
    summaries = (each.summaries[each.order.index(n)] for each in hearing.ballots)
    return structs.replace(
        _blank(hearing, n),
        score=_rounded(counted.sums[n]),
        scores={key: _rounded(value) for key, value in counted.marks[n].items()},
        dimensions_won=counted.dimensions_won[n],
        times_named=counted.times_named[n],
        summary=next(filter(None, summaries), None),
    )


def _reason(counted: VoteCount, leaders: list[int], strategy: Strategy, names: list[str]) -> str:
    first, is_tie = leaders[0], len(leaders) > 1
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


def _followed(position: int) -> str:
    return tr(
        "In every order the judge preferred whichever candidate was in position {n}, so its answers pick no winner. "
        "A stronger model may tell them apart.",
        n=position + 1,
    )


def _notes(hearing: ComparisonAnswers) -> list[str]:
    names = hearing.names
    notes = [
        tr(
            "These looked identical to the judge, and share their scores: {names}.",
            names=listed(names[n] for n in group),
        )
        for first, group in enumerate(hearing.twins)
        if len(group) > 1 and group[0] == first
    ]
    if clipped := [name for name, is_clipped in zip(names, hearing.clipped, strict=True) if is_clipped]:
        notes.append(tr("All had the same room, and these were shortened to fit: {names}.", names=listed(clipped)))
    return notes


def _rounded(value: Fraction) -> float:
    return round_half_up(float(value * 100)) / 100
