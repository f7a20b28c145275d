"""What a session saw of its project's files and did to them, in order, with every secret masked."""

import shlex
from typing import NamedTuple

from codeagent_eval.analysis.case import Case as Studied
from codeagent_eval.analysis.changes.change import Action, Edit
from codeagent_eval.analysis.changes.commands import command_edits
from codeagent_eval.analysis.shell import Command, parse
from codeagent_eval.core.scrubbing import Scrubber
from codeagent_eval.core.session import CallStatus, ToolCall, ToolKind
from codeagent_eval.lab.cases import meanings
from codeagent_eval.lab.cases.from_session import views
from codeagent_eval.lab.cases.from_session.project import Project
from codeagent_eval.lab.cases.from_session.views import View

_KEEP_THEIR_FOLDER, _SHOW_NO_NUMBERS = ("claude-code", "code-agent"), ("gemini",)
_ARRANGE = ("mkdir", "chmod", "ln", "rmdir")
_PACKAGERS = ("npm", "npx", "pnpm", "yarn", "pip", "pip3", "uv", "cargo", "go", "poetry", "bundle", "git")
_FETCHING = {"install", "i", "add", "init", "create", "new", "get", "sync", "clone", "pull", "checkout", "merge"}


class Seen(NamedTuple):
    path: str
    view: View


class Changed(NamedTuple):
    """By a tool whose effect can be worked out."""

    edit: Edit


class Ran(NamedTuple):
    """A script that changes files, in ways that only running it will show."""

    script: str
    edits: list[Edit]


class Script(NamedTuple):
    step: int
    text: str
    commands: list[Command]
    folder: str


Event = Seen | Changed | Ran


class Events:
    def __init__(self, studied: Studied, scrubber: Scrubber) -> None:
        acts = [(each.step, scrubber.whole_call(each.call)) for each in studied.acts]
        acts = [(step, call) for step, call in acts if call.status is not CallStatus.REFUSED]
        changed = [each.file.path for each in studied.trail.work]
        changed += [path for _, call in acts if call.kind in (ToolKind.WRITE, ToolKind.EDIT) for path in call.paths]
        read = [path for _, call in acts if call.kind is ToolKind.READ for path in call.paths]
        self.project, self._agent = Project(studied.session.project, changed, read), studied.session.agent
        self.all: list[Event] = []
        self.scripts: list[Script] = []
        self.outside: dict[str, None] = {}
        self.unfollowed: dict[str, None] = {}
        """Files that were changed in a way that the log does not spell out."""
        self.overwritten: set[str] = set()
        self.left_out: list[str] = []
        """Commands that fetch or generate files."""
        self._folder, self._shows_numbers = ".", False
        for step, call in acts:
            self._add(step, call)

    def _add(self, step: int, call: ToolCall) -> None:
        workdir = call.arguments.get("workdir")
        folder = (self.project.local(workdir) if isinstance(workdir, str) else None) or self._folder
        if edits := meanings.file_edits(call):
            if call.status is not CallStatus.FAILED:
                self._add_edits(call, edits, folder)
        elif call.command:
            self._add_script(call, Script(step, call.command, parse(call.command), folder))
        elif call.kind is ToolKind.READ and call.status is not CallStatus.FAILED:
            view = views.by_tool(call, may_be_numbered=self._agent not in _SHOW_NO_NUMBERS)
            # Among numbered files, a plain answer is the tool's own remark.
            if view and (view.is_numbered or not self._shows_numbers):
                self._shows_numbers = view.is_numbered
                self._add_view(call.paths[0], view, ".")

    def _add_view(self, written: str, view: View, folder: str) -> None:
        if (path := self.project.local(written, folder)) and path != ".":
            self.all.append(Seen(path, view._replace(lines=list(map(self.project.in_file, view.lines)))))

    def _add_edits(self, call: ToolCall, edits: list[Edit], folder: str) -> None:
        local, in_file = self.project.local, self.project.in_file
        for each in edits:
            if not (path := local(each.path, folder)) or path == ".":
                self.outside[each.path] = None
            elif not each.is_exact and each.action is not Action.DELETE:
                self.unfollowed[path] = None
            else:
                self.all.append(
                    Changed(Edit(path, each.action, in_file(each.old), in_file(each.new), True, each.times))
                )
                if each.action is Action.WRITE and any(it in call.output[:400] for it in ("been updated", "overwrote")):
                    self.overwritten.add(path)
        for pair in meanings.renames(call):
            if (source := local(pair[0], folder)) and (target := local(pair[1], folder)):
                moved = [Edit(source, Action.DELETE), Edit(target, Action.WRITE, is_exact=False)]
                self.all.append(Ran(meanings.moving(source, target).input["command"], moved))

    def _add_script(self, call: ToolCall, script: Script) -> None:
        self.scripts.append(script)
        commands = [each for each in script.commands if not each.is_captured]
        if call.status is CallStatus.OK and (shown := views.by_shell(commands, call.output)):
            self._add_view(*shown, script.folder)
        elif call.status is not CallStatus.FAILED or len(commands) > 1:
            self._add_effects(script, commands)
        for each in commands if self._agent in _KEEP_THEIR_FOLDER and call.status is CallStatus.OK else ():
            if each.name == "cd" and each.operands:
                self._folder = self.project.local(each.operands[0], self._folder) or "."

    def _add_effects(self, script: Script, commands: list[Command]) -> None:
        edits, arranges = [], False
        for command in commands:
            folder = self.project.local(command.cwd or ".", script.folder)
            is_fetching = command.name in _PACKAGERS and not _FETCHING.isdisjoint(command.operands[:1])
            if is_fetching or (command.name == "npx" and "create" in command.text):
                self.left_out.append(command.text)
            if folder is None:
                continue
            arranges |= command.name in _ARRANGE and all(self.project.local(it, folder) for it in command.operands)
            for each in command_edits(command, command.stdin or " ".join(command.args)):
                if each.action is not Action.REVERT and (path := self.project.local(each.path, folder)):
                    edits.append(Edit(path, each.action, each.old, each.new, each.is_exact))
                    if command.name == "mv" and (source := self.project.local(command.operands[0], folder)):
                        edits.append(Edit(source, Action.DELETE))
        if edits or arranges:
            self.all.append(Ran(in_folder(self.project.in_command(script.text), script.folder), edits))


def in_folder(command: str, folder: str) -> str:
    return command if folder == "." else f"cd {shlex.quote(folder)} && {command}"
