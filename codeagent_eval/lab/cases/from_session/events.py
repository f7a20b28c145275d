"""What a session saw of its project's files and did to them, in order, with every secret masked."""

import posixpath
import re
import sys
from collections.abc import Collection
from typing import NamedTuple

from codeagent_eval.analysis.changes.change import ChangeAction, Edit
from codeagent_eval.analysis.changes.commands import command_edits
from codeagent_eval.analysis.checks import runners
from codeagent_eval.analysis.context import DetectorContext as Studied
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
    """By a tool whose effect can be worked out."""

    edit: Edit


class FileMoved(NamedTuple):
    source: str
    target: str


class ScriptRan(NamedTuple):
    """A script that changes files, in ways that only running it will show."""

    script: str
    effects: list[Edit | FileMoved]
    folders: Collection[str] = ()
    """Where its commands ran."""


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
    def __init__(self, studied: Studied, scrubber: Scrubber) -> None:
        acts = [(each.step, scrubber.whole_call(each.call)) for each in studied.step_calls]
        acts = [(step, call) for step, call in acts if not call.status.is_denied]
        changed = [each.file.path for each in studied.work_log.work]
        changed += [path for _, call in acts if call.kind in (ToolKind.WRITE, ToolKind.EDIT) for path in call.paths]
        read = [path for _, call in acts if call.kind is ToolKind.READ for path in call.paths]
        self.project, self._agent = Project(studied.session.project, changed, read), studied.session.agent
        self._scrubber = scrubber
        self.all: list[Event] = []
        self.scripts: list[SessionScript] = []
        self.outside: dict[str, None] = {}
        self.unfollowed: dict[str, None] = {}
        """Files that were changed in a way that the log does not spell out."""
        self.overwritten: set[str] = set()
        self.left_out: list[str] = []
        """Commands that fetch or generate files."""
        self._folder, self._shows_numbers = ".", False
        self._written: dict[str, str] = {}
        for step, call in acts:
            self._add(step, call)

    def _add(self, step: int, call: ToolCall) -> None:
        workdir = call.arguments.get("workdir")
        folder = (self.project.local(workdir) if isinstance(workdir, str) else None) or self._folder
        if edits := meanings.file_edits(call):
            if call.status is not CallStatus.FAILED:
                self._add_edits(call, edits, folder)
        elif call.command:
            self._add_script(
                call, SessionScript(step, call.command, parse(call.command), folder, call.status is CallStatus.FAILED)
            )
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
        local, in_file = self.project.local, self.project.in_file
        for each in edits:
            if not (path := local(each.path, folder)) or path == ".":
                self.outside[each.path] = None
            elif not each.is_exact and each.action is not ChangeAction.DELETE:
                self.unfollowed[path] = None
            else:
                self.all.append(
                    FileChanged(Edit(path, each.action, in_file(each.old), in_file(each.new), True, each.times))
                )
                if each.action is ChangeAction.WRITE:
                    self._written[path] = each.new
                if each.action is ChangeAction.WRITE and any(
                    it in call.output[:400] for it in ("been updated", "overwrote")
                ):
                    self.overwritten.add(path)
        for pair in meanings.renames(call):
            if (source := local(pair[0], folder)) and (target := local(pair[1], folder)):
                self.all.append(
                    ScriptRan(meanings.moving(source, target).input["command"], [FileMoved(source, target)])
                )

    def _add_script(self, call: ToolCall, script: SessionScript) -> None:
        self.scripts.append(script)
        commands = [each for each in script.commands if not each.is_captured]
        if call.status is CallStatus.OK and (shown := views.by_shell(commands, call.output)):
            self._add_view(*shown, script.folder)
        elif call.status is not CallStatus.FAILED or len(commands) > 1:
            self._add_effects(script, commands)
        for each in commands if traits_of(self._agent).shell_keeps_folder and call.status is CallStatus.OK else ():
            if each.name == "cd" and each.operands:
                self._folder = self.project.local(each.operands[0], self._folder) or "."

    def _add_effects(self, script: SessionScript, commands: list[ShellCommand]) -> None:
        effects, folders, arranges = list[Edit | FileMoved](), {script.folder}, False
        self.left_out += [each.text for each in commands if _fetches(each)]
        for command in commands:
            if (folder := self.project.local(command.cwd or ".", script.folder)) is not None:
                own = self._own_program(command, folder)
                arranges |= command.name in _ARRANGE and all(self.project.local(it, folder) for it in command.operands)
                arranges |= bool(_WRITES_FILES.search(own))
                effects += self._moves_of(command, folder) or self._edits_of(command, folder, own)
                folders.add(folder)
        reverts = [each for each in effects if isinstance(each, Edit) and each.action is ChangeAction.REVERT]
        self.all += map(FileChanged, reverts)
        if (effects := [each for each in effects if each not in reverts]) or arranges:
            text = meanings.in_folder(self.project.in_command(script.text), script.folder)
            text = text if sys.platform == "darwin" else re.sub(r"""\bsed -i (?:''|"") """, "sed -i ", text)
            needs_git = any(each.name == "git" and each.args[:1] in (["mv"], ["rm"]) for each in commands)
            self.all.append(ScriptRan(_WITHOUT_GIT * needs_git + text, effects, folders))

    def _moves_of(self, command: ShellCommand, folder: str) -> list[FileMoved]:
        words = command.operands if command.name == "git" else [command.name, *command.operands]
        if len(words) != 3 or words[0] != "mv":
            return []
        source, target = (self.project.local(each, folder) for each in words[1:])
        if not (source and target and "." in posixpath.basename(source)) or "*" in source:
            return []
        is_into = words[2].endswith("/") or "." not in posixpath.basename(target) or target == "."
        return [FileMoved(source, posixpath.normpath(f"{target}/{posixpath.basename(source)}") if is_into else target)]

    def _edits_of(self, command: ShellCommand, folder: str, program: str) -> list[Edit]:
        edits = []
        for each in command_edits(command, program or command.stdin or " ".join(command.args)):
            if path := self.project.local(each.path, folder):
                edits.append(Edit(path, each.action, each.old, each.new, each.is_exact))
                if each.action is ChangeAction.WRITE:
                    self._written[path] = each.new
        return edits

    def _own_program(self, command: ShellCommand, folder: str) -> str:
        """The text of the file that it runs, if the agent wrote that."""
        is_given_one = runners.is_interpreter(command.name) or command.name in ("bash", "sh")
        named = command.operands[0] if is_given_one and command.operands else command.program
        return self._written.get(self.project.local(named, folder) or "", "")


def _fetches(command: ShellCommand) -> bool:
    verbs = _GIT_FETCHING if command.name == "git" else _FETCHING if command.name in _PACKAGERS else set()
    return not verbs.isdisjoint(command.operands[:1]) or (command.name == "npx" and "create" in command.text)


def scrubber_for(session: Session) -> Scrubber:
    shown = (views.by_tool(each, may_be_numbered=True) for each in session.calls if each.kind is ToolKind.READ)
    printed = (each.output for each in session.calls if each.command)
    return Scrubber(session, files=[*(each.text for each in shown if each), *printed])
