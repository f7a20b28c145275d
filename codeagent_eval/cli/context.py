"""Defines the options that all commands share, and opens the service for them."""

import functools
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from codeagent_eval.cli import progress
from codeagent_eval.cli.options import Command, not_together
from codeagent_eval.core.base.errors import AppError, InputError
from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.logs.operations import operation
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.cleaning import printable, without_surrogates
from codeagent_eval.core.text.formatting import join_sentences
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.output_files import STDOUT
from codeagent_eval.export.reports import to_json
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.processes import collect_rarely
from codeagent_eval.library.index.refresh import Refresh
from codeagent_eval.service import copies
from codeagent_eval.service.app import App
from codeagent_eval.service.scope import Scope
from codeagent_eval.service.session_index import SessionIndex
from codeagent_eval.sources.trials import TrialReader

if TYPE_CHECKING:
    from codeagent_eval.service.sessions import Sessions

_PROBLEMS_PRINTED = 10
_SOURCE_HELP = "A database, log file or folder to use in place of the usual locations. Repeatable."


class CommandContext:
    """Gives a command its `sessions`, and prints its output as text or JSON. `with_context` passes one in."""

    def __init__(self, index: SessionIndex, as_json: bool) -> None:
        self.index = index
        self.as_json = as_json
        self.cancel = CancelToken()  # It is never set: Ctrl+C unwinds the command, which closes the app.
        self._scanned: Refresh | None = None

    @functools.cached_property
    def sessions(self) -> "Sessions":
        """Returns the whole service, which takes the place of `index`. A command that only sums does without it."""
        from codeagent_eval.service.sessions import Sessions

        self.index = sessions = Sessions(self.index.app, self.index.scope)
        return sessions

    def scan(self, *, only_usage: bool = False, for_search: bool = False) -> Refresh:
        """Indexes the sources, and leaves it to the caller to report the unreadable ones.

        `for_search` makes what it reads searchable too, which saves reading it again.
        """
        if for_search:
            from codeagent_eval.service import search

            self._scanned = search.refresh_with_index(self.sessions, self.cancel)
        else:
            self._scanned = self.index.refresh(self.cancel, only_usage=only_usage)
        return self._scanned

    def refresh(self, *, only_usage: bool = False, for_search: bool = False) -> Refresh:
        """Indexes the sources. Unreadable ones give a warning, or an error if no named source could be read."""
        scanned = self.scan(only_usage=only_usage, for_search=for_search)
        problems = list(scanned.problems.values())
        if problems and self.index.scope.sources:
            summaries = self.sessions.listing(include_all=True).sessions
            if all(summary.path in scanned.problems for summary in summaries):
                raise InputError(join_sentences(*problems[:_PROBLEMS_PRINTED]))
        self.warn(problems)
        return scanned

    def finish_grades(self, scanned: Refresh, at_once: bool, *, for_search: bool = False) -> None:
        """Checks syntax and reads repositories. After a bulk import both wait for the next run, unless `at_once`."""
        from codeagent_eval.service import changes  # Commands that show no grade do without git.

        if scanned.was_bulk and not at_once:
            progress.note(tr("Syntax and repositories are checked on the next run, which may change some grades."))
            return
        changes.update_fates(self.sessions, self.cancel, everything=False)
        if scanned.backlog.has_unchecked and for_search:
            from codeagent_eval.service import catching_up

            catching_up.check_syntax_and_update_search(self.sessions, self.cancel)
        elif scanned.backlog.has_unchecked:
            self.sessions.check_syntax(self.cancel)

    def find(self, reference: str | None) -> Summary:
        """Returns one session with its grade complete. The first call indexes the sources.

        It looks at them all, since another log may hold a fuller copy, a fork's parent, a sub-agent or a title.
        """
        from codeagent_eval.service import changes

        if self._scanned is None:
            self.refresh()
        summary = self.sessions.find(reference)
        was_matched = changes.update_fate(self.sessions, summary.id, self.cancel)
        was_graded = self.sessions.bring_up_to_date(summary.id, self.cancel)
        return self.sessions.find(summary.id) if was_matched or was_graded else summary

    def update_copies(self, *, may_detach: bool = True) -> None:
        """Copies and redacts transcripts once the answer is out. If there is much to do, the command does not wait."""
        scanned, self._scanned = self._scanned, None
        if scanned is None:
            return
        try:
            copies.update_copies(self.index, self.cancel, scanned if may_detach else None)
        except AppError as error:
            progress.warn(str(error))

    def warn(self, messages: list[str]) -> None:
        for message in messages[:_PROBLEMS_PRINTED]:
            progress.warn(message)
        if len(messages) > _PROBLEMS_PRINTED:
            progress.warn(tr("{n} more. `codeagent-eval doctor` lists all.", n=len(messages) - _PROBLEMS_PRINTED))

    def emit(self, value: object, for_people: Callable[[], str]) -> None:
        """Prints `value` as JSON under `--json`, and otherwise the text that `for_people` returns."""
        sys.stdout.write(to_json(value) if self.as_json else printable(for_people()) + "\n")
        sys.stdout.flush()

    def format_for(self, output: Path | None, formats: Sequence[str]) -> str:
        """Returns the format that the file's name or `--json` implies, or else the first."""
        if output and output != STDOUT:
            suffix = output.suffix.lower().lstrip(".")
            implied = "html" if suffix == "htm" else suffix
        else:
            implied = "json" if self.as_json else ""
        return implied if implied in formats else next(iter(formats))

    def deliver(self, report: str, output: Path | None, *, is_json: bool) -> None:
        """Prints the report or, if it was written to `output`, says so on stderr."""
        if output == STDOUT:
            return
        if output:
            progress.note(tr("Wrote {path}", path=output))
        if self.as_json and (output or not is_json):
            self.emit({"output": str(output)} if output else {"report": report}, str)
        elif not output:
            click.echo(report, nl=False)

    def wrote(self, output: Path) -> None:
        if output != STDOUT:
            self.emit({"output": str(output)}, lambda: tr("Wrote {path}", path=output))


