"""The REGEX evaluator: counts matches of patterns, within a time limit."""

import time
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from codeagent_eval.core.redaction import excerpt
from codeagent_eval.core.text.formatting import duration_words
from codeagent_eval.core.text.i18n import mark, mark_plural
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.core.text.thinking import without_thinking
from codeagent_eval.lab.evaluators.definitions import Pattern, RegexEvaluator
from codeagent_eval.lab.evaluators.scores import PatternResult, Score, score_by

if TYPE_CHECKING:
    import regex

FLAGS = "dgimsuvxy"
"""JavaScript's, and `x`. Every match is counted and all text is Unicode, so `d`, `g` and `u` change nothing."""
MOST_COUNTED = 10_000
_SAMPLES, _SAMPLE_LENGTH = 3, 120


def compiled(pattern: str, flags: str = "") -> "regex.Pattern[str]":
    """Raises `regex.error`."""
    import regex

    meanings = {"i": regex.IGNORECASE, "m": regex.MULTILINE, "s": regex.DOTALL, "v": regex.V1, "x": regex.VERBOSE}
    in_python = regex.sub(r"\\k<(\w+)>|\\u\{(\p{AHex}{1,6})\}|\\.|\[\^\]", _in_python, pattern)
    sticky = rf"\G(?:{in_python})" if "y" in flags else in_python
    return regex.compile(sticky, sum(meanings.get(each, 0) for each in set(flags)))


def score_patterns(evaluator: RegexEvaluator, reply: str) -> Score:
    text, deadline = without_thinking(reply), time.monotonic() + evaluator.timeout_ms / 1000
    results = []
    for each in evaluator.patterns:
        try:
            found = list(islice(_matches(each, evaluator.case_sensitive, text, deadline), MOST_COUNTED))
        except (TimeoutError, MemoryError):
            why = phrase(
                mark("The pattern “{pattern}” did not finish within {limit}. Simplify it, or raise timeoutMs."),
                pattern=excerpt(each.pattern, 60),
                limit=duration_words(evaluator.timeout_ms),
            )
            return score_by(evaluator, None, why)
        results.append(
            PatternResult(
                pattern=each.pattern,
                description=each.description,
                found=len(found),
                expected=each.expected_matches,
                samples=[excerpt(match[0], _SAMPLE_LENGTH) for match in found[:_SAMPLES]],
            )
        )
    weighted = list(zip(results, (each.weight for each in evaluator.patterns), strict=True))
    possible = sum(each.expected * weight for each, weight in weighted)
    if possible <= 0:
        return score_by(evaluator, evaluator.default_score, phrase(mark("No match is expected.")), patterns=results)
    earned = sum(min(each.found, each.expected) * weight for each, weight in weighted)
    why = phrase(
        mark_plural(
            "{met} of {n} pattern matched as often as expected.", "{met} of {n} patterns matched as often as expected."
        ),
        n=len(results),
        met=sum(each.found >= each.expected for each in results),
    )
    return score_by(evaluator, min(100 * earned / possible, evaluator.score_max), why, patterns=results)


def _matches(pattern: Pattern, case_sensitive: bool, text: str, deadline: float) -> Iterator["regex.Match[str]"]:
    search = compiled(pattern.pattern, pattern.flags + ("" if case_sensitive else "i"))
    return search.finditer(text, timeout=max(0.001, deadline - time.monotonic()), concurrent=True)


def _in_python(escape: "regex.Match[str]") -> str:
    if escape[1]:
        return f"(?P={escape[1]})"
    if escape[2]:
        return rf"\U{escape[2]:0>8}"
    return r"[\s\S]" if escape[0] == "[^]" else escape[0]
