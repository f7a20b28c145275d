"""The API keys that this process holds. They need not look like keys, so they are masked by value."""

import os
from collections.abc import Iterable

# One set for the process, as its environment and its log are. It is replaced, never changed, so threads can read it.
_keys: tuple[str, ...] = ()


def own_keys() -> tuple[str, ...]:
    return _keys


def remember_keys(keys: Iterable[str | None]) -> None:
    """A stand-in for a local server, such as `not-needed` or `12345678`, is no secret."""
    global _keys
    given = (each.strip() for each in keys if each and not each.strip().isdigit())
    real = {each for each in given if len(each) >= (8 if any(map(str.isdigit, each)) else 12)}
    _keys = tuple(sorted(real.union(_keys), key=len, reverse=True))


remember_keys(value for name, value in os.environ.items() if name.upper().endswith("_API_KEY"))
