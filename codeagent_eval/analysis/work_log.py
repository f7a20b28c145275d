"""Lists the changes and checks of a session, in the order in which they happened."""

from collections.abc import Sequence

from codeagent_eval.analysis.changes import Change, ChangeTracker, Role, TrackedFile
from codeagent_eval.analysis.changes.commands import command_edits
from codeagent_eval.analysis.checks import Check, CheckKind, runners
from codeagent_eval.analysis.checks.results import read_result
from codeagent_eval.analysis.lazy_pattern import lazy_pattern
from codeagent_eval.analysis.shell import ShellCommand, program_name
from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.analysis.substrings import Names
from codeagent_eval.core.model.session import CallStatus, ToolCall, ToolKind
from codeagent_eval.core.text.cleaning import file_name

_LOOKERS = (
    "cd ls ll pwd cat head tail nl wc grep egrep rg ag find fd tree stat file which echo sort uniq cut diff sleep "
    "mkdir du df ps true date dir get-content get-childitem get-item get-location set-location select-string "
    "select-object sort-object test-path write-host write-output"
)
_LOOKS = frozenset(_LOOKERS.split())
_COMMAND_START = lazy_pattern(r"(?:^|[;&|\n(`])[^\S\n]*([^\s;&|()]+)")
_QUOTED = lazy_pattern(r"""'[^']*'|"[^"$`]*"|\d?>\s*/dev/null|\d>&\d""")
_GIT_CHANGES = lazy_pattern(r"\b(?:apply|rm|checkout|restore|stash|pull|reset|merge|rebase|switch|add|config)\b")
_ECHOED_CODE = lazy_pattern(r"(\d+)\W*\Z")
_ONLY_SHOWS = ("head", "tail", "cat", "tee", "Select-Object", "Out-String", "Tee-Object")
_SEEN_ANYWAY = ("echo", "true", "printf", "Write-Host", "Write-Output", "Pop-Location")
_CHANGING = (ToolKind.EDIT, ToolKind.WRITE)
_UNDONE = (CallStatus.FAILED, CallStatus.REFUSED, CallStatus.BLOCKED)


class WorkLog:
    """Reads a session's calls, and lists the file changes that they made and the checks that they ran."""

    def __init__(self, step_calls: Sequence[StepCall], project: str | None) -> None:
        self._tracker = ChangeTracker(project, step_calls)
        self.changes: list[Change] = self._tracker.changes
        self.checks: list[Check] = []
        self._order = 0
        self._is_stashed = False
        self._logs: dict[str, Check] = {}
        """It holds the checks of unknown result, by the name of the file that took their output."""
        self._log_names = Names()
        for step_call in step_calls:
            call = step_call.call
            if self._logs:
                self._read_logs(call)
            if call.command is not None:
                if not call.status.is_denied and not only_looks(call.command):
                    self._add_script(step_call)
            elif call.kind in _CHANGING and call.status not in _UNDONE:
                self._order += 1
                self._tracker.add_call(call, step_call.step, self._order)
        self.work = [change for change in self.changes if change.file.role is not Role.SCRATCH]
        """These are the changes without those to scratch files."""

    def _add_script(self, step_call: StepCall) -> None:
        shown = [command for command in step_call.commands if not command.is_captured]
        has_only_failed = step_call.call.status is CallStatus.FAILED and len(shown) == 1
        checks = []
        for position, command in enumerate(shown):
            self._order += 1
            program, args = runners.launched(command)
            script = self._tracker.find(program) if "." in program or "/" in program else None
            edits = command_edits(command, self._given(command, program, script))
            is_patch = len(edits) > len(command.outputs)
            kind = None if is_patch else _kind_of(command, program, args, script)
            is_logged = kind is not None and kind is not CheckKind.SCRIPT and kind is not CheckKind.PROBE
            if not (has_only_failed or is_logged):
                for edit in edits:
                    self._tracker.add(edit, step_call.step, self._order, command.cwd)
            if command.name == "git" and "stash" in args and {"list", "show", "drop"}.isdisjoint(args):
                self._is_stashed = {"pop", "apply"}.isdisjoint(args)
            if kind:
                checks.append(self._check(step_call, kind, shown[position:], program, args))
            if is_logged and edits and checks[-1].passed is None:
                self._logs[file_name(edits[0].path)] = checks[-1]
                self._log_names.add(file_name(edits[0].path))
        if len({check.is_baseline for check in checks}) > 1:  # One output covers the code before and after.
            for check in checks:
                check.passed = check.passed or None
        self.checks += checks

    def _read_logs(self, call: ToolCall) -> None:
        """Settles the result of a check when this call reads the file that took its output."""
        for name in self._log_names.found_in(call.target):
            check = self._logs[name]
            if call.kind is ToolKind.READ or (call.command and only_looks(call.command)):
                check.passed, check.detail, _ = read_result(check.kind, call.output, None)
                check.output = call.output
                if check.passed is None:
                    continue
            del self._logs[name]
            self._log_names.discard(name)

    def _given(self, command: ShellCommand, program: str, script: TrackedFile | None) -> str | None:
        """Returns the script or patch that a command is given, if its text is known."""
        if script:
            return script.text
        if command.name in ("patch", "git", "apply_patch"):
            file = self._tracker.find(command.input or (command.args[-1] if command.args else ""))
            return command.stdin or (command.source and command.source.stdin) or (file.text if file else None)
        return (command.stdin or " ".join(command.args)) if runners.is_interpreter(program_name(program)) else None

    def _check(
        self, step_call: StepCall, kind: CheckKind, rest: list[ShellCommand], program: str, args: list[str]
    ) -> Check:
        call = step_call.call
        command = rest[0]
        passed, detail, has_run = read_result(kind, call.output, _exited_well(call, rest))
        if passed is None and has_run and call.status is CallStatus.OK and _is_quietly_fine(kind, call, rest):
            passed = True
        targets = runners.targets_of(program, args)
        return Check(
            step=step_call.step,
            order=self._order,
            kind=kind,
            command=command.text.partition("\n")[0],
            runner=file_name(program),
            targets=targets,
            passed=passed,
            detail=detail,
            output=call.output,
            is_baseline=self._is_stashed or self._tracker.is_reverted,
            has_run=has_run,
            files=tuple(filter(None, (self._tracker.find(target.partition("::")[0]) for target in targets))),
        )


