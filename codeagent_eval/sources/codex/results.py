"""Works out how a call ended from its output, since Codex has no error flag."""

import re
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from codeagent_eval.core.model.session import CallStatus, ToolKind
from codeagent_eval.sources import blocked_calls, jsonl
from codeagent_eval.sources.codex.records import Number, Part, text_of

_HEADER_STARTS = ("Chunk ID:", "Wall time", "Exit code:", "Process ", "Script ")
# A pattern that starts with a plain character is found far more quickly than one that starts with `^`.
_OUTPUT_LINE = re.compile(r"Output:(?<![^\n]Output:)\r?(?:\n|\Z)")
_EXIT = re.compile(r"\n(?:Exit code:|Process exited with code) (-?\d{1,12})\b")
_RUNNING = re.compile(r"\n(Process|Script) running with (?:session|cell) ID (\S+)")
_WALL_TIME = re.compile(r"\nWall time:? (\d{1,9}(?:\.\d+)?) seconds")
_REFUSAL = re.compile(
    r"(?:Wall time.*\n)?(?:aborted by user|aborted\s*\Z|(?:exec command |patch )?rejected by user)"
    r"|user (?:cancelled|rejected) MCP tool call"
    r"|(?:\w+ failed|execution error|Rejected\()(?s:.*)rejected by user(?! approval settings)"
)
_FAILURE = re.compile(
    r"(?:apply_patch verification|exec_command|write_stdin|tool call|collab \w+) (?:failed|error)"
    r"|unsupported (?:custom tool )?call|failed (?:to parse function arguments|in sandbox)|execution error"
    r"|command timed out|unable to (?:locate|read) image|err: "
)
BLOCKED_WORDINGS = blocked_calls.wordings(
    r"(?:Command|Tool call) blocked by PreToolUse hook",
    r"(?:patch|exec command) rejected: |approval policy is |approval required by policy",
    r"This action was rejected due to unacceptable risk",
    r"(?:\w+ failed|execution error)\b.*?\bRejected\(|Rejected\(",
    r"`[^`]*` rejected: |`.*?` rejected: (?:blocked by policy|policy forbids)",
    r"(?:\w+ failed|execution error)\b[^\n]*?\bSandbox\(?Denied \{",
    r"writing (?:outside of the project|is blocked by read-only sandbox)",
)


class _Metadata(Struct):
    exit_code: Number = None
    duration_seconds: float | None = None


class _JsonOutput(Struct):
    output: str
    metadata: _Metadata


_JSON_OUTPUT = msgspec.json.Decoder(_JsonOutput)


class CallResult(Struct, gc=False):
    text: str
    status: CallStatus
    duration_ms: int | None = None
    running: str | None = None
    """It is `Process <id>` or `Script <id>`, if it is still going, and a later call tells how it ends."""
    has_header: bool = False


def parse(output: str | list[Part | str] | dict[str, Any] | None, kind: ToolKind) -> CallResult:
    if isinstance(output, dict):
        if not isinstance(output.get("content"), str):
            return parse(msgspec.json.encode(output).decode(), kind)
        result = parse(output["content"], kind)
        if output.get("success") is False and not result.status.is_denied:
            result.status = CallStatus.FAILED
        return result
    text = text_of(output)
    if isinstance(output, list):
        text = text.replace("\nOutput:\n\n", "\nOutput:\n", 1)
    if text.startswith("{") and '"exit_code"' in text:
        with suppress(ValueError):
            return _from_json(jsonl.decode(text, _JSON_OUTPUT))
    if denied := denial(text):
        return CallResult(text, denied)
    if text.startswith(_HEADER_STARTS):
        return _from_header(text, kind)
    return CallResult(text, CallStatus.FAILED if _FAILURE.match(text) else _status_without_code(text, kind))


def denial(text: str) -> CallStatus | None:
    """Tells whether the text is Codex's account of a call that the user refused, or that a rule blocked."""
    if _REFUSAL.match(text):
        return CallStatus.REFUSED
    return CallStatus.BLOCKED if blocked_calls.is_blocked(text, BLOCKED_WORDINGS) else None


def by_exit_code(code: Number) -> CallStatus:
    if code is None:
        return CallStatus.UNKNOWN
    return CallStatus.OK if code in (0, "0") else CallStatus.FAILED


def _from_json(found: _JsonOutput) -> CallResult:
    status = by_exit_code(found.metadata.exit_code)
    seconds = found.metadata.duration_seconds
    if status is CallStatus.FAILED and _REFUSAL.fullmatch(found.output.strip()):
        status = CallStatus.REFUSED
    duration = round(seconds * 1000) if seconds is not None and 0 <= seconds < 1e9 else None
    return CallResult(found.output, status, duration, has_header=True)


def _from_header(text: str, kind: ToolKind) -> CallResult:
    # Only above the `Output:` line: a command can print anything.
    divider = _OUTPUT_LINE.search(text)
    header, body = (text[: divider.start()], text[divider.end() :]) if divider else (text, text)
    lines = f"\n{header}"
    wall = _WALL_TIME.search(lines)
    result = CallResult(body, CallStatus.UNKNOWN, round(float(wall[1]) * 1000) if wall else None, has_header=True)
    if code := _EXIT.search(lines):
        result.status = by_exit_code(int(code[1]))
    elif running := _RUNNING.search(lines):
        result.running = f"{running[1]} {running[2]}"
    elif header.startswith("Script failed"):
        result.status = denial(body.rpartition("Script error:")[2].strip()) or CallStatus.FAILED
    elif not header.startswith("Script terminated"):
        result.status = _status_without_code(body, kind)
    return result


def _status_without_code(text: str, kind: ToolKind) -> CallStatus:
    if kind in (ToolKind.EDIT, ToolKind.WRITE):
        return CallStatus.OK if text.startswith(("Success", "Done")) else CallStatus.UNKNOWN
    return CallStatus.UNKNOWN if kind is ToolKind.SHELL else CallStatus.OK
