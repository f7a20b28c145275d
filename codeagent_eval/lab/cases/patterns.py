"""Matches globs and regular expressions, for both the tools and the checks."""

import posixpath
import re
from collections.abc import Iterable

from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.lab.cases.workspace import ToolError, Workspace, outside
from codeagent_eval.lab.loading.fields import quoted

_SECONDS = 2
_WILD = re.compile(r"[*?\[{]")


def found_in(pattern: str, text: str, flags: int = 0) -> bool:
    """Says whether the pattern occurs in the text. Raises `ToolError` for a pattern that is invalid or too slow."""
    import regex

    try:
        return bool(regex.search(pattern, text, flags, timeout=_SECONDS, concurrent=True))
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        raise ToolError(
            phrase(mark("{pattern} is no regular expression: {why}."), pattern=quoted(pattern), why=error)
        ) from None
    except (TimeoutError, MemoryError):
        raise ToolError(
            phrase(mark("The pattern {pattern} takes too long. Simplify it."), pattern=quoted(pattern))
        ) from None


def glob(workspace: Workspace, pattern: str, folder: str = ".") -> list[str]:
    """Returns the matching paths, relative to the root. As in a shell, `*` matches no leading dot and no slash."""
    parts = pattern.split("/")
    fixed = next((n for n, part in enumerate(parts) if _WILD.search(part)), len(parts))
    if ".." in parts[fixed:]:
        raise outside(pattern)
    workspace.resolve(folder)
    start = "/".join(parts[:fixed]) or ("/" if pattern.startswith("/") else ".")
    base = workspace.resolve(posixpath.join(folder, start))
    if fixed == len(parts):
        return [base] if workspace.look(base).exists else []
    prefix = "" if base == "." else f"{base}/"
    names = (path.removeprefix(prefix) for path in workspace.listing(base) if path.startswith(prefix))
    return [prefix + name.rstrip("/") for name in matching(names, "/".join(parts[fixed:]))]


def matching(names: Iterable[str], pattern: str, *, anywhere: bool = False) -> list[str]:
    """Returns the names that match a glob. With `anywhere`, a glob without a slash matches the last part of a path."""
    from wcmatch import glob as globs

    flags = globs.GLOBSTAR | globs.BRACE | globs.FORCEUNIX | (globs.MATCHBASE if anywhere else 0)
    try:
        expressions, _ = globs.translate(pattern, flags=flags, limit=100)
    except Exception as error:  # wcmatch's exception classes are private.
        raise ToolError(phrase(mark("{pattern} is no glob: {why}."), pattern=quoted(pattern), why=error)) from None
    either = "|".join(expressions)
    return [name for name in names if found_in(either, name)]
