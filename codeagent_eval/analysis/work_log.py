"""Lists the changes and checks of a session, in the order in which they happened."""

from collections.abc import Collection, Sequence

from codeagent_eval.analysis.changes import Change, ChangeTracker, Role, TrackedFile
from codeagent_eval.analysis.changes.commands import command_edits, edits_in_place
from codeagent_eval.analysis.changes.operations import TEXT_TOOLS, is_operation
from codeagent_eval.analysis.changes.unlisted import Effect, UnlistedChange, command_effect, tool_effect
from codeagent_eval.analysis.checks import Check, CheckKind, runners
from codeagent_eval.analysis.checks.blame import assign_blame
from codeagent_eval.analysis.checks.exit_codes import exited_well, is_quietly_fine
from codeagent_eval.analysis.checks.late_results import LateResults, background_job
from codeagent_eval.analysis.checks.remote import shows_passing_ci
from codeagent_eval.analysis.checks.results import CheckResult, kind_shown, read_result
from codeagent_eval.analysis.shell import ShellCommand, program_name
from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.core.model.session import CallStatus, ToolCall, ToolKind
from codeagent_eval.core.text.cleaning import file_name
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

_LOOKERS = (
    "cd ls ll pwd cat head tail nl wc grep egrep rg ag find fd tree stat file which echo sort uniq cut diff sleep "
    "mkdir du df ps true date dir get-content get-childitem get-item get-location set-location select-string "
    "select-object sort-object test-path write-host write-output"
)
_LOOKS = frozenset(_LOOKERS.split())
# These only move files or text about, so a summary of tests in their output is a quotation.
_PLUMBERS = (
    "git gh glab jj sed awk jq yq tee tr printf curl wget rm cp mv touch chmod ln tar unzip base64 less more bat test "
    "[ set export source . kill pkill lsof tmux journalctl sqlite3 psql pip brew where type man"
)
_PLUMBING = _LOOKS | frozenset(_PLUMBERS.split())
# Unless their output goes to a file, there is nothing to record of these.
_HARMLESS = TEXT_TOOLS - {"sed"}
_NEVER_CHECK = (_PLUMBING | {""}) - {"curl", "."}
_COMMAND_START = lazy_pattern(r"[;&|\n(`][^\S\n]*([^\s;&|()]+)")
_QUOTED = lazy_pattern(r"""'[^']*+'|"[^"$`]*+\"""")
_DISCARDED = lazy_pattern(r">(?:\s*/dev/null|&(?<=\d>&)\d)")
_GIT_CHANGES = lazy_pattern(
    r"\b(?:apply|rm|checkout|restore|stash|pull|reset|merge|rebase|switch|add|config|commit|push)\b"
)
_COMMITTED = lazy_pattern(r"\[(?<![^\n]\[).{1,200} [0-9a-f]{7,}\] ")
_FILES_CHANGED = lazy_pattern(r"\d+ files? changed")
_RUNNING_TOOL = lazy_pattern(r"bash|shell|terminal|exec|run|(?<![a-z])test|build")
_REAL_CHECKS = (CheckKind.TEST, CheckKind.BUILD, CheckKind.LINT)
_CHANGING = (ToolKind.EDIT, ToolKind.WRITE)
_MAY_RUN = (ToolKind.SHELL, ToolKind.OTHER)
_UNDONE = (CallStatus.FAILED, CallStatus.REFUSED, CallStatus.BLOCKED)


