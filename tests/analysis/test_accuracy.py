import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.analysis.accuracy import Truth, calibration, separation


def truths(outcomes, source="", tasks=None):
    return [Truth(bool(each), source, f"{source}{tasks[n] if tasks else n}") for n, each in enumerate(outcomes)]


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), min_size=1, max_size=30))
def test_auroc_is_the_share_of_pairs_in_the_right_order(rows):
    good, bad = ([score for score, worked in rows if worked is side] for side in (True, False))
    pairs = [(a > b) + (a == b) / 2 for a in good for b in bad]
    found = separation([score for score, _ in rows], truths(worked for _, worked in rows), resamples=0)
    assert found.pooled.auroc == (pytest.approx(sum(pairs) / len(pairs), abs=1e-4) if pairs else None)
    assert found.weighted == found.pooled


def test_sources_are_weighed_by_size_and_one_with_a_single_outcome_is_left_out():
    every = truths([1, 1, 1, 0, 0, 0], "a") + truths([1, 0], "b") + truths([1, 1], "c")
    found = separation([2, 2, 2, 1, 1, 1, 8, 9, 5, 5], every)
    assert {name: each.auroc for name, each in found.by_source.items()} == {"a": 1, "b": 0, "c": None}
    assert found.weighted.auroc == 0.75


def test_more_runs_of_the_same_tasks_do_not_narrow_the_interval():
    scores, outcomes = [n * 7 % 11 + n % 2 * 3 for n in range(40)], [n % 2 for n in range(40)]
    once = separation(scores, truths(outcomes)).pooled
    repeated = separation(scores * 5, truths(outcomes * 5, tasks=list(range(40)) * 5)).pooled
    fresh = separation(scores * 5, truths(outcomes * 5)).pooled
    assert repeated == once
    assert once.interval[0] < fresh.interval[0] < once.auroc < fresh.interval[1] < once.interval[1]


def test_calibration_by_band():
    found = calibration([0.1, 0.3, 0.9], truths([0, 1, 1]))
    assert [(each.band, each.n, each.mean_likelihood, each.worked_share) for each in found.bands] == [
        ("low", 2, 0.2, 0.5),
        ("high", 1, 0.9, 1),
    ]
    assert found.brier == 0.17
