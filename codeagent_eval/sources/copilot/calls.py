"""Adds Copilot CLI's tool calls to a session, and works out how each one ended."""

import re
from contextlib import suppress
from typing import Any

import msgspec

from codeagent_eval.core.model.session import CallStatus, FileReport, Step, ToolCall, ToolKind
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.building import SessionBuilder
from codeagent_eval.sources.copilot.records import Data, Error, ShellState, ToolRequest
from codeagent_eval.sources.values import mapping

_KINDS = {
    "view": ToolKind.READ,
    "create": ToolKind.WRITE,
    "str_replace": ToolKind.EDIT,
    "insert": ToolKind.EDIT,
    "rg": ToolKind.SEARCH,
}
_EDITOR = "str_replace_editor"  # Early versions have this one tool for files, whose `command` is one of the above.
_SHELL_POLLS = ("read_bash", "write_bash", "read_powershell", "write_powershell")
_EXITED = re.compile(r"\n?<(?:shellId: \S+ completed|[^<>\n]*exited) with exit code (-?\d{1,12})>\s*\Z")
_RUNNING = re.compile(
    r"<(?:detached )?command (?:started in (?:detached )?background )?with (?:shellId|sessionId|id): ([^\s>]+)"
    r"[^<>]*>\s*\Z"
)
_FOOTER_LENGTH = 1000
_ANY = msgspec.json.Decoder()


class Calls:
    """Follows one agent's calls from the request to the result."""

    def __init__(self, builder: SessionBuilder) -> None:
        self._builder = builder
        self._unanswered: dict[str, ToolCall] = {}
        self._denials: dict[str, CallStatus] = {}
        self._running: dict[str, str] = {}
        """It maps the id of a shell to the id of the call whose command is still running in it."""

    def add(self, reply: Step, request: ToolRequest, at: int | None) -> ToolCall:
        """Adds a call. Raises `ValueError` if its arguments are nested too deeply."""
        arguments = _decoded(request.arguments)
        name = str(mapping(arguments).get("command")) if request.name == _EDITOR else request.name
        kind = ToolKind.OTHER if request.mcp_server_name else _KINDS.get(name)
        call = self._builder.add_call(reply, request.tool_call_id, request.name, arguments, at, kind)
        self._unanswered[request.tool_call_id] = call
        return call

    def start(self, call_id: str, at: int | None) -> bool:
        """Notes when a call began to run, and tells whether a reply asked for it."""
        if call := self._unanswered.get(call_id):
            call.started_at = at or call.started_at
        return call is not None

    def note_permission(self, data: Data, at: int | None) -> None:
        """Notes the answer to a request for permission. The time spent waiting for it is not the call's own."""
        answer = (data.result and data.result.kind) or ""
        call_id = data.tool_call_id or ""
        if answer.startswith("approved"):
            self.start(call_id, at)
        elif answer in ("denied-interactively-by-user", "cancelled"):
            is_by_person = data.decision_source in (None, "human_response")
            self._denials[call_id] = CallStatus.REFUSED if is_by_person else CallStatus.BLOCKED
        elif answer.startswith("denied"):
            self._denials[call_id] = CallStatus.BLOCKED

    def end(self, data: Data, at: int | None) -> None:
        call_id = data.tool_call_id or ""
        self._unanswered.pop(call_id, None)
        error = data.error if isinstance(data.error, Error) else Error(data.error)
        output = (data.result and data.result.content) or error.message or ""
        status = self._denials.pop(call_id, None) or _status(data.success, error)
        call = self._builder.end_call(call_id, status, output, at)
        if call is None or status is not CallStatus.OK:
            return
        if call.kind is ToolKind.SHELL:
            self._end_command(call_id, call, data.shell_execution)
        elif call.name in _SHELL_POLLS:
            exit_code, printed = _split_exit_code(output, data.shell_execution)
            self.update_shell(ShellState(call.arguments.get("shellId"), exit_code), printed, at)
        elif call.name == "create" and call.paths and call.content is not None:  # It never overwrites a file.
            call.reports = (FileReport(path=call.paths[0], after=call.content, existed=False),)

    def update_shell(self, shell: ShellState, printed: str, at: int | None) -> None:
        """Gives what became of a background command to the call that started it. Looking at it has not failed."""
        call_id = self._running.get(str(shell.shell_id))
        if call_id is None:
            return
        call = self._builder.calls[call_id]
        if printed:
            call.output += f"\n{printed}"
        if shell.exit_code is not None and call.status is CallStatus.UNKNOWN:
            self._builder.end_call(call_id, _by_exit_code(shell.exit_code), call.output, at)

    def interrupt(self) -> None:
        """Marks the calls that have no result as stopped by the user, since the log never gives them one."""
        for call in self._unanswered.values():
            call.status = CallStatus.REFUSED
        self.abandon()

    def refuse(self, call_id: str) -> None:
        """Marks a call that never ran, because the user left without answering its request for permission."""
        if call := self._unanswered.pop(call_id, None):
            call.status = CallStatus.REFUSED

    def abandon(self) -> None:
        """Forgets the calls that have no result, so that a later interruption is not taken for theirs."""
        self._unanswered.clear()

    def _end_command(self, call_id: str, call: ToolCall, shell: ShellState | None) -> None:
        """Sets a command's status by its exit code. The log calls every command that could be started a success."""
        exit_code, printed = _split_exit_code(call.output, shell)
        if exit_code is not None:
            call.status = _by_exit_code(exit_code)
            call.output = call.output if exit_code else printed
        elif running := _RUNNING.search(call.output[-_FOOTER_LENGTH:]):
            call.status = CallStatus.UNKNOWN
            self._running[running[1]] = call_id


def _decoded(arguments: Any) -> Any:
    """Returns the arguments as an object, if they were logged as its JSON text."""
    if isinstance(arguments, str) and arguments.startswith("{"):
        with suppress(ValueError):
            return jsonl.decode(arguments, _ANY)
    return arguments


def _status(success: bool | None, error: Error) -> CallStatus:
    if success is not False:
        return CallStatus.OK if success else CallStatus.UNKNOWN
    if error.code == "rejected" or (error.message or "").startswith("The user rejected"):
        return CallStatus.REFUSED
    return CallStatus.BLOCKED if error.code == "denied" else CallStatus.FAILED


def _split_exit_code(output: str, shell: ShellState | None) -> tuple[int | None, str]:
    """Returns a command's exit code if it has ended, and its output without the line that gives the code."""
    footer = _EXITED.search(output, max(0, len(output) - _FOOTER_LENGTH))
    printed = output[: footer.start()] if footer else output
    if shell and shell.exit_code is not None:
        return shell.exit_code, printed
    return (int(footer[1]) if footer else None), printed


def _by_exit_code(exit_code: int) -> CallStatus:
    return CallStatus.FAILED if exit_code else CallStatus.OK
