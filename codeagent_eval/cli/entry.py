"""Runs a command, and turns what goes wrong into one line and an exit status."""

import io
import os
import sys
from collections.abc import Sequence

import click

from codeagent_eval.cli.commands import app
from codeagent_eval.core.errors import AppError, InputError
from codeagent_eval.core.i18n import tr
from codeagent_eval.core.text import one_line

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="replace")
    sys.exit(execute(sys.argv[1:]))


def execute(arguments: Sequence[str]) -> int:
    try:
        return app.main(list(arguments), prog_name="codeagent-eval", standalone_mode=False) or 0
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "codeagent-eval"
        return _fail(tr("{error} See `{command} --help`.", error=error.format_message(), command=command), BAD_INPUT)
    except AppError as error:
        return _fail(str(error), BAD_INPUT if isinstance(error, InputError) else FAILED)
    except click.Abort:
        return INTERRUPTED
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED


def _fail(message: str, status: int) -> int:
    click.echo(tr("Error: {message}", message=one_line(message)), err=True)
    return status
