"""The `lab` commands."""

import click

from codeagent_eval.cli.lab import code, runs


@click.group(
    commands=[
        code.code,
        code.evaluators,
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
    """Test models on problems, in a sandbox.

    RUN is a run's id or a unique prefix; left out, it is the latest run.
    """
