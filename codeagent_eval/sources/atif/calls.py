"""Works out what a tool call does from its name and arguments, whichever harness made it."""

import re
from typing import Any

import msgspec

from codeagent_eval.core.model.session import Replacement, ToolCall, ToolKind
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.atif.records import Call
from codeagent_eval.sources.tools import kind_of, make_call
from codeagent_eval.sources.values import mapping, text

# Beyond the shared names. Whole names too, without case or punctuation.
_NAMES = {
    ToolKind.SHELL: "executebash bashcommand runbash runcommand executecommand runterminalcmd runterminalcommand "
    "runinterminal terminal executeshell shellexec",
    ToolKind.READ: "viewfile openfile fileread readtextfile",
    ToolKind.WRITE: "createfile writetofile filewrite",
    ToolKind.EDIT: "strreplace searchreplace replaceinfile applydiff fileedit",
    ToolKind.SEARCH: "findfile findfiles searchdir searchfile searchfiles filesearch listfiles codebasesearch rg",
    ToolKind.WEB: "browser browse fetch fetchurl websearchcall searchweb browsernavigate",
    ToolKind.DELEGATE: "delegate newtask",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
# Names that say too little without the right argument.
_SHELL_IF_COMMAND = {"run", "exec", "execute", "cmd", "command"}
_KIND_IF_PATH = {"view": ToolKind.READ, "open": ToolKind.READ, "create": ToolKind.WRITE, "insert": ToolKind.EDIT}
_EDITORS = {"strreplaceeditor", "strreplacebasededittool", "fileeditor", "texteditor", "editor"}
_EDITOR_COMMANDS = {**_KIND_IF_PATH, "write": ToolKind.WRITE, "str_replace": ToolKind.EDIT, "undo_edit": ToolKind.EDIT}
_PATH_KEYS = ("path", "file_path", "target_file", "filename", "file")
_FILE_KINDS = (ToolKind.READ, ToolKind.WRITE, ToolKind.EDIT)
_PUNCTUATION = re.compile(r"[_-]")
# How mini-swe-agent and SWE-agent hand in their work.
_SUBMIT = re.compile(r"""\becho ["']?(?:COMPLETE_TASK_AND_SUBMIT|MINI_SWE_AGENT)_FINAL_OUTPUT|\Asubmit(?: -f)?\s*\Z""")
_TASK_COMPLETE = re.compile(r'"(?:is_)?task_complete":\s*true|<task_complete>\s*true')
_JSON = msgspec.json.Decoder()


class ExportedCallFields(msgspec.Struct, omit_defaults=True):
    """Holds what our export says of a call. The optional fields are there only if the arguments do not give them."""

    kind: ToolKind
    duration_ms: int | None = None
    command: str | msgspec.UnsetType | None = msgspec.UNSET
    paths: tuple[str, ...] | msgspec.UnsetType = msgspec.UNSET
    content: str | msgspec.UnsetType | None = msgspec.UNSET
    appends: bool | msgspec.UnsetType = msgspec.UNSET
    replacements: tuple[Replacement, ...] | msgspec.UnsetType = msgspec.UNSET


def call_of(raw: Call, fallback_id: str, at: int | None) -> ToolCall:
    call_id = text(raw.tool_call_id) or fallback_id
    name = raw.function_name or "unknown"
    arguments = raw.arguments
    if isinstance(arguments, str):
        arguments = json_object(arguments) or arguments
    if exported := _exported_fields(raw):
        fields = {key: value for key, value in msgspec.structs.asdict(exported).items() if value is not msgspec.UNSET}
        return msgspec.structs.replace(make_call(call_id, name, arguments, at, exported.kind), **fields)
    call = make_call(call_id, name, arguments, at, _kind(name, mapping(arguments)))
    _fill_missing_fields(call)
    return call


def mark_closing(message: str, calls: list[ToolCall]) -> None:
    """Marks the calls that end a turn. Some harnesses end one with a command, and Terminus with a flag in the reply."""
    for call in calls:
        if call.command and _SUBMIT.search(call.command):
            call.ends_turn = True
    if calls and "task_complete" in message and _TASK_COMPLETE.search(message):
        calls[-1].ends_turn = True


def calls_in_message(message: str) -> list[Call]:
    """Returns the commands in a reply that Terminus logged as raw text, with no `tool_calls`."""
    if '"keystrokes"' not in message:
        return []
    commands = json_object(message[message.find("{") : message.rfind("}") + 1]).get("commands")
    listed = commands if isinstance(commands, list) else []
    return [
        Call(function_name="bash_command", arguments=command) for command in listed if "keystrokes" in mapping(command)
    ]


def json_object(source: str) -> dict[str, Any]:
    """Returns the JSON object that `source` holds, or else an empty one."""
    if not source.startswith("{"):
        return {}
    try:
        found = mapping(jsonl.decode(source, _JSON))
        jsonl.check_nesting(found)
    except ValueError:
        return {}
    return found


def _exported_fields(raw: Call) -> ExportedCallFields | None:
    try:
        return msgspec.convert(raw.ours, ExportedCallFields) if raw.ours else None
    except msgspec.ValidationError:
        return None


def _kind(name: str, arguments: dict[str, Any]) -> ToolKind:
    plain = _PUNCTUATION.sub("", name.lower().removeprefix("functions."))
    command = arguments.get("command") or arguments.get("cmd")
    if plain in _EDITORS:
        return _EDITOR_COMMANDS.get(text(command), ToolKind.OTHER)
    if "keystrokes" in arguments or (plain in _SHELL_IF_COMMAND and command):
        # With no keys, Terminus only waits.
        return ToolKind.SHELL if command or _first(arguments, "keystrokes") else ToolKind.OTHER
    if plain in _KIND_IF_PATH and _first(arguments, *_PATH_KEYS):
        return _KIND_IF_PATH[plain]
    return _KINDS.get(plain) or kind_of(plain)


def _fill_missing_fields(call: ToolCall) -> None:
    """Fills in what these harnesses keep under other argument names."""
    arguments = call.arguments
    if call.kind is ToolKind.SHELL and call.command is None:
        call.command = (_first(arguments, "keystrokes", "input", "script") or "").strip() or None
    if call.kind in _FILE_KINDS and not call.paths and (path := _first(arguments, *_PATH_KEYS)):
        call.paths = (path,)
    if call.kind is ToolKind.WRITE and call.content is None:
        call.content = _first(arguments, "file_text", "contents", "text")
    if call.kind is ToolKind.EDIT and not call.replacements and (old := _first(arguments, "old_str")):
        call.replacements = (Replacement(old, _first(arguments, "new_str") or ""),)


def _first(arguments: dict[str, Any], *keys: str) -> str | None:
    return next((arguments[key] for key in keys if isinstance(arguments.get(key), str)), None)
