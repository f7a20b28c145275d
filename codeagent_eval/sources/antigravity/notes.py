"""Finds a conversation's project, and the name that the user gave it. Its transcript holds neither."""

import codecs
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

import msgspec

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.session import ToolCall
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.antigravity.files import Files

_TITLE = re.compile(rb'(?:^|\s)title:\s*"((?:[^"\\]|\\.|(?!))*+)"')
_LONGEST_ANNOTATIONS = 2**16
_OWN_FOLDER = re.compile(r"[/\\]\.gemini[/\\]antigravity")
_DRIVE = re.compile(r"/[A-Za-z]:")


class _HistoryLine(msgspec.Struct, rename="camel"):
    conversation_id: str = ""
    workspace: str = ""


_HISTORY_LINE = msgspec.json.Decoder(_HistoryLine)


def given_title(annotations: str) -> str:
    """Reads the title from a file in protobuf's text format, whose strings have C's escapes."""
    with suppress(OSError, ValueError), open(annotations, "rb") as file:
        if found := _TITLE.search(file.read(_LONGEST_ANNOTATIONS)):
            return codecs.decode(found[1], "unicode_escape").encode("latin-1").decode(errors="replace")
    return ""


def find_project(files: Files, workspace_uri: str, calls: Iterable[ToolCall]) -> str | None:
    """Returns the workspace that the database or the prompt history names, or else where the first command ran."""
    if workspace_uri.startswith("file://"):
        return _path_of(workspace_uri)
    with suppress(OSError, InputError):
        if os.path.isfile(files.history):
            stat = os.stat(files.history)
            if workspace := _workspaces(files.history, stat.st_size, stat.st_mtime_ns).get(files.conversation_id):
                return workspace
    return next((call.folder for call in calls if call.folder and not _OWN_FOLDER.search(call.folder)), None)


def _path_of(uri: str) -> str:
    """Returns the path of a `file:` address, which may have been written on another platform."""
    path = unquote(uri.removeprefix("file://"))
    if _DRIVE.match(path):
        return path[1:].replace("/", "\\")
    return path if path.startswith("/") else f"//{path}"


@lru_cache(maxsize=4)
def _workspaces(history: str, _size: int, _modified: int) -> dict[str, str]:
    path = Path(history)
    lines = jsonl.records(path, _HISTORY_LINE, (), jsonl.Damage(path))
    return {line.conversation_id: line.workspace for _, line in lines if line.workspace}
