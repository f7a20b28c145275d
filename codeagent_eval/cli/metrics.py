"""Defines the `metrics` command."""

from pathlib import Path

import click

from codeagent_eval.cli import progress
from codeagent_eval.cli.context import CommandContext, with_context
from codeagent_eval.cli.options import output_option
from codeagent_eval.core.text.output_files import write_file


@click.command()
@output_option("Replace this file in one step, as a textfile collector needs.")
@with_context
def metrics(context: CommandContext, output: Path | None) -> None:
    """Print durations, tokens, cost, budgets and errors in Prometheus's text format."""
    from codeagent_eval.monitor import prometheus  # These load numpy, which `--help` should not wait for.
    from codeagent_eval.monitor.selection import Selection
    from codeagent_eval.service.monitoring import Monitor

    context.refresh()
    monitor = Monitor(context.sessions)
    with progress.spinner():
        families, _ = monitor.ask(Selection(), lambda data: prometheus.collect(data, monitor.budget_uses()))
    if output:
        write_file(output, prometheus.to_text(families))
        if context.as_json:  # Otherwise it is silent, because cron mails whatever is printed.
            context.wrote(output)
        return
    samples = [
        {"name": sample.name, "labels": sample.labels, "value": sample.value}
        for metric in families
        for sample in metric.samples
    ]
    context.emit(samples, lambda: prometheus.to_text(families).rstrip("\n"))
