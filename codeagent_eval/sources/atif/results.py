"""Reads how a call ended. ATIF has no field for it, so each harness has its own flags and wording."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from codeagent_eval.core.model.session import CallStatus, ToolCall, ToolKind
from codeagent_eval.sources import blocked_calls
from codeagent_eval.sources.atif.calls import json_object
from codeagent_eval.sources.atif.records import OURS
from codeagent_eval.sources.claude_code import results as claude_code
from codeagent_eval.sources.codex import results as codex
from codeagent_eval.sources.gemini import results as gemini
from codeagent_eval.sources.opencode import calls as opencode
from codeagent_eval.sources.values import mapping

_ERROR_FLAGS = ("is_error", "tool_result_is_error", "tool_use_is_error", "isError")
_CODE_KEYS = ("returncode", "return_code", "exit_code", "exitCode")
_STATUS_WORDS = {"error": True, "failed": True, "failure": True, "success": False, "ok": False}
_STATUSES_BY_NAME = {status.value: status for status in CallStatus}
_CODE = r"(?P<code>-?\d{1,10})"
_WALL_TIME = r"Wall time: (?P<seconds>\d{1,9}(?:\.\d+)?) seconds\n"
# All are anchored to an end of the result: a command's own output may quote any of them.
_WRAPPERS = (
    re.compile(rf"\s*<returncode>{_CODE}</returncode>\s*(?:<output>\n?)?"),  # mini-swe-agent
    re.compile(  # Codex
        rf"(?:Chunk ID: \w+\n)?{_WALL_TIME}Process exited with code {_CODE}\n"
        r"(?:Original token count: \d+\n)?(?:Output:\n?)?"
    ),
    re.compile(rf"(?:Error: )?Exit code:? {_CODE}(?:\n|$)(?:{_WALL_TIME})?(?:Output:\n?)?"),
)
_TRAILER = re.compile(
    rf"^(?:\[(?:The command completed|Command finished) with exit code|\[exit_code\]|Exit Code:|<exited with exit code)"
    rf" {_CODE}[.\]>]*(?:\n(?:\[|Signal:|Background PIDs:|Process Group PGID:).*)*\s*\Z",
    re.MULTILINE,
)
_REFUSALS = (
    "The user doesn't want to ",
    "[Request interrupted by user",
    "The user rejected permission",
    "exec command rejected by user",
    "patch rejected by user",
    "aborted by user",
    "[Operation Cancelled]",
)
_FAILURE = re.compile(
    r"<tool_use_error>|apply_patch verification failed|The last command <command>.{0,20000}?</command> timed out",
    re.DOTALL,
)
# Harbor converts these agents' logs, and keeps their words.
_BLOCKED_WORDINGS = tuple(module.BLOCKED_WORDINGS for module in (claude_code, codex, gemini, opencode))
_FAILURE_MARK = "[error] tool reported failure"
_EDITOR_FAILURE = re.compile(r"ERROR:\s|No replacement was performed|Your proposed edit has introduced new syntax")
_EDITOR_SUCCESS = re.compile(
    r"File created successfully at|The file .{1,500} has been (?:updated|edited)|Success\. Updated the following"
    r"|Here's the result of running `cat -n`"
)
_FILE_KINDS = (ToolKind.READ, ToolKind.WRITE, ToolKind.EDIT)


class _Report(NamedTuple):
    output: str
    code: int | None = None
    seconds: float | None = None
    was_run: bool = True


def finish_call(call: ToolCall, content: str, extras: Sequence[dict[str, Any]]) -> None:
    """Gives a call its output and status. `extras` are those of the result, the call and its step."""
    if exported_status := _STATUSES_BY_NAME.get(str(mapping(extras[0].get(OURS)).get("status"))):
        call.output = content
        call.status = exported_status
        return
    # What a read or a search returns is someone's file, whatever it looks like.
    report = _unwrapped(content) if call.kind in (ToolKind.SHELL, ToolKind.EDIT) else _Report(content)
    call.output = f"Exit code {report.code}\n{report.output}" if report.code else report.output
    if report.seconds is not None:
        call.duration_ms = round(report.seconds * 1000)
    nested = [mapping(extra.get(key)) for extra in extras for key in ("metadata", "tool_result_metadata")]
    call.status = _status(call.kind, content, report, [extra for extra in (*extras, *nested) if extra])


def is_command_result(message: str) -> bool:
    """Tells whether a user message is really a command's result, which is how some harnesses send one."""
    return bool(_WRAPPERS[0].match(message)) or "returncode" in json_object(message)


