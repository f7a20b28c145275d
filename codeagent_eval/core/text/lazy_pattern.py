"""Delays compiling a regular expression until it is used, so that importing a module stays quick."""

import re
from typing import Any, AnyStr, cast


class _LazyPattern:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self._source = source
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        # The method is kept on this object, so later calls go straight to the compiled pattern.
        method = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, method)
        return method


def lazy_pattern(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Returns an object with a compiled pattern's methods. Call those, since `re`'s functions do not accept it."""
    return cast(re.Pattern[AnyStr], _LazyPattern(source, flags))
