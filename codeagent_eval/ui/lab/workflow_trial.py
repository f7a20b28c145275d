"""Shows one workflow test: the plan that was given, beside the calls that were made."""

from collections.abc import Sequence
from functools import partial

from msgspec import Raw
from PySide6.QtWidgets import QGridLayout, QLayout

from codeagent_eval.core.text.cleaning import clip_middle, one_line
from codeagent_eval.core.text.formatting import listed
from codeagent_eval.core.text.i18n import tr, tr_in, trn
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.runs import Trial, WholeTrial
from codeagent_eval.lab.wording import share
from codeagent_eval.lab.workflow import prompts, wording
from codeagent_eval.lab.workflow.detail import WorkflowDetail
from codeagent_eval.lab.workflow.game import GameCall
from codeagent_eval.lab.workflow.kind import WorkflowKind
from codeagent_eval.lab.workflow.plans import PlanStep
from codeagent_eval.lab.workflow.problems import WorkflowProblem
from codeagent_eval.lab.workflow.records import facts_of, tool_set_of
from codeagent_eval.lab.workflow.terms import SuccessLevel
from codeagent_eval.ui.lab.cases import lines
from codeagent_eval.ui.lab.code_view import code_view
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.lab.trial_parts import MARKS, TrialBody, facts, first_of, folded
from codeagent_eval.ui.widgets.basics import ElidedLabel, Icon, Item, card, column, label, row, rule
from codeagent_eval.ui.widgets.theme import XS, M, S, Theme

_FLAWED = ("triangle-alert", "orange")
_PARTIAL = ("circle-minus", "orange")
_LONGEST = 200


def mark_of(trial: Trial) -> tuple[str, str]:
    outcome = facts_of(trial)
    return _PARTIAL if outcome and outcome.level is SuccessLevel.PARTIAL else MARKS[trial.status]


def body(context: LabContext, results: Results, whole: WholeTrial, task: Raw) -> TrialBody:
    problem = WorkflowProblem.of(task)
    detail = WorkflowDetail.of(whole.detail)
    outcome = facts_of(whole.trial)
    theme = context.theme
    history = detail.history
    summary = [
        (tr("Needed"), " → ".join(problem.task.required)),
        (tr("Setting"), wording.conditions(problem.setting)),
        (tr("What happened"), wording.progress_summary(history, tool_set_of(results.run).turns)),
    ]
    if outcome:
        exact = tr("Of a full success: at best {best}, and {obedient} for the baseline player")
        if outcome.error_class:
            summary += [(tr("Error class"), outcome.error_class.words)]
        summary += [(tr("Scores"), wording.scores(outcome.scores))]
        summary += [
            (tr("Odds"), exact.format(best=share(outcome.best_chance), obedient=share(outcome.baseline_chance)))
        ]
    texts = column(spacing=0)
    if history.calls:
        calls = [
            partial(lines.step_line, theme, call.tool, call.arguments, _details(call), failed=not call.has_worked)
            for call in history.calls
        ]
        texts.addWidget(folded(theme, trn("{n} call", "{n} calls", len(calls)), partial(first_of, calls, 50)))
    if issues := detail.api_issues:
        title = trn("{n} provider error", "{n} provider errors", len(issues))
        texts.addWidget(folded(theme, title, partial(lines.remarks, theme, issues)))

    def prompt() -> Item:
        return code_view(
            context, tr("The prompt"), prompts.request(WorkflowKind(results.run).toolbox, problem), "", wrap=True
        )

    texts.addWidget(folded(theme, tr("The prompt"), prompt))
    parts: list[Item] = [_comparison(theme, problem, history.calls), facts(summary), texts]
    return TrialBody(parts, [], says_why=False, mark=mark_of(whole.trial))


def _comparison(theme: Theme, problem: WorkflowProblem, calls: Sequence[GameCall]) -> Item:
    grid = QGridLayout()
    grid.setHorizontalSpacing(M)
    grid.setVerticalSpacing(XS + 1)
    for n, title in enumerate((tr("The plan") if problem.plan else tr("No plan was given"), tr("Actually called"))):
        grid.addWidget(label(title, "strong"), 0, n)
        grid.setColumnStretch(n, 1)
    for n, (step, attempts) in enumerate(
        wording.side_by_side(problem.plan, calls) or [wording.AlignedStep(None, [])], 1
    ):
        grid.addWidget(rule(), 2 * n - 1, 0, 1, 2)
        if step:
            grid.addLayout(_planned(theme, problem, step), 2 * n, 0)
        if attempts:
            mark = lines.PASSED if attempts[-1].has_worked else lines.FAILED
            results = wording.results(attempts)
            grid.addLayout(_entry(theme, mark, attempts[0].tool, results if attempts[0].cause else ""), 2 * n, 1)
        else:
            grid.addLayout(column(label(tr("Not called") if step else tr("Nothing"), "caption"), None), 2 * n, 1)
    parts: list[Item] = [grid]
    if missing := wording.missing_steps(problem):
        parts += [rule(), lines.remarks(theme, [missing])]
    return card(*parts, spacing=XS + 1, margins=M)


def _planned(theme: Theme, problem: WorkflowProblem, step: PlanStep) -> QLayout:
    if step.is_flawed:
        return _entry(theme, _FLAWED, step.tool, wording.damage(problem, step))
    return _entry(theme, ("wrench", "faint"), step.tool, tr("prepares a later step") if step.is_helper else "")


def _entry(theme: Theme, mark: tuple[str, str], tool: str, note: str) -> QLayout:
    texts = column(ElidedLabel(one_line(tool), "small"), spacing=0)
    if note:
        texts.addWidget(label(one_line(note, _LONGEST), "caption", wrap=True))
    texts.addStretch(1)
    layout = row(column(Icon(theme, *mark, 14), None, margins=(0, 1, 0, 0)), texts, spacing=S - 2)
    layout.setStretch(1, 1)
    return layout


def _details(call: GameCall) -> list[tuple[str, str]]:
    return [
        (tr("Turn"), str(call.turn)),
        (tr_in("what a tool returned", "Answer"), clip_middle(call.output, 1000)),
        (tr("Chance"), "" if call.chance is None else share(call.chance)),
        (tr("Missing dependencies"), listed(call.unmet)),
    ]
