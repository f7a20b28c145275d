"""Works out a transcript's project. Cursor names its folder after the project's path, in a way that loses the path."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import msgspec

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.session import ToolCall
from codeagent_eval.sources import jsonl

_PUNCTUATION = re.compile(r"[^a-zA-Z0-9]+")
_END_OF_NAME = re.compile(r"(?<=[^/\\])(?:[/\\]|\Z)")
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:[/\\]")
_FOLDER_ARGUMENTS = ("cwd", "path", "target_directory")
_LONGEST_PATH = 1000


class _Trust(msgspec.Struct, rename="camel"):
    workspace_path: str


_TRUST = msgspec.json.Decoder(_Trust)


def project_of(cursor_folder: Path, calls: Iterable[ToolCall]) -> str | None:
    """Returns the folder whose path gives the name of `cursor_folder`, among the paths that Cursor has logged."""
    wanted = cursor_folder.name.lower()
    for path in chain(_trusted_folder(cursor_folder), _paths_in(calls)):
        if _ABSOLUTE.match(path) and len(path) <= _LONGEST_PATH and _folder_name(path).startswith(wanted):
            folders = (path[: end.start()] for end in _END_OF_NAME.finditer(path))
            if project := next((folder for folder in folders if _folder_name(folder) == wanted), None):
                return project
    return None


def _folder_name(path: str) -> str:
    return _PUNCTUATION.sub("-", path).strip("-").lower()


def _trusted_folder(cursor_folder: Path) -> list[str]:
    """Returns the path that the command line notes when the user first trusts a project, if there is one."""
    marker = cursor_folder / ".workspace-trusted"
    try:
        return [jsonl.read_document(marker, _TRUST).workspace_path] if marker.is_file() else []
    except (OSError, InputError):
        return []


def _paths_in(calls: Iterable[ToolCall]) -> Iterator[str]:
    for call in calls:
        yield from call.paths
        yield from (value for value in map(call.arguments.get, _FOLDER_ARGUMENTS) if isinstance(value, str))
