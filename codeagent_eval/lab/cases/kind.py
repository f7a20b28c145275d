"""Implements cases as a kind of suite for the engine."""

from collections.abc import Sequence
from enum import StrEnum

import msgspec
from msgspec import Raw, Struct

from codeagent_eval.core.text.i18n import mark, mark_plural, tr
from codeagent_eval.core.text.phrases import Words, phrase
from codeagent_eval.lab.cases import built_in_agent
from codeagent_eval.lab.cases.built_in_agent import BuiltInAgent, TrialLimits
from codeagent_eval.lab.cases.case import Case, Document
from codeagent_eval.lab.cases.detail import CaseDetail
from codeagent_eval.lab.cases.loading import case_from
from codeagent_eval.lab.cases.own_agent import OwnAgent
from codeagent_eval.lab.cases.repository.dependencies import loan_for
from codeagent_eval.lab.cases.trial import CaseTrial, Player, replaying
from codeagent_eval.lab.cases.workspace import CONFINED, FOR_A_PROJECT, UNBOUNDED, Workspace
from codeagent_eval.lab.kind import Attempt, ConversationForecast, Forecast, Json, SuiteWords, packed
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.runs import Run, TrialOutcome, TrialStatus, WholeTrial
from codeagent_eval.lab.sandbox.interface import Language, SandboxLimits
from codeagent_eval.lab.sandbox.local import Unconfined

_CALLS_BEYOND_THE_SOLUTION = 4


class Mode(StrEnum):
    """Says who plays a case: its reference solution, nobody, a model in the built-in agent, or the user's own agent."""

    REPLAY = "replay"
    UNTOUCHED = "untouched"
    MODEL = "model"
    AGENT = "agent"


class CaseRunSetup(Struct, frozen=True):
    mode: Mode
    allowance: TrialLimits = TrialLimits()


class StoredCase(Struct, frozen=True):
    """Holds a case as its file had it. It is the data of one of the run's tasks."""

    id: str
    file: str
    document: Document

    @classmethod
    def of(cls, task: Raw) -> "StoredCase":
        return msgspec.json.decode(task, type=cls)

    def case(self) -> Case:
        return case_from(self.document, self.file, self.id)


class CaseKind:
    """Implements `SuiteKind` for cases."""

    name = "case"
    vocabulary = SuiteWords(
        task=mark("Case"),
        tasks=mark_plural("{n} case", "{n} cases"),
        sent=mark("Each request, and whatever the model reads in its workspace, is sent to:"),
        guide=mark(
            "pass@k is the chance that one of k trials passes, and pass^k that all k do. Each band is its 95% "
            "interval over cases. Choose a cell to see its checks and changes."
        ),
        must_all_pass=True,  # In real use, an agent gets no second try.
    )
    columns: Sequence[str] = ()
    is_quick = False

    def __init__(self, run: Run) -> None:
        self._run = run
        self.setup = msgspec.json.decode(run.setup, type=CaseRunSetup)

    def languages(self, tasks: Sequence[Raw]) -> set[Language]:
        return {Language.PYTHON, Language.SHELL}

    def forecast(self, before: WholeTrial, task: Raw) -> list[Forecast]:
        if self.setup.mode is not Mode.MODEL:
            return []
        case = StoredCase.of(task).case()
        limits = self.setup.allowance
        usual = min(len(case.solution) + _CALLS_BEYOND_THE_SOLUTION, limits.steps + 1)
        prompt = built_in_agent.opening(self._run, case.request)
        return [Forecast(prompt, conversation=ConversationForecast(usual, limits.steps + 1, limits.usd))]

    def play(self, attempt: Attempt) -> TrialOutcome:
        case = StoredCase.of(attempt.task).case()
        is_own = self.setup.mode is Mode.AGENT
        player = self._player(attempt, case)
        is_confined = not is_own and self._run.sandbox != Unconfined.name
        loan = loan_for(case)
        with attempt.sandbox(loan.mounts) as sandbox:
            limits = UNBOUNDED if is_own else limits_for(case)
            workspace = Workspace(sandbox, attempt.cancel, is_confined=is_confined, limits=limits, loan=loan)
            trial = CaseTrial(case, workspace, attempt.steps)
            attempt.project = workspace.root
            try:
                detail = trial.play(player)
            finally:
                attempt.detail = packed(trial.work)
        if self.setup.mode is Mode.REPLAY and not case.solution:
            return TrialOutcome(status=TrialStatus.ERROR, why=detail.error)
        if isinstance(player, OwnAgent) and player.has_crashed:
            return TrialOutcome(status=TrialStatus.ERROR, why=detail.error, can_retry=True)
        if detail.lacked:
            return TrialOutcome(status=TrialStatus.ERROR, why=unchecked(detail), can_retry=True)
        score = None if detail.error else round(100 * detail.passed_checks / len(detail.verdicts), 2)
        return TrialOutcome(
            status=TrialStatus.PASSED if detail.passed else TrialStatus.FAILED, score=score, why=brief_of(detail)
        )

    def report(self, whole: WholeTrial, task: Raw) -> Json:
        detail = CaseDetail.of(whole.detail)
        is_graded = bool(detail.verdicts) and whole.trial.status is not TrialStatus.PENDING
        calls = [
            {"tool": call.tool, "input": call.input, "output": call.output, "failed": call.failed}
            for call in detail.calls
        ]
        error = str(unchecked(detail)) if detail.lacked else detail.error
        graded = {"passed": detail.passed, "error": error or None} if is_graded else {}
        return graded | {
            "passedChecks": detail.passed_checks if is_graded else None,
            "totalChecks": len(detail.verdicts) if is_graded else None,
            "checks": [verdict.as_json() for verdict in detail.verdicts],
            "steps": calls,
            "changes": detail.changes,
            "warnings": detail.warnings,
        }

    def summary(self, results: Results, contestant: int | None) -> Json:
        return {}

    def line(self, trial: Json) -> Json | None:
        return trial

    def _player(self, attempt: Attempt, case: Case) -> Player:
        mode = self.setup.mode
        limits = self.setup.allowance
        if mode is Mode.MODEL:
            return BuiltInAgent(attempt, limits)
        if mode is Mode.AGENT:
            return OwnAgent(attempt, limits)
        if mode is Mode.REPLAY and not case.solution:
            return lambda turn: setattr(turn, "error", no_solution())
        return replaying(case.solution if mode is Mode.REPLAY else [])


def limits_for(case: Case) -> SandboxLimits:
    return FOR_A_PROJECT if case.repository else CONFINED


def unchecked(detail: CaseDetail) -> Words:
    """Says that a check lacked a tool."""
    return phrase(mark("A check could not run, so this proves nothing. {why}"), why=detail.lacked)


def no_solution() -> str:
    return tr("The case has no reference_solution to replay.")


def brief_of(detail: CaseDetail) -> Words:
    """Returns the reason for a trial's outcome, in a sentence."""
    if detail.error:
        return detail.error
    failed = [verdict for verdict in detail.verdicts if not verdict.passed]
    if not failed:
        return phrase(mark_plural("Its {n} check passed.", "All {n} checks passed."), n=len(detail.verdicts))
    return phrase(
        mark("{n} of {total} checks failed: {first}"),
        n=len(failed),
        total=len(detail.verdicts),
        first=failed[0].description or failed[0].wanted,
    )
