"""Defines the one shape that all three generations of storage are loaded into, and merges them."""

import heapq
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec import Struct

from codeagent_eval.core.model.places import RepositoryHints
from codeagent_eval.core.text.phrases import Words
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.values import mapping, moment, text

Json = dict[str, Any]
_OBJECT = msgspec.json.Decoder(Json)


class Header(Struct, kw_only=True):
    title: str = ""
    directory: str = ""
    project_folder: str = ""
    """This is the main working tree of the repository that `directory` is in, or "/" if it is in none."""
    parent: str = ""
    version: str = ""
    created: int | None = None
    updated: int | None = None
    archived: bool = False
    revert: Json = {}
    """It says where the user undid the conversation to. The rest is deleted only at the next prompt."""

    @property
    def repository_hints(self) -> RepositoryHints:
        return RepositoryHints(worktree=self.directory, main=self.project_folder)


def header_of(data: Json) -> Header:
    """Returns the header of a session as the JSON tree and exports write it."""
    times = mapping(data.get("time"))
    return Header(
        title=text(data.get("title")),
        directory=text(data.get("directory") or mapping(data.get("location")).get("directory")),
        parent=text(data.get("parentID")),
        version=text(data.get("version")),
        created=moment(times.get("created")),
        updated=moment(times.get("updated")),
        archived=bool(times.get("archived")),
        revert=mapping(data.get("revert")),
    )


class Message(Struct, kw_only=True, gc=False):
    id: str
    role: str
    created: int | None
    data: Json
    parts: list[Json] = []


@dataclass
class StoredSession:
    """Holds one session, from every generation that holds some of it. Add the newest generation first."""

    id: str
    header: Header = field(default_factory=Header)
    messages: list[Message] = field(default_factory=list)
    _skipped: list[str] = field(default_factory=list)

    def add_generation(self, messages: list[Message]) -> list[Message]:
        """Returns the messages that no newer generation has: only their parts are worth reading."""
        known = {message.id: message for message in self.messages}
        added = []
        for message in messages:
            if newer := known.get(message.id):
                _keep_total(newer, message)
            else:
                added.append(message)
        # Merging, unlike sorting, keeps each generation's own order when a clock ran backwards.
        self.messages = list(heapq.merge(added, self.messages, key=lambda message: message.created or 0))
        return added

    def parse(self, raw: object, place: str) -> Json | None:
        """Returns the JSON object in a cell or a file. Anything else is noted under `place`."""
        if isinstance(raw, str | bytes) and len(raw) <= jsonl.MAX_LINE_BYTES:
            try:
                value = jsonl.decode(raw, _OBJECT)
                jsonl.check_nesting(value)
            except ValueError:
                pass
            else:
                return value
        self.skip(place)
        return None

    def skip(self, place: str) -> None:
        self._skipped.append(place)

    def warnings(self) -> list[Words]:
        return jsonl.skipped_records(self._skipped)


def _keep_total(newer: Message, older: Message) -> None:
    """Copies `total`, which 2.x lacks. It alone tells whether an upgraded message's output includes its reasoning."""
    new = mapping(newer.data.get("tokens"))
    old = mapping(older.data.get("tokens"))
    if "total" in old and new.get("output") == old.get("output"):
        new.setdefault("total", old["total"])


def objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def joined(parts: list[Json], kind: str) -> str:
    """Returns the text of the parts of one type."""
    texts = (text(part.get("text")) for part in parts if part.get("type") == kind)
    return "\n\n".join(piece for piece in texts if piece.strip())


def error_text(error: object) -> str:
    """Returns an error's text. An error is a string, `{name, data: {message}}` in 1.x, or `{type, message}` in 2.x."""
    if not isinstance(error, dict):
        return text(error)
    message = error.get("message") or mapping(error.get("data")).get("message")
    return text(message or error.get("name") or error.get("type"))
