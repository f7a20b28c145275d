"""Words the benchmark's results, for both the window and the command line."""

import json
import math
from collections.abc import Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple

from codeagent_eval.core.text.formatting import UNKNOWN, join_sentences, listed, number
from codeagent_eval.core.text.i18n import mark, tr, trn
from codeagent_eval.lab.terms import LabelledEnum
from codeagent_eval.lab.wording import share, span
from codeagent_eval.lab.workflow.detail import ToolSetInfo
from codeagent_eval.lab.workflow.figures import Figures, RateEstimate
from codeagent_eval.lab.workflow.game import Ending, FailureCause, GameCall, GameHistory
from codeagent_eval.lab.workflow.plans import PlanStep
from codeagent_eval.lab.workflow.problems import WorkflowProblem
from codeagent_eval.lab.workflow.scoring import Scores, common_subsequence
from codeagent_eval.lab.workflow.terms import Flaw, SuccessLevel, WorkflowSetting

MEASURES = {
    "full_success_rate": mark("Full success"),
    "success_rate": mark("Success rate"),
    "weighted_score": mark("Weighted score"),
}
"""It maps fields of `Figures` to their titles."""
_BUNDLED = mark("Bundled tools")
"""This is the name that the bundled registry has in its file."""
_ENDINGS = {
    Ending.COMPLETED: mark("It said that it was done."),
    Ending.GAVE_UP: mark("It came to the end of its plan."),
    Ending.TURNS: mark("The turns ran out."),
    Ending.FAILURES: mark("It was stopped after five failures in a row."),
    Ending.REPEATS: mark("It was stopped for repeating itself."),
    Ending.FORMAT: mark("It was stopped after too many malformed replies."),
    Ending.CONTEXT: mark("The model's context was full."),
}


class AlignedStep(NamedTuple):
    """Pairs a step of the plan with the attempts at one tool. Either may be missing."""

    step: PlanStep | None
    calls: list[GameCall]


def side_by_side(plan: Sequence[PlanStep], calls: Sequence[GameCall]) -> list[AlignedStep]:
    """Aligns the plan's steps with the calls that were made. Retries of a call share its line."""
    attempts: list[list[GameCall]] = []
    for call in calls:
        if attempts and attempts[-1][-1].tool == call.tool and not attempts[-1][-1].has_worked:
            attempts[-1].append(call)
        else:
            attempts.append([call])
    pairs = common_subsequence([step.tool for step in plan], [calls_of_tool[0].tool for calls_of_tool in attempts])
    lines: list[AlignedStep] = []
    next_step = 0
    next_attempt = 0
    for n, m in [*pairs, (len(plan), len(attempts))]:
        lines += [
            AlignedStep(one, other or []) for one, other in zip_longest(plan[next_step:n], attempts[next_attempt:m])
        ]
        if n < len(plan):
            lines.append(AlignedStep(plan[n], attempts[m]))
        next_step = n + 1
        next_attempt = m + 1
    return lines


def estimate(rate: RateEstimate | None) -> str:
    if not (rate and rate.interval):
        return share(rate.value if rate else None)
    low, high = rate.interval
    around = (
        min(low, math.floor(round(100 * rate.value, 6)) / 100),
        max(high, math.ceil(round(100 * rate.value, 6)) / 100),
    )
    return f"{share(rate.value)} ({span(around)})"  # rounding must not leave the figure outside


def mean(average: RateEstimate | None) -> str:
    if not (average and average.interval):
        return f"{average.value:.2f}" if average else UNKNOWN
    return "{:.2f} ({:.2f}–{:.2f})".format(average.value, *average.interval)


def counted(rate: RateEstimate | None) -> str:
    return tr("{n} of {total}", n=number(rate.part), total=number(rate.whole)) if rate else UNKNOWN


def levels(figures: Figures) -> str:
    return tr("{0:,} full, {1:,} partial, {2:,} failed").format(*(figures.levels[level] for level in SuccessLevel))


def value(of_axis: LabelledEnum | float) -> str:
    return of_axis.words if isinstance(of_axis, LabelledEnum) else f"{of_axis:g}"


