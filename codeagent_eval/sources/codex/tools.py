"""Makes tool calls from what the model asked for, and from what Codex reports having run."""

import re
from contextlib import suppress
from typing import Any

import msgspec

from codeagent_eval.core.model.session import CallStatus, ToolCall, ToolKind
from codeagent_eval.core.text import patches
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.codex.records import Payload
from codeagent_eval.sources.codex.results import by_exit_code
from codeagent_eval.sources.tools import make_call

COMMAND_REPORTS = ("CommandExecution", "exec_command_end")
PATCH_REPORTS = ("FileChange", "patch_apply_end")
_ANY = msgspec.json.Decoder()
_PATCH_COMMAND = re.compile(r"\s*apply_?patch\s")
_STATUSES = {"completed": CallStatus.OK, "failed": CallStatus.FAILED, "declined": CallStatus.REFUSED}


def requested(call_id: str, request: Payload, at: int | None) -> ToolCall:
    """Returns the call that the model asked for. Raises `ValueError` if its arguments are nested too deeply."""
    if request.type == "web_search_call":
        action = request.action if isinstance(request.action, dict) else {}
        call = make_call(call_id, "web_search", {key: value for key, value in action.items() if key != "type"}, at)
        call.status = reported_status(request)
        return call
    if request.type == "local_shell_call":
        call = make_call(call_id, "local_shell", request.action, at)
    else:
        arguments = request.input if request.arguments is None else request.arguments
        if isinstance(request.arguments, str):
            with suppress(ValueError):  # the model can write invalid JSON, and the call then fails
                arguments = jsonl.decode(request.arguments, _ANY)
        name = request.name or "unknown"
        call = make_call(call_id, name, arguments, at, ToolKind.SHELL if name == "container.exec" else None)
    if call.command and _PATCH_COMMAND.match(call.command) and patches.is_envelope(call.command):
        # Models with no patch tool send their patches through the shell.
        words = call.arguments.get("command")
        script = str(words[-1]) if isinstance(words, list) else call.command
        call = make_call(call_id, call.name, patches.envelope_in(script) or script, at, ToolKind.EDIT)
    if call.kind is ToolKind.EDIT:
        content = patches.new_file_content(str(call.arguments.get("input")))
        if content is not None:
            call.kind = ToolKind.WRITE
            call.content = content
    return call


def reported(call_id: str, report: Payload, at: int | None) -> ToolCall:
    """Returns the call for a command or patch that the model did not call directly."""
    if report.type in COMMAND_REPORTS:
        return make_call(call_id, "exec_command", {"command": report.command}, at)
    changes: dict[str, Any] = report.changes if isinstance(report.changes, dict) else {}
    call = make_call(call_id, "apply_patch", {"changes": changes}, at)
    details = [change for change in changes.values() if isinstance(change, dict)]
    call.paths = (*changes, *(str(change["move_path"]) for change in details if change.get("move_path")))
    if len(changes) == len(details) == 1 and details[0].get("type") == "add":
        content = details[0].get("content")
        call.kind = ToolKind.WRITE
        call.content = content if isinstance(content, str) else None
    return call


def reported_status(report: Payload) -> CallStatus:
    status = _STATUSES.get(str(report.status), CallStatus.UNKNOWN)
    if status is CallStatus.REFUSED:
        return status
    if report.success is not None:
        return CallStatus.OK if report.success else CallStatus.FAILED
    return status if report.exit_code is None else by_exit_code(report.exit_code)
