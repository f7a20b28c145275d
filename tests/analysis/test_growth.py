"""Grading does work in proportion to a session's length. Calls are counted, since times would be flaky."""

import cProfile

import pytest

from codeagent_eval.grading.rules import grade_by_rules
from codeagent_eval.library.reading import read_entries
from codeagent_eval.sources.scan import named_locations, scan
from codeagent_eval.trace.building import spans_of
from tests.benchmarks.growth_shapes import SHAPES
from tests.support.sessions import NO_SPEND


def calls_to_grade(shape, folder, size):
    SHAPES[shape](folder, size)
    (reading,) = read_entries(scan(named_locations(str(folder)), {}).entries, {})
    with cProfile.Profile() as profile:
        grade_by_rules(reading.session, NO_SPEND)
        spans_of(reading.session, NO_SPEND)
    return sum(each.callcount for each in profile.getstats())


@pytest.mark.parametrize(
    "shape",
    [
        "steps: files of one name",
        "steps: patterns removed",
        "steps: tests weakened",
        "requests: tests dropped from one file",
        "requests: tests skipped",
        "requests: failing checks",
        "requests: sub-agents",
    ],
)
def test_twice_the_steps_take_twice_the_work(shape, tmp_path):
    calls_to_grade(shape, tmp_path / "first", 3)  # imports modules and compiles patterns
    small, large = (calls_to_grade(shape, tmp_path / str(size), size) for size in (60, 120))
    assert large / small < 2.25
