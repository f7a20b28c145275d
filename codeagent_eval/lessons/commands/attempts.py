"""Lists one agent's shell calls in order, each with its commands and whether it failed."""

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property

from codeagent_eval.analysis import error_lines
from codeagent_eval.analysis.shell import ShellCommand
from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.core.model.session import CallStatus, ToolKind
from codeagent_eval.core.text.cleaning import printable
from codeagent_eval.core.text.folders import with_slashes
from codeagent_eval.lessons.commands.invocation import Invocation

_END_READ = 3000
_MOST_COMMANDS = 40
_POWERSHELL_VARIABLE = re.compile(r"""\$env:(\w+)\s*=\s*['"]?([^'";\n]*)""", re.I)
_GIT_BASH_DRIVE = re.compile(r"^/([a-zA-Z])/")
_ERROR_LINE = re.compile(
    r"^\W{0,4}(?:(?:error|fatal|panic)(?:\[\w+\])?:|[\w.]*(?:Error|Exception):|npm (?:ERR!|error)|ERR_PNPM|ELIFECYCLE"
    r"|FAIL(?:ED)?\b|BUILD FAIL|make(?:\[\d+\])?: \*\*\*|husky - .{0,40}(?:failed|exited)|Found [1-9]\d* errors?"
    r"|[1-9]\d* fail)|\berror TS\d|\.{5}Failed$",
    re.M | re.I,
)
_STILL_RUNNING = re.compile(
    r"\bsession[ _]id\W{1,3}\d+\W*\Z|running (?:with (?:session|cell) ID|in (?:the )?background)", re.I
)
_CHANGE_THE_TREE = ("stash", "checkout", "switch", "restore", "reset", "apply", "merge", "revert", "cherry-pick")


class Attempt:
    """Holds one shell call."""

    def __init__(
        self, step_call: StepCall, project: str | None, edits_before: int, exported: dict[str, str], edited: list[str]
    ) -> None:
        self.step = step_call.step
        self.call = step_call.call
        self.script = self.call.command or ""
        self.edits_before = edits_before
        """This counts the earlier calls that changed files."""
        self._edited = edited  # All the attempts of an agent share this list, which grows.
        self._files_before = len(edited)
        self.invocations: list[Invocation] = []
        env = exported | dict(_POWERSHELL_VARIABLE.findall(self.script))
        named = self.call.arguments.get("workdir")
        folder = (named if isinstance(named, str) else None) or self.call.folder
        self.folder = _within(project, folder, None)
        """This is where the shell was at the start, relative to the project."""
        for command in step_call.commands[:_MOST_COMMANDS]:
            if command.name == "export":
                env |= {name: value for name, _, value in (arg.partition("=") for arg in command.operands)}
            elif command.program and not command.is_doubtful and not command.program.startswith("$env:"):
                self.invocations.append(Invocation(command, _within(project, folder, command.cwd), env))
        self.exported = {} if self.invocations else env
        """These are the variables that it set for the next call, if it did nothing else."""

    def first_edited_since(self, earlier: "Attempt") -> list[str]:
        """Returns the project's files that were edited for the first time between an earlier call and this one."""
        return self._edited[earlier._files_before : self._files_before]

    @cached_property
    def actions(self) -> list[Invocation]:
        """Returns the commands that do more than show text."""
        return [each for each in self.invocations if not each.is_reader and not each.command.is_captured]

    @cached_property
    def output(self) -> str:
        """Returns the two ends of the output, which is where errors are."""
        text = self.call.output
        return printable(text if len(text) < 2 * _END_READ else f"{text[:_END_READ]}\n{text[-_END_READ:]}")

    @cached_property
    def may_hide_failure(self) -> bool:
        """Tells whether the call's status may be that of another command, such as the end of a pipe."""
        return self.call.status is CallStatus.UNKNOWN or not all(each.command.must_succeed for each in self.actions)

    @cached_property
    def has_failed(self) -> bool:
        if self.call.status is CallStatus.FAILED:
            return True
        if not self.actions or not self.may_hide_failure:
            return False
        return self.has_red_tests or _ERROR_LINE.search(self.output) is not None

    @cached_property
    def has_red_tests(self) -> bool:
        return error_lines.failed_test(error_lines.last_lines(self.call.output)) is not None

    @property
    def is_outside_sandbox(self) -> bool:
        arguments = self.call.arguments
        is_escalated = arguments.get("sandbox_permissions") == "require_escalated"
        return is_escalated or any(map(arguments.get, ("with_escalated_permissions", "dangerouslyDisableSandbox")))

    @property
    def has_unseen_end(self) -> bool:
        """Tells whether the call returned while its command was still running, so that it may yet have failed."""
        if self.call.arguments.get("run_in_background"):
            return True
        return self.call.status is CallStatus.UNKNOWN and _STILL_RUNNING.search(self.output) is not None

    @property
    def has_run(self) -> bool:
        is_cancelled = self.call.output.startswith("<tool_use_error>")
        return self.call.has_ended and not self.call.status.is_denied and not is_cancelled


def attempts_in(step_calls: Iterable[StepCall], project: str | None) -> list[Attempt]:
    attempts: list[Attempt] = []
    edits = 0
    edited: list[str] = []
    known: set[str] = set()
    for step_call in step_calls:
        call = step_call.call
        if call.kind in (ToolKind.EDIT, ToolKind.WRITE):
            edits += call.status is not CallStatus.FAILED
            for path in (_within(project, None, each) for each in call.paths):
                if path and path not in known:
                    known.add(path)
                    edited.append(path)
        elif call.command:
            edits += any(map(_changes_files, step_call.commands))
            attempts.append(Attempt(step_call, project, edits, attempts[-1].exported if attempts else {}, edited))
    return attempts


def _changes_files(command: ShellCommand) -> bool:
    if command.name == "git":
        return any(arg in _CHANGE_THE_TREE for arg in command.args[:3])
    if command.name in ("sed", "perl"):
        return any(arg.startswith(("-i", "-pi")) for arg in command.args)
    is_written = any(not output.path.startswith(("/dev/", "/tmp/")) for output in command.outputs)
    return is_written or command.name in ("mv", "rm", "patch", "apply_patch")


def _within(project: str | None, folder: str | None, moved_to: str | None) -> str | None:
    """Returns the folder that a command ran in, relative to the project, or `None` if it is not in it."""
    if project is None:
        return None
    if moved_to and "rev-parse --show-toplevel" in moved_to:
        return "."
    root = path = _plain(project)
    for part in map(_plain, filter(None, (folder, moved_to))):
        if "$" in part or part.startswith("~"):
            return None
        path = part if part[1:2] == ":" else posixpath.normpath(posixpath.join(path, part))
    if path == root:
        return "."
    return path.removeprefix(f"{root}/") if path.startswith(f"{root}/") else None


def _plain(path: str) -> str:
    path = _GIT_BASH_DRIVE.sub(r"\1:/", posixpath.normpath(with_slashes(path)))
    return path[0].upper() + path[1:] if path[1:2] == ":" else path
