"""Defines the commands that work on runs of any kind."""

from pathlib import Path

import click

from codeagent_eval.cli.context import CommandContext, with_own_context
from codeagent_eval.cli.lab import views
from codeagent_eval.cli.lab.playing import PlayFlags, play, report, with_play_flags
from codeagent_eval.cli.options import count_option, format_option, output_option
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab import comparison, reporting
from codeagent_eval.lab.runs import MAX_TRIALS
from codeagent_eval.service.lab import playing
from codeagent_eval.service.lab import runs as service

run_argument = click.argument("run", required=False)


@click.command()
@with_own_context
def runs(context: CommandContext) -> None:
    """List the runs, newest first."""
    listed = service.list_runs(context.sessions.app)
    context.emit(list(map(reporting.of_progress, listed)), lambda: views.runs(listed))


@click.command()
@run_argument
@count_option("--trial", "number", most=MAX_TRIALS, help="Print only this trial, with all that was done and found.")
@with_own_context
def show(context: CommandContext, run: str | None, number: int | None) -> None:
    """Print a run's results.

    RUN is a run's id or a unique prefix. Left out, it is the latest run.
    """
    records = service.find(context.sessions.app, run)
    if number is None:
        report(context, records)
        return
    results, whole, task = service.one_trial(records, number)
    (value,) = reporting.of_trials(results, [whole], {whole.trial.task: task})
    context.emit(value, lambda: views.trial(results, whole, task))


@click.command()
@run_argument
@click.option("--retry", is_flag=True, help="Also run again the trials that ended in an error.")
@with_play_flags
@with_own_context
def resume(context: CommandContext, run: str | None, retry: bool, flags: PlayFlags) -> None:
    """Continue a run that was paused, cancelled or killed.

    RUN is a run's id or a unique prefix. Left out, it is the latest run.
    """
    app = context.sessions.app
    play(context, playing.prepare_rest(app, service.find(app, run).id, retry=retry, **flags.changes), flags)


@click.command()
@run_argument
@with_own_context
def cancel(context: CommandContext, run: str | None) -> None:
    """Stop a run, wherever it is running. Its results so far stay.

    RUN is a run's id or a unique prefix. Left out, it is the latest run.
    """
    records = service.find(context.sessions.app, run)
    records.cancel()
    progress = records.results().progress
    context.emit(reporting.of_progress(progress), lambda: views.runs([progress]))


@click.command()
@click.argument("run")
@with_own_context
def delete(context: CommandContext, run: str) -> None:
    """Delete a run, with its trials' sessions.

    RUN is a run's id or a unique prefix.
    """
    records = service.find(context.sessions.app, run)
    service.delete(context.sessions.app, records)
    context.emit({"deleted": records.id}, lambda: tr("Deleted {id}", id=records.id))


@click.command()
@click.argument("before", metavar="RUN[:MODEL]")
@click.argument("after", metavar="RUN[:MODEL]")
@with_own_context
def compare(context: CommandContext, before: str, after: str) -> None:
    """List the problems that improved or regressed from the first run to the second.

    RUN is a run's id or a unique prefix. Where a run has several models, add :MODEL, a part of one's name.
    """
    result = comparison.compare(*(service.side(context.sessions.app, reference) for reference in (before, after)))
    context.emit(reporting.of_comparison(result), lambda: views.comparison(result))


@click.command()
@run_argument
@format_option(*reporting.FORMATS)
@output_option()
@with_own_context
def export(context: CommandContext, run: str | None, file_format: str | None, output: Path | None) -> None:
    """Export a run.

    csv has a row for each trial, and json has everything. jsonl has a line for each trial: for code, its answer, to
    be scored again. RUN is a run's id or a unique prefix. Left out, it is the latest run.
    """
    file_format = file_format or context.format_for(output, reporting.FORMATS)
    text = service.export(service.find(context.sessions.app, run), file_format, output)
    context.deliver(text, output, is_json=file_format == "json")
