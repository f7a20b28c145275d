import numpy as np
import pytest

from codeagent_eval.monitor.before_and_since import figure_change


def first_tries(generator, sessions, rate):
    """Each session has a rate of its own, so its requests go well or badly together."""
    tries = generator.geometric(0.25, sessions)
    return np.column_stack([generator.binomial(tries, generator.beta(2 * rate, 2 - 2 * rate, sessions)), tries])


def costs(generator, sessions, scale=1):
    requests = generator.geometric(0.2, sessions)
    return np.column_stack([scale * requests * generator.lognormal(0, 1, sessions), requests])


@pytest.mark.parametrize("sizes", [(10, 10), (200, 10), (10, 200), (60, 60)])
def test_chance_alone_rarely_shows_a_change(sizes):
    generator = np.random.default_rng(25)
    for draw in (lambda n: first_tries(generator, n, 0.8), lambda n: costs(generator, n)):
        verdicts = [figure_change(*map(draw, sizes)).verdict for _ in range(400)]
        assert verdicts.count("better") + verdicts.count("worse") <= 0.03 * len(verdicts)


def test_a_real_change_is_told_in_its_direction():
    generator = np.random.default_rng(25)
    low, high = first_tries(generator, 80, 0.5), first_tries(generator, 80, 0.9)
    assert figure_change(low, high, more_is_better=True).verdict == "better"
    assert figure_change(high, low, more_is_better=True).verdict == "worse"
    assert figure_change(costs(generator, 200), costs(generator, 200, 3), is_share=False).verdict == "worse"


@pytest.mark.parametrize(
    ("sessions", "since", "verdict"),
    [(9, [0, 1], "too_early"), (10, [0, 1], "better"), (29, [1, 1], "too_early"), (30, [1, 1], "no_change")],
)
def test_few_sessions_tell_nothing(sessions, since, verdict):
    assert figure_change(np.array([[1, 1]] * 40), np.array([since] * sessions)).verdict == verdict


def test_a_side_without_sessions_is_unknown_and_not_zero():
    change = figure_change(np.array([[1, 2]]), np.empty((0, 2)))
    assert (change.before.value, change.since.value, change.verdict) == (0.5, None, "too_early")
