"""Follows what a shell script does to files."""

import posixpath
import re

from codeagent_eval.analysis.changes.change import ChangeAction, Edit
from codeagent_eval.analysis.changes.commands import command_edits, edits_in_place
from codeagent_eval.analysis.changes.earlier_calls import EarlierCalls
from codeagent_eval.analysis.changes.unlisted import Effect, command_effect
from codeagent_eval.analysis.checks import runners
from codeagent_eval.analysis.net_changes.events import Deleted, Event, Moved, Replaced, Seen, Unshown, Written
from codeagent_eval.analysis.net_changes.git_effects import GitEffects
from codeagent_eval.analysis.net_changes.scripts import call_folder, command_folder, commands_that_ran
from codeagent_eval.analysis.net_changes.tool_events import PathEvent, patch_events
from codeagent_eval.analysis.net_changes.workspace import Location, Workspace
from codeagent_eval.analysis.security.expansion import targets
from codeagent_eval.analysis.security.making import git_call
from codeagent_eval.analysis.security.options import has_option, operands
from codeagent_eval.analysis.shell import ShellCommand, program_name
from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.analysis.substrings import Texts
from codeagent_eval.analysis.work_log import only_looks
from codeagent_eval.core.model.changes import GapCause
from codeagent_eval.core.model.session import CallStatus

_GIT_REFUSED = re.compile(
    r"^(?:error: pathspec|error: Your local|fatal: (?:bad source|not under|pathspec|not a git))", re.MULTILINE
)
_GENERATED_FOLDER = re.compile(
    r"(?:^|/)(?:\.[^/]+|node_modules|dist|build|target|out|coverage|__pycache__|v?env|te?mp)(?:/|$)"
)
_ALSO_CHANGES = re.compile(r"\b(?:mv|clean|revert|cherry-pick|-exec)\b")
_LISTED_WORKTREE = re.compile(r"^worktree (.+)|^(\S.*?) +[0-9a-f]{7,} [\[(]", re.MULTILINE)
_GENERATED_FILE = re.compile(r"\.(?:db|sqlite3?|pid|sock|cache|tsbuildinfo|DS_Store|coverage)(?:-\w+)?$")
_VIEWERS = ("cat ", "sed ", "nl ", "head ", "tail ", "Get-Content ")


