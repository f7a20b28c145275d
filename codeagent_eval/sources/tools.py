"""Gives a tool call its kind, command, paths and file change, whatever the agent calls them."""

from functools import lru_cache
from typing import Any

from codeagent_eval.core.session import Replacement, ToolCall, ToolKind
from codeagent_eval.sources.jsonl import check_nesting

# Whole names, without case or underscores. Never substrings: `todo_write` writes no file.
_NAMES = {
    ToolKind.SHELL: "bash shell powershell",
    ToolKind.READ: "read readfile notebookread",
    ToolKind.WRITE: "write writefile append appendfile",
    ToolKind.EDIT: "edit editfile multiedit notebookedit",
    ToolKind.SEARCH: "glob grep ls listdirectory",
    ToolKind.WEB: "webfetch websearch",
    ToolKind.DELEGATE: "task agent spawnagent delegatetask workflow",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_PATH_KEYS = ("path", "file_path", "notebook_path")
_FILE_KINDS = (ToolKind.READ, ToolKind.WRITE, ToolKind.EDIT)


@lru_cache(maxsize=1024)
def kind_of(name: str) -> ToolKind:
    return _KINDS.get(name.lower().replace("_", ""), ToolKind.OTHER)


def make_call(call_id: str, name: str, arguments: Any, started_at: int | None) -> ToolCall:
    """A call with no result yet. Raises `ValueError` if the arguments are nested too deeply."""
    if not isinstance(arguments, dict):
        arguments = {} if arguments is None else {"input": arguments}
    check_nesting(arguments)
    call = ToolCall(id=call_id, name=name, kind=kind_of(name), arguments=arguments, started_at=started_at)
    if call.kind is ToolKind.SHELL:
        call.command = _text(arguments, "command")
    elif call.kind in _FILE_KINDS and (path := _text(arguments, *_PATH_KEYS)):
        call.paths = (path,)
    if call.kind is ToolKind.WRITE:
        call.content = _text(arguments, "content")
        call.appends = name.lower().startswith("append")
    elif call.kind is ToolKind.EDIT:
        call.replacements = _replacements(arguments)
    return call


def _text(arguments: dict[str, Any], *keys: str) -> str | None:
    values = [arguments[key] for key in keys if isinstance(arguments.get(key), str)]
    return next(filter(None, values), "") if values else None


def _replacements(arguments: dict[str, Any]) -> tuple[Replacement, ...]:
    """Empty unless every edit is a plain replacement."""
    edits = arguments.get("edits")
    found = []
    for edit in edits if isinstance(edits, list) else [arguments]:
        if not isinstance(edit, dict):
            return ()
        old, new = _text(edit, "old_string", "old_text"), _text(edit, "new_string", "new_text")
        if old is None or new is None:
            return ()
        found.append(Replacement(old, new, bool(edit.get("replace_all"))))
    return tuple(found)
