"""Recognises and loads the file that `opencode export` writes: one session as `{"info": ..., "messages": [...]}`."""

import re
from pathlib import Path

import msgspec

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.log_files import open_log
from codeagent_eval.sources.opencode.locations import writer_of_version
from codeagent_eval.sources.opencode.records import Json, Message, StoredSession, header_of, objects
from codeagent_eval.sources.values import mapping, moment, text

_START_BYTES = 2**13
# Some versions print a line of progress before the document, and `2>&1` keeps it in any version.
_START = re.compile(rb'(?:\xef\xbb\xbf)?(?P<progress>[^{]{0,40}Exporting session[^{]{0,200})?\s*\{\s*"(info|messages)"')
_SESSION_ID = re.compile(rb'"(?:id|sessionID)"\s*:\s*"ses_')
_VERSION = re.compile(rb'"version"\s*:\s*"([^"]*)"')
_SANITIZED = "[redacted:"


class _Info(msgspec.Struct):
    id: str
    version: object = None


class _Summary(msgspec.Struct):
    info: _Info


class _Export(msgspec.Struct):
    info: Json
    messages: list[msgspec.Raw]


def writer_of(path: Path) -> str | None:
    """Returns the agent whose export the file is, or `None` if it is no export. Raises `OSError`."""
    try:
        start = _start(path)
    except InputError:
        return None
    if not _START.match(start) or not _SESSION_ID.search(start):
        return None
    if version := _VERSION.search(start.partition(b'"messages"')[0]):
        return writer_of_version(text(version[1]))
    try:  # The version may come after a long summary, or after the messages if a tool has sorted the keys.
        info = jsonl.read_document(path, msgspec.json.Decoder(_Summary), skip=_progress_length(start)).info
    except InputError:
        return writer_of_version("") if b'"info"' in start else None  # reading it then says what is wrong
    return writer_of_version(text(info.version))


def load(path: Path) -> StoredSession:
    """Raises `InputError` or `OSError` if the file is unreadable."""
    export = jsonl.read_document(path, msgspec.json.Decoder(_Export), skip=_progress_length(_start(path)))
    stored = StoredSession(text(export.info.get("id")) or path.stem, header_of(export.info))
    if stored.header.directory.startswith(_SANITIZED):
        stored.header.directory = ""
    for number, raw in enumerate(export.messages, 1):
        if (record := stored.parse(bytes(raw), f"{path.name} #{number}")) is not None:
            stored.messages.append(_message(record, f"#{number}"))
    return stored


def _message(record: Json, fallback_id: str) -> Message:
    """Version 1.x writes `{info, parts}`, and 2.x writes the message itself, with its parts as `content`."""
    data = mapping(record.get("info")) or record
    return Message(
        id=text(data.get("id")) or fallback_id,
        role=text(data.get("role") or data.get("type")),
        created=moment(mapping(data.get("time")).get("created")),
        data=data,
        parts=objects(record.get("parts") or record.get("content")),
    )


def _start(path: Path) -> bytes:
    with open_log(path) as file:
        return file.read(_START_BYTES)


def _progress_length(start: bytes) -> int:
    found = _START.match(start)
    return max(found.end("progress"), 0) if found else 0