class WorkLog:
    """Reads a session's calls, and lists the file changes that they made and the checks that they ran."""

    def __init__(
        self,
        step_calls: Sequence[StepCall],
        project: str | None,
        *,
        notices: Sequence[str] = (),
        logged_delegations: Collection[str | None] = (),
    ) -> None:
        """`notices` are the harness's messages. `logged_delegations` are the calls whose sub-agents left logs."""
        self._tracker = ChangeTracker(project, step_calls)
        self.changes: list[Change] = self._tracker.changes
        self.unlisted: list[UnlistedChange] = []
        """These changed files too, or may have, but the log does not say which."""
        self.operations: list[int] = []
        """These are the steps that deployed, migrated, installed or deleted something."""
        self.checks: list[Check] = []
        self.last_commit = 0
        """This is the order of the last commit that went through, or 0."""
        self.commit_steps: list[int] = []
        self.last_possible_check = 0
        """This is the order of the last program or Git hook that only its output could show to be a check, or 0."""
        self._order = 0
        self._is_stashed = False
        self._last_push = 0
        self._last_edit = 0
        """This is the order of the last change that needs a check."""
        self._last_program: UnlistedChange | None = None
        """This is the last program or sub-agent since the last commit, which may turn out to have changed files."""
        self._failed_hook: Check | None = None
        self._late = LateResults()
        for step_call in step_calls:
            self._add_call(step_call, logged_delegations)
        if self._late.waiting:
            for notice in notices:
                self._late.read_notice(notice)
        self.unlisted.sort(key=lambda change: change.order)
        self.work = [change for change in self.changes if change.file.role is not Role.SCRATCH]
        """These are the changes without those to scratch files."""
        # Formatting is the work only where nothing else is.
        effects = (Effect.EDIT,) if self.work else (Effect.EDIT, Effect.FORMAT)
        self.unlisted_edits = [change for change in self.unlisted if change.effect in effects]

    def _add_call(self, step_call: StepCall, logged_delegations: Collection[str | None]) -> None:
        call = step_call.call
        was_awaited = False
        if self._late.waiting:
            only_reads = only_looks(call.command) if call.command else call.kind not in _CHANGING
            was_awaited = self._late.read_call(call, only_reads=only_reads)
        if call.command is not None:
            if not call.status.is_denied and not only_looks(call.command):
                self._add_script(step_call)
        elif call.status in _UNDONE:
            return
        elif call.kind in _CHANGING:
            self._order += 1
            self._tracker.add_call(call, step_call.step, self._order)
            self._note_edit()
        elif call.has_ended and call.id not in logged_delegations and (effect := tool_effect(call)):
            self._order += 1
            self._add_unlisted(step_call.step, effect)
            self._last_program = UnlistedChange(step_call.step, self._order, Effect.EDIT)
        elif call.kind in _MAY_RUN and not was_awaited:
            self._add_tool_check(step_call)

    def _add_tool_check(self, step_call: StepCall) -> None:
        """Records the check that a tool ran without a command, such as an editor's test runner."""
        call = step_call.call
        name = call.name.lower()
        kind = kind_shown(call.output) if _RUNNING_TOOL.search(name) else None
        result = read_result(kind, call.output, None) if kind else CheckResult(None)
        # A general tool may only be showing the log of an older failure.
        if kind and (result.passed or (result.passed is False and "test" in name)):
            self._order += 1
            self.checks.append(self._new_check(step_call, kind, call.name, call.name, result))

    def _note_edit(self) -> None:
        """Notes an edit that was just tracked. Once work goes on after a stash, runs are no longer baselines."""
        if self.changes and self.changes[-1].order == self._order:
            change = self.changes[-1]
            if change.needs_check and change.file.role is not Role.SCRATCH:
                self._last_edit = self._order
                self._is_stashed = False

    def _add_script(self, step_call: StepCall) -> None:
        call = step_call.call
        shown = [command for command in step_call.commands if not command.is_captured]
        checks: list[Check] = []
        unknown: tuple[int, int] | None = None
        for position, command in enumerate(shown):
            self._order += 1
            program, args = runners.launched(command)
            if program in _HARMLESS and command.name in _HARMLESS and not command.outputs:
                continue
            if check := self._add_command(step_call, shown, position, program, args):
                checks.append(check)
            if command.operator != "|" and _may_run_checks(program, args):
                unknown = position, self._order
                self.last_possible_check = self._order
        if unknown and not any(check.kind is not CheckKind.PROBE for check in checks):
            position, order = unknown
            if check := self._check_by_output(step_call, shown[position:], order):
                checks = [*(other for other in checks if other.order < order), check]
        if not checks:
            return
        if len({check.is_baseline for check in checks}) > 1:  # One output covers the code before and after.
            for check in checks:
                check.passed = check.passed or None
        assign_blame(checks)
        if job := background_job(call):
            self._await_job(job, checks)
        self.checks += checks

    def _add_command(
        self, step_call: StepCall, shown: list[ShellCommand], position: int, program: str, args: list[str]
    ) -> Check | None:
        """Records what one command of a script changes, and returns the check that it is, if its name says so."""
        call = step_call.call
        command = shown[position]
        script = self._tracker.find(program) if "." in program or "/" in program else None
        if script and not script.is_own and "." not in file_name(program):  # It is a built program that was removed.
            script = None
        edits = command_edits(command, self._given(command, program, script))
        is_patch = len(edits) > len(command.outputs)
        kind = None if is_patch else _kind_of(command, program, args, script)
        is_logged = kind in _REAL_CHECKS
        has_only_failed = len(shown) == 1 and call.status is CallStatus.FAILED
        if edits and not (has_only_failed or is_logged):
            for edit in edits:
                self._tracker.add(edit, step_call.step, self._order, command.cwd)
            self._note_edit()
        if not (has_only_failed or is_logged) and is_operation(command, program, args):
            self.operations.append(step_call.step)
        if command.via_xargs and call.status is not CallStatus.FAILED and edits_in_place(command):
            self._add_unlisted(step_call.step, Effect.EDIT)
        if program in ("git", "jj"):
            self._add_git(step_call, args)
        elif command.name in ("gh", "glab"):
            return self._ci_check(step_call, shown, position)
        elif program.lower() not in _PLUMBING and not is_patch:
            self._add_program(step_call, command_effect(command, program, args), is_check=is_logged)
        if not kind:
            return None
        check = self._check(step_call, kind, shown[position:], program, args)
        if is_logged and edits and check.passed is None:
            self._late.expect(file_name(edits[0].path), check)
        return check

    def _add_program(self, step_call: StepCall, effect: Effect | None, *, is_check: bool) -> None:
        if effect is Effect.EDIT and step_call.call.status is CallStatus.FAILED:
            effect = Effect.REPAIR
        if effect:
            self._add_unlisted(step_call.step, effect)
        elif not is_check:
            self._last_program = UnlistedChange(step_call.step, self._order, Effect.EDIT)

    def _add_unlisted(self, step: int, effect: Effect) -> None:
        self.unlisted.append(UnlistedChange(step, self._order, effect))
        if effect is Effect.EDIT:
            self._last_edit = self._order

    def _add_git(self, step_call: StepCall, args: list[str]) -> None:
        call = step_call.call
        if "stash" in args and {"list", "show"}.isdisjoint(args):
            self._is_stashed = {"pop", "apply", "drop", "clear"}.isdisjoint(args)
        elif "push" in args:
            self._last_push = self._order
        elif "commit" in args and _has_committed(call):
            # A commit of files that no known edit touched shows that a program changed them.
            has_known_edits = bool(self.changes) and self.changes[-1].order > self.last_commit
            if self._last_program and not has_known_edits and _FILES_CHANGED.search(call.output):
                self.unlisted.append(self._last_program)
            self._last_program = None
            self.last_commit = self._order
            self.commit_steps.append(step_call.step)

    def _ci_check(self, step_call: StepCall, shown: list[ShellCommand], position: int) -> Check | None:
        """Returns a passing run of CI, if the last change has been pushed and no filter could hide a failed job."""
        command = shown[position]
        output = step_call.call.output
        is_filtered = any(other.source is command and other.name in ("grep", "rg") for other in shown[position:][:2])
        if self._last_push < self._last_edit or is_filtered or not shows_passing_ci(command, output):
            return None
        check = self._new_check(step_call, CheckKind.TEST, command.text, command.name, CheckResult(True))
        check.is_broad = True
        return check

    def _check_by_output(self, step_call: StepCall, rest: list[ShellCommand], order: int) -> Check | None:
        """Returns the check that an unknown program, or a hook of Git, turns out to have run."""
        call = step_call.call
        program, args = runners.launched(rest[0])
        is_hook = program == "git"
        kind = kind_shown(call.output)
        if is_hook and self._failed_hook and self.last_commit >= order - 1 and {"-n", "--no-verify"}.isdisjoint(args):
            kind = self._failed_hook.kind
            result = CheckResult(True)  # The hook that stopped an earlier commit has let this one through.
        elif kind:
            result = read_result(kind, call.output, None)
        else:
            return None
        if result.passed is None or (not result.passed and exited_well(call, rest)):
            return None
        check = self._new_check(step_call, kind, rest[0].text, program, result)
        check.order = order
        check.is_inferred = True
        if is_hook:
            check.command = "git commit" if "commit" in args else "git push"
            check.is_hook = True
            self._failed_hook = None if result.passed else check
        else:
            check.targets = runners.targets_of(program, args)
        return check

    def _await_job(self, job: str, checks: list[Check]) -> None:
        """Takes back the passes of a script that has only been started."""
        for check in checks:
            if check.passed is not False:
                self._late.expect(job, check, must_succeed=bool(check.passed))
                check.passed = None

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
        exit_status = exited_well(call, rest)
        is_broad = runners.runs_all_checks(program, args)
        result = read_result(kind, call.output, exit_status)
        if is_broad and result.has_run and result.passed is not False and exit_status is None:
            other = read_result(CheckKind.LINT, call.output, None)
            result = result if other.passed is None else other
        if result.passed is None and result.has_run and is_quietly_fine(kind, call, rest):
            result = CheckResult(True)
        check = self._new_check(step_call, kind, rest[0].text, program, result)
        check.is_broad = is_broad
        check.targets = runners.targets_of(program, args)
        check.files = tuple(filter(None, (self._tracker.find(target.partition("::")[0]) for target in check.targets)))
        return check

    def _new_check(
        self, step_call: StepCall, kind: CheckKind, command: str, program: str, result: CheckResult
    ) -> Check:
        return Check(
            step=step_call.step,
            order=self._order,
            kind=kind,
            command=command.partition("\n")[0],
            runner=file_name(program),
            targets=frozenset(),
            passed=result.passed,
            detail=result.detail,
            output=step_call.call.output,
            is_baseline=self._is_stashed or self._tracker.is_reverted,
            has_run=result.has_run,
        )