def tool_set_label(tool_set: ToolSetInfo) -> str:
    tools = trn("{n} tool", "{n} tools", tool_set.size)
    turns = trn("{n} turn", "{n} turns", tool_set.turns)
    return f"{tr(_BUNDLED) if tool_set.name == _BUNDLED else tool_set.name} · {tools} · {turns}"


def task(setting: WorkflowSetting) -> str:
    return f"{setting.task_type.words} {setting.index}"


def conditions(setting: WorkflowSetting) -> str:
    guidance = setting.guidance.words + (f" ({setting.severity.words})" if setting.severity else "")
    message = tr("{guidance} · {difficulty} wording · reliability {reliability:g} · seed {seed}")
    return message.format(
        guidance=guidance,
        difficulty=setting.difficulty.words,
        reliability=setting.reliability,
        seed=setting.seed,
    )


def scores(values: Scores) -> str:
    message = tr("workflow {0.workflow:.2f} · phase 2 {0.phase2:.2f} · quality {0.quality:.2f} · final {0.final:.2f}")
    return message.format(values)


def progress_summary(history: GameHistory, turns: int) -> str:
    """Returns how many turns the test took, how much help it needed, and how it ended."""
    sentences = [
        tr("It took {n} of {total} turns.", n=history.turns, total=turns),
        history.helps and trn("{n} reply got format help.", "{n} replies got format help.", history.helps),
        history.ending and tr(_ENDINGS[history.ending]),
    ]
    return join_sentences(*(str(sentence) for sentence in sentences if sentence))


def missing_steps(problem: WorkflowProblem) -> str:
    """Returns a sentence on the steps of the optimal plan that this plan lacks, or an empty string."""
    lacking = [tool for tool in problem.optimal if problem.plan and all(step.tool != tool for step in problem.plan)]
    return tr("The plan lacks {tools}.", tools=listed(lacking)) if lacking else ""


def damage(problem: WorkflowProblem, step: PlanStep) -> str:
    """Returns what is wrong with a flawed step."""
    right = problem.task.arguments.get(step.tool, {})
    match problem.setting.flaw:
        case Flaw.SEQUENCE_DISORDER:
            return tr("moved ahead")
        case Flaw.REDUNDANT_OPERATIONS:
            return tr("a needless repeat")
        case Flaw.PARAMETER_ERROR:
            wrong = (
                f"{key} = {json.dumps(value, ensure_ascii=False)}"
                for key, value in step.arguments.items()
                if value != right.get(key)
            )
            return tr("wrong: {values}", values=listed(wrong))
    return step.note or tr("not the right tool")


def result(call: GameCall) -> str:
    if call.cause is FailureCause.UNKNOWN_TOOL:
        return tr("no such tool")
    if call.cause is FailureCause.PARAMETERS:
        return tr("parameters refused")
    return call.error or tr("succeeded")


def results(calls: Sequence[GameCall]) -> str:
    runs = ((text, len(list(alike))) for text, alike in groupby(map(result, calls)))
    return listed(text if n == 1 else f"{text} ×{n}" for text, n in runs)


def caveats(figures: Figures) -> list[str]:
    errors = trn(
        "{n} test ended in an error, and is in no figure.",
        "{n} tests ended in an error, and are in no figure.",
        figures.errors,
    )
    issues = trn(
        "{n} request to a provider failed, which took no turn.",
        "{n} requests to a provider failed, which took no turn.",
        figures.api_issues,
    )
    cut_off = trn(
        "In {n} test, a reply was cut off at its limit of tokens.",
        "In {n} tests, a reply was cut off at its limit of tokens.",
        figures.cut_off,
    )
    shared = trn(
        "Intervals are at 95%, and count the {n} task that these tests share.",
        "Intervals are at 95%, and count the {n} tasks that these tests share.",
        figures.tasks,
    )
    notes = {
        shared: figures.tasks < figures.tests,
        errors: figures.errors,
        issues: figures.api_issues,
        cut_off: figures.cut_off,
    }
    return [note for note, applies in notes.items() if applies]
