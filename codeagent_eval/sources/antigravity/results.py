"""Reads a tool's status and output from the text that the model was shown."""

import re
from typing import NamedTuple

from codeagent_eval.core.model.session import CallStatus, ToolKind
from codeagent_eval.sources import values
from codeagent_eval.sources.antigravity.records import ERROR, Record

_TIMES = re.compile(r"(?:Created At: \S+\n?)?(?:Completed At: (\S+)\n?)?\s*")
_ERROR_HEADING = re.compile(r"Encountered error in (?:step|tool) execution: |Error invalid tool call: ")
_GUIDANCE = "\nGuidance: You are trying to correct"
_MAY_BE_DENIAL = re.compile(
    r"denied by |permission |user |matches |context cancel|step was |.{0,300}\bpermission check failed for ",
    re.I | re.S,
)
_BLOCKED = re.compile(
    r"denied by (?:pre-tool )?hook|(?:user-configured|system) (?:deny rule|policy)|permission denied for \w+\(", re.I
)
_REFUSED = re.compile(
    r"user denied permission|denied by user|user rejected|cancell?ed by user|user cancell?ed"
    r"|permission prompt for action",
    re.I,
)
_CHARACTERS_SEARCHED = 20_000
_STOPPED = ("CANCELED", "INTERRUPTED")
_EXIT = re.compile(
    r"The command (?:completed successfully|(?:failed with exit code:|exited with code) (-?\d{1,10}))\.?\n?"
)
_FIRST_HEADING = re.compile(r"(\t*)(Output|Stdout):\n\1?")  # Older versions indent it, and the line after it.
_VIEW = re.compile(
    r"File Path: .*\n(?:Total .*\n)*(Showing lines .*)\n(?:The following code has been modified.*\n)?((?s:.*))"
)
_END_OF_VIEW = "\nThe above content "
_EDIT_ADVICE = re.compile(
    r"\s?If relevant, proactively run terminal commands.*|\n\nPlease note that the above snippet.*\Z"
)


class Result(NamedTuple):
    status: CallStatus
    output: str
    ended_at: int | None = None


def result_of(record: Record, kind: ToolKind) -> Result:
    content = record.content or ""
    times = _TIMES.match(content)
    assert times
    body = content[times.end() :]
    ended_at = values.moment(times[1])
    heading = _ERROR_HEADING.match(body)
    if record.status in _STOPPED or body.startswith("Step was canceled"):
        return Result(CallStatus.REFUSED, body or record.error or "", ended_at)
    if heading or record.status in ("ERROR", "INVALID") or record.type == ERROR:
        error = record.error or body[heading.end() if heading else 0 :]
        return Result(_status_of_error(error), error.partition(_GUIDANCE)[0].strip(), ended_at)
    if record.status not in ("DONE", "CLEARED"):
        return Result(CallStatus.UNKNOWN, body)
    if kind is ToolKind.SHELL:
        return command_result(body, record.exit_code)._replace(ended_at=ended_at)
    if kind is ToolKind.READ:
        body = _file_view(body)
    elif kind in (ToolKind.WRITE, ToolKind.EDIT):
        body = _EDIT_ADVICE.sub("", body)
    return Result(CallStatus.OK, body, ended_at)


def command_result(body: str, exit_code: int | None = None) -> Result:
    """Reads a command's report. Its step is `DONE` whatever the exit code, which older versions give only in words."""
    stated = _EXIT.match(body)
    if stated:
        exit_code = int(stated[1] or 0)
        printed = _without_headings(body[stated.end() :]).replace("\r\n", "\n").rstrip()
        body = f"Exit code {exit_code}\n{printed}".rstrip() if exit_code else printed
    if exit_code is None:
        return Result(CallStatus.REFUSED if _REFUSED.match(body) else CallStatus.UNKNOWN, body)
    return Result(CallStatus.FAILED if exit_code else CallStatus.OK, body)


def _without_headings(streams: str) -> str:
    heading = _FIRST_HEADING.match(streams)
    if heading is None:
        return streams
    indent, printed = heading[1], streams[heading.end() :]
    if heading[2] == "Stdout":
        printed = printed.replace(f"\n{indent}Stderr:\n{indent}", "\n", 1).lstrip("\n")
    return printed


def _status_of_error(error: str) -> CallStatus:
    """Tells a denial from a failure, whose error may quote a denial's words from the call's arguments."""
    if not _MAY_BE_DENIAL.match(error):
        return CallStatus.FAILED
    if _REFUSED.search(error, 0, _CHARACTERS_SEARCHED):
        return CallStatus.REFUSED
    return CallStatus.BLOCKED if _BLOCKED.search(error, 0, _CHARACTERS_SEARCHED) else CallStatus.FAILED


def _file_view(body: str) -> str:
    """Returns the numbered lines of a file without the advice around them, and says so if they are only a part."""
    view = _VIEW.match(body)
    if view is None:
        return body
    lines, _, remark = view[2].partition(_END_OF_VIEW)
    return lines if remark.startswith("shows the entire") else f"{lines}\n\n{view[1]}"
