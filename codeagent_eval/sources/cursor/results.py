"""Reads the status and the output of a call in the database. Results are protobuf JSON, which leaves out zeros."""

import msgspec

from codeagent_eval.core.model.session import CallStatus, ToolCall, ToolKind
from codeagent_eval.sources import blocked_calls, values
from codeagent_eval.sources.cursor.records import Json, ToolData, object_in

_BLOCKED = blocked_calls.wordings(
    r"(?:Rejected: |Edit rejected: )?[^\n]{0,80} was blocked by a hook", r"(?:Read p|Write p|P)ermission denied: "
)
_TEXT_FIELDS = ("output", "contents", "resultForModel", "markdown")
_BACKGROUND_FIELDS = ("backgroundShellId", "isRunningInBackground", "poppedOutIntoBackground")
_ABORTED = "RUN_TERMINAL_COMMAND_ENDED_REASON_EXECUTION_ABORTED"


def outcome(call: ToolCall, tool: ToolData, result: Json) -> tuple[CallStatus, str]:
    if tool.status not in ("completed", "error", "cancelled") and tool.user_decision != "rejected":
        return CallStatus.UNKNOWN, ""  # What a running command has printed so far is not its result.
    output = _error_text(tool) or _output(call, tool, result)
    has_error = tool.status == "error" or bool(tool.error)
    shown_status = object_in(tool.additional_data).get("status")
    is_rejected = result.get("rejected") or "rejected" in (tool.user_decision, shown_status)
    if (has_error or is_rejected) and blocked_calls.is_blocked(output, _BLOCKED):
        return CallStatus.BLOCKED, output
    if is_rejected or tool.status == "cancelled" or result.get("endedReason") == _ABORTED:
        return CallStatus.REFUSED, output
    if has_error or result.get("applyFailed") or result.get("fileNonExistent"):
        return CallStatus.FAILED, output
    if call.kind is ToolKind.SHELL:
        return _command_status(call, result, shown_status), output
    return CallStatus.OK, output


def _command_status(call: ToolCall, result: Json, shown_status: object) -> CallStatus:
    """Cursor calls a command completed whatever its exit code was."""
    code = result.get("exitCodeV2", result.get("exitCode"))
    if shown_status == "cancelled" and not result.get("notInterrupted"):
        return CallStatus.REFUSED
    if code or shown_status == "error":
        return CallStatus.FAILED
    if call.arguments.get("run_in_background") or any(map(result.get, _BACKGROUND_FIELDS)):
        return CallStatus.UNKNOWN
    return CallStatus.OK if code == 0 or shown_status == "success" else CallStatus.UNKNOWN


def _error_text(tool: ToolData) -> str:
    error = object_in(tool.error)
    message = error.get("modelVisibleErrorMessage") or error.get("clientVisibleErrorMessage") or tool.error
    return values.text(message or None)


def _output(call: ToolCall, tool: ToolData, result: Json) -> str:
    for field in _TEXT_FIELDS:
        if isinstance(text := result.get(field), str):
            return text
    if result and call.kind in (ToolKind.SHELL, ToolKind.READ, ToolKind.EDIT, ToolKind.WRITE):
        return ""  # The rest is the editor's bookkeeping.
    if not tool.result or tool.result == "{}":
        return ""
    return tool.result if isinstance(tool.result, str) else msgspec.json.encode(tool.result).decode()
