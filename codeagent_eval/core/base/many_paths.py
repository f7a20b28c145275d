"""Resolves many paths of which few exist, such as every place where some agent may keep its logs."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from codeagent_eval.core.base.paths import absolute


def path_resolver() -> Callable[[Path], str]:
    """Returns a function like `absolute` that looks at a missing folder once, however many paths lie below it.

    `absolute` asks the system about each part of each path, which is slow on Windows.
    """

    @cache
    def resolve(path: str) -> tuple[str, bool]:
        """Returns the resolved path, and whether it exists."""
        parent, name = os.path.split(path)
        if parent and name and os.pardir not in path:
            resolved_parent, has_parent = resolve(parent)
            if not (has_parent and os.path.lexists(path)):
                return os.path.join(resolved_parent, name), False  # noqa: PTH118
        return str(absolute(path)), True

    return lambda path: resolve(os.path.expanduser(path))[0]  # noqa: PTH111