class ShellEffects:
    """Takes a session's scripts in order, and adds their events to the workspace."""

    def __init__(self, workspace: Workspace, earlier: EarlierCalls) -> None:
        self._workspace = workspace
        self._earlier = earlier
        self._git = GitEffects(workspace)
        self._views = Texts()
        """These are the commands that printed files, which shows that the files were there."""

    def run(self, step_call: StepCall) -> None:
        call = step_call.call
        script = call.command or ""
        if "worktree list" in script:
            self._note_worktrees(call.output)
        if only_looks(script) and not _ALSO_CHANGES.search(script):
            if call.status is CallStatus.OK and script.startswith(_VIEWERS) and "No such file" not in call.output:
                self._views.append(f"{script} ")
            return
        start = call_folder(call, self._workspace.places)
        for command in commands_that_ran(step_call):
            folder = command_folder(command, start, self._workspace.places)
            if command.name == "git":
                if not _GIT_REFUSED.search(call.output):
                    self._run_git(command, folder)
            elif command.name in ("rm", "unlink"):
                self._remove(targets(command), folder, is_recursive=has_option(command.args, "rR", "--recursive"))
            elif command.name in ("mv", "cp"):
                self._transfer(targets(command), folder, keeps_source=command.name == "cp")
            elif command.name in ("patch", "apply_patch"):
                self._patch(command, folder)
            else:
                self._run_program(command, folder)

    def add_events(self, events: list[PathEvent], folder: str) -> None:
        for word, event in events:
            location = self._workspace.locate(word, folder)
            if isinstance(event, Moved):
                self._workspace.move(location, self._workspace.locate(event.path, folder))
            else:
                self._workspace.add(location, event)

    def _note_worktrees(self, listing: str) -> None:
        places = self._workspace.places
        keys = [places.key("".join(groups).strip(), places.root) for groups in _LISTED_WORKTREE.findall(listing)]
        for key in keys if places.root in keys else ():
            self._workspace.add_worktree(key)

    def _run_git(self, command: ShellCommand, folder: str) -> None:
        verb, args = git_call(command)
        if verb == "apply":
            self._patch(command, folder)
        elif verb in ("rm", "mv") and not has_option(args, "n", "--cached", "--dry-run"):
            if verb == "rm":
                self._remove(operands(args), folder, is_recursive=has_option(args, "r"))
            else:
                self._transfer(operands(args), folder, keeps_source=False)
            self._git.run("add", ["--", *operands(args)], folder)
        else:
            self._git.run(verb, args, folder)

    def _patch(self, command: ShellCommand, folder: str) -> None:
        if has_option(command.args, "", "--check", "--dry-run", "--stat", "--cached"):
            return
        last = command.input or (command.args[-1] if command.args else "")
        patch = command.piped_text or (last if "\n" in last else self._text_at(last, folder)) or ""
        events = [] if has_option(command.args, "R", "--reverse") else patch_events(patch)
        self.add_events(events, folder)
        if not events:
            self._workspace.note_unlisted(GapCause.SCRIPT)

    def _remove(self, words: list[str], folder: str, *, is_recursive: bool) -> None:
        for location in (self._workspace.locate(word, folder) for word in words):
            files = [file for file in self._workspace.matching(location) if file.state.exists]
            for file in files:
                self._workspace.add(Location(file.state.path, file.checkout), Deleted())
            name = posixpath.basename(location.path)
            if files or not location.checkout or location.is_unknown or self._workspace.find(location):
                continue
            self._earlier.advance_to(self._workspace.step)
            if _GENERATED_FILE.search(name) or (self._earlier.made(name) and not self._workspace.was_read(location)):
                continue
            if not (location.is_pattern or (is_recursive and "." not in name[1:])):
                self._workspace.add(location, Deleted())
            elif not (_GENERATED_FOLDER.search(location.path) or location.is_temporary):
                self._workspace.note_unlisted(GapCause.SCRIPT)

    def _transfer(self, words: list[str], folder: str, *, keeps_source: bool) -> None:
        """Follows `mv` or `cp`, whose last word may be a file or a folder."""
        transfer = self._copy if keeps_source else self._workspace.move
        for word in words[:-1]:
            source = self._workspace.locate(word, folder)
            target = self._workspace.locate(words[-1], folder)
            name = posixpath.basename(source.path)
            if len(words) > 2 or words[-1].endswith("/") or self._is_folder(target, name):
                target = self._workspace.locate(f"{words[-1]}/{name}", folder)
            is_file = self._workspace.find(source) or self._workspace.was_read(source) or "." in name
            if is_file and not (source.is_pattern or source.is_unknown or target.is_unknown):
                transfer(source, target)
                continue
            for file in self._workspace.matching(source):
                if file.state.exists and not target.is_unknown:
                    within = posixpath.dirname if source.is_pattern else str
                    rest = file.state.path[len(within(source.path)) :].lstrip("/")
                    moved = target._replace(path=posixpath.join(within(target.path), rest))
                    transfer(source._replace(path=file.state.path), moved)
            if target.checkout and not _GENERATED_FOLDER.search(target.path):
                self._workspace.note_unlisted(GapCause.SCRIPT)

    def _copy(self, source: Location, target: Location) -> None:
        self._earlier.advance_to(self._workspace.step)
        if "/" in target.path and not self._workspace.find(target) and self._earlier.showed(target.path):
            self._workspace.add(target, Seen())
        self._workspace.copy(source, target)

    def _is_folder(self, target: Location, source_name: str) -> bool:
        if self._workspace.find(target) or self._workspace.was_read(target):
            return False
        has_no_ending = "." in source_name[1:] and "." not in posixpath.basename(target.path)
        return has_no_ending or not target.path or bool(self._workspace.matching(target))

    def _run_program(self, command: ShellCommand, folder: str) -> None:
        program, args = runners.launched(command)
        script = self._text_at(program, folder) if "." in program or "/" in program else None
        if script is None and runners.is_interpreter(program_name(program)):
            script = command.stdin or " ".join(command.args)
        for edit in command_edits(command, script):
            self._add_edit(edit, command, folder)
        if command_effect(command, program, args) is Effect.FORMAT:
            for location in (self._workspace.locate(word, folder) for word in operands(args)):
                if self._workspace.find(location):
                    self._workspace.add(location, Unshown(GapCause.FORMATTER))

    def _add_edit(self, edit: Edit, command: ShellCommand, folder: str) -> None:
        location = self._workspace.locate(edit.path, folder)
        file = self._workspace.find(location)
        event = _event_of(edit, command)
        if location.is_pattern or location.is_unknown:
            if edit.action is ChangeAction.EDIT and not command.outputs and not location.is_temporary:
                self._workspace.note_unlisted(GapCause.SCRIPT)
                for each in self._workspace.matching(location):
                    self._workspace.add(location._replace(path=each.state.path), event)
            return
        was_viewed = not file and f" {edit.path} " in self._views
        if command.name == "touch" and (file or was_viewed or self._workspace.was_read(location)):
            return
        if was_viewed:
            self._workspace.add(location, Seen())
        self._workspace.add(location, event)

    def _text_at(self, word: str, folder: str) -> str | None:
        file = self._workspace.find(self._workspace.locate(word, folder))
        return file.state.text if file else None


def _event_of(edit: Edit, command: ShellCommand) -> Event:
    is_write = edit.action is ChangeAction.WRITE
    if edits_in_place(command):
        return Unshown(GapCause.SCRIPT, command.text)
    printer = command.source if command.name == "tee" and command.stdin is None and command.source else command
    is_filled_in = printer.expansions or printer.substitutions or (printer.name == "printf" and "%" in edit.new)
    if not edit.is_exact or is_filled_in:
        return Unshown(GapCause.SCRIPT, edit.new, may_create=is_write)
    text = f"{edit.new}\n" if printer.name == "echo" and "-n" not in printer.args else edit.new
    return Written(text) if is_write else Replaced("", text)
