"""Translates Cursor's tools. The transcripts use the model's names for them, and the database the editor's own."""

from typing import Any

from codeagent_eval.core.model.session import FileReport, Step, ToolCall, ToolKind
from codeagent_eval.core.text import patches
from codeagent_eval.sources.building import SessionBuilder
from codeagent_eval.sources.tools import plain_name

_NAMES = {
    ToolKind.SHELL: "runterminalcmd runterminalcommandv2",
    ToolKind.READ: "readfilev2",
    ToolKind.EDIT: "strreplace multistrreplace searchreplace editfilev2 editnotebook reapply delete deletefile",
    ToolKind.SEARCH: "codebasesearch semanticsearch semanticsearchfull filesearch globfilesearch listdirv2 rg "
    "ripgreprawsearch",
    ToolKind.DELEGATE: "taskv2",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_DELETING = ("delete", "deletefile")
_USUAL_ARGUMENT_NAMES = {
    "target_file": "path",
    "targetFile": "path",
    "target_notebook": "path",
    "relativeWorkspacePath": "path",
    "contents": "content",
    "working_directory": "cwd",
    "is_background": "run_in_background",
    "isBackground": "run_in_background",
}


def add_call(builder: SessionBuilder, reply: Step, call_id: str, name: str, arguments: Any, at: int | None) -> ToolCall:
    """Adds a call whose arguments have the names that other agents use. Raises `ValueError` as the builder does."""
    if isinstance(arguments, dict) and not name.startswith("mcp"):
        arguments = {_USUAL_ARGUMENT_NAMES.get(key, key): value for key, value in arguments.items()}
    call = builder.add_call(reply, call_id, name, arguments, at, _KINDS.get(plain_name(name)))
    call.ends_turn |= plain_name(name) == "createplan"
    if plain_name(name) in _DELETING:
        call.reports = tuple(FileReport(path=path, existed=True, is_deleted=True) for path in call.paths)
    elif call.kind is ToolKind.EDIT and isinstance(patch := call.arguments.get("patch"), str):
        call.paths = tuple(patches.named_paths(patch)) or call.paths
    return call


def end_turn(builder: SessionBuilder) -> None:
    """Notes that the agent finished its turn. If it did so with a call and no closing words, it was not cut off."""
    if builder.steps and builder.steps[-1].calls:
        builder.steps[-1].calls[-1].ends_turn = True
