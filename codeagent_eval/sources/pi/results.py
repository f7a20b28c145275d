"""Works out how a tool call ended and what it changed. Pi logs a refused or blocked call as an ordinary error."""

import re
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Raw, Struct

from codeagent_eval.core.model.session import CallStatus, FileReport, ToolCall
from codeagent_eval.core.text import patches
from codeagent_eval.sources import blocked_calls, jsonl
from codeagent_eval.sources.pi.records import Message

_COMMAND_FAILED = ("Command exited with code ", "Command timed out after ", "Command terminated without ")
_STOPPED = ("Command aborted", "Operation aborted", "Skipped due to queued user message.")
# Pi never asks for permission. Extensions do, and each gives its reason in its own words.
_REFUSED = re.compile(
    r"(?:(?:blocked|denied|rejected|declined|cancell?ed) by (?:the )?user|user (?:denied|rejected|declined))\b", re.I
)
_BLOCKED = blocked_calls.wordings(
    r"Tool execution was blocked|Blocked\b|(?:\w+ ){1,3}(?:is |was )?blocked\b",
    r'Path "[^\n]{1,500}" is protected',
)
_INVALID_CALL = re.compile(r'Validation failed for tool|Tool \S+ not found|Tool call "[^"]*" was not executed')


class _EditDetails(Struct):
    patch: str


class SubagentRun(Struct):
    """Holds a sub-agent's whole conversation, as Pi's `subagent` extension logs it."""

    task: str = ""
    messages: list[Message] = []


class _SubagentDetails(Struct):
    results: list[SubagentRun]


_EDIT_DETAILS = msgspec.json.Decoder(_EditDetails)
_SUBAGENT_DETAILS = msgspec.json.Decoder(_SubagentDetails)
_ANY = msgspec.json.Decoder()


def status_of_error(error: str, *, never_ran: bool) -> CallStatus:
    """Returns the status of a call that gave an error. `never_ran` is true only where the log proves it."""
    last_line = error.rstrip().rpartition("\n")[2]
    if last_line.startswith(_COMMAND_FAILED):
        return CallStatus.FAILED
    if last_line in _STOPPED or _REFUSED.match(error):
        return CallStatus.REFUSED
    if blocked_calls.is_blocked(error, _BLOCKED) or (never_ran and not _INVALID_CALL.match(error)):
        return CallStatus.BLOCKED
    return CallStatus.FAILED


def with_listed_edits(arguments: Any) -> Any:
    """Returns an edit's arguments with `edits` as a list. Pi also accepts a single edit there, or JSON in a string."""
    edits = arguments.get("edits") if isinstance(arguments, dict) else None
    if isinstance(edits, str):
        with suppress(ValueError):
            edits = jsonl.decode(edits, _ANY)
    if isinstance(edits, dict):
        edits = [edits]
    return arguments | {"edits": edits} if isinstance(edits, list) else arguments


def edit_reports(call: ToolCall, details: Raw) -> tuple[FileReport, ...]:
    """Returns the numbered hunks of an edit, which newer versions log."""
    with suppress(ValueError):
        if call.paths and (hunks := patches.placed_hunks(jsonl.decode(bytes(details), _EDIT_DETAILS).patch)):
            return (FileReport(path=call.paths[0], hunks=tuple(hunks), existed=True),)
    return ()


def subagent_runs(details: Raw) -> list[SubagentRun]:
    with suppress(ValueError):  # Other extensions log details of other shapes.
        return jsonl.decode(bytes(details), _SUBAGENT_DETAILS).results
    return []
