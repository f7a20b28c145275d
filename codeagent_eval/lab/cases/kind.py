"""Cases, as a kind of suite for the engine."""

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
from codeagent_eval.lab.cases.trial import CaseTrial, Player, replaying
from codeagent_eval.lab.cases.workspace import CONFINED, UNBOUNDED, Workspace
from codeagent_eval.lab.kind import Attempt, ConversationForecast, Forecast, Json, SuiteWords, packed
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.runs import Run, TrialOutcome, TrialStatus, WholeTrial
from codeagent_eval.lab.sandbox.interface import Language
from codeagent_eval.lab.sandbox.local import Unconfined

_CALLS_BEYOND_THE_SOLUTION = 4


class Mode(StrEnum):
    REPLAY = "replay"
    UNTOUCHED = "untouched"
    MODEL = "model"
    AGENT = "agent"


class CaseRunSetup(Struct, frozen=True):
    mode: Mode
    allowance: TrialLimits = TrialLimits()


class StoredCase(Struct, frozen=True):
    """A task of the run: the case as its file had it."""

    id: str
    file: str
    document: Document

    @classmethod
    def of(cls, task: Raw) -> "StoredCase":
        return msgspec.json.decode(task, type=cls)

    def case(self) -> Case:
        return case_from(self.document, self.file, self.id)


class CaseKind:
    name = "case"
    vocabulary = SuiteWords(
        task=mark("Case"),
        tasks=mark_plural("{n} case", "{n} cases"),
        sent=mark("Each request, and whatever the model reads in its workspace, is sent to:"),
        guide=mark(
            "pass@k is the chance that one of k trials passes, and pass^k that all k do. Each band is its 95% "
            "interval over cases. Choose a cell to see its checks and changes."
        ),
        must_all_pass=True,  # an agent is used without a second try
    )
    columns: Sequence[str] = ()
    is_quick = False

    def __init__(self, run: Run) -> None:
        self._run, self.setup = run, msgspec.json.decode(run.setup, type=CaseRunSetup)

    def languages(self, tasks: Sequence[Raw]) -> set[Language]:
        return {Language.PYTHON, Language.SHELL}

    def forecast(self, before: WholeTrial, task: Raw) -> list[Forecast]:
        if self.setup.mode is not Mode.MODEL:
            return []
        case, allowance = StoredCase.of(task).case(), self.setup.allowance
        usual = min(len(case.solution) + _CALLS_BEYOND_THE_SOLUTION, allowance.steps + 1)
        prompt = built_in_agent.opening(self._run, case.request)
        return [Forecast(prompt, talk=ConversationForecast(usual, allowance.steps + 1, allowance.usd))]

    def play(self, attempt: Attempt) -> TrialOutcome:
        case, is_own = StoredCase.of(attempt.task).case(), self.setup.mode is Mode.AGENT
        player, is_confined = self._player(attempt, case), not is_own and self._run.sandbox != Unconfined.name
        with attempt.sandbox() as sandbox:
            workspace = Workspace(
                sandbox, attempt.cancel, is_confined=is_confined, limits=UNBOUNDED if is_own else CONFINED
            )
            trial, attempt.project = CaseTrial(case, workspace, attempt.steps), workspace.root
            try:
                work = trial.play(player)
            finally:
                attempt.detail = packed(trial.work)
        if self.setup.mode is Mode.REPLAY and not case.solution:
            return TrialOutcome(status=TrialStatus.ERROR, why=work.error)
        if isinstance(player, OwnAgent) and player.has_crashed:
            return TrialOutcome(status=TrialStatus.ERROR, why=work.error, can_retry=True)
        score = None if work.error else round(100 * work.passed_checks / len(work.verdicts), 2)
        return TrialOutcome(
            status=TrialStatus.PASSED if work.passed else TrialStatus.FAILED, score=score, why=brief_of(work)
        )

    def report(self, whole: WholeTrial, task: Raw) -> Json:
        work = CaseDetail.of(whole.detail)
        is_graded = bool(work.verdicts) and whole.trial.status is not TrialStatus.PENDING
        calls = [{"tool": it.tool, "input": it.input, "output": it.output, "failed": it.failed} for it in work.calls]
        graded = {"passed": work.passed, "error": work.error or None} if is_graded else {}
        return graded | {
            "passedChecks": work.passed_checks if is_graded else None,
            "totalChecks": len(work.verdicts) if is_graded else None,
            "checks": [each.as_json() for each in work.verdicts],
            "steps": calls,
            "changes": work.changes,
            "warnings": work.warnings,
        }

    def summary(self, results: Results, contestant: int | None) -> Json:
        return {}

    def line(self, trial: Json) -> Json | None:
        return trial

    def _player(self, attempt: Attempt, case: Case) -> Player:
        mode, allowance = self.setup.mode, self.setup.allowance
        if mode is Mode.MODEL or mode is Mode.AGENT:
            return (BuiltInAgent if mode is Mode.MODEL else OwnAgent)(attempt, allowance)
        if mode is Mode.REPLAY and not case.solution:
            return lambda turn: setattr(turn, "error", no_solution())
        return replaying(case.solution if mode is Mode.REPLAY else [])


def no_solution() -> str:
    return tr("The case has no reference_solution to replay.")


def brief_of(work: CaseDetail) -> Words:
    if work.error:
        return work.error
    failed = [each for each in work.verdicts if not each.passed]
    if not failed:
        return phrase(mark_plural("Its {n} check passed.", "All {n} checks passed."), n=len(work.verdicts))
    return phrase(
        mark("{n} of {total} checks failed: {first}"),
        n=len(failed),
        total=len(work.verdicts),
        first=failed[0].description or failed[0].wanted,
    )
