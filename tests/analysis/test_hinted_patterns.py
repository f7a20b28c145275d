"""Checks that no pattern can match a text that holds none of its hints."""

import gc
import re

import pytest

import codeagent_eval.analysis.errors  # noqa: F401 - It declares patterns, and is no detector.
from codeagent_eval.analysis.hinted_pattern import HintedPattern
from codeagent_eval.analysis.registry import finding_kinds

LONGEST_HINT = 20


def endings_without_hint(parsed, hints, endings=("",)):
    """Follows every way through a parsed pattern, and returns the last characters of those that meet no hint."""
    for operation, argument in parsed:
        name = str(operation)
        if name == "LITERAL":
            endings = {(ending + chr(argument))[-LONGEST_HINT:] for ending in endings}
        elif name == "IN" and all(str(kind) in ("LITERAL", "RANGE") for kind, _ in argument):
            ranges = [(value, value) if str(kind) == "LITERAL" else value for kind, value in argument]
            codes = [code for first, last in ranges for code in range(first, last + 1)]
            endings = {ending + (chr(code) if len(codes) < 5 else "\0") for ending in endings for code in codes}
        elif name == "BRANCH":
            endings = set().union(*(endings_without_hint(choice, hints, endings) for choice in argument[1]))
        elif name in ("SUBPATTERN", "ATOMIC_GROUP"):
            endings = endings_without_hint(argument[-1] if name == "SUBPATTERN" else argument, hints, endings)
        elif name not in ("AT", "ASSERT", "ASSERT_NOT"):
            endings = {""} if endings else set()
        endings = {ending for ending in endings if not ending.endswith(hints)}
    return endings


def can_match_without_hint(pattern):
    parsed = re._parser.parse(pattern.source)
    return bool(parsed.state.flags & re.IGNORECASE or endings_without_hint(parsed, pattern.hints))


def test_every_match_of_every_pattern_holds_a_hint():
    finding_kinds()
    gc.unfreeze()  # An earlier test may have frozen them, which hides them.
    patterns = [each for each in gc.get_objects() if type(each) is HintedPattern]
    assert len(patterns) > 15
    assert [pattern.source for pattern in patterns if can_match_without_hint(pattern)] == []


@pytest.mark.parametrize("source", ["cat|dog", "(?:cat)?s", "(?i)cat", "ca.t", "c[ao]t", "(?=x)|cat"])
def test_the_check_notices_a_missing_hint(source):
    assert can_match_without_hint(HintedPattern(source, hints=("cat",)))


def test_a_hint_alone_is_no_match():
    pattern = HintedPattern(r"\bcats?\b", hints=("cat",))
    assert not pattern.is_in("concatenate")
    assert pattern.findall("a cat, two cats") == ["cat", "cats"]
    assert pattern.first_line_in("concatenate\ntwo cats\na cat") == "two cats"
