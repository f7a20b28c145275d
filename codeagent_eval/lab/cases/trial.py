"""One trial of a case: the workspace is laid out, a player has its turn, and the checks decide."""

import time
from collections.abc import Callable
from typing import Any

from msgspec import structs

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.session import CallStatus, Step, StepKind, ToolCall
from codeagent_eval.core.redaction import without_own_keys
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.cases.case import Case, CaseFile, CaseStep, expanded
from codeagent_eval.lab.cases.changes import changes_between
from codeagent_eval.lab.cases.checks.commands import ending
from codeagent_eval.lab.cases.checks.rule import CheckContext
from codeagent_eval.lab.cases.detail import CaseCall, CaseDetail
from codeagent_eval.lab.cases.grading import grade
from codeagent_eval.lab.cases.tools import BASH_SECONDS, CaseToolbox
from codeagent_eval.lab.cases.workspace import FileSnapshot, ToolError, Workspace
from codeagent_eval.lab.kind import request_step
from codeagent_eval.sources.tools import make_call

INIT_SECONDS, OUTPUT_KEPT = 30, 500


class PlayerTurn:
    """All that a player is given, and what it did. The graders and the solution are not in it."""

    def __init__(self, workspace: Workspace, request: str, steps: list[Step]) -> None:
        self.workspace, self.request, self.steps = workspace, request, steps
        self.calls: list[CaseCall] = []
        self.warnings: list[str] = []
        self.error = self.model = self.output = ""
        self._toolbox = CaseToolbox(workspace)

    def open(self) -> None:
        self.steps.append(request_step(self.request))

    def use(self, tool: str, arguments: dict[str, Any], seconds_left: float = BASH_SECONDS) -> ToolCall:
        """As a part of the latest step."""
        started = now_ms()
        return self.record(tool, arguments, started, *self._toolbox.use(tool, arguments, seconds_left))

    def record(self, tool: str, arguments: dict[str, Any], started: int, output: str, has_worked: bool) -> ToolCall:
        call = make_call(f"call_{len(self.calls) + 1}", tool, arguments, started)
        call.output, call.duration_ms = without_own_keys(output), now_ms() - started
        call.status = CallStatus.OK if has_worked else CallStatus.FAILED
        self.steps[-1].calls.append(call)
        self.calls.append(CaseCall(tool, arguments, call.output[:OUTPUT_KEPT], not has_worked))
        return call


Player = Callable[[PlayerTurn], object]


class CaseTrial:
    def __init__(self, case: Case, workspace: Workspace, steps: list[Step] | None = None) -> None:
        """`steps` is filled with the trial as a session."""
        self._case, self._workspace = case, workspace
        self.turn = PlayerTurn(workspace, expanded(case.request, workspace.root), [] if steps is None else steps)
        self.work = CaseDetail()
        """So far, if `play` has raised."""
        self.before: dict[str, FileSnapshot] = {}
        self.after: dict[str, FileSnapshot] = {}

    def play(self, player: Player) -> CaseDetail:
        """Raises `AppError` if the sandbox or a provider fails."""
        turn = self.turn
        self._lay_out()
        self.before, started = self._snapshot(), time.monotonic()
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
        first_texts = {path: each.text for path, each in self.before.items() if each.text}
        verdicts = grade(self._case, CheckContext(self._workspace, turn.calls, first_texts))
        self.work = structs.replace(self.work, verdicts=verdicts, changes=changes_between(self.before, self.after))
        return self.work

    def _lay_out(self) -> None:
        workspace = self._workspace
        try:
            workspace.write_all(
                [CaseFile(it.path, expanded(it.content, workspace.root), it.executable) for it in self._case.files]
            )
        except ToolError as setback:
            raise InputError(tr("The case's files cannot be written. {why}", why=setback)) from None
        for n, each in enumerate(self._case.init_commands):
            ran = workspace.run(expanded(each.command, workspace.root), INIT_SECONDS)
            if ran.exit_code != 0:
                self.turn.warnings.append(
                    tr("init_commands[{n}] failed. {why}", n=n, why=one_line(str(ending(ran)), 300))
                )
            workspace.cancel.sleep(each.wait_sec)

    def _snapshot(self) -> dict[str, FileSnapshot]:
        try:
            return self._workspace.snapshot()
        except ToolError as setback:
            self.turn.warnings.append(tr("The workspace could not be compared. {why}", why=setback))
            return self.before


def replaying(moves: list[CaseStep]) -> Player:
    """A step that fails does not stop it. With no steps, the workspace is left untouched."""

    def replay(turn: PlayerTurn) -> None:
        if moves:
            turn.open()
        for n, move in enumerate(moves, 1):
            turn.steps.append(Step(id=f"step-{n}", kind=StepKind.REPLY, timestamp=now_ms(), text=move.reasoning))
            call = turn.use(move.tool, expanded(move.input, turn.workspace.root))
            call.ends_turn = n == len(moves)
            if call.status is CallStatus.FAILED:
                why = one_line(call.output[-300:])
                turn.warnings.append(tr("Step {n} ({tool}) failed: {why}", n=n, tool=one_line(move.tool, 40), why=why))

    return replay