def with_scope(command: Command) -> Command:
    """Adds `--source`, `--demo` and `--lab`, and passes the `Scope` first."""

    @click.option("--source", "sources", multiple=True, metavar="PATH", help=_SOURCE_HELP)
    @click.option("--demo", is_flag=True, help="Use the bundled sample sessions, in a library of their own.")
    @click.option("--lab", is_flag=True, help="Use the sessions of the Lab's trials.")
    @functools.wraps(command)
    def wrapper(sources: tuple[str, ...], demo: bool, lab: bool, **options: Any) -> Any:
        given = [name for name, is_on in (("--source", sources), ("--demo", demo), ("--lab", lab)) if is_on]
        if len(given) > 1:
            raise not_together(*given[:2])
        if not all(source.strip() for source in sources):
            raise click.UsageError(tr("--source needs a path."))
        _check_text([sources, *options.values()])
        names_a_trial = not given and str(options.get("session")).startswith(f"{TrialReader.agent}:")
        return command(Scope(lab=True) if lab or names_a_trial else Scope.of(sources, demo), **options)

    return wrapper


def with_context(command: Command) -> Command:
    """Adds the scope's options and `--json`, and passes a `CommandContext` first."""
    return with_scope(_with_app(command))


def with_own_context(command: Command) -> Command:
    """Adds `--json`, and passes a `CommandContext` first, for a command that reads no sources."""
    opened = _with_app(command)

    @functools.wraps(opened)
    def wrapper(**options: Any) -> Any:
        _check_text(options.values())
        return opened(Scope(lab=True), **options)

    return wrapper


def _check_text(values: Iterable[object]) -> None:
    for value in values:
        if isinstance(value, tuple):
            _check_text(value)
        elif isinstance(value, str) and value != without_surrogates(value):
            raise click.UsageError(tr("An argument is not valid UTF-8."))


def _with_app(command: Command) -> Command:
    @click.option("--json", "as_json", is_flag=True, help="Print one JSON value and nothing else.")
    @functools.wraps(command)
    def wrapper(scope: Scope, as_json: bool, **options: Any) -> Any:
        collect_rarely()
        app = App(AppPaths.from_environment())
        app.foreground = app.background = progress.SpinningRunner()
        app.bus.subscribe_all(progress.report)
        if app.settings_warning:
            progress.warn(app.settings_warning)
        with closing(app):
            return _run(command, CommandContext(SessionIndex(app, scope), as_json), options)

    return wrapper


def _run(command: Command, context: CommandContext, options: dict[str, Any]) -> Any:
    name = click.get_current_context().info_name or "command"
    try:
        with operation(context.index.app.bus, name, expected=click.ClickException):
            result = command(context, **options)
    except (AppError, click.exceptions.Exit, BrokenPipeError):  # The scan before the failure still needs its copies.
        context.update_copies()
        raise
    context.update_copies()
    return result
