"""Plugs the workflow benchmark into the Lab's engine, as a kind of suite."""

from collections.abc import Sequence
from functools import cached_property

import msgspec
from msgspec import Raw

from codeagent_eval.core.text.i18n import mark, mark_plural
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.lab.kind import Attempt, ConversationForecast, Forecast, Json, SuiteWords, packed, prompt_of
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.runs import Run, TrialOutcome, TrialStatus, WholeTrial
from codeagent_eval.lab.sandbox.interface import Language
from codeagent_eval.lab.workflow import detail, playing, prompts, reporting, scoring
from codeagent_eval.lab.workflow.baseline import BaselinePlayer
from codeagent_eval.lab.workflow.detail import WorkflowDetail, WorkflowFacts, WorkflowRunSetup
from codeagent_eval.lab.workflow.diagnosis import diagnose
from codeagent_eval.lab.workflow.game import Game, GameHistory
from codeagent_eval.lab.workflow.problems import WorkflowProblem
from codeagent_eval.lab.workflow.terms import SuccessLevel
from codeagent_eval.lab.workflow.toolbox import WorkflowToolbox

_CALLS_BEYOND_THE_PLAN = 3
_USUAL_GROWTH = 200
_MAX_GROWTH = 4000
"""The conversation grows by about `_USUAL_GROWTH` tokens with each call, and by at most this many."""


class WorkflowKind:
    """Forecasts, plays and reports the trials of one workflow run."""

    name = detail.NAME
    vocabulary = SuiteWords(
        task=mark("Test"),
        tasks=mark_plural("{n} test", "{n} tests"),
        sent=mark("Each made-up task, and the descriptions of the tools, are sent to:"),
        rate=mark("full success"),
    )
    columns: Sequence[str] = reporting.TEST_COLUMNS
    is_quick = True

    def __init__(self, run: Run) -> None:
        setup = msgspec.json.decode(run.setup, type=WorkflowRunSetup)
        self._run = run
        self.turns = setup.world.turns
        self.toolbox = WorkflowToolbox(setup.registry)

    def languages(self, tasks: Sequence[Raw]) -> set[Language]:
        return set()

    def forecast(self, before: WholeTrial, task: Raw) -> list[Forecast]:
        if not self._run.contestants[before.trial.contestant].model:
            return []
        problem = WorkflowProblem.of(task)
        usual = min(len(problem.optimal) + _CALLS_BEYOND_THE_PLAN, self.turns)
        most = 2 * self.turns - 1  # with all the format help
        conversation = ConversationForecast(usual, most, None, _USUAL_GROWTH, _MAX_GROWTH)
        return [Forecast(prompt_of(self._run, self._opening(problem)), conversation=conversation)]

    def play(self, attempt: Attempt) -> TrialOutcome:
        problem = WorkflowProblem.of(attempt.task)
        game = Game(self.toolbox, problem, self.turns)
        baseline = BaselinePlayer(self.toolbox, problem)
        player = playing.model_player(attempt) if attempt.contestant.model else playing.baseline_player(baseline, game)
        try:
            playing.converse(game, player, self._opening(problem), attempt.steps)
        finally:
            attempt.detail = packed(WorkflowDetail(game.history, attempt.api_issues))
        outcome = self._outcome(problem, game.history, baseline)
        playing.conclude(attempt.steps, outcome)
        return outcome

    def report(self, whole: WholeTrial, task: Raw) -> Json:
        return reporting.of_test(whole, WorkflowProblem.of(task))

    def summary(self, results: Results, contestant: int | None) -> Json:
        return reporting.of_run(results, contestant)

    def line(self, trial: Json) -> Json | None:
        return trial

    @cached_property
    def _system(self) -> str:
        return prompts.system(self.toolbox, self.turns)

    def _opening(self, problem: WorkflowProblem) -> playing.Messages:
        return playing.opening(self._system, prompts.request(self.toolbox, problem))

    def _outcome(self, problem: WorkflowProblem, history: GameHistory, baseline: BaselinePlayer) -> TrialOutcome:
        level = scoring.level_of(self.toolbox, problem, history)
        error_class = None
        why = phrase(mark("Every required tool succeeded, in order."))
        if level is not SuccessLevel.FULL:
            error_class, why = diagnose(problem.task, history)
        facts = WorkflowFacts(
            level=level,
            error_class=error_class,
            helps=history.helps,
            scores=scoring.scores_of(self.toolbox, problem, history, level),
            tools=list(dict.fromkeys(history.successes)),
            best_chance=round(problem.best_chance, 6),
            baseline_chance=round(baseline.chance(self.turns), 6),
        )
        status = TrialStatus.PASSED if level is SuccessLevel.FULL else TrialStatus.FAILED
        score = round(100 * facts.scores.final, 2)
        return TrialOutcome(status=status, score=score, why=why, title=level.marked, facts=packed(facts))
