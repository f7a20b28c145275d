"""Formats the Lab's results as text."""

from collections.abc import Sequence

from msgspec import Raw

from codeagent_eval.cli.lab import case_views, code_views, workflow_views
from codeagent_eval.cli.tables import sections, table
from codeagent_eval.core.text.cleaning import clip_middle, one_line
from codeagent_eval.core.text.formatting import UNKNOWN, labelled, listed, local_time, number
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab import wording
from codeagent_eval.lab.cases.kind import CaseKind
from codeagent_eval.lab.code.kind import CodeKind
from codeagent_eval.lab.comparison import RunComparison, TaskChange
from codeagent_eval.lab.kinds import vocabulary_of
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.runs import RunProgress, TrialStatus, WholeTrial, player_title, session_id_of
from codeagent_eval.lab.statistics import tally
from codeagent_eval.lab.workflow.kind import WorkflowKind

_LISTED = 20
_TRIAL_VIEWS = {
    CodeKind.name: code_views.trial,
    CaseKind.name: case_views.trial,
    WorkflowKind.name: workflow_views.trial,
}


def runs(progresses: Sequence[RunProgress]) -> str:
    if not progresses:
        return tr("The Lab has no runs yet. Try `codeagent-eval lab code starter --model M`.")
    rows = [
        [
            progress.run.id,
            local_time(progress.run.created_at),
            progress.state.words,
            f"{progress.done}/{progress.total}",
            str(progress.counts[TrialStatus.PASSED]),
            labelled(progress.run.name, listed(contestant.title for contestant in progress.run.contestants)),
        ]
        for progress in progresses
    ]
    return table([[tr("RUN"), tr("STARTED"), tr("STATE"), tr("TRIALS"), tr("PASSED"), tr("NAME")], *rows], "<<<>>")


def results(run_results: Results, trials: str = "") -> str:
    """Returns a run's report. `trials`, if given, replaces the list of the trials that did not pass."""
    run = run_results.run
    progress = run_results.progress
    facts = [run.name, tr("run {id}", id=run.id), progress.state.words, wording.sandbox(run)]
    if run.hosts:
        facts.append(tr("cost {cost}", cost=wording.spent(run_results.spending)))
    heading = one_line(" · ".join(filter(None, facts)))
    if run.kind == WorkflowKind.name:
        return sections(heading, workflow_views.run(run_results))
    notes = wording.caveats(tally(run_results), run.max_tokens)
    return sections(heading, trials or _not_passed(run_results), _rates(run_results), "\n".join(notes))


def trial(run_results: Results, whole: WholeTrial, task: Raw) -> str:
    run = run_results.run
    trial = whole.trial
    facts = [run_results.headings[trial.task].id, run.contestants[trial.contestant].title, trial.outcome.words]
    session = trial.has_session and tr("Session: {id}", id=session_id_of(run, trial))
    heading = "\n".join(map(one_line, filter(None, [" · ".join(facts), trial.outcome.brief, session or ""])))
    return sections(heading, _TRIAL_VIEWS[run.kind](run_results, whole, task))


def comparison(compared: RunComparison) -> str:
    sides = [
        [title, side.results.run.id, wording.share(tally(*side).pass_at1), player_title(side.name)]
        for title, side in ((tr("Before"), compared.before), (tr("After"), compared.after))
    ]
    changed = [
        [pairing.change.words, wording.cell(pairing.before), wording.cell(pairing.after), pairing.task_id]
        for pairing in compared.pairings
        if pairing.change in (TaskChange.REGRESSED, TaskChange.IMPROVED)
    ]
    counts = " · ".join(
        f"{change.words} {n}"
        for change in TaskChange
        if (n := compared.count(change)) or change is not TaskChange.NOT_COMPARED
    )
    return sections(
        table(sides, "<<>"),
        changed and table([["", tr("BEFORE"), tr("AFTER"), tr("PROBLEM")], *changed]),
        f"{counts}\n{compared.reading()}",
    )


def _rates(run_results: Results) -> str:
    tallies = [tally(run_results, n) for n in range(len(run_results.run.contestants))]
    shown = [dict(vocabulary_of(run_results.run).named_rates(totals)) for totals in tallies]
    names = [*max(shown, key=len)] or ["pass@1"]
    rows = [
        [
            tr("MODEL"),
            tr("PASSED"),
            *(tr("{rate} (95% CI)", rate=name.upper()) for name in names),
            tr("SCORE"),
            tr("COST"),
        ]
    ]
    for contestant, totals, own in zip(run_results.run.contestants, tallies, shown, strict=True):
        rates = {name: f"{wording.share(rate.value)} ({wording.interval(rate)})" for name, rate in own.items()}
        passed = tr("{n} of {total}", n=totals.passed, total=totals.passed + totals.failed)
        score = number(totals.score and round(totals.score, 1))
        cost = totals.cost.text if (contestant.model or contestant.command) and totals.cost.usd is not None else UNKNOWN
        rows.append([contestant.title, passed, *(rates.get(name, UNKNOWN) for name in names), score, cost])
    return table(rows, "<" + ">" * (len(names) + 3))


def _not_passed(run_results: Results) -> str:
    trials = [trial for trial in run_results.trials if trial.status not in (TrialStatus.PASSED, TrialStatus.PENDING)]
    if not trials:
        return ""
    names = [clip_middle(contestant.title, 30) for contestant in run_results.run.contestants]
    rows = [
        [
            str(trial.number),
            clip_middle(run_results.headings[trial.task].id, 30),
            names[trial.contestant],
            trial.status.words,
            one_line(trial.outcome.brief, 110),
        ]
        for trial in trials[:_LISTED]
    ]
    listing = table(
        [[tr("TRIAL"), vocabulary_of(run_results.run).task_title.upper(), tr("MODEL"), tr("RESULT"), tr("WHY")], *rows],
        ">",
    )
    more = tr("…and {n} more. ", n=number(len(trials) - _LISTED)) if len(trials) > _LISTED else ""
    return f"{listing}\n{more}" + tr("See one with `codeagent-eval lab show {id} --trial N`.", id=run_results.run.id)
