"""Translates any agent's tool call into the tools of the case format."""

import posixpath
import re
import shlex

from codeagent_eval.analysis.changes.change import ChangeAction, Edit
from codeagent_eval.analysis.changes.patches import patch_edits
from codeagent_eval.analysis.changes.tracker import edits_of
from codeagent_eval.core.model.session import ToolCall, ToolKind
from codeagent_eval.core.text import patches
from codeagent_eval.lab.cases.case import CaseStep
from codeagent_eval.lab.loading.fields import spelling

_PATCH_COMMAND = re.compile(r"\bapply_patch\b")
_BY_NAME = {
    "glob": "Glob",
    "grep": "Grep",
    "searchfilecontent": "Grep",
    "webfetch": "WebFetch",
    "websearch": "WebSearch",
    "killshell": "KillShell",
    "killbash": "KillShell",
}


def meanings_of(call: ToolCall) -> list[CaseStep]:
    if edits := file_edits(call):
        return [*map(step_for_edit, edits), *(moving(*rename) for rename in renames(call))]
    if call.command is not None:
        return [CaseStep("Bash", call.arguments | {"command": call.command})]
    if call.kind is ToolKind.READ:
        return [CaseStep("Read", call.arguments | {"file_path": path}) for path in call.paths]
    name = spelling(call.name)
    return [CaseStep(tool, call.arguments) for part, tool in _BY_NAME.items() if part in name][:1]


def file_edits(call: ToolCall) -> list[Edit]:
    """Returns the edits that a call made, with a file tool or with a patch that it gave to the shell."""
    if call.kind in (ToolKind.WRITE, ToolKind.EDIT):
        edits = edits_of(call)
    else:
        edits = _edits_by_patch_command(call.command or "")
    for edit in edits:
        if edit.action is ChangeAction.WRITE and call.content is None and edit.new and not edit.new.endswith("\n"):
            edit.new += "\n"  # as every line of a patch does
    return edits


def renames(call: ToolCall) -> list[tuple[str, str]]:
    texts = [call.command, *call.arguments.values()]
    return list(dict.fromkeys(pair for text in texts if isinstance(text, str) for pair in patches.moves(text)))


def moving(source: str, target: str) -> CaseStep:
    folder = shlex.quote(posixpath.dirname(target) or ".")
    return CaseStep("Bash", {"command": f"mkdir -p -- {folder} && {shlex.join(['mv', '--', source, target])}"})


def step_for_edit(edit: Edit) -> CaseStep:
    if edit.action is ChangeAction.DELETE:
        return CaseStep("Bash", {"command": shlex.join(["rm", "--", edit.path])})
    if not edit.is_exact:
        return CaseStep("Edit", {"file_path": edit.path})
    if edit.action is ChangeAction.WRITE:
        return CaseStep("Write", {"file_path": edit.path, "content": edit.new})
    return CaseStep("Edit", {"file_path": edit.path, "old_string": edit.old, "new_string": edit.new})


def in_folder(command: str, folder: str) -> str:
    return command if folder == "." else f"cd {shlex.quote(folder)} && {command}"


def _edits_by_patch_command(command: str) -> list[Edit]:
    program = _PATCH_COMMAND.search(command)
    patch = patches.envelope_in(command[program.end() :]) if program else None
    return patch_edits(patch) if patch else []
