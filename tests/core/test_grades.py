import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.grades import grade_of, round_half_up, weighted_score


@pytest.mark.parametrize(
    ("floor", "grade", "below"), [(95, "S", "A"), (80, "A", "B"), (70, "B", "C"), (60, "C", "D"), (50, "D", "F")]
)
def test_grade_boundaries(floor, grade, below):
    assert (grade_of(floor), grade_of(floor - 1)) == (grade, below)


def test_halves_round_up():
    assert [round_half_up(value) for value in (0.5, 2.5, 72.5, 72.49)] == [1, 3, 73, 72]


@given(st.lists(st.integers(0, 100), min_size=6, max_size=6))
def test_weighted_score_agrees_with_exact_arithmetic(scores):
    weights = [30, 20, 15, 15, 10, 10]
    exact = Fraction(sum(score * weight for score, weight in zip(scores, weights, strict=True)), 100)
    assert weighted_score(zip(scores, (w / 100 for w in weights), strict=True)) == math.floor(exact + Fraction(1, 2))


def test_unscored_parts_give_their_weight_to_the_rest():
    assert weighted_score([(80, 0.3), (None, 0.4), (60, 0.3)]) == 70
    assert weighted_score([(None, 1)]) is None
    assert grade_of(None) is None


def test_unknown_is_never_shown_as_zero():
    shown = (formatting.number, formatting.compact, formatting.dollars, formatting.duration, formatting.percent)
    assert {show(None) for show in shown} == {"–"}
    assert [formatting.dollars(v) for v in (0, 0.00001, 0.0042, 1234.5)] == [
        "$0.00",
        "<$0.001",
        "$0.004",
        "$1,234.50",
    ]
    assert [formatting.compact(v) for v in (100, 12_345, 999_999)] == ["100", "12.3k", "1.0M"]
    assert [formatting.duration(v) for v in (12, 59_600, 3_700_000)] == ["12 ms", "1m 0s", "1h 1m"]
