"""Runs a command, and turns what goes wrong into one line and an exit status."""

import errno
import io
import os
import stat
import sys
from collections.abc import Sequence

from codeagent_eval.cli.window import open_window
from codeagent_eval.core.base.errors import AppError, InputError
from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.config.settings import load_settings
from codeagent_eval.core.redaction import redact
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import language_code, tr, use_language
from codeagent_eval.core.text.languages import ENGLISH, SYSTEM
from codeagent_eval.service.scope import Scope

FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130


def use_utf8() -> None:
    """Writes UTF-8 to pipes and files whatever the locale. A terminal keeps its own encoding.

    Line ends are not translated, since on Windows that would spoil CSV, diffs and Prometheus's format.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            if stream.isatty():
                stream.reconfigure(errors="replace")
            else:
                stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")


def execute(arguments: Sequence[str]) -> int:
    _choose_language()
    try:
        # A double-click has nothing to parse, so its window need not wait for the commands to load.
        return _run_command(arguments) if arguments else open_window(Scope(), evaluate_current=False)
    except AppError as error:
        print(tr("Error: {message}", message=redact(one_line(str(error)))), file=sys.stderr)
        return BAD_INPUT if isinstance(error, InputError) else FAILED
    except MemoryError:
        print(tr("Error: {message}", message=tr("There is not enough memory. Free some.")), file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        if not _is_closed_pipe(error):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED


def _is_closed_pipe(error: OSError) -> bool:
    """Tells whether the output's reader has left, as after `| head`. Windows reports that as an invalid argument."""
    if sys.platform == "win32" and error.errno == errno.EINVAL and not (error.filename or error.winerror):
        return stat.S_ISFIFO(os.fstat(1).st_mode)
    return isinstance(error, BrokenPipeError)


def _choose_language() -> None:
    try:
        use_language(load_settings(AppPaths.from_environment().settings).language)
    except InputError:  # A command that needs the settings reports this, and `--help` still works.
        use_language(SYSTEM)


def _run_command(arguments: Sequence[str]) -> int:
    import click

    from codeagent_eval.cli.commands import app

    if language_code() != ENGLISH and {"-h", "--help"}.intersection(arguments):
        from codeagent_eval.cli.help import translate_help

        translate_help(app)
    try:
        return app.main(list(arguments), prog_name="codeagent-eval", standalone_mode=False) or 0
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "codeagent-eval"
        raise InputError(tr("{error} See `{command} --help`.", error=error.format_message(), command=command)) from None
    except click.Abort:
        return INTERRUPTED
