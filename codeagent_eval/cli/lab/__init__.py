"""Defines the `lab` group of commands."""

import click

from codeagent_eval.cli.lab import cases, code, runs, workflow


@click.group(
    commands=[
        code.code,
        code.evaluators,
        cases.case,
        cases.check,
        cases.draft,
        cases.record,
        workflow.workflow,
        workflow.statistics,
        workflow.tools,
        runs.runs,
        runs.show,
        runs.resume,
        runs.cancel,
        runs.delete,
        runs.compare,
        runs.export,
    ]
)
def lab() -> None:
    """Test models and agents: on code, on cases, and on flaky tools.

    RUN is a run's id or a unique prefix; left out, it is the latest run.
    """
