"""Remembers the API keys that this process holds. They need not look like keys, so they are masked by value."""

import os
from collections.abc import Iterable

# This is process-wide, like the environment and the log. It is replaced and never changed, so threads can read it.
_keys: tuple[str, ...] = ()


def own_keys() -> tuple[str, ...]:
    return _keys


def remember_keys(keys: Iterable[str | None]) -> None:
    """Adds the keys to those that are always masked."""
    global _keys
    given = (key.strip() for key in keys if key)
    _keys = tuple(sorted({*_keys, *filter(_is_real_key, given)}, key=len, reverse=True))


def _is_real_key(key: str) -> bool:
    """Tells a key from a dummy for a local server, such as `not-needed` or `12345678`."""
    shortest = 8 if any(map(str.isdigit, key)) else 12
    return len(key) >= shortest and not key.isdigit()


remember_keys(value for name, value in os.environ.items() if name.upper().endswith("_API_KEY"))