def _status(kind: ToolKind, content: str, report: _Report, extras: list[dict[str, Any]]) -> CallStatus:
    flags = [extra[key] for extra in extras for key in _ERROR_FLAGS if isinstance(extra.get(key), bool)]
    flags += [_STATUS_WORDS[word] for extra in extras if (word := str(extra.get("status"))) in _STATUS_WORDS]
    code = next((code for code in (report.code, *map(_code_in, extras)) if code is not None), None)
    if content.startswith(_REFUSALS) and False not in flags and code != 0:
        return CallStatus.REFUSED
    # With no flag, what a read or a search returns is a file that may begin with any words.
    may_be_error = any(flags) or (not flags and kind in (ToolKind.SHELL, ToolKind.EDIT, ToolKind.WRITE))
    if may_be_error and code != 0 and blocked_calls.is_blocked(content, *_BLOCKED_WORDINGS):
        return CallStatus.BLOCKED
    if not report.was_run:
        return CallStatus.UNKNOWN
    if any(flags):
        return CallStatus.FAILED
    if code == -1 and report.code is None:  # OpenHands' code for a command that is still running
        return CallStatus.UNKNOWN
    if code is not None:
        return CallStatus.FAILED if code else CallStatus.OK
    return CallStatus.OK if flags else _status_from_words(kind, content)


def _status_from_words(kind: ToolKind, content: str) -> CallStatus:
    """Returns the status of a call whose result has neither a flag nor an exit code."""
    is_file_tool = kind in _FILE_KINDS
    if _FAILURE.match(content) or content.rstrip().endswith(_FAILURE_MARK):
        return CallStatus.FAILED
    if is_file_tool and kind is not ToolKind.READ and _EDITOR_FAILURE.match(content):
        return CallStatus.FAILED
    if is_file_tool and content.startswith("ERROR:\nInvalid `"):
        return CallStatus.FAILED
    return CallStatus.OK if is_file_tool and _EDITOR_SUCCESS.match(content) else CallStatus.UNKNOWN


def _unwrapped(content: str) -> _Report:
    """Separates a command's output from the exit code and the time that a harness wrapped around it."""
    for pattern in _WRAPPERS:
        if found := pattern.match(content):
            output = content[found.end() :]
            seconds = found.groupdict().get("seconds")
            output = output.removesuffix("</output>") if "<output>" in found[0] else output
            return _Report(output, int(found["code"]), float(seconds) if seconds else None)
    # A harness may add a notice of its own after the object.
    fields = json_object(content) or json_object(content[: content.find("\n}") + 2])
    code = _code_in(fields)
    if code is None:
        code = _code_in(mapping(fields.get("metadata")))
    parts = [fields.get(key) for key in ("output", "output_head", "output_tail", "stdout", "stderr", "exception_info")]
    if code is not None and any(isinstance(part, str) for part in parts):
        output = "\n".join(part for part in parts if part and isinstance(part, str))
        # mini-swe-agent stops at its submit command, and logs that as -1.
        was_run = fields.get("exception_info") != "action was not executed"
        return _Report(output, code if was_run else None, was_run=was_run)
    if (found := _TRAILER.search(content, max(0, len(content) - 2000))) and found["code"] != "-1":
        return _Report(content, int(found["code"]))
    return _Report(content)


def _code_in(fields: dict[str, Any]) -> int | None:
    return next((fields[key] for key in _CODE_KEYS if type(fields.get(key)) is int), None)
