"""Finds the folder that a session worked in, of which its own header has only a hash."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import msgspec

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.session import ToolCall
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.gemini.journal import Journal
from codeagent_eval.sources.gemini.records import parts_of, text_of

_WORKSPACE = re.compile(r"(?:\*\*Workspace Directories:\*\*\s+- |I'm currently working in the directory: )(.+)")
_SEPARATOR = re.compile(r"[/\\]")
_LONGEST_PATH = 4096
_PATHS_TRIED = 20


class _Registry(msgspec.Struct):
    projects: dict[str, str] = {}
    """It holds each project's short name, by path."""


_REGISTRY = msgspec.json.Decoder(_Registry)


def find_project(path: Path, journal: Journal, calls: Iterable[ToolCall]) -> str | None:
    digest = journal.header.project_hash
    folder = next((parent.parent for parent in path.parents[:2] if parent.name == "chats"), None)
    recorded = folder and (_from_marker_file(folder) or _from_registry(folder, digest))
    return (
        recorded
        or _from_opening_context(journal)
        or next((root for root in _folders(calls) if _hash(root) == digest), None)
    )


def _from_marker_file(folder: Path) -> str | None:
    marker = folder / ".project_root"
    with suppress(OSError):
        if marker.is_file():
            with marker.open(encoding="utf-8-sig", errors="replace") as file:
                return file.readline(_LONGEST_PATH).strip()
    return None


def _from_registry(folder: Path, digest: str | None) -> str | None:
    registry = folder.parent.parent / "projects.json"
    with suppress(OSError, InputError):
        if registry.is_file():
            projects = jsonl.read_document(registry, _REGISTRY).projects
            by_name = (root for root, name in projects.items() if name == folder.name)
            return next(chain(by_name, (root for root in projects if _hash(root) == digest)), None)
    return None


def _from_opening_context(journal: Journal) -> str | None:
    """Returns the workspace that the session's opening context names, which is all that a copied file has."""
    for message in islice(journal.history.values(), 1):
        text = text_of(parts_of(message.content))
        if text.startswith(("<session_context>", "This is the Gemini CLI.")) and (found := _WORKSPACE.search(text)):
            return found[1].strip()
    return None


def _folders(calls: Iterable[ToolCall]) -> Iterator[str]:
    """Yields the folders above the files that were used. The project is usually one of them."""
    for path in islice((path for call in calls for path in call.paths), _PATHS_TRIED):
        yield from (path[: found.start()] for found in _SEPARATOR.finditer(path, 1, _LONGEST_PATH))


def _hash(root: str) -> str:
    return hashlib.sha256(root.encode()).hexdigest()
