"""Lists what a session saw of its project's files and did to them, in order, with every secret masked."""

import posixpath
import re
import sys
from collections.abc import Collection, Iterable
from typing import NamedTuple

from codeagent_eval.analysis.changes.change import ChangeAction, Edit
from codeagent_eval.analysis.changes.commands import command_edits
from codeagent_eval.analysis.checks import runners
from codeagent_eval.analysis.context import DetectorContext as Studied
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.analysis.shell import ShellCommand, parse
from codeagent_eval.core.model.session import CallStatus, Session, ToolCall, ToolKind
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.lab.cases import meanings
from codeagent_eval.lab.cases.from_session import views
from codeagent_eval.lab.cases.from_session.project import Project
from codeagent_eval.lab.cases.from_session.views import FileView
from codeagent_eval.sources.registry import traits_of

_ARRANGE = ("mkdir", "chmod", "ln", "rmdir")
_PACKAGERS = ("npm", "npx", "pnpm", "yarn", "pip", "pip3", "uv", "cargo", "go", "poetry", "bundle")
_FETCHING = {"install", "i", "add", "init", "create", "new", "get", "sync"}
_GIT_FETCHING = {"clone", "pull", "merge"}
_WRITES_FILES = re.compile(r"""open\([^\n]*, *['"](?:w|a|r\+)|write_text\(|writeFile|\bsed -i""")


class FileSeen(NamedTuple):
    path: str
    view: FileView


class FileChanged(NamedTuple):
    """Records an edit by a tool whose effect can be worked out."""

    edit: Edit


class FileMoved(NamedTuple):
    source: str
    target: str


class ScriptRan(NamedTuple):
    """Records a script that changes files in ways that only running it will show."""

    script: str
    effects: list[Edit | FileMoved]
    folders: Collection[str] = ()
    """Its commands ran in these folders."""


class SessionScript(NamedTuple):
    step: int
    text: str
    commands: list[ShellCommand]
    folder: str
    has_failed: bool


# The workspace has no repository.
_WITHOUT_GIT = 'git() { case $1 in mv | rm) command "$@" ;; esac; }\n'
Event = FileSeen | FileChanged | ScriptRan


