"""Formats the workflow benchmark's results as text."""

from collections.abc import Sequence

from msgspec import Raw

from codeagent_eval.cli.tables import block, sections, table
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import UNKNOWN, join_clauses, labelled, listed, number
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
    records = records_of(results)
    first_failed = next((record.trial.number for record in records if record.trial.status is TrialStatus.FAILED), 1)
    hint = tr("See one test with `codeagent-eval lab show {id} --trial {n}`.", id=results.run.id, n=first_failed)
    return sections(*map(_player, by_player(records)), hint)


def statistics(records: Sequence[WorkflowRecord]) -> str:
    if not records:
        return tr("No workflow test has been played. Try `codeagent-eval lab workflow --baseline`.")
    return sections(*map(_player, by_player(records)))


def trial(results: Results, whole: WholeTrial, task: Raw) -> str:
    problem = WorkflowProblem.of(task)
    detail = WorkflowDetail.of(whole.detail)
    facts = facts_of(whole.trial)
    rows = [
        [
            "!" if step and step.is_flawed else "",
            step.tool if step else "",
            calls[0].tool if calls else "",
            wording.results(calls),
        ]
        for step, calls in wording.side_by_side(problem.plan, detail.history.calls)
    ]
    calls = [[str(call.turn), written_call(call.tool, call.arguments), call.output] for call in detail.history.calls]
    notes = [
        tr("Needed, in order: {tools}", tools=listed(problem.task.required)),
        wording.missing_steps(problem),
        tr("! marks a flawed step.") if any(step.is_flawed for step in problem.plan) else "",
        wording.progress_summary(detail.history, tool_set_of(results.run).turns),
        facts and facts.error_class and tr("Error class: {name}", name=facts.error_class.words),
        facts and tr("Scores: {scores}", scores=wording.scores(facts.scores)),
    ]
    return sections(
        rows and table([["", tr("PLAN"), tr("CALLED"), tr("RESULT")], *rows]),
        "\n".join(str(note) for note in notes if note),
        block(
            tr("Calls, by turn"),
            "\n".join(f"{n:>2}  {one_line(call)}\n    {one_line(output)}".rstrip() for n, call, output in calls),
        ),
        block(tr("Provider errors"), "\n".join(map(one_line, detail.api_issues))),
    )


def tools(registry: Registry) -> str:
    rows = [
        [
            tool.name,
            one_line(listed(required_of(tool.parameters)), 30),
            tr("yes") if tool.is_output else "",
            listed(tool.dependencies),
        ]
        for tool in registry.tools
    ]
    return table([[tr("TOOL"), tr("REQUIRED PARAMETERS"), tr("OUTPUT"), tr("DEPENDS ON")], *rows])


def _player(records: Sequence[WorkflowRecord]) -> str:
    figures = figures_of(records)
    titles = [
        tr("TESTS"),
        tr("FULL"),
        tr("PARTIAL"),
        tr("FAILED"),
        *(tr(title).upper() for title in wording.MEASURES.values()),
    ]
    rows = [["", *titles], _row(tr("All"), figures)]
    for axis, title in AXES.items():
        if len(groups := group_by_axis(records, axis)) > 1:
            rows += [[tr(title), *[""] * len(titles)]]
            rows += [_row(f"· {wording.value(key)}", figures_of(members)) for key, members in groups.items()]
    classes = listed(
        f"{error_class.words} {number(n)}" for error_class, n in figures.error_classes.most_common() if error_class
    )
    helped = _part(figures.assistance_rate)
    if figures.assisted_success_rate:
        helped += tr(
            "; their success rate is {rate}; {mean} assists per test",
            rate=wording.estimate(figures.assisted_success_rate),
            mean=wording.mean(figures.mean_assisted_turns),
        )
    exact = tr("at best {best}, and {obedient} for the baseline player")
    facts = [
        [
            tr("Exact chance of full success"),
            exact.format(best=share(figures.best_chance), obedient=share(figures.baseline_chance)),
        ],
        [tr("Mean scores"), wording.scores(figures.scores) if figures.scores else UNKNOWN],
        [tr("Error classes"), classes or tr("none")],
        [tr("Tests with format help"), helped],
        [tr("Tool coverage"), _part(figures.tool_coverage)],
    ]
    lines = "\n".join(labelled(title, text) for title, text in facts)
    body = sections(table(rows, "<" + ">" * len(titles)), figures.tests and lines, "\n".join(wording.caveats(figures)))
    return block(one_line(f"{player_title(records[0].model)} · {wording.tool_set_label(records[0].tool_set)}"), body)


def _part(rate: RateEstimate | None) -> str:
    return join_clauses(wording.counted(rate), wording.estimate(rate))


def _row(title: str, figures: Figures) -> list[str]:
    counts = (number(count) for count in (figures.tests, *(figures.levels[level] for level in SuccessLevel)))
    return [title, *counts, *(wording.estimate(getattr(figures, measure)) for measure in wording.MEASURES)]