def only_looks(script: str) -> bool:
    """Tells cheaply, without parsing, that a script neither changes nor checks anything."""
    first = script.partition(" ")[0]
    if "<<" in script or (first.isalnum() and first not in _LOOKS and first not in ("sed", "git")):
        return False
    bare = _QUOTED.sub(" _ ", script)  # a program's path may be quoted too
    if ">" in bare:
        bare = _DISCARDED.sub(" _ ", bare)
    if ">" in bare or " -delete" in bare:
        return False
    for name in set(_COMMAND_START.findall(f";{bare}")):
        if name == "sed":
            if " -i" in bare or "--in-place" in bare or " -Ei" in bare:
                return False
        elif name.lower() not in _LOOKS and (name != "git" or _GIT_CHANGES.search(bare)):
            return False
    return True


def _kind_of(command: ShellCommand, program: str, args: list[str], script: TrackedFile | None) -> CheckKind | None:
    if program in _NEVER_CHECK and program == command.program:
        return None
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


def _may_run_checks(program: str, args: list[str]) -> bool:
    """Tells whether a summary of checks in the output could be the program's own."""
    if program == "git":
        return "stash" not in args and ("commit" in args or "push" in args)
    if not program or program.startswith("$") or program_name(program).lower() in _PLUMBING:
        return False
    return {"log", "logs", "-c", "-e", "-"}.isdisjoint(args)


def _has_committed(call: ToolCall) -> bool:
    """Tells whether a script's commit went through. A pipe or a later command may have hidden its exit code."""
    if _COMMITTED.search(call.output):
        return True
    return call.status is CallStatus.OK and "fail" not in call.output.lower()
