"""Gives Antigravity's tool calls their kinds, commands, paths and edits."""

import re
from typing import Any

import msgspec

from codeagent_eval.core.model.session import Replacement, ToolCall, ToolKind
from codeagent_eval.sources import jsonl, values

_NAMES = {
    ToolKind.SHELL: "run_command",
    ToolKind.READ: "view_file view_file_outline view_code_item read_notebook",
    ToolKind.WRITE: "write_to_file write_file",
    ToolKind.EDIT: "replace_file_content multi_replace_file_content edit_notebook",
    ToolKind.SEARCH: "list_dir find_by_name grep_search code_search codebase_search",
    ToolKind.WEB: "search_web read_url_content",
    ToolKind.DELEGATE: "invoke_subagent browser_subagent run_workflow",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_ENDS_TURN = ("ask_question", "notify_user")
_LABELS = ("toolAction", "toolSummary")
_CUT = re.compile(r"\n<truncated \d+ bytes>\Z")
_UNFINISHED_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{0,3})?\Z")
_OWN_NOTES = re.compile(r"[/\\]antigravity[\w-]*[/\\]brain[/\\][\w-]+[/\\][^/\\]+\.md\Z")
_ANY = msgspec.json.Decoder()


def plain_arguments(logged: object) -> dict[str, Any]:
    """Returns a call's arguments. `transcript.jsonl` holds each as JSON in a string, unlike the full transcript."""
    arguments = values.mapping(logged)
    if not all(isinstance(value, str) for value in arguments.values()):
        return arguments
    try:
        return {name: _decoded(value) for name, value in arguments.items()}
    except ValueError:
        return arguments


def kind_of(name: str, arguments: dict[str, Any]) -> ToolKind:
    if _OWN_NOTES.search(_text(arguments, "TargetFile") or ""):
        return ToolKind.OTHER  # Its plans and task lists are no change to the user's files.
    return _KINDS.get(name, ToolKind.OTHER)


def describe(call: ToolCall, arguments: dict[str, Any]) -> None:
    """Gives the call its arguments and what it acts on. Raises `ValueError` if they are nested too deeply."""
    jsonl.check_nesting(arguments)
    call.arguments = arguments
    for label in _LABELS:  # They go last, since a call with no command or path is shown by its first text.
        if label in arguments:
            arguments[label] = arguments.pop(label)
    call.ends_turn = call.ends_turn or call.name in _ENDS_TURN
    if call.kind is ToolKind.SHELL:
        call.command = _text(arguments, "CommandLine")
        call.folder = _text(arguments, "Cwd") or None
    elif call.kind in (ToolKind.READ, ToolKind.WRITE, ToolKind.EDIT):
        path = _text(arguments, "TargetFile") or _text(arguments, "AbsolutePath") or _text(arguments, "File")
        call.paths = (path,) if path else ()
    if call.kind is ToolKind.WRITE:
        call.appends = arguments.get("Append") is True
        content = _whole_text(arguments, "CodeContent")
        call.content = f"{content}\n" if content and not content.endswith("\n") else content  # as the tool writes it
    elif call.kind is ToolKind.EDIT:
        call.replacements = _replacements(arguments)


def _decoded(value: str) -> Any:
    """Decodes one argument. Of a text that was cut, it returns the start and the note on the cut."""
    cut = _CUT.search(value, max(0, len(value) - 40))
    if cut is None:
        return jsonl.decode(value, _ANY)
    start = value[: cut.start()]
    for candidate in (start, _UNFINISHED_ESCAPE.sub("", start)):
        try:
            return str(jsonl.decode(f'{candidate}"', _ANY)) + cut[0]
        except ValueError:
            continue
    return value


def _text(arguments: dict[str, Any], name: str) -> str | None:
    value = arguments.get(name)
    return value if isinstance(value, str) else None


def _whole_text(arguments: dict[str, Any], name: str) -> str | None:
    value = _text(arguments, name)
    return None if value is None or _CUT.search(value) else value


def _replacements(arguments: dict[str, Any]) -> tuple[Replacement, ...]:
    """Returns the edit's replacements, or none unless all of them are logged whole."""
    chunks = arguments.get("ReplacementChunks")
    found = []
    for chunk in map(values.mapping, chunks if isinstance(chunks, list) else [arguments]):
        old, new = _whole_text(chunk, "TargetContent"), _whole_text(chunk, "ReplacementContent")
        if old is None or new is None:
            return ()
        found.append(Replacement(old, new, chunk.get("AllowMultiple") is True))
    return tuple(found)
