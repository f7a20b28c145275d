"""Adds what Claude Desktop knows of a Cowork task to the session that was read from its transcript."""

import re
from contextlib import suppress
from pathlib import Path

import msgspec

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.places import RepositoryHints
from codeagent_eval.core.model.session import CallStatus, Listing, ToolKind
from codeagent_eval.sources import jsonl, values
from codeagent_eval.sources.claude_code.assembly import read_entry
from codeagent_eval.sources.reader import Reading, SourceEntry

_VIRTUAL_MACHINE = "/sessions/"
_EXIT_CODE = re.compile(r"Exit code [1-9]")


class _Record(msgspec.Struct, rename="camel"):
    """Holds the few fields that are used. The file also has the system prompt and the account's details."""

    title: str | None = None
    is_archived: bool | None = None
    user_selected_folders: list[str] | None = None


def read_task(entry: SourceEntry, *, detail: bool) -> Reading:
    subagents = tuple(path for path in entry.companions if not path.endswith(".json"))
    reading = read_entry(msgspec.structs.replace(entry, companions=subagents), detail=detail)
    reading.entry = entry
    if (session := reading.session) is None:
        return reading
    record = _record(entry)
    session.title = values.title(record.title or "") or session.title
    if record.title:
        reading.title_anchors = []
    if record.is_archived:
        session.listing = Listing.ARCHIVED
    if folders := record.user_selected_folders:
        # The working folder is a scratch one. The user's folder is edited in place, or where the machine mounts it.
        if (scratch := session.project) and scratch.startswith(_VIRTUAL_MACHINE):
            reading.repository_hints = RepositoryHints(worktree=scratch, main=folders[0])
        else:
            session.project = folders[0]
    for call in session.calls:
        is_sandboxed = call.kind is ToolKind.SHELL and call.name.startswith("mcp__")
        if is_sandboxed and call.status is CallStatus.OK and _EXIT_CODE.match(call.output):
            call.status = CallStatus.FAILED
    return reading


def _record(entry: SourceEntry) -> _Record:
    """Returns an empty record if the file is missing or damaged, which costs the session only its title."""
    for path in entry.companions:
        if path.endswith(".json"):
            with suppress(InputError, OSError):
                return jsonl.read_document(Path(path), msgspec.json.Decoder(_Record))
    return _Record()
