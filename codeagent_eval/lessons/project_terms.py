"""Spells a session's files and commands as they would be spelt in any checkout of its repository."""

import posixpath

from codeagent_eval.analysis.shell import ShellCommand
from codeagent_eval.core.model.session import ToolCall
from codeagent_eval.core.text.folders import with_slashes
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

_LONGEST = 100
_WORKTREE = lazy_pattern(r"(?:\.\w+/|\.)worktrees/[^/]+(?:/|$)")
_OUTSIDE = lazy_pattern(r"[/~]|\w:|\.\.(?:/|$)")
_PLAIN_PATH = lazy_pattern(r"[\w.@+()\[\]/-]+")
_PLAIN_WORD = lazy_pattern(r"[\w.@:=+,/-]+")


def project_path(path: str, project: str | None) -> str | None:
    """Returns a path from the project's folder, or `None` if it lies outside or could be more than a path."""
    path = with_slashes(path)
    if project:
        path = f"{path}/".removeprefix(with_slashes(project).rstrip("/") + "/").rstrip("/")
    if worktree := _WORKTREE.match(path):
        path = path[worktree.end() :]
    path = path or "."
    is_plain = len(path) <= _LONGEST and _PLAIN_PATH.fullmatch(path)
    return path if is_plain and not _OUTSIDE.match(path) else None


def project_command(command: ShellCommand, call: ToolCall, project: str | None) -> str | None:
    """Returns a command as it is run from the project's folder, or `None` if it would not work in another session."""
    words = [*(f"{name}={value}" for name, value in command.env.items()), command.program, *command.args]
    if command.sudo or not all(map(_is_portable, words)):
        return None
    start = call.arguments.get("workdir") or call.folder or ""
    folder = project_path(posixpath.join(with_slashes(str(start)), with_slashes(command.cwd or ".")), project)
    if folder is None and command.cwd and _OUTSIDE.match(command.cwd):
        folder = project_path(command.cwd, project)
    text = " ".join(words)
    if folder is None or len(text) > _LONGEST:
        return None
    return text if folder == "." else f"cd {folder} && {text}"


def _is_portable(word: str) -> bool:
    return bool(_PLAIN_WORD.fullmatch(word)) and "://" not in word and not word.rpartition("=")[2].startswith("/")


def quoted_list(names: list[str], conjunction: str) -> str:
    """Lists names as code, for a rule. Rules are in English, since an agent reads them."""
    *others, last = (f"`{name}`" for name in names)
    return f"{', '.join(others)} {conjunction} {last}" if others else last
