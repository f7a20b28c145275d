"""Globs and patterns, as the tools and the checks share them."""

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
    """Raises `ToolError` for a pattern that is bad, or too slow."""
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
    """Paths from the root. As in a shell, `*` matches no leading dot and no slash."""
    parts = pattern.split("/")
    fixed = next((n for n, each in enumerate(parts) if _WILD.search(each)), len(parts))
    if ".." in parts[fixed:]:
        raise outside(pattern)
    workspace.resolve(folder)
    start = "/".join(parts[:fixed]) or ("/" if pattern.startswith("/") else ".")
    base = workspace.resolve(posixpath.join(folder, start))
    if fixed == len(parts):
        return [base] if workspace.look(base).exists else []
    prefix = "" if base == "." else f"{base}/"
    names = (each.removeprefix(prefix) for each in workspace.listing(base) if each.startswith(prefix))
    return [prefix + each.rstrip("/") for each in matching(names, "/".join(parts[fixed:]))]


def matching(names: Iterable[str], pattern: str, *, anywhere: bool = False) -> list[str]:
    """With `anywhere`, a pattern without a slash is for the last part of a path."""
    from wcmatch import glob as globs

    flags = globs.GLOBSTAR | globs.BRACE | globs.FORCEUNIX | (globs.MATCHBASE if anywhere else 0)
    try:
        expressions, _ = globs.translate(pattern, flags=flags, limit=100)
    except Exception as error:  # its own kinds are private
        raise ToolError(phrase(mark("{pattern} is no glob: {why}."), pattern=quoted(pattern), why=error)) from None
    either = "|".join(expressions)
    return [each for each in names if found_in(either, each)]
