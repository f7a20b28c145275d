"""Holds what the commands that play a run share: flags, confirmation, progress, the report and the pass-rate gate."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import click

from codeagent_eval.cli import progress
from codeagent_eval.cli.context import CommandContext
from codeagent_eval.cli.judging import announce, dry_run_option, dry_run_text, yes_option
from codeagent_eval.cli.lab import views
from codeagent_eval.cli.options import Finite, count_option, option_group
from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.config.settings import MAX_CONCURRENCY
from codeagent_eval.core.model.events import LabProgress
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import join_sentences
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.jobs.queue import Paused
from codeagent_eval.lab import gate, reporting
from codeagent_eval.lab.records import Records, Results
from codeagent_eval.lab.runs import RunState, TrialStatus
from codeagent_eval.service.lab import playing, runs

_SECONDS_BETWEEN_LINES = 10
Reporter = Callable[[CommandContext, Records], Results]


class _Share(click.ParamType):  # type: ignore[type-arg]
    name = "share"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        text = str(value).strip()
        try:
            number: float = Finite(0, 100).convert(text.removesuffix("%"), param, ctx)
        except click.BadParameter:
            self.fail(tr("{value} is not a valid rate. Write it like 90, 90% or 0.9.", value=text), param, ctx)
        return number / 100 if number > 1 or text.endswith("%") else number


_FLAGS = [
    count_option(
        "--workers",
        most=MAX_CONCURRENCY,
        help="How many trials run at once. Left out, as many as the judge's settings or the cores allow.",
    ),
    click.option(
        "--max-cost", type=Finite(0, min_open=True), metavar="USD", help="Pause before the run spends more than this."
    ),
    click.option(
        "--fail-under",
        type=_Share(),
        metavar="N",
        help="Exit 1 if a model's pass@1, or its rate of full success, is below N: 90, 90% or 0.9.",
    ),
    yes_option,
    dry_run_option,
]


@dataclass(frozen=True)
class PlayFlags:
    """Holds the flags that apply both to a new run and to one that is resumed."""

    workers: int | None
    max_cost: float | None
    fail_under: float | None
    yes: bool
    dry_run: bool

    @property
    def changes(self) -> dict[str, float]:
        """Returns the options that these flags change in a resumed run."""
        given = {"workers": self.workers, "cap_usd": self.max_cost}
        return {name: value for name, value in given.items() if value is not None}


with_play_flags = option_group("flags", PlayFlags, _FLAGS)


def play(
    context: CommandContext, prepared: playing.PreparedRun, flags: PlayFlags, reporter: Reporter | None = None
) -> None:
    """Plays a run and prints its results. Then raises `AppError` if they are incomplete or below `--fail-under`."""
    app = context.sessions.app
    plan = prepared.plan
    if flags.dry_run:
        context.emit(plan, lambda: _agent_text(prepared) if prepared.starts_agent else dry_run_text(plan))
        return
    if prepared.starts_agent:
        _ask_about_agents(prepared, flags.yes)
    if prepared.runs_code_unconfined:
        warn_unconfined()
    if prepared.calls_models:
        announce(plan, flags.yes)
    records = playing.start(app, prepared)
    app.bus.subscribe(LabProgress, _Progress())
    try:
        playing.play(app, prepared, context.cancel)
    except Paused:
        pass  # the run's note says why
    except KeyboardInterrupt:
        progress.note("")
        progress.note(tr("Paused. Continue with `codeagent-eval lab resume {id}`.", id=records.id))
        raise
    _check((reporter or report)(context, records), flags.fail_under)


def warn_unconfined() -> None:
    progress.warn(tr("The code runs unconfined: it can read and change all that you can, and use the network."))


def _agent_text(prepared: playing.PreparedRun) -> str:
    paragraphs, listing = prepared.agent_warning()
    return "\n".join(filter(None, [*map(one_line, paragraphs), listing]))


def _ask_about_agents(prepared: playing.PreparedRun, yes: bool) -> None:
    click.echo(_agent_text(prepared), err=True)
    if yes:
        return
    click.echo(tr("Start it? y for yes, n for no: "), nl=False, err=True)
    answer = sys.stdin.readline() if sys.stdin else ""
    if not answer.endswith("\n") or not sys.stdin.isatty():
        click.echo(err=True)
    if answer.strip().lower() not in ("y", "yes"):
        raise AppError(tr("The agent was not started. In a script, agree with --yes."))


def report(context: CommandContext, records: Records) -> Results:
    if context.as_json:
        results, wholes, tasks = runs.in_full(records)
        context.emit(reporting.of_results(results, wholes, tasks), str)
    else:
        results = records.results()
        context.emit(None, lambda: views.results(results))
    return results


def _check(results: Results, fail_under: float | None) -> None:
    run = results.run
    state = results.progress.state
    if state is RunState.CANCELLED:
        raise AppError(tr("The run was cancelled."))
    if state is not RunState.FINISHED:
        flags = " --retry" if results.progress.counts[TrialStatus.ERROR] else ""
        if run.cap_usd:
            flags += " --max-cost USD"
        remedy = tr("Continue with `codeagent-eval lab resume {id}`.", id=run.id + flags)
        raise AppError(join_sentences(tr("The run is paused."), run.note, remedy))
    if errors := [trial for trial in results.trials if trial.status is TrialStatus.ERROR]:
        count = trn("{n} trial ended in an error:", "{n} trials ended in an error, the first:", len(errors))
        remedy = tr("Try again with `codeagent-eval lab resume {id} --retry`.", id=run.id)
        can_retry = any(trial.outcome.can_retry for trial in errors)
        raise AppError(join_sentences(count, errors[0].outcome.brief, remedy if can_retry else ""))
    if fail_under is not None and (miss := gate.miss(results, fail_under)):
        raise AppError(miss)


class _Progress:
    """Shows progress as one changing line on a terminal, and as an occasional line in a log."""

    def __init__(self) -> None:
        self._last_line_at = time.monotonic()

    def __call__(self, event: LabProgress) -> None:
        line = tr("Trials: {done} of {total}", done=event.done, total=event.total)
        if sys.stderr.isatty():
            progress.overwrite(line, is_last=event.done == event.total)
        elif time.monotonic() - self._last_line_at >= _SECONDS_BETWEEN_LINES:
            self._last_line_at = time.monotonic()
            progress.note(line)