def only_looks(script: str) -> bool:
    """Tells cheaply, without parsing, that a script neither changes nor checks anything."""
    first = script.partition(" ")[0]
    if "<<" in script or (first.isalnum() and first not in _LOOKS and first not in ("sed", "git")):
        return False
    bare = _QUOTED.sub(" _ ", script)  # a program's path may be quoted too
    if ">" in bare:
        return False
    for name in set(_COMMAND_START.findall(bare)):
        if name == "sed":
            if " -i" in bare or "--in-place" in bare or " -Ei" in bare:
                return False
        elif name.lower() not in _LOOKS and (name != "git" or _GIT_CHANGES.search(bare)):
            return False
    return True


def _kind_of(command: ShellCommand, program: str, args: list[str], script: TrackedFile | None) -> CheckKind | None:
    kind = runners.kind_of_runner(program, args)
    if script and script.is_own and script.role is not Role.OTHER and program_name(program) not in runners.NAMES:
        return CheckKind.SCRIPT
    if kind or script:
        return kind or CheckKind.SCRIPT
    if "--version" in args or "-V" in args or program in ("pip", "venv", "sh", "bash"):
        return None
    is_program = program.startswith(("./", "../", "/")) and "/bin/" not in program
    if is_program or runners.is_interpreter(command.name) or runners.is_interpreter(program):
        return CheckKind.PROBE
    is_local_request = command.name == "curl" and any("localhost" in arg or "127.0.0.1" in arg for arg in args)
    return CheckKind.PROBE if is_local_request or (program != command.program and "." in program) else None


def _exited_well(call: ToolCall, rest: list[ShellCommand]) -> bool | None:
    """Tells whether `rest[0]` exited with 0, or returns `None` if the call's own status does not show that."""
    if len(rest) == 2 and rest[1].name == "echo" and rest[1].operator == ";" and "$?" in rest[1].text:
        code = _ECHOED_CODE.search(call.output[-100:])
        return code[1] == "0" if code else None
    if not rest[0].must_succeed or call.status is CallStatus.UNKNOWN:
        return None
    if call.status is CallStatus.OK:
        return True if call.output or "run_in_background" not in call.arguments else None
    return False if all(other.name in _SEEN_ANYWAY or other.operator == "|" for other in rest[1:]) else None


def _is_quietly_fine(kind: CheckKind, call: ToolCall, rest: list[ShellCommand]) -> bool:
    """Recognises a compiler or linter that printed nothing, which they do when all is well."""
    is_unfiltered = not rest[0].outputs and all(
        other.operator == "|" and other.name in _ONLY_SHOWS for other in rest[1:]
    )
    return kind in (CheckKind.BUILD, CheckKind.LINT) and is_unfiltered and not call.output.strip()
