"""Reads the tool calls of a session. One call of Cline's may run several commands or read several files.

Each of those has its own outcome, so each becomes a call of its own.
"""

import re
import shlex
from typing import Any

from codeagent_eval.core.model.session import CallStatus, FileReport, Replacement, Step, ToolCall, ToolKind
from codeagent_eval.core.text.patches import PlacedHunk
from codeagent_eval.sources import values
from codeagent_eval.sources.building import SessionBuilder
from codeagent_eval.sources.cline.denials import denial
from codeagent_eval.sources.cline.records import Block, content_text, parsed

_KINDS = {
    "run_commands": ToolKind.SHELL,
    "read_files": ToolKind.READ,
    "search_codebase": ToolKind.SEARCH,
    "fetch_web_content": ToolKind.WEB,
    "team_run_task": ToolKind.DELEGATE,
}
_HEREDOC = re.compile(r"""(?<!<)<<-?\s*["']?([\w./-]+)""")
_CREATED = "File created successfully"
_STILL_RUNNING = (
    "The user chose to proceed while the command",
    "The command was still starting or running",
    "[Command completion could not be observed",
)
Outcome = tuple[CallStatus, str]


class SessionCalls:
    """Adds calls to a builder, and gives them their results."""

    def __init__(self, builder: SessionBuilder) -> None:
        self._builder = builder
        self._parts: dict[str, list[str]] = {}
        """It maps the log's id of a call to the ids of the calls that were made from it."""

    def add(self, reply: Step, block: Block) -> None:
        """Adds the calls of a `tool_use` block. Raises `ValueError` if its arguments are nested too deeply."""
        given = parsed(block.input)
        kind = _KINDS.get(block.name)
        parts: list[Any] = []
        if kind is ToolKind.SHELL:
            parts = [{"command": command} for command in _commands(given)]
        elif kind is ToolKind.READ:
            parts = _files(given)
        elif "task" in values.mapping(given):
            parts = [{"task": given["task"]} | given]  # A call is described by its first argument.
        elif block.name == "editor":
            arguments = values.mapping(given)
            is_new_file = not arguments.get("old_text") and arguments.get("insert_line") is None
            kind = ToolKind.WRITE if is_new_file else ToolKind.EDIT
        ids = self._parts[block.id] = []
        for number, part in enumerate(parts or [given], 1):
            ids.append(block.id if number == 1 else f"{block.id}/{number}")
            call = self._builder.add_call(reply, ids[-1], block.name, part, reply.timestamp, kind)
            if block.name == "editor":
                _describe_edit(call)

    def end(self, block: Block, at: int | None) -> None:
        """Takes in a `tool_result` block."""
        ids = self._parts.pop(block.tool_use_id, [])
        outcomes = _outcomes(block)
        if len(outcomes) != len(ids):
            statuses = [status for status, _ in outcomes if status is not CallStatus.OK]
            together = statuses[0] if statuses else CallStatus.OK, "\n".join(output for _, output in outcomes)
            outcomes = [together] * len(ids)
        for call_id, (status, output) in zip(ids, outcomes, strict=True):
            call = self._builder.end_call(call_id, status, output, at)
            if call and call.name == "editor" and output.startswith(_CREATED):
                _describe_new_file(call)  # Cline ignores `old_text` if the file is missing.


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _commands(given: Any) -> list[str]:
    """Returns the commands, from any of the shapes that Cline accepts from a model."""
    listed = given.get("commands", given) if isinstance(given, dict) else given
    commands = []
    for item in _as_list(listed):
        fields = values.mapping(item)
        command = fields.get("command") or fields.get("cmd") or item
        if isinstance(command, str):
            words = fields.get("args")
            commands.append(shlex.join(map(str, [command, *words])) if words and isinstance(words, list) else command)
    return _with_heredocs_joined(commands)


def _with_heredocs_joined(commands: list[str]) -> list[str]:
    """Joins the lines of a here-document that the model sent as separate commands, as Cline does."""
    last_position = {command.strip(): position for position, command in enumerate(commands)}
    groups: list[list[str]] = []
    delimiter = None
    for position, command in enumerate(commands):
        if delimiter:
            groups[-1].append(command)
            if command.strip() == delimiter:
                delimiter = None
            continue
        groups.append([command])
        if (heredoc := _HEREDOC.search(command)) and last_position.get(heredoc[1], 0) > position:
            delimiter = heredoc[1]
    return ["\n".join(group) for group in groups]


def _files(given: Any) -> list[dict[str, Any]]:
    """Returns the arguments for each file that is read."""
    fields = values.mapping(given)
    listed = fields.get("files") or fields.get("file_paths") or fields.get("paths") or given
    files: list[dict[str, Any]] = []
    for item in _as_list(listed):
        if isinstance(item, str):
            files.append({"path": item})
        elif isinstance(item, dict) and files and item.keys() <= {"start_line", "end_line"}:
            files[-1] |= item  # Models sometimes put a file's range after it.
        elif isinstance(item, dict):
            files.append(item)
    return files


def _describe_edit(call: ToolCall) -> None:
    text = call.arguments.get("new_text")
    line = values.integer(call.arguments.get("insert_line"))
    if call.kind is ToolKind.WRITE:
        _describe_new_file(call)
    elif line and isinstance(text, str) and call.paths:
        call.replacements = (Replacement("", text),)
        hunk = PlacedHunk(line - 1, "", f"{text}\n")
        call.reports = (FileReport(path=call.paths[0], hunks=(hunk,), existed=True),)


def _describe_new_file(call: ToolCall) -> None:
    text = call.arguments.get("new_text")
    call.kind = ToolKind.WRITE
    call.replacements = ()
    call.content = text if isinstance(text, str) else None


def _outcomes(block: Block) -> list[Outcome]:
    """Returns the outcome of each operation. A failed one does not set `is_error`, but has `success` false."""
    content = parsed(block.content)
    if block.is_error:
        error = content_text(values.mapping(content).get("error") or block.content)
        return [(denial(error) or CallStatus.FAILED, error)]
    operations = _as_list(content)
    if operations and all(isinstance(item, dict) and "query" in item and "success" in item for item in operations):
        return [_operation_outcome(item) for item in operations]
    has_failed = values.mapping(content).get("finishReason") in ("error", "mistake_limit")
    return [(CallStatus.FAILED if has_failed else CallStatus.OK, content_text(block.content))]


def _operation_outcome(operation: dict[str, Any]) -> Outcome:
    output = content_text(operation.get("result"))
    error = content_text(operation.get("error"))
    if output.startswith(_STILL_RUNNING):
        return CallStatus.UNKNOWN, output
    if operation["success"]:
        return CallStatus.OK, output
    return denial(error) or CallStatus.FAILED, output if error in output else f"{error}\n{output}".rstrip()
