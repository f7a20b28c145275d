"""Plays one trial of a case: the workspace is set up, a player takes its turn, and the checks decide."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import structs

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.session import CallStatus, Step, StepKind, ToolCall
from codeagent_eval.core.redaction import without_own_keys
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.cases.case import Case, CaseStep, expanded
from codeagent_eval.lab.cases.changes import changes_between
from codeagent_eval.lab.cases.checks.commands import ending
from codeagent_eval.lab.cases.checks.rule import CheckContext
from codeagent_eval.lab.cases.detail import CaseCall, CaseDetail
from codeagent_eval.lab.cases.grading import grade
from codeagent_eval.lab.cases.missing_tools import MissingTools
from codeagent_eval.lab.cases.repository import copy
from codeagent_eval.lab.cases.tools import BASH_SECONDS, CaseToolbox
from codeagent_eval.lab.cases.workspace import FileSnapshot, ToolError, Workspace
from codeagent_eval.lab.kind import request_step
from codeagent_eval.sources.tools import make_call

INIT_SECONDS = 30
OUTPUT_KEPT = 500


class PlayerTurn:
    """Holds all that a player is given, and records what it does. It has neither the graders nor the solution."""

    def __init__(self, workspace: Workspace, request: str, steps: list[Step]) -> None:
        self.workspace = workspace
        self.request = request
        self.steps = steps
        self.calls: list[CaseCall] = []
        self.warnings: list[str] = []
        self.error = self.model = self.output = ""
        self._toolbox = CaseToolbox(workspace)

    def open(self) -> None:
        self.steps.append(request_step(self.request))

    def use(self, tool: str, arguments: dict[str, Any], seconds_left: float = BASH_SECONDS) -> ToolCall:
        """Runs a tool, and records the call in the latest step."""
        started = now_ms()
        return self.record(tool, arguments, started, *self._toolbox.use(tool, arguments, seconds_left))

    def record(self, tool: str, arguments: dict[str, Any], started: int, output: str, has_worked: bool) -> ToolCall:
        call = make_call(f"call_{len(self.calls) + 1}", tool, arguments, started)
        call.output = without_own_keys(output)
        call.duration_ms = now_ms() - started
        call.status = CallStatus.OK if has_worked else CallStatus.FAILED
        self.steps[-1].calls.append(call)
        self.calls.append(CaseCall(tool, arguments, call.output[:OUTPUT_KEPT], not has_worked))
        return call


Player = Callable[[PlayerTurn], object]


class CaseTrial:
    """Sets up a case in a workspace, lets a player work on it, and grades the result."""

    def __init__(self, case: Case, workspace: Workspace, steps: list[Step] | None = None) -> None:
        """Prepares the trial. `steps` is filled with the steps of its session."""
        self._case = case
        self._workspace = workspace
        self.turn = PlayerTurn(workspace, expanded(case.request, workspace.root), [] if steps is None else steps)
        self.work = CaseDetail()
        """If `play` has raised, this holds what happened until then."""
        self.before: dict[str, FileSnapshot] = {}
        self.after: dict[str, FileSnapshot] = {}

    def play(self, player: Player) -> CaseDetail:
        """Plays and grades the trial. Raises `AppError` if the sandbox or a provider fails."""
        turn = self.turn
        self._set_up()
        self.before = self._snapshot()
        started = time.monotonic()
        try:
            player(turn)
        finally:
            self.work = CaseDetail(
                calls=turn.calls,
                error=turn.error,
                warnings=turn.warnings,
                seconds=round(time.monotonic() - started, 3),
                root=self._workspace.root,
                model=turn.model,
                output=turn.output,
            )
        self.after = self._snapshot()
        if self._case.repository:
            self._add_changed_texts()
        try:
            copy.add_check_files(self._workspace, self._case)
        except ToolError as error:
            raise _unwritten(error) from None
        missing = MissingTools(self._case, self._workspace.root, self.before, self.after)
        original_texts = {path: file.text for path, file in self.before.items() if file.text}
        verdicts = grade(self._case, CheckContext(self._workspace, turn.calls, original_texts, missing.lacked_by))
        self.work = structs.replace(self.work, verdicts=verdicts, changes=changes_between(self.before, self.after))
        return self.work

    def _set_up(self) -> None:
        workspace = self._workspace
        try:
            copy.fill(workspace, self._case)
        except ToolError as error:
            raise _unwritten(error) from None
        self.turn.warnings += copy.omissions(self._case)
        for n, init in enumerate(self._case.init_commands):
            ran = workspace.run(expanded(init.command, workspace.root), INIT_SECONDS)
            if ran.exit_code != 0:
                self.turn.warnings.append(
                    tr("init_commands[{n}] failed. {why}", n=n, why=one_line(str(ending(ran)), 300))
                )
            workspace.cancel.sleep(init.wait_sec)

    def _add_changed_texts(self) -> None:
        """A repository is too large for a snapshot to keep every text, so only those that changed are read."""
        changed = [path for path in {*self.before, *self.after} if self.before.get(path) != self.after.get(path)]
        if changed:
            self.after = self._snapshot(changed)
        for path in self.before.keys() & changed:
            self.before[path] = structs.replace(self.before[path], text=copy.starting_text(self._case, path))

    def _snapshot(self, with_text: Sequence[str] = ()) -> dict[str, FileSnapshot]:
        try:
            return self._workspace.snapshot(with_text if self._case.repository else None)
        except ToolError as error:
            self.turn.warnings.append(tr("The workspace could not be compared. {why}", why=error))
            return self.before


def _unwritten(error: ToolError) -> InputError:
    return InputError(tr("The case's files cannot be written. {why}", why=error))


def replaying(steps: list[CaseStep]) -> Player:
    """Returns a player that replays the steps, and goes on after one fails. With no steps, it does nothing."""

    def replay(turn: PlayerTurn) -> None:
        if steps:
            turn.open()
        for n, step in enumerate(steps, 1):
            turn.steps.append(Step(id=f"step-{n}", kind=StepKind.REPLY, timestamp=now_ms(), text=step.reasoning))
            call = turn.use(step.tool, expanded(step.input, turn.workspace.root))
            call.ends_turn = n == len(steps)
            if call.status is CallStatus.FAILED:
                why = one_line(call.output[-300:])
                turn.warnings.append(tr("Step {n} ({tool}) failed: {why}", n=n, tool=one_line(step.tool, 40), why=why))

    return replay
