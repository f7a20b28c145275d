"""Removes secrets from text before it is sent to a judge, stored in a result or exported.

These rules see one text at a time. The `scrubbing` package adds what the rest of a session shows to be secret.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import msgspec

from codeagent_eval.core.redaction.names import names_secret
from codeagent_eval.core.redaction.own_keys import own_keys
from codeagent_eval.core.redaction.scan import MASK, Span, masked
from codeagent_eval.core.text.cleaning import one_line, printable, without_link_addresses

__all__ = ["MASK", "excerpt", "map_strings", "names_secret", "redact", "secret_spans", "without_own_keys"]

T = TypeVar("T")
_SHORTEST_TEXT = 8  # Anything shorter has no room for both a secret and a sign of it.


def redact(text: str) -> str:
    """Returns the text with each secret replaced by `MASK`."""
    text = without_own_keys(text)
    return masked(text, secret_spans(text))


def secret_spans(text: str) -> list[Span]:
    """Returns where the secrets are. The spans may overlap, and are in no order."""
    if len(text) < _SHORTEST_TEXT and text.isascii():
        return []
    return _rules()(text)


@cache
def _rules() -> Callable[[str], list[Span]]:
    """Imports the rules on first use. Every process is ready to redact an error, and few ever do."""
    from codeagent_eval.core.redaction.rules import spans_of_all_rules

    return spans_of_all_rules


def without_own_keys(text: str) -> str:
    """Masks only the API keys that this process holds."""
    for key in own_keys():
        text = text.replace(key, MASK)
    return text


def excerpt(text: str, limit: int) -> str:
    """Returns the start of `text` as one redacted line.

    It redacts before it shortens, because a secret that is cut in two may no longer be recognised.
    """
    return one_line(redact(printable(text.lstrip()[: limit + 600])), limit)


def prompt_excerpt(text: str, limit: int) -> str:
    """Returns an excerpt that shows only the text of Markdown links, which editors make of pasted files and URLs."""
    if "](" not in text:
        return excerpt(text, limit)
    return one_line(without_link_addresses(excerpt(text, 3 * limit)), limit)


def map_strings(value: T, change: Callable[[str], str], keep: frozenset[str]) -> T:
    """Returns a copy of a struct with every string changed, except in the fields that `keep` names."""
    return msgspec.convert(_map_strings(msgspec.to_builtins(value), change, keep), type(value))


def _map_strings(value: Any, change: Callable[[str], str], keep: frozenset[str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {key: item if key in keep else _map_strings(item, change, keep) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_map_strings(item, change, keep) for item in value]
    return value
