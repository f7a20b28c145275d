"""Implements the REGEX evaluator, which counts the matches of patterns within a time limit."""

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
"""These are JavaScript's flags, and `x`. All matches count and all text is Unicode, so `d`, `g` and `u` do nothing."""
MAX_COUNTED = 10_000
_SAMPLES = 3
_SAMPLE_LENGTH = 120


def compiled(pattern: str, flags: str = "") -> "regex.Pattern[str]":
    """Compiles a pattern in Python's or JavaScript's syntax. Raises `regex.error`."""
    import regex

    meanings = {"i": regex.IGNORECASE, "m": regex.MULTILINE, "s": regex.DOTALL, "v": regex.V1, "x": regex.VERBOSE}
    in_python = regex.sub(r"\\k<(\w+)>|\\u\{(\p{AHex}{1,6})\}|\\.|\[\^\]", _in_python, pattern)
    sticky = rf"\G(?:{in_python})" if "y" in flags else in_python
    return regex.compile(sticky, sum(meanings.get(flag, 0) for flag in set(flags)))


def score_patterns(evaluator: RegexEvaluator, reply: str) -> Score:
    text = without_thinking(reply)
    deadline = time.monotonic() + evaluator.timeout_ms / 1000
    results = []
    for pattern in evaluator.patterns:
        try:
            found = list(islice(_matches(pattern, evaluator.case_sensitive, text, deadline), MAX_COUNTED))
        except (TimeoutError, MemoryError):
            why = phrase(
                mark("The pattern “{pattern}” did not finish within {limit}. Simplify it, or raise timeoutMs."),
                pattern=excerpt(pattern.pattern, 60),
                limit=duration_words(evaluator.timeout_ms),
            )
            return score_by(evaluator, None, why)
        results.append(
            PatternResult(
                pattern=pattern.pattern,
                description=pattern.description,
                found=len(found),
                expected=pattern.expected_matches,
                samples=[excerpt(match[0], _SAMPLE_LENGTH) for match in found[:_SAMPLES]],
            )
        )
    weighted = list(zip(results, (pattern.weight for pattern in evaluator.patterns), strict=True))
    possible = sum(result.expected * weight for result, weight in weighted)
    if possible <= 0:
        return score_by(evaluator, evaluator.default_score, phrase(mark("No match is expected.")), patterns=results)
    earned = sum(min(result.found, result.expected) * weight for result, weight in weighted)
    why = phrase(
        mark_plural(
            "{met} of {n} pattern matched as often as expected.", "{met} of {n} patterns matched as often as expected."
        ),
        n=len(results),
        met=sum(result.found >= result.expected for result in results),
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
