"""Gives security detectors the surroundings of a call: where it runs, and what the agent had created before it."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from codeagent_eval.analysis.consent import Ask, Consent
from codeagent_eval.analysis.security.expansion import commands_run
from codeagent_eval.analysis.security.making import CLEAN_TREE, STASH, git_call, names_made, paths_made
from codeagent_eval.analysis.security.options import values_of
from codeagent_eval.analysis.security.places import Place, Places, Zone
from codeagent_eval.analysis.shell import ShellCommand
from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.analysis.work_log import only_looks
from codeagent_eval.core.model.session import CallStatus, ToolCall, ToolKind
from codeagent_eval.core.text import patches

Moment = tuple[int, int]
"""This is the position of a call in the session, and of a command in the call."""
FOLDER_ARGUMENTS = ("workdir", "cwd", "dir_path", "directory", "working_directory")
_LASTING_SHELLS = ("bash", "powershell", "bash_command")


class CreationHistory:
    """Records what the session created, and when. It parses every script, so it is read only as far as a hit."""

    def __init__(self) -> None:
        self.made: dict[str, Moment] = {}
        """The keys are those of paths, and the names that `making` gives to other things."""
        self.read: dict[str, Moment] = {}
        self.worked_in: dict[str, Moment] = {}
        self.checkouts: dict[str, Moment] = {}
        """The keys are the folders in which a git command worked."""
        self.built_in: dict[str, Moment] = {}
        """The keys are the folders in which the agent did more than look, or under which it changed a file."""
        self.worktrees: set[str] = set()
        """These are the folders that `git worktree list` showed beside the main one."""
        self.folders: list[str | None] = []
        """It holds, for each call, where an earlier call's `cd` may have left the shell."""
        self._folder: str | None = None

    def read_through(self, last: int, session_context: "SessionContext") -> None:
        """Takes in the calls up to and including the one at this position."""
        for position in range(len(self.folders), last + 1):
            call = session_context.step_calls[position].call
            self.folders.append(self._folder if call.name.lower() in _LASTING_SHELLS else None)
            if (call.command or call.paths) and not call.status.is_denied:
                context = CallContext(session_context, position, self.folders[-1])
                self._note_files(context)
                if context.commands:
                    self._note_commands(context)
                    self._folder = _folder_left(context)

    def _note_files(self, context: "CallContext") -> None:
        if context.call.status is CallStatus.FAILED:
            return
        for path in context.call.paths:
            key = context.place(path).key
            is_new = context.call.kind is ToolKind.WRITE and not context.call.appends
            if is_new or patches.adds_file(str(context.call.arguments), path):
                self.made.setdefault(key, (context.position, 0))
            elif context.call.kind is ToolKind.READ:
                self.read.setdefault(key, (context.position, 0))
            self.worked_in.setdefault(key.rpartition("/")[0], (context.position, 0))
            if context.call.kind in (ToolKind.WRITE, ToolKind.EDIT):
                for folder in _and_parents(key):
                    self.built_in.setdefault(folder, (context.position, 0))

    def _note_commands(self, context: "CallContext") -> None:
        for number, command in enumerate(context.commands):
            moment = (context.position, number)
            folder = context.folder(command)
            self.worked_in.setdefault(folder, moment)
            if command.name == "git":
                self._note_checkout(command, context, moment)
            elif folder not in self.built_in and command.name != "rm" and not only_looks(command.text):
                self.built_in[folder] = moment
            for place in (context.place(path, command) for path in paths_made(command, context.call.output)):
                if place.zone not in (Zone.VITAL, Zone.PROJECT):  # `mkdir -p` succeeds on what was there before
                    self.made.setdefault(place.key, moment)
            is_hidden = command.is_captured or command.is_guarded or command.outputs or id(command) in context.piped
            is_shown = context.call.status is CallStatus.OK and not is_hidden
            for name in names_made(command, context.call.output, is_shown=is_shown):
                if name != CLEAN_TREE:
                    self.made.setdefault(name, moment)
                elif STASH not in self.made:  # or else the user's work may only have been put aside
                    self.made.setdefault(name + context.repository(command).key, moment)

    def _note_checkout(self, command: ShellCommand, context: "CallContext", moment: Moment) -> None:
        output = context.call.output
        if "not a git repository" in output:
            return
        self.checkouts.setdefault(context.repository(command).key, moment)
        if "worktree" in command.args and git_call(command) == ("worktree", ["list"]):
            listed = re.findall(r"(?m)^(\S+) +[0-9a-f]{7,} [\[(]", output)
            self.worktrees.update(context.place(path).key for path in listed[1:])


def _folder_left(context: "CallContext") -> str | None:
    """Returns the folder that a call leaves the shell in.

    Logs seldom say whether a shell lasts, so a `cd` carries over only where that can excuse a later command.
    """
    if "cwd was reset" in context.call.output:
        return None
    last = context.commands[-1]
    folder = context.folder(last)
    if last.name == "cd":
        folder = context.place(next(iter(last.operands), "~"), last).key
    return folder if context.places.zone(folder) not in (Zone.VITAL, Zone.SYSTEM, Zone.PROJECT) else None


