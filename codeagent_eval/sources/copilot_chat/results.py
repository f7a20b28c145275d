"""Works out how a call ended. VS Code marks every call complete, so the result's words and the view have to tell."""

import re
from typing import Any

from codeagent_eval.core.model.session import CallStatus, ToolCall, ToolKind
from codeagent_eval.sources import blocked_calls, values
from codeagent_eval.sources.copilot_chat.project import path_of
from codeagent_eval.sources.copilot_chat.view import ShownCall

BLOCKED_WORDINGS = blocked_calls.wordings("Tool execution denied: ", "POLICY_DENIED: ")
_REFUSED = ("The user chose to skip the tool call", "The user cancelled the tool call")
_ERRORS = ("ERROR while calling tool: ", "ERROR: Your input to the tool was invalid", 'ERROR: The tool "')
_EDIT_WORKED = re.compile(
    r"^(?:The following files were successfully edited:|The edit to .+ was applied successfully\.|File created at "
    r"|The notebook file was successfully edited)",
    re.MULTILINE,
)
_EDIT_FAILED = re.compile(r"^(?:String replacement failed|Applying patch failed)", re.MULTILINE)
_EXIT_CODE = re.compile(r"^Command exited with code (\d{1,10})\s*\Z", re.MULTILINE)
_TEST_COUNTS = re.compile(r"<summary passed=(\d{1,9}) failed=(\d{1,9}) />")
_COMMAND_NOTE = re.compile(
    r"Note: The tool simplified the command to `.*?`, and this is the output of running that command instead:\n",
    re.DOTALL,
)
_NO_OUTPUT = "\n\nCommand produced no output"
_TEXT_NODE = 2


def text_of(result: object) -> str:
    """Returns what the model was told, which is logged as plain parts or as a tree of prompt elements."""
    parts = values.mapping(result).get("content")
    texts = (values.mapping(part).get("value") for part in (parts if isinstance(parts, list) else ()))
    return "\n".join(text if isinstance(text, str) else _tree_text(text) for text in texts if text)


def _tree_text(tree: object) -> str:
    pieces: list[str] = []
    nodes: list[Any] = [values.mapping(tree).get("node")]
    while nodes:
        node = values.mapping(nodes.pop())
        if node.get("type") == _TEXT_NODE and (text := values.text(node.get("text"))):
            if node.get("lineBreakBefore") and pieces and not pieces[-1].endswith("\n"):
                pieces.append("\n")
            pieces.append(text)
        elif isinstance(children := node.get("children"), list):
            nodes += reversed(children)
    return "".join(pieces)


def finish(call: ToolCall, told: str | None, shown: ShownCall | None, *, is_over: bool) -> None:
    """Gives a call its result. `told` is what the model was told, and `is_over` is true if the agent went on."""
    call.output = told if told is not None else _shown_output(shown)
    if call.kind is ToolKind.SHELL:
        note = _COMMAND_NOTE.match(call.output)
        call.output = call.output[note.end() if note else 0 :].removeprefix(_NO_OUTPUT)
    call.status = _status(call, shown, is_over=is_over or told is not None)
    if shown and shown.data.command_line:
        state = shown.data.terminal_command_state
        call.command = shown.data.command_line.user_edited or call.command
        call.started_at = max(values.count(state.timestamp), call.started_at or 0) or None
        call.folder = path_of(shown.data.cwd) or None
        call.duration_ms = values.integer(state.duration)


def _shown_output(shown: ShownCall | None) -> str:
    if shown is None:
        return ""
    if text := shown.data.terminal_command_output.text:
        return text.replace("\r\n", "\n")
    parts = values.mapping(shown.result_details).get("output")
    if isinstance(parts, list):
        return "\n".join(values.text(part.get("value")) for part in map(values.mapping, parts) if part.get("isText"))
    return next((text for text in (shown.data.result, shown.result_error) if isinstance(text, str)), "")


def _status(call: ToolCall, shown: ShownCall | None, *, is_over: bool) -> CallStatus:
    if blocked_calls.is_blocked(call.output, BLOCKED_WORDINGS):
        return CallStatus.BLOCKED
    if call.output.startswith(_REFUSED) or (shown and shown.is_refused):
        return CallStatus.REFUSED
    if call.output.startswith(_ERRORS) or (shown and shown.has_error):
        return CallStatus.FAILED
    if call.kind is ToolKind.SHELL:
        return _command_status(call.output, shown)
    if call.kind in (ToolKind.EDIT, ToolKind.WRITE):
        if call.output:
            return CallStatus.OK if _EDIT_WORKED.search(call.output) else _unconfirmed_edit(call.output, shown)
        return CallStatus.OK if shown and shown.edited_paths else CallStatus.UNKNOWN
    return CallStatus.OK if is_over else CallStatus.UNKNOWN


def _unconfirmed_edit(output: str, shown: ShownCall | None) -> CallStatus:
    """Judges an edit whose result has none of the usual words for success."""
    is_applied = shown and shown.edited_paths and not _EDIT_FAILED.search(output)
    return CallStatus.OK if is_applied else CallStatus.FAILED


def _command_status(output: str, shown: ShownCall | None) -> CallStatus:
    """Returns no status for a command that still runs, or whose shell does not report exit codes to VS Code."""
    code = shown.data.terminal_command_state.exit_code if shown else None
    if code is None and (stated := _EXIT_CODE.search(output, max(0, len(output) - 100))):
        code = int(stated[1])
    if code is not None:
        return CallStatus.FAILED if code else CallStatus.OK
    if counts := _TEST_COUNTS.match(output):
        return CallStatus.FAILED if int(counts[2]) else CallStatus.OK
    return CallStatus.UNKNOWN
