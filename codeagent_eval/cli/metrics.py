"""The `metrics` command."""

from pathlib import Path

import click

from codeagent_eval.cli.context import Context, with_context
from codeagent_eval.core.i18n import tr
from codeagent_eval.export import reports
from codeagent_eval.monitor import prometheus
from codeagent_eval.monitor.selection import Selection
from codeagent_eval.service.monitoring import Monitor


@click.command()
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Replace this file in one step, as a textfile collector needs.",
)
@with_context
def metrics(context: Context, output: Path | None) -> None:
    """Print durations, tokens, cost, budgets and errors in Prometheus's text format."""
    if output and context.as_json:
        raise click.UsageError(tr("--output and --json cannot be combined."))
    context.refresh()
    monitor = Monitor(context.sessions)
    found, _ = monitor.ask(Selection(), lambda cut: prometheus.collect(cut, monitor.standings()))
    if output:
        reports.replace(prometheus.to_text(found), output)
        return
    samples = [{"name": s.name, "labels": s.labels, "value": s.value} for each in found for s in each.samples]
    context.emit(samples, lambda: prometheus.to_text(found).rstrip("\n"))
