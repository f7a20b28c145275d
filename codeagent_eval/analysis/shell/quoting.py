"""Removes the backslashes that the shell removes."""

from codeagent_eval.core.text.lazy_pattern import lazy_pattern

_ESCAPED = lazy_pattern(r"\\(?:\n|(.))")
_ESCAPED_IN_QUOTES = lazy_pattern(r'\\(?:\n|(["\\$`]))')


def unescaped(word: str) -> str:
    return _ESCAPED.sub(r"\1", word) if "\\" in word else word


def unescaped_in_quotes(text: str) -> str:
    """Takes the text between double quotes, where a backslash escapes only a few characters."""
    return _ESCAPED_IN_QUOTES.sub(r"\1", text) if "\\" in text else text