class Events:
    """Reads a session's calls, and collects the events on the project's files in `all`, up to a request's end."""

    def __init__(self, studied: Studied, scrubber: Scrubber, request: UserRequest, top: str | None = None) -> None:
        """`top` is that of the repository, if the paths are to be relative to it."""
        tested = {check.step for check in studied.work_log.checks}
        wanted = [
            step_call for step_call in studied.step_calls if step_call.step <= request.last or step_call.step in tested
        ]
        acts = [(step_call.step, scrubber.whole_call(step_call.call)) for step_call in wanted]
        acts = [(step, call) for step, call in acts if not call.status.is_denied]
        changed = [change.file.path for change in studied.work_log.work]
        changed += [path for _, call in acts if call.kind in (ToolKind.WRITE, ToolKind.EDIT) for path in call.paths]
        read = [path for _, call in acts if call.kind is ToolKind.READ for path in call.paths]
        self.project = Project(top or studied.session.project, changed, read, is_top=bool(top))
        self._agent = studied.session.agent
        self._scrubber = scrubber
        self.all: list[Event] = []
        self.scripts: list[SessionScript] = []
        self.outside: dict[str, None] = {}
        self.unfollowed: dict[str, None] = {}
        """These files were changed in a way that the log does not spell out."""
        self.overwritten: set[str] = set()
        self.left_out: list[str] = []
        """These commands fetch or generate files."""
        self._folder = (top and self.project.local(studied.session.project or ".")) or "."
        self._shows_numbers = False
        self._written: dict[str, str] = {}
        self._add_all(act for act in acts if act[0] < request.first)
        self.first_own = len(self.all)
        """The events from this position on are the request's own."""
        if top:  # The repository shows what came before.
            self.outside, self.unfollowed, self.left_out = {}, {}, []
        self._add_all(act for act in acts if request.first <= act[0] <= request.last)
        for step, call in acts:
            if step > request.last and call.command:
                self.scripts.append(self._script(step, call))

    def _add_all(self, acts: Iterable[tuple[int, ToolCall]]) -> None:
        for step, call in acts:
            self._add(step, call)

    def _folder_of(self, call: ToolCall) -> str:
        workdir = call.arguments.get("workdir")
        return (self.project.local(workdir) if isinstance(workdir, str) else None) or self._folder

    def _script(self, step: int, call: ToolCall) -> SessionScript:
        text = call.command or ""
        return SessionScript(step, text, parse(text), self._folder_of(call), call.status is CallStatus.FAILED)

    def _add(self, step: int, call: ToolCall) -> None:
        if edits := meanings.file_edits(call):
            if call.status is not CallStatus.FAILED:
                self._add_edits(call, edits, self._folder_of(call))
        elif call.command:
            self._add_script(call, self._script(step, call))
        elif call.kind is ToolKind.READ and call.status is not CallStatus.FAILED:
            view = views.by_tool(call, may_be_numbered=traits_of(self._agent).may_number_lines)
            # Among numbered files, a plain answer is the tool's own remark.
            if view and (view.is_numbered or not self._shows_numbers):
                self._shows_numbers = view.is_numbered
                self._add_view(call.paths[0], view, ".")

    def _add_view(self, written: str, view: FileView, folder: str) -> None:
        if (path := self.project.local(written, folder)) and path != ".":
            # Line numbers hide a secret whose name is on the line before it.
            text = self.project.in_file(self._scrubber.verbatim("\n".join(view.lines)))
            self.all.append(FileSeen(path, view._replace(lines=text.split("\n"))))

    def _add_edits(self, call: ToolCall, edits: list[Edit], folder: str) -> None:
        local = self.project.local
        in_file = self.project.in_file
        for edit in edits:
            if not (path := local(edit.path, folder)) or path == ".":
                self.outside[edit.path] = None
            elif not edit.is_exact and edit.action is not ChangeAction.DELETE:
                self.unfollowed[path] = None
            else:
                self.all.append(
                    FileChanged(Edit(path, edit.action, in_file(edit.old), in_file(edit.new), True, edit.times))
                )
                if edit.action is ChangeAction.WRITE:
                    self._written[path] = edit.new
                    if any(words in call.output[:400] for words in ("been updated", "overwrote")):
                        self.overwritten.add(path)
        for pair in meanings.renames(call):
            if (source := local(pair[0], folder)) and (target := local(pair[1], folder)):
                self.all.append(
                    ScriptRan(meanings.moving(source, target).input["command"], [FileMoved(source, target)])
                )

    def _add_script(self, call: ToolCall, script: SessionScript) -> None:
        self.scripts.append(script)
        commands = [command for command in script.commands if not command.is_captured]
        if call.status is CallStatus.OK and (shown := views.by_shell(commands, call.output)):
            self._add_view(*shown, script.folder)
        elif call.status is not CallStatus.FAILED or len(commands) > 1:
            self._add_effects(script, commands)
        if traits_of(self._agent).shell_keeps_folder and call.status is CallStatus.OK:
            for command in commands:
                if command.name == "cd" and command.operands:
                    self._folder = self.project.local(command.operands[0], self._folder) or "."

    def _add_effects(self, script: SessionScript, commands: list[ShellCommand]) -> None:
        effects = list[Edit | FileMoved]()
        folders = {script.folder}
        arranges = False
        self.left_out += [command.text for command in commands if _fetches(command)]
        for command in commands:
            if (folder := self.project.local(command.cwd or ".", script.folder)) is not None:
                own = self._own_program(command, folder)
                arranges |= command.name in _ARRANGE and all(
                    self.project.local(operand, folder) for operand in command.operands
                )
                arranges |= bool(_WRITES_FILES.search(own))
                effects += self._moves_of(command, folder) or self._edits_of(command, folder, own)
                folders.add(folder)
        reverts = [effect for effect in effects if isinstance(effect, Edit) and effect.action is ChangeAction.REVERT]
        self.all += map(FileChanged, reverts)
        if (effects := [effect for effect in effects if effect not in reverts]) or arranges:
            text = meanings.in_folder(self.project.in_command(script.text), script.folder)
            text = text if sys.platform == "darwin" else re.sub(r"""\bsed -i (?:''|"") """, "sed -i ", text)
            needs_git = any(command.name == "git" and command.args[:1] in (["mv"], ["rm"]) for command in commands)
            self.all.append(ScriptRan(_WITHOUT_GIT * needs_git + text, effects, folders))

    def _moves_of(self, command: ShellCommand, folder: str) -> list[FileMoved]:
        words = command.operands if command.name == "git" else [command.name, *command.operands]
        if len(words) != 3 or words[0] != "mv":
            return []
        source, target = (self.project.local(word, folder) for word in words[1:])
        if not (source and target and "." in posixpath.basename(source)) or "*" in source:
            return []
        is_into = words[2].endswith("/") or "." not in posixpath.basename(target) or target == "."
        return [FileMoved(source, posixpath.normpath(f"{target}/{posixpath.basename(source)}") if is_into else target)]

    def _edits_of(self, command: ShellCommand, folder: str, program: str) -> list[Edit]:
        edits = []
        for edit in command_edits(command, program or command.stdin or " ".join(command.args)):
            if path := self.project.local(edit.path, folder):
                edits.append(Edit(path, edit.action, edit.old, edit.new, edit.is_exact))
                if edit.action is ChangeAction.WRITE:
                    self._written[path] = edit.new
        return edits

    def _own_program(self, command: ShellCommand, folder: str) -> str:
        """Returns the text of the file that a command runs, if the agent wrote that file."""
        is_given_one = runners.is_interpreter(command.name) or command.name in ("bash", "sh")
        named = command.operands[0] if is_given_one and command.operands else command.program
        return self._written.get(self.project.local(named, folder) or "", "")


def _fetches(command: ShellCommand) -> bool:
    if command.name == "git":
        return not _GIT_FETCHING.isdisjoint(command.operands[:1])
    if command.name == "npx" and "create" in command.text:
        return True
    return command.name in _PACKAGERS and not _FETCHING.isdisjoint(command.operands[:1])


def scrubber_for(session: Session) -> Scrubber:
    shown = (views.by_tool(call, may_be_numbered=True) for call in session.calls if call.kind is ToolKind.READ)
    printed = (call.output for call in session.calls if call.command)
    return Scrubber(session, files=[*(view.text for view in shown if view), *printed])
