"""The Lab's results, as text for people."""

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


def runs(standings: Sequence[RunProgress]) -> str:
    if not standings:
        return tr("The Lab has no runs yet. Try `codeagent-eval lab code starter --model M`.")
    rows = [
        [
            each.run.id,
            local_time(each.run.created_at),
            each.state.words,
            f"{each.done}/{each.total}",
            str(each.counts[TrialStatus.PASSED]),
            labelled(each.run.name, listed(it.title for it in each.run.contestants)),
        ]
        for each in standings
    ]
    return table([[tr("RUN"), tr("STARTED"), tr("STATE"), tr("TRIALS"), tr("PASSED"), tr("NAME")], *rows], "<<<>>")


def results(found: Results, trials: str = "") -> str:
    """`trials` takes the place of the list of those that did not pass."""
    run, standing = found.run, found.standing
    facts = [run.name, tr("run {id}", id=run.id), standing.state.words, wording.sandbox(run)]
    if run.hosts:
        facts.append(tr("cost {cost}", cost=wording.spent(found.spending)))
    heading = one_line(" · ".join(filter(None, facts)))
    if run.kind == WorkflowKind.name:
        return sections(heading, workflow_views.run(found))
    notes = wording.caveats(tally(found), run.max_tokens)
    return sections(heading, trials or _not_passed(found), _rates(found), "\n".join(notes))


def trial(found: Results, whole: WholeTrial, task: Raw) -> str:
    run, trial = found.run, whole.trial
    facts = [found.headings[trial.task].id, run.contestants[trial.contestant].title, trial.outcome.words]
    session = trial.has_session and tr("Session: {id}", id=session_id_of(run, trial))
    heading = "\n".join(map(one_line, filter(None, [" · ".join(facts), trial.outcome.brief, session or ""])))
    return sections(heading, _TRIAL_VIEWS[run.kind](found, whole, task))


def comparison(found: RunComparison) -> str:
    sides = [
        [title, each.results.run.id, wording.share(tally(*each).pass_at1), player_title(each.name)]
        for title, each in ((tr("Before"), found.before), (tr("After"), found.after))
    ]
    changed = [
        [each.change.words, wording.cell(each.before), wording.cell(each.after), each.task_id]
        for each in found.pairings
        if each.change in (TaskChange.REGRESSED, TaskChange.IMPROVED)
    ]
    counts = " · ".join(
        f"{each.words} {n}" for each in TaskChange if (n := found.count(each)) or each is not TaskChange.NOT_COMPARED
    )
    return sections(
        table(sides, "<<>"),
        changed and table([["", tr("BEFORE"), tr("AFTER"), tr("PROBLEM")], *changed]),
        f"{counts}\n{found.reading()}",
    )


def _rates(found: Results) -> str:
    tallies = [tally(found, n) for n in range(len(found.run.contestants))]
    shown = [dict(vocabulary_of(found.run).named_rates(each)) for each in tallies]
    names = [*max(shown, key=len)] or ["pass@1"]
    rows = [
        [tr("MODEL"), tr("PASSED"), *(tr("{rate} (95% CI)", rate=it.upper()) for it in names), tr("SCORE"), tr("COST")]
    ]
    for contestant, each, own in zip(found.run.contestants, tallies, shown, strict=True):
        rates = {name: f"{wording.share(rate.value)} ({wording.interval(rate)})" for name, rate in own.items()}
        passed = tr("{n} of {total}", n=each.passed, total=each.passed + each.failed)
        score = number(each.score and round(each.score, 1))
        cost = each.cost.text if (contestant.model or contestant.command) and each.cost.usd is not None else UNKNOWN
        rows.append([contestant.title, passed, *(rates.get(name, UNKNOWN) for name in names), score, cost])
    return table(rows, "<" + ">" * (len(names) + 3))


def _not_passed(found: Results) -> str:
    trials = [each for each in found.trials if each.status not in (TrialStatus.PASSED, TrialStatus.PENDING)]
    if not trials:
        return ""
    names = [clip_middle(each.title, 30) for each in found.run.contestants]
    rows = [
        [
            str(each.number),
            clip_middle(found.headings[each.task].id, 30),
            names[each.contestant],
            each.status.words,
            one_line(each.outcome.brief, 110),
        ]
        for each in trials[:_LISTED]
    ]
    listing = table(
        [[tr("TRIAL"), vocabulary_of(found.run).task_title.upper(), tr("MODEL"), tr("RESULT"), tr("WHY")], *rows], ">"
    )
    more = tr("…and {n} more. ", n=number(len(trials) - _LISTED)) if len(trials) > _LISTED else ""
    return f"{listing}\n{more}" + tr("See one with `codeagent-eval lab show {id} --trial N`.", id=found.run.id)
