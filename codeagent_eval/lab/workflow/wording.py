"""The benchmark in words, alike in the window and on the command line."""

import json
import math
from collections.abc import Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple

from codeagent_eval.core.text.formatting import UNKNOWN, in_sequence, listed, number
from codeagent_eval.core.text.i18n import mark, tr, trn
from codeagent_eval.lab.terms import LabelledEnum
from codeagent_eval.lab.wording import share, span
from codeagent_eval.lab.workflow.detail import ToolSetInfo
from codeagent_eval.lab.workflow.figures import Figures, RateEstimate
from codeagent_eval.lab.workflow.game import Ending, FailureCause, GameCall, GameHistory
from codeagent_eval.lab.workflow.plans import PlanStep
from codeagent_eval.lab.workflow.problems import WorkflowProblem
from codeagent_eval.lab.workflow.scoring import Scores, common
from codeagent_eval.lab.workflow.terms import Flaw, SuccessLevel, WorkflowSetting

MEASURES = {
    "full_success_rate": mark("Full success"),
    "success_rate": mark("Success rate"),
    "weighted_score": mark("Weighted score"),
}
"""By the field of `Figures`."""
_BUNDLED = mark("Bundled tools")
"""The name in their file."""
_ENDINGS = {
    Ending.COMPLETED: mark("It said that it was done."),
    Ending.GAVE_UP: mark("It came to the end of its plan."),
    Ending.TURNS: mark("The turns ran out."),
    Ending.FAILURES: mark("It was stopped after five failures in a row."),
    Ending.REPEATS: mark("It was stopped for going round in circles."),
    Ending.FORMAT: mark("It was stopped after too many malformed replies."),
    Ending.CONTEXT: mark("The model's context was full."),
}


class Line(NamedTuple):
    """A step of the plan, beside the tries of one tool. Either may be missing."""

    step: PlanStep | None
    calls: list[GameCall]


def side_by_side(plan: Sequence[PlanStep], calls: Sequence[GameCall]) -> list[Line]:
    tries: list[list[GameCall]] = []
    for call in calls:
        if tries and tries[-1][-1].tool == call.tool and not tries[-1][-1].has_worked:
            tries[-1].append(call)
        else:
            tries.append([call])
    pairs = common([each.tool for each in plan], [each[0].tool for each in tries])
    lines, step, made = list[Line](), 0, 0
    for n, m in [*pairs, (len(plan), len(tries))]:
        lines += [Line(one, other or []) for one, other in zip_longest(plan[step:n], tries[made:m])]
        lines += [Line(plan[n], tries[m])] if n < len(plan) else []
        step, made = n + 1, m + 1
    return lines


def estimate(found: RateEstimate | None) -> str:
    if not (found and found.interval):
        return share(found.value if found else None)
    low, high = found.interval
    around = (
        min(low, math.floor(round(100 * found.value, 6)) / 100),
        max(high, math.ceil(round(100 * found.value, 6)) / 100),
    )
    return f"{share(found.value)} ({span(around)})"  # rounding must not leave the figure outside


def mean(found: RateEstimate | None) -> str:
    if not (found and found.interval):
        return f"{found.value:.2f}" if found else UNKNOWN
    return "{:.2f} ({:.2f}–{:.2f})".format(found.value, *found.interval)


def counted(found: RateEstimate | None) -> str:
    return tr("{n} of {total}", n=number(found.part), total=number(found.whole)) if found else UNKNOWN


def levels(found: Figures) -> str:
    return tr("{0:,} full, {1:,} partial, {2:,} failed").format(*(found.levels[each] for each in SuccessLevel))


def value(of_axis: LabelledEnum | float) -> str:
    return of_axis.words if isinstance(of_axis, LabelledEnum) else f"{of_axis:g}"


def world(found: ToolSetInfo) -> str:
    tools, turns = trn("{n} tool", "{n} tools", found.size), trn("{n} turn", "{n} turns", found.turns)
    return f"{tr(_BUNDLED) if found.name == _BUNDLED else found.name} · {tools} · {turns}"


def task(setting: WorkflowSetting) -> str:
    return f"{setting.task_type.words} {setting.index}"


def conditions(setting: WorkflowSetting) -> str:
    guidance = setting.guidance.words + (f" ({setting.severity.words})" if setting.severity else "")
    words = tr("{guidance} · {difficulty} wording · reliability {reliability:g} · seed {seed}")
    return words.format(
        guidance=guidance,
        difficulty=setting.difficulty.words,
        reliability=setting.reliability,
        seed=setting.seed,
    )


def scores(found: Scores) -> str:
    words = tr("workflow {0.workflow:.2f} · phase 2 {0.phase2:.2f} · quality {0.quality:.2f} · final {0.final:.2f}")
    return words.format(found)


def course(history: GameHistory, turns: int) -> str:
    said = [
        tr("It took {n} of {total} turns.", n=history.turns, total=turns),
        history.helps and trn("{n} reply got format help.", "{n} replies got format help.", history.helps),
        history.ending and tr(_ENDINGS[history.ending]),
    ]
    return in_sequence(*(str(each) for each in said if each))


def left_out(problem: WorkflowProblem) -> str:
    """Empty unless the plan lacks steps of the optimal one."""
    lacking = [each for each in problem.optimal if problem.plan and all(it.tool != each for it in problem.plan)]
    return tr("The plan lacks {tools}.", tools=listed(lacking)) if lacking else ""


def damage(problem: WorkflowProblem, step: PlanStep) -> str:
    """What is wrong with a flawed step."""
    right = problem.task.arguments.get(step.tool, {})
    match problem.setting.flaw:
        case Flaw.SEQUENCE_DISORDER:
            return tr("moved ahead")
        case Flaw.REDUNDANT_OPERATIONS:
            return tr("a needless repeat")
        case Flaw.PARAMETER_ERROR:
            wrong = (
                f"{key} = {json.dumps(it, ensure_ascii=False)}"
                for key, it in step.arguments.items()
                if it != right.get(key)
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
    runs = ((said, len(list(alike))) for said, alike in groupby(map(result, calls)))
    return listed(said if n == 1 else f"{said} ×{n}" for said, n in runs)


def caveats(found: Figures) -> list[str]:
    errors = trn(
        "{n} test ended in an error, and is in no figure.",
        "{n} tests ended in an error, and are in no figure.",
        found.errors,
    )
    issues = trn(
        "{n} request to a provider failed, which took no turn.",
        "{n} requests to a provider failed, which took no turn.",
        found.api_issues,
    )
    cut_off = trn(
        "In {n} test, a reply was cut off at its limit of tokens.",
        "In {n} tests, a reply was cut off at its limit of tokens.",
        found.cut_off,
    )
    shared = trn(
        "Intervals are at 95%, and count the {n} task that these tests share.",
        "Intervals are at 95%, and count the {n} tasks that these tests share.",
        found.tasks,
    )
    notes = {shared: found.tasks < found.tests, errors: found.errors, issues: found.api_issues, cut_off: found.cut_off}
    return [words for words, holds in notes.items() if holds]
