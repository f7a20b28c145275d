"""Gives a tool call its kind, command, paths and file change, whatever the agent calls them."""

import re
import shlex
from functools import lru_cache
from typing import Any

from codeagent_eval.core.model.session import Replacement, ToolCall, ToolKind
from codeagent_eval.core.model.summary import WaitingFor
from codeagent_eval.core.text import patches
from codeagent_eval.sources.jsonl import check_nesting

# Whole names, without case or underscores. Never substrings: `todo_write` writes no file.
_NAMES = {
    ToolKind.SHELL: "bash shell powershell shellcommand execcommand localshell mcpworkspacebash runshellcommand",
    ToolKind.READ: "read readfile notebookread readmanyfiles viewimage",
    ToolKind.WRITE: "write writefile append appendfile",
    ToolKind.EDIT: "edit editfile multiedit notebookedit replace applypatch patch",
    ToolKind.SEARCH: "glob grep ls list listdir listdirectory grepsearch grepfiles searchfilecontent",
    ToolKind.WEB: "webfetch mcpworkspacewebfetch websearch googlewebsearch",
    ToolKind.DELEGATE: "task agent spawnagent delegatetask workflow subagent invokeagent",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_CLOSING_NAMES = (
    "finish finishtask submit submitsolution submitanswer done complete completetask attemptcompletion finalanswer "
    "taskcomplete taskdone marktaskcomplete terminate"
)
_QUESTION_NAMES = "askuserquestion askquestion vscodeaskquestions askuser askfollowupquestion requestuserinput question"
WAITING_TOOLS = {
    "exitplanmode": WaitingFor.APPROVAL,
    "requestpermissions": WaitingFor.PERMISSION,
    **dict.fromkeys(_QUESTION_NAMES.split(), WaitingFor.ANSWER),
}
"""These tools hand the turn to the person. They are listed by their `plain_name`."""
_CLOSING = frozenset([*_CLOSING_NAMES.split(), *WAITING_TOOLS])
_PATH_KEYS = ("path", "file_path", "filePath", "absolute_path", "notebook_path")
# The words before a script: a shell, by its name or its path, and that shell's options.
_RUNS_A_SCRIPT = re.compile(
    r"(?:(?:[a-z]:|[\\/]).{0,260}[\\/]|[\\/])?"
    r"(?:[a-z]{0,3}sh(?:\.exe)? -l?c|(?:powershell|pwsh)(?:\.exe)?(?: -no\w+)* -c(?:ommand)?)",
    re.IGNORECASE,
)
_FILE_KINDS = (ToolKind.READ, ToolKind.WRITE, ToolKind.EDIT)


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """Returns a tool's name in the form that is the same for every agent's spelling of it."""
    return name.lower().replace("_", "")


@lru_cache(maxsize=1024)
def kind_of(name: str) -> ToolKind:
    return _KINDS.get(plain_name(name), ToolKind.OTHER)


def make_call(
    call_id: str, name: str, arguments: Any, started_at: int | None, kind: ToolKind | None = None
) -> ToolCall:
    """Returns a call with no result yet.

    `kind` overrides the kind that the name implies. Raises `ValueError` if the arguments are nested too deeply.
    """
    if not isinstance(arguments, dict):
        arguments = {} if arguments is None else {"input": arguments}
    check_nesting(arguments)
    kind = kind or kind_of(name)
    call = ToolCall(id=call_id, name=name, kind=kind, arguments=arguments, started_at=started_at)
    if kind is ToolKind.SHELL:
        call.command = _command(arguments)
        return call
    if kind is ToolKind.OTHER:
        call.ends_turn = plain_name(name) in _CLOSING
        return call
    if kind in _FILE_KINDS and (path := _text(arguments, *_PATH_KEYS)):
        call.paths = (path,)
    if kind is ToolKind.WRITE:
        call.content = _text(arguments, "content", "file_text")
        call.appends = name.lower().startswith("append")
    elif kind is ToolKind.EDIT:
        call.replacements = _replacements(arguments)
        if not call.paths:
            call.paths = tuple(patches.named_paths(_text(arguments, "input", "patch", "patchText") or ""))
    return call


def _command(arguments: dict[str, Any]) -> str | None:
    words = arguments.get("command")
    if not isinstance(words, list):
        return _text(arguments, "command", "cmd")
    words = list(map(str, words))
    return words[-1] if _RUNS_A_SCRIPT.fullmatch(" ".join(words[:-1])) else shlex.join(words)


def _text(arguments: dict[str, Any], *keys: str) -> str | None:
    """Returns the first of the named arguments that holds text. Empty text is returned only if there is no other."""
    found = None
    for key in keys:
        if key in arguments and isinstance(value := arguments[key], str):
            if value:
                return value
            found = value
    return found


def _replacements(arguments: dict[str, Any]) -> tuple[Replacement, ...]:
    """Returns the call's replacements, or none unless every edit is a plain replacement."""
    edits = arguments.get("edits")
    if not isinstance(edits, list):
        edits = [arguments]
    found = []
    for edit in edits:
        if not isinstance(edit, dict):
            return ()
        old = _text(edit, "old_string", "old_text", "old_str", "oldString", "oldText")
        new = _text(edit, "new_string", "new_text", "new_str", "newString", "newText")
        if old is None or new is None:
            return ()
        found.append(Replacement(old, new, bool(edit.get("replace_all") or edit.get("replaceAll"))))
    return tuple(found)
