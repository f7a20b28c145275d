"""Defines the `validate` command, and its report."""

from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec import structs

from codeagent_eval.analysis import kinds
from codeagent_eval.cli import progress
from codeagent_eval.cli.context import CommandContext, with_context
from codeagent_eval.cli.judging import JudgeFlags, print_dry_run, rubric_option, with_judge_flags
from codeagent_eval.cli.options import PATH, choice, option
from codeagent_eval.cli.tables import sections, table
from codeagent_eval.cli.validate_reactions import print_reaction_validation
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.base.paths import absolute
from codeagent_eval.core.model.costs import Cost, judging_price
from codeagent_eval.core.model.evaluation import Tier
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import UNKNOWN
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import result_words
from codeagent_eval.llm.messages import no_judge
from codeagent_eval.service.evaluating import EvaluationOptions
from codeagent_eval.service.judges import chosen_judges

# These load NumPy, which no other command needs.
if TYPE_CHECKING:
    from codeagent_eval.analysis.accuracy import AurocEstimate
    from codeagent_eval.service.validating import Validation


@click.command()
@click.argument("folder", required=False, type=PATH)
@click.option(
    "--labels",
    type=PATH,
    metavar="CSV",
    help="The known outcomes. Columns: file (or session) and resolved; optionally source and task.",
)
@click.option(
    "--reactions",
    type=PATH,
    metavar="CSV",
    help="Measure the reading of reactions instead. Columns: file (or session), timestamp and label.",
)
@click.option("--marks", is_flag=True, help="Use the sessions that you marked as worked or failed, not a folder.")
@option("--tier", type=choice("rules", "single", "panel"), default="rules", help="Whose grades are measured.")
@rubric_option
@with_judge_flags
@with_context
def validate(
    context: CommandContext,
    folder: Path | None,
    labels: Path | None,
    reactions: Path | None,
    marks: bool,
    tier: str,
    rubric: str,
    judge: JudgeFlags,
) -> None:
    """Measure how well grades tell sessions that worked from those that failed. Saves nothing.

    FOLDER holds the logs that --labels names.
    """
    from codeagent_eval.service import validating

    if reactions:
        is_by_rules = tier == Tier.RULES and not (judge.options.model or judge.dry_run)
        if not folder or labels or marks or not is_by_rules or not context.sessions.scope.is_everyday:
            raise click.UsageError(tr("--reactions needs FOLDER, and takes no other labels, judges or sources."))
        print_reaction_validation(context, absolute(folder), reactions)
        return
    if (judge.options.model or judge.dry_run) and tier == Tier.RULES:
        raise click.UsageError(tr("--model and --dry-run need --tier single or --tier panel."))
    options = EvaluationOptions(**structs.asdict(judge.options), tiers=(Tier(tier),), rubric=rubric, save=False)
    if marks and not (folder or labels):
        context.refresh()
        samples = validating.marked(context.sessions)
    elif folder and labels and not marks and context.sessions.scope.is_everyday:
        samples = validating.in_folder(absolute(folder), labels)
    else:
        raise click.UsageError(tr("Give either FOLDER with --labels, or --marks. Only --marks takes --source."))
    app = context.sessions.app
    judges = None if tier == Tier.RULES else chosen_judges(app, options)
    if judges is None and tier != Tier.RULES:
        raise InputError(str(no_judge()))
    if judges:
        with progress.spinner():
            plan = validating.plan(app, samples, options, judges, exact=judge.dry_run)
        if judge.dry_run:
            print_dry_run(context, plan)
            return
        consent = judge.ask_consent(plan, always=True)
        validation = validating.validate_with_judges(app, samples, options, judges, plan, consent, context.cancel)
    else:
        validation = validating.validate_rules(app, samples, options, context.cancel)
    context.warn(
        [tr("Skipped {name}: {reason}", name=skipped.name, reason=skipped.reason) for skipped in validation.skipped]
    )
    context.emit(validation, lambda: _report(validation))


def _report(validation: "Validation") -> str:
    heading = tr(
        "{n} sessions of {tasks} tasks; {worked} worked.",
        n=validation.n,
        tasks=validation.tasks,
        worked=validation.worked,
    )
    method = [result_words.tier(validation.tier), validation.rubric, *validation.models]
    if validation.models:
        cost = Cost(validation.judging_cost_usd, validation.judging_cost_is_estimate)
        method.append(judging_price(cost, validation.models))
    measures = (validation.score, validation.likelihood, validation.classic, validation.fewer_steps)
    areas = [
        ["AUROC", "N", tr("SCORE"), tr("LIKELIHOOD"), tr("CLASSIC"), tr("FEWER STEPS")],
        [tr("Pooled"), str(validation.n), *(_estimate(measure.pooled) for measure in measures)],
    ]
    if len(validation.sources) > 1:
        areas.insert(1, [tr("Mean by size"), str(validation.n), *(_estimate(measure.weighted) for measure in measures)])
        areas += [
            [name or tr("no source"), str(n), *(_estimate(measure.by_source[name]) for measure in measures)]
            for name, n in validation.sources.items()
        ]
    meaning = tr("0.5 is chance and 1 is perfect. In brackets: 95% intervals, from resampling the tasks.")
    if validation.auroc is None:
        meaning = tr("An AUROC needs, in one source, both a session that worked and one that failed.")
    bands = [
        [kinds.band(band.band), str(band.n), f"{band.mean_likelihood:.0%}", f"{band.worked_share:.0%}"]
        for band in validation.calibration.bands
    ]
    outcomes = [
        [kinds.status_title(count.status), str(count.n), f"{count.worked / count.n:.0%}"]
        for count in validation.outcomes
    ]
    return sections(
        f"{heading}\n{one_line(' · '.join(method))}",
        f"{table(areas, '<>')}\n{meaning}",
        table([[tr("LIKELIHOOD"), "N", tr("EXPECTED"), tr("WORKED")], *bands], "<>>>")
        + "\n"
        + tr("Brier score {value:.3f}; always saying 50% gives 0.250.", value=validation.calibration.brier),
        table([[tr("OUTCOME"), "N", tr("WORKED")], *outcomes], "<>>"),
    )


def _estimate(estimate: "AurocEstimate") -> str:
    if estimate.auroc is None:
        return UNKNOWN
    interval = " [{:.2f}, {:.2f}]".format(*estimate.interval) if estimate.interval else ""
    return f"{estimate.auroc:.3f}{interval}"
