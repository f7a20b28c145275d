"""The workflow benchmark, as text for people."""

from collections.abc import Sequence

from msgspec import Raw

from codeagent_eval.cli.tables import block, sections, table
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import UNKNOWN, and_then, labelled, listed, number
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.runs import TrialStatus, WholeTrial, player_title
from codeagent_eval.lab.wording import share
from codeagent_eval.lab.workflow import wording
from codeagent_eval.lab.workflow.detail import WorkflowDetail
from codeagent_eval.lab.workflow.figures import AXES, Figures, RateEstimate, figures_of, group_by_axis
from codeagent_eval.lab.workflow.moves import written_call
from codeagent_eval.lab.workflow.problems import WorkflowProblem
from codeagent_eval.lab.workflow.records import WorkflowRecord, facts_of, records_of, tool_set_of
from codeagent_eval.lab.workflow.reporting import by_player
from codeagent_eval.lab.workflow.samples import required_of
from codeagent_eval.lab.workflow.terms import SuccessLevel
from codeagent_eval.lab.workflow.tools import Registry


def run(results: Results) -> str:
    entries = records_of(results)
    short = next((each.trial.number for each in entries if each.trial.status is TrialStatus.FAILED), 1)
    hint = tr("See one test with `codeagent-eval lab show {id} --trial {n}`.", id=results.run.id, n=short)
    return sections(*map(_player, by_player(entries)), hint)


def statistics(entries: Sequence[WorkflowRecord]) -> str:
    if not entries:
        return tr("No workflow test has been played. Try `codeagent-eval lab workflow --baseline`.")
    return sections(*map(_player, by_player(entries)))


def trial(results: Results, whole: WholeTrial, task: Raw) -> str:
    problem, work, facts = WorkflowProblem.of(task), WorkflowDetail.of(whole.detail), facts_of(whole.trial)
    rows = [
        [
            "!" if step and step.is_flawed else "",
            step.tool if step else "",
            calls[0].tool if calls else "",
            wording.results(calls),
        ]
        for step, calls in wording.side_by_side(problem.plan, work.history.calls)
    ]
    calls = [[str(it.turn), written_call(it.tool, it.arguments), it.output] for it in work.history.calls]
    notes = [
        tr("Needed, in order: {tools}", tools=listed(problem.task.required)),
        wording.missing_steps(problem),
        tr("! marks a flawed step.") if any(each.is_flawed for each in problem.plan) else "",
        wording.progress_summary(work.history, tool_set_of(results.run).turns),
        facts and facts.error_class and tr("Error class: {name}", name=facts.error_class.words),
        facts and tr("Scores: {scores}", scores=wording.scores(facts.scores)),
    ]
    return sections(
        rows and table([["", tr("PLAN"), tr("CALLED"), tr("RESULT")], *rows]),
        "\n".join(str(each) for each in notes if each),
        block(
            tr("Calls, by turn"),
            "\n".join(f"{n:>2}  {one_line(call)}\n    {one_line(said)}".rstrip() for n, call, said in calls),
        ),
        block(tr("Provider errors"), "\n".join(map(one_line, work.api_issues))),
    )


def tools(registry: Registry) -> str:
    rows = [
        [
            each.name,
            one_line(listed(required_of(each.parameters)), 30),
            tr("yes") * each.is_output,
            listed(each.dependencies),
        ]
        for each in registry.tools
    ]
    return table([[tr("TOOL"), tr("REQUIRED PARAMETERS"), tr("OUTPUT"), tr("DEPENDS ON")], *rows])


def _player(entries: Sequence[WorkflowRecord]) -> str:
    whole = figures_of(entries)
    titles = [
        tr("TESTS"),
        tr("FULL"),
        tr("PARTIAL"),
        tr("FAILED"),
        *(tr(it).upper() for it in wording.MEASURES.values()),
    ]
    rows = [["", *titles], _row(tr("All"), whole)]
    for axis, title in AXES.items():
        if len(groups := group_by_axis(entries, axis)) > 1:
            rows += [[tr(title), *[""] * len(titles)]]
            rows += [_row(f"· {wording.value(key)}", figures_of(members)) for key, members in groups.items()]
    classes = listed(f"{it.words} {number(n)}" for it, n in whole.error_classes.most_common() if it)
    helped = _part(whole.assistance_rate)
    if whole.assisted_success_rate:
        helped += tr(
            "; their success rate is {rate}; {mean} helps a test",
            rate=wording.estimate(whole.assisted_success_rate),
            mean=wording.mean(whole.mean_assisted_turns),
        )
    exact = tr("at best {best}, and {obedient} for the baseline player")
    facts = [
        [
            tr("Exact chance of full success"),
            exact.format(best=share(whole.best_chance), obedient=share(whole.baseline_chance)),
        ],
        [tr("Mean scores"), wording.scores(whole.scores) if whole.scores else UNKNOWN],
        [tr("Error classes"), classes or tr("none")],
        [tr("Tests with format help"), helped],
        [tr("Tool coverage"), _part(whole.tool_coverage)],
    ]
    lines = "\n".join(labelled(title, text) for title, text in facts)
    body = sections(table(rows, "<" + ">" * len(titles)), whole.tests and lines, "\n".join(wording.caveats(whole)))
    return block(one_line(f"{player_title(entries[0].model)} · {wording.tool_set_label(entries[0].world)}"), body)


def _part(found: RateEstimate | None) -> str:
    return and_then(wording.counted(found), wording.estimate(found))


def _row(title: str, found: Figures) -> list[str]:
    counts = (number(each) for each in (found.tests, *(found.levels[it] for it in SuccessLevel)))
    return [title, *counts, *(wording.estimate(getattr(found, each)) for each in wording.MEASURES)]
