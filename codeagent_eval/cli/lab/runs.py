"""The commands on runs of any kind."""

from pathlib import Path

import click

from codeagent_eval.cli import progress
from codeagent_eval.cli.context import Context, choice, with_own_context
from codeagent_eval.cli.lab import views
from codeagent_eval.cli.lab.playing import PlayFlags, play, report, with_play_flags
from codeagent_eval.core.i18n import tr
from codeagent_eval.lab import comparison, reporting
from codeagent_eval.lab.records import standings
from codeagent_eval.lab.runs import MOST_TRIALS
from codeagent_eval.service.lab import playing
from codeagent_eval.service.lab import runs as service

run_argument = click.argument("run", required=False)


@click.command()
@with_own_context
def runs(context: Context) -> None:
    """List the runs, newest first."""
    found = standings(context.sessions.app.paths.library)
    context.emit(list(map(reporting.of_standing, found)), lambda: views.runs(found))


@click.command()
@run_argument
@click.option(
    "--trial",
    "number",
    type=click.IntRange(1, MOST_TRIALS),
    metavar="N",
    help="One trial, with all that was done and found.",
)
@with_own_context
def show(context: Context, run: str | None, number: int | None) -> None:
    """Print a run's results."""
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
def resume(context: Context, run: str | None, retry: bool, flags: PlayFlags) -> None:
    """Go on with a run that was paused, cancelled or killed."""
    app = context.sessions.app
    play(context, playing.prepare_rest(app, service.find(app, run).id, retry=retry, **flags.changes), flags)


@click.command()
@run_argument
@with_own_context
def cancel(context: Context, run: str | None) -> None:
    """Stop a run, wherever it is running. Its results so far stay."""
    records = service.find(context.sessions.app, run)
    records.cancel()
    standing = records.results().standing
    context.emit(reporting.of_standing(standing), lambda: views.runs([standing]))


@click.command()
@click.argument("run")
@with_own_context
def delete(context: Context, run: str) -> None:
    """Delete a run, with its trials' sessions."""
    records = service.find(context.sessions.app, run)
    service.delete(context.sessions.app, records)
    context.emit({"deleted": records.id}, lambda: tr("Deleted {id}", id=records.id))


@click.command()
@click.argument("before", metavar="RUN[:MODEL]")
@click.argument("after", metavar="RUN[:MODEL]")
@with_own_context
def compare(context: Context, before: str, after: str) -> None:
    """List the problems that improved or regressed from the first run to the second."""
    found = comparison.compare(*(service.side(context.sessions.app, each) for each in (before, after)))
    context.emit(reporting.of_comparison(found), lambda: views.comparison(found))


@click.command()
@run_argument
@click.option(
    "--format", "file_format", type=choice(*reporting.FORMATS), help="csv, unless --json or --output says otherwise."
)
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file, not stdout.")
@with_own_context
def export(context: Context, run: str | None, file_format: str | None, output: Path | None) -> None:
    """Export a run: csv has a row for each trial, json has all, and jsonl has the answers, to be scored again."""
    implied = output.suffix.lower().lstrip(".") if output else "json" if context.as_json else ""
    file_format = file_format or (implied if implied in reporting.FORMATS else "csv")
    text = service.export(service.find(context.sessions.app, run), file_format, output)
    if output:
        progress.note(tr("Wrote {path}", path=output))
    if context.as_json and (output or file_format != "json"):
        context.emit({"output": str(output)} if output else {"report": text}, str)
    elif not output:
        click.echo(text, nl=False)
