from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.core.model.comparison import CRITERIA, Strategy
from codeagent_eval.grading.compare.counting import Ballot, duplicates_of, rotations
from codeagent_eval.grading.compare.deciding import ComparisonAnswers, decide

every_strategy = pytest.mark.parametrize("strategy", Strategy)
sizes = st.integers(2, 6)
eight_scores = st.lists(st.integers(0, 100), min_size=8, max_size=8)


def marks(scores):
    return dict(zip(CRITERIA, map(Fraction, [scores] * 8 if isinstance(scores, int) else scores), strict=True))


def answers_of(texts, answer, lost=()):
    """`answer` takes the texts as they are shown, and gives their scores and the position that it names."""
    ballots = []
    for n, order in enumerate(rotations(texts)):
        if n not in lost:
            scores, best = answer([texts[each] for each in order])
            said = {"summaries": [texts[each] for each in order], "reason": f"Order {n}."}
            ballots.append(Ballot(order=order, marks=list(map(marks, scores)), best=best, **said))
    names = [f"{text}{n}" if texts.count(text) > 1 else text for n, text in enumerate(texts)]
    errors = ["It failed."] * len(lost)
    return ComparisonAnswers(
        names=names, duplicates=duplicates_of(texts), clipped=[False] * len(texts), ballots=ballots, errors=errors
    )


def fair(worth, favourite=None):
    return lambda shown: ([worth[each] for each in shown], shown.index(favourite) if favourite else None)


def test_the_weights_are_the_published_ones():
    assert [weight for _, weight in CRITERIA.values()] == [25, 15, 15, 15, 10, 10, 5, 5]


def test_each_strategy_can_pick_another_winner_from_the_same_answers():
    worth = {"a": [100, 100, 60, 60, 60, 60, 60, 60], "b": [50, 50, 70, 70, 70, 70, 70, 70], "c": 55}
    answers = answers_of(list("abc"), fair(worth, favourite="c"))
    results = {each.value: decide(answers, each) for each in Strategy}
    assert {key: each.winner for key, each in results.items()} == {"weighted": "a", "vote": "b", "best": "c"}
    assert [(it.score, len(it.dimensions_won), it.times_named, it.summary) for it in results["vote"].candidates] == [
        (76, 2, 0, "a"), (62, 6, 0, "b"), (55, 0, 3, "c")
    ]  # fmt: skip
    assert results["weighted"].reason == "Its weighted sum is 76, against 62 for b."
    assert (results["best"].judge_reason, results["vote"].judge_reason) == ("Order 0.", None)


@given(st.lists(st.text(max_size=3), min_size=2, max_size=6))
def test_each_candidate_takes_each_position_once(texts):
    orders, everyone = rotations(texts), list(range(len(texts)))
    assert all(sorted(line) == everyone for line in (*orders, *zip(*orders, strict=True)))


@every_strategy
@given(data=st.data(), n=sizes)
def test_a_judge_that_prefers_a_position_picks_no_winner_however_it_wavers_or_fails(strategy, data, n):
    position = data.draw(st.integers(0, n - 1))
    lost = data.draw(st.sets(st.integers(0, n - 1)))

    def answer(shown):
        bands = [st.integers(51, 100) if each == position else st.integers(0, 50) for each in range(n)]
        return [data.draw(st.lists(band, min_size=8, max_size=8)) for band in bands], position

    result = decide(answers_of(list("abcdef"[:n]), answer, lost), strategy)
    assert (result.winner, result.status) == (None, "unscored" if lost else "tie")
    assert result.followed_position == (not lost)


@every_strategy
@given(data=st.data(), n=sizes)
def test_the_order_of_the_listing_changes_nothing(strategy, data, n):
    texts = list("abcdef"[:n])
    worth = {each: data.draw(eight_scores) for each in texts}

    def answer(shown):  # it likes what comes after "a", which rotations alone do not even out
        liked = (shown.index("a") + 1) % n
        return [100 if position == liked else worth[each] for position, each in enumerate(shown)], liked

    one, other = (decide(answers_of(each, answer), strategy) for each in (texts, data.draw(st.permutations(texts))))
    assert (one.winner, set(one.tied)) == (other.winner, set(other.tied))
    assert one.candidates == sorted(other.candidates, key=lambda each: each.name)


@pytest.mark.parametrize("strategy", [Strategy.WEIGHTED, Strategy.VOTE])
def test_a_lean_towards_the_first_does_not_hide_a_real_lead(strategy):
    def answer(shown):
        return [{"a": 60, "b": 80}[each] + 10 * (n == 0) for n, each in enumerate(shown)], 0

    result = decide(answers_of(list("ab"), answer), strategy)
    assert (result.winner, [each.score for each in result.candidates]) == ("b", [65, 85])
    assert "position 1" in result.notes[0]


@every_strategy
def test_equal_scores_are_a_tie(strategy):
    result = decide(answers_of(list("ab"), fair({"a": 70, "b": 70})), strategy)
    assert (result.winner, result.status, result.tied, result.judge_reason) == (None, "tie", ["a", "b"], None)


def test_sums_that_differ_only_as_floats_are_a_tie_among_the_leaders():
    worth = {"a": [71, 73, 70, 70, 70, 70, 70, 70], "b": [70, 70, 70, 70, 77, 70, 70, 70], "c": 10}
    result = decide(answers_of(list("abc"), fair(worth)), Strategy.WEIGHTED)
    assert (result.winner, result.tied, result.candidates[0].score) == (None, ["a", "b"], 70.7)


@pytest.mark.parametrize(
    ("named", "winner", "tied"),
    [("aab", "a", []), ("aa-", "a", []), ("ab-", None, ["a", "b"]), ("a--", None, ["a", "b", "c"])],
)
def test_best_takes_a_majority_of_the_orders(named, winner, tied):
    names = iter(named)
    result = decide(
        answers_of(list("abc"), lambda shown: fair(dict.fromkeys("abc", 70), next(names).strip("-"))(shown)),
        Strategy.BEST,
    )
    assert (result.winner, result.tied) == (winner, tied)


@every_strategy
@given(data=st.data())
def test_noise_never_separates_identical_candidates(strategy, data):
    def answer(shown):
        return [data.draw(eight_scores) for _ in shown], data.draw(st.integers(0, 2))

    result = decide(answers_of(list("aab"), answer), strategy)
    assert result.winner in (None, "b")
    assert result.candidates[0].scores == result.candidates[1].scores
    assert any("identical" in note for note in result.notes)


@every_strategy
def test_a_missing_order_leaves_no_figures(strategy):
    result = decide(answers_of(list("abc"), fair({"a": 90, "b": 10, "c": 10}, "a"), lost={1}), strategy)
    assert (result.winner, result.status) == (None, "unscored")
    assert result.reason == "Only 2 of 3 orders were answered, so position could decide. It failed."
    assert {value for each in result.candidates for value in (each.score, *each.scores.values())} == {None}
