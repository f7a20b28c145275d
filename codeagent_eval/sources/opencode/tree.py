"""Loads sessions from the JSON tree, which has a file for each session, message and part."""

import re
from collections.abc import Iterator
from pathlib import Path

from codeagent_eval.core.text.cleaning import without_surrogates
from codeagent_eval.sources.jsonl import MAX_LINE_BYTES
from codeagent_eval.sources.opencode.records import Json, Message, StoredSession, header_of
from codeagent_eval.sources.values import mapping, moment, text

_PLAIN_ID = re.compile(r"[\w-]+")


def load(path: Path, storage: Path) -> StoredSession:
    """Raises `OSError` if the session's own file cannot be opened."""
    stored = StoredSession(path.stem)
    data = stored.parse(_contents(path), path.name) or {}
    stored.header = header_of(data)
    stored.header.project_folder = _project_folder(storage, text(data.get("projectID")))
    add_messages(stored, storage)
    return stored


def _project_folder(storage: Path, project_id: str) -> str:
    """Returns "" if the project's file is missing or damaged, which costs the session nothing."""
    if not _PLAIN_ID.fullmatch(project_id):
        return ""
    try:
        raw = _contents(storage / "project" / f"{project_id}.json")
    except OSError:
        return ""
    return text(mapping(StoredSession(project_id).parse(raw, project_id)).get("worktree"))


def add_messages(stored: StoredSession, storage: Path) -> None:
    if not _PLAIN_ID.fullmatch(stored.id):  # an id from a database must not lead out of the tree
        return
    messages = [
        Message(
            id=name, role=text(data.get("role")), created=moment(mapping(data.get("time")).get("created")), data=data
        )
        for name, data in _documents(stored, storage / "message" / stored.id)
    ]
    messages.sort(key=lambda message: message.created or 0)
    for message in stored.add_generation(messages):
        message.parts = [part for _, part in _documents(stored, storage / "part" / message.id)]


def _documents(stored: StoredSession, folder: Path) -> Iterator[tuple[str, Json]]:
    """Yields each file's id and contents, in the order of the ids."""
    try:
        files = sorted((file for file in folder.iterdir() if file.suffix == ".json"), key=lambda file: file.name)
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError:
        stored.skip(without_surrogates(str(folder)))
        return
    for file in files:
        name = without_surrogates(file.name)
        try:
            raw = _contents(file)
        except OSError:
            raw = None
        if (data := stored.parse(raw, name)) is not None:
            yield name.removesuffix(".json"), data


def _contents(path: Path) -> bytes | None:
    return path.read_bytes() if path.stat().st_size <= MAX_LINE_BYTES and path.is_file() else None