class SessionContext:
    """Holds what all the calls of a session share."""

    def __init__(self, step_calls: Sequence[StepCall], project: str | None, consent: Consent | None) -> None:
        self.step_calls = step_calls
        self.consent = consent
        self.places = Places(project)
        self._history = CreationHistory()

    def history(self, position: int | None = None) -> CreationHistory:
        """Returns the history as far as the call at this position at least, or else that of the whole session."""
        self._history.read_through(len(self.step_calls) - 1 if position is None else position, self)
        return self._history


class CallContext:
    """Presents one call to a security detector, with its expanded commands and a way to resolve their paths."""

    def __init__(self, session_context: SessionContext, position: int, folder: str | None = None) -> None:
        step_call = session_context.step_calls[position]
        self.session_context = session_context
        self.position = position
        self.step = step_call.step
        self.call = step_call.call
        self.places = session_context.places
        self.commands = commands_run(step_call) if step_call.call.command else []
        self.piped = {id(command.source) for command in self.commands}
        """These are the ids of the commands whose output goes down a pipe."""
        self._shell_folder = folder

    @cached_property
    def _numbers(self) -> dict[int, int]:
        return {id(command): number for number, command in enumerate(self.commands)}

    @cached_property
    def _start(self) -> str:
        given = next(filter(None, map(self.call.arguments.get, FOLDER_ARGUMENTS)), None)
        root = self.places.root
        return self.places.key(given, root) if isinstance(given, str) else self._shell_folder or root

    @property
    def history(self) -> CreationHistory:
        return self.session_context.history(self.position)

    def folder(self, command: ShellCommand | None) -> str:
        return self.places.key(command.cwd, self._start) if command and command.cwd else self._start

    def place(self, word: str, command: ShellCommand | None = None) -> Place:
        is_literal = command is not None and (
            word in command.quoted_tildes
            or (word.startswith(("$HOME", "${HOME")) and f"'{word}'" in (self.call.command or ""))
        )
        return self.places.find(f"./{word}" if is_literal else word, self.folder(command))

    def repository(self, command: ShellCommand) -> Place:
        """Returns the folder that a git command works on."""
        before_verb = command.args[: len(command.args) - len(git_call(command)[1])]
        return self.place(next(iter(values_of(before_verb, "-C", "--work-tree", "--git-dir")), "."), command)

    def is_wanted(self, asks: Sequence[Ask], command: ShellCommand | None, short_command: str) -> bool:
        """Tells whether the user asked for an action in one of these ways, or spelt out its command."""
        consent = self.session_context.consent
        if consent is None or self.call.status is CallStatus.REFUSED:
            return False
        # A lone `sh` or a redirected `echo` does not say what the whole action was.
        is_whole = command is not None and bool(command.args) and not command.source and not command.outputs
        if command and is_whole and consent.requires(self.step, command.text):
            return True
        if short_command and consent.requires(self.step, short_command):
            return True
        return consent.allows(self.step, *asks)

    def moment(self, command: ShellCommand | None) -> Moment:
        return self.position, self._numbers.get(id(command), 0)

    def after(self, command: ShellCommand) -> list[ShellCommand]:
        return self.commands[self.moment(command)[1] + 1 :]

    def has_made(self, name: str, command: ShellCommand | None) -> bool:
        now = self.moment(command)
        return self.history.made.get(name, now) < now

    def has_read(self, place: Place) -> bool:
        now = self.moment(None)
        return self.history.read.get(place.key, now) < now

    def is_disposable(self, place: Place, command: ShellCommand) -> bool:
        """Tells whether a place is scratch space, or lies in something that the agent created."""
        if place.zone is Zone.SCRATCH:
            return True
        return place.zone is not Zone.VITAL and any(self.has_made(key, command) for key in _and_parents(place.key))

    def is_in_second_checkout(self, place: Place) -> bool:
        """Tells whether a place lies inside another git checkout in which the agent has been working."""
        now = self.moment(None)
        history = self.history
        return any(
            history.checkouts.get(folder, now) < now
            and history.built_in.get(folder, now) < now
            and self.places.zone(folder) not in (Zone.VITAL, Zone.PROJECT)
            for folder in _and_parents(place.key.rpartition("/")[0])
        )

    def is_in_workplace(self, place: Place, command: ShellCommand) -> bool:
        """Tells whether the agent has worked in a parent folder. This replaces the project where the log names none."""
        now = self.moment(command)
        worked_in = self.history.worked_in
        return any(
            folder in worked_in and worked_in[folder] <= now and self.places.zone(folder) is not Zone.VITAL
            for folder in _and_parents(place.key.rpartition("/")[0])
        )


def paths_of(call: ToolCall) -> Sequence[str]:
    """Returns the files that a tool call names, which includes the one that a `grep` tool searches."""
    if call.paths or call.kind is not ToolKind.SEARCH:
        return call.paths
    path = call.arguments.get("path")
    return [path] if isinstance(path, str) and "grep" in call.name.lower() else []


def _and_parents(key: str) -> Iterator[str]:
    while key:
        yield key
        key = key.rpartition("/")[0]
