"""The arithmetic of scores, and the evaluators that need no sandbox."""

import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.core.base.confidence import wilson
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.lab.code.outcomes import outcome_of
from codeagent_eval.lab.evaluators import definitions, scores
from codeagent_eval.lab.evaluators.code import layers_of
from codeagent_eval.lab.evaluators.definitions import Criterion, Extraction, HumanEvaluator, Pattern, RegexEvaluator
from codeagent_eval.lab.evaluators.extraction import extract
from codeagent_eval.lab.evaluators.matching import returned_matches
from codeagent_eval.lab.evaluators.problem import Problem
from codeagent_eval.lab.evaluators.scoring import by_person, evaluate
from codeagent_eval.lab.evaluators.submission import Submission
from codeagent_eval.lab.evaluators.validation import check
from codeagent_eval.lab.runs import TrialStatus
from codeagent_eval.lab.sandbox.interface import Language
from codeagent_eval.lab.statistics import pass_at

PROBLEM = Problem(id="p", prompt="Write it.", max_score=10)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)


def by_patterns(text, *patterns, **options):
    evaluator = RegexEvaluator(name="Patterns", patterns=list(patterns), **options)
    check(evaluator)
    return evaluate(evaluator, Submission(problem=PROBLEM, text=text), [], None)


def scored(value, weight=1, kind="REGEX", passed=None):
    return scores.Score(evaluator=kind, type=kind, weight=weight, value=value, passed=passed)


@pytest.mark.parametrize(
    ("run", "layers"),
    [
        ((True, 3, 3, 1200), (50, 50, 8)),
        ((True, 4, 5, 300), (50, 40, 10)),
        ((True, 0, 3, 300), (50, 0, 10)),
        ((False, 3, 3, 1200), (0, 50, 8)),
        ((True, 1, 4, 5000), (50, 13, 0)),
        ((True, 0, 0, 4999), (50, 0, 1)),
    ],
)
def test_the_layers(run, layers):
    assert layers_of(*run) == scores.ScoreParts(*layers)


def test_a_frequent_pattern_does_not_hide_a_missing_one():
    found = by_patterns("a a a a a", Pattern(pattern="a", expected_matches=2), Pattern(pattern="b", weight=4))
    assert (found.value, [each.found for each in found.patterns], found.patterns[0].samples) == (
        33.33,
        [5, 0],
        ["a"] * 3,
    )


def test_letter_case_counts_unless_told():
    shout = Pattern(pattern="def")
    assert [by_patterns("DEF", shout, case_sensitive=each).value for each in (True, False)] == [0, 100]
    assert by_patterns("DEF", Pattern(pattern="def", flags="i"), score_max=80).value == 80


def test_a_pattern_that_runs_away_is_stopped_and_unscored():
    found = by_patterns("a" * 5000 + "!", Pattern(pattern="^(a|aa)+(a*)*\\1$"), timeout_ms=50)
    assert found.value is None
    assert "50" in found.justification


@pytest.mark.parametrize(
    ("evaluator", "cause"),
    [
        (RegexEvaluator(name="R", patterns=[Pattern(pattern="(")]), "not a regular expression"),
        (RegexEvaluator(name="R", patterns=[Pattern(pattern="(a{9999}){9999}")]), "counts multiply"),
        (definitions.PromptEvaluator(name="P", template="{{model_respons}}"), "The nearest is “model_response”"),
        (definitions.PromptEvaluator(name="P", template="x", system_prompt="{{model_response}}"), "from the answer"),
        (definitions.CodeEvaluator(name="C", entry_point="f(); import os"), "entryPoint"),
        (HumanEvaluator(name="H", weight=0), "weight"),
    ],
)
def test_an_evaluator_that_could_not_work_is_refused(evaluator, cause):
    with pytest.raises(InputError, match=cause):
        check(evaluator)


def test_a_persons_points_are_weighed_on_the_problems_scale():
    evaluator = HumanEvaluator(name="H", criteria=[Criterion(criterion="Names", weight=3), Criterion(criterion="Form")])
    given_score = by_person(evaluator, PROBLEM, [10, 2], "tidy")
    assert (given_score.value, given_score.justification) == (80, "Names: 10 · Form: 2 · tidy")
    with pytest.raises(InputError, match="from 0 to 10"):
        by_person(evaluator, PROBLEM, [11, 2], "")


@pytest.mark.parametrize(
    ("found", "status", "score"),
    [
        ([scored(100, 3), scored(20)], TrialStatus.PASSED, 80),
        ([scored(100), scored(20, 3)], TrialStatus.FAILED, 40),
        ([scored(100, 9), scored(100, kind="CODE", passed=False)], TrialStatus.FAILED, 100),
        ([scored(0, 9), scored(100, kind="CODE", passed=True)], TrialStatus.PASSED, 10),
        ([scored(100), scored(None, kind="HUMAN")], TrialStatus.UNSCORED, None),
        ([scored(100, kind="CODE", passed=True), scored(None, kind="HUMAN")], TrialStatus.PASSED, None),
    ],
)
def test_tests_alone_decide_and_weights_give_the_score(found, status, score):
    outcome = outcome_of(found, 60)
    assert (outcome.status, outcome.score) == (status, score)


@given(st.lists(st.booleans(), min_size=1, max_size=8), st.data())
def test_pass_at_k_is_the_share_of_draws_with_a_pass(samples, data):
    k = data.draw(st.integers(1, len(samples)))
    draws = list(map(any, itertools.combinations(samples, k)))
    assert pass_at(len(samples), sum(samples), k) == pytest.approx(sum(draws) / len(draws))


@given(st.integers(1, 5000), st.floats(0, 1))
def test_an_interval_holds_its_share_and_narrows_with_more_problems(n, share):
    (low, high), (later_low, later_high) = wilson(share, n), wilson(share, 4 * n)
    assert 0 <= low <= round(share, 6) <= high <= 1
    assert later_high - later_low < high - low


def test_an_interval_agrees_with_newcombes_example():
    assert wilson(81 / 263, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)


@given(VALUES)
def test_a_value_matches_itself_and_not_a_list_of_it(value):
    assert returned_matches(value, json.dumps(value))
    assert not returned_matches(value, json.dumps([value, value]))


@given(st.lists(st.sampled_from(["```", "```python", "~~~", "def f():", "    x", "<think>", "Hi there.", "`", ""])))
def test_extraction_invents_nothing_and_takes_any_line_ending(lines):
    found, crlf = (extract(end.join(lines), Language.PYTHON, "f", Extraction()) for end in ("\n", "\r\n"))
    assert found == crlf
    assert all(each.strip() in "\n".join(lines) for each in found.code.splitlines())


@pytest.mark.parametrize(
    "extraction",
    [Extraction(strategy="regex", pattern="<c>(.*?)</c>"), Extraction(strategy="markers", start="<c>", end="</c>")],
)
def test_code_can_be_cut_out_by_a_rule(extraction):
    assert extract("```\nno\n``` <c>x = 1</c> y", Language.PYTHON, "", extraction).code == "x = 1\n"
