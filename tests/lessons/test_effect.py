import random

import pytest

from codeagent_eval.core.model.lessons import Tally
from codeagent_eval.lessons.effect import chance_of_such_a_fall, effect_verdict


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ((6, 9), (0, 11), "helped"),
        ((3, 3), (0, 5), "helped"),
        ((6, 9), (0, 0), "too_early"),
        ((6, 9), (0, 3), "too_early"),
        ((20, 20), (0, 4), "too_early"),
        ((2, 40), (0, 30), "too_early"),
        ((6, 9), (5, 5), "too_early"),
        ((6, 9), (4, 11), "too_early"),
        ((0, 0), (9, 20), "too_early"),
        ((6, 9), (8, 11), "no_effect"),
        ((5000, 10_000), (4990, 10_000), "no_effect"),
    ],
)
def test_the_verdict_waits_until_the_counts_can_tell(before, after, verdict):
    assert effect_verdict(Tally(*before), Tally(*after)) == verdict


def test_the_chance_is_that_of_fishers_exact_test():
    assert chance_of_such_a_fall(Tally(6, 9), Tally(0, 11)) == pytest.approx(84 / 38_760)
    assert chance_of_such_a_fall(Tally(3, 4), Tally(1, 4)) == pytest.approx(17 / 70)


def share_ever_told(verdict, rate_since, runs=600):
    """Looks after each of 40 sessions, as a user would. Only a mistake that was made twice becomes a lesson."""
    generator = random.Random(25)
    told = lessons = 0
    while lessons < runs:
        rate, count = generator.uniform(0.1, 0.9), generator.randint(3, 30)
        before = Tally(sum(generator.random() < rate for _ in range(count)), count)
        if before.hit < 2:
            continue
        lessons += 1
        hits = [generator.random() < rate_since(rate) for _ in range(40)]
        told += any(effect_verdict(before, Tally(sum(hits[:n]), n)) == verdict for n in range(1, 41))
    return told / runs


def test_chance_alone_rarely_says_helped():
    assert share_ever_told("helped", lambda rate: rate) < 0.05


def test_a_rule_that_works_is_mostly_found_to_help_and_rarely_to_have_no_effect():
    assert share_ever_told("helped", lambda rate: rate / 10) > 0.75
    assert share_ever_told("no_effect", lambda rate: rate / 10) < 0.01
