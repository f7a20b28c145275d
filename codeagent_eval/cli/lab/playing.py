"""What the commands that play a run share: their flags, progress, the report and the gate."""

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
from codeagent_eval.cli.options import Finite, count_option, grouping
from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.config.settings import MOST_AT_ONCE
from codeagent_eval.core.model.events import LabProgress
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import in_sequence
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.jobs.queue import Paused
from codeagent_eval.lab import gate, reporting
from codeagent_eval.lab.records import Records, Results
from codeagent_eval.lab.runs import RunState, TrialStatus
from codeagent_eval.service.lab import playing, runs
from codeagent_eval.service.lab.sandboxing import UNCONFINED, agent_warning, case_commands_warning

_SECONDS_BETWEEN_LINES = 10
Reporter = Callable[[CommandContext, Records], Results]


class _Share(click.ParamType):  # type: ignore[type-arg]
    name = "share"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        text = str(value).strip()
        try:
            number: float = Finite(0, 100).convert(text.removesuffix("%"), param, ctx)
        except click.BadParameter:
            self.fail(tr("{value} is no share. Write it like 90, 90% or 0.9.", value=text), param, ctx)
        return number / 100 if number > 1 or text.endswith("%") else number


_FLAGS = [
    count_option(
        "--workers",
        most=MOST_AT_ONCE,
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
    workers: int | None
    max_cost: float | None
    fail_under: float | None
    yes: bool
    dry_run: bool

    @property
    def changes(self) -> dict[str, float]:
        """To the terms of a run that goes on."""
        given = {"workers": self.workers, "cap_usd": self.max_cost}
        return {name: value for name, value in given.items() if value is not None}


with_play_flags = grouping("flags", PlayFlags, _FLAGS)


def play(
    context: CommandContext, prepared: playing.PreparedRun, flags: PlayFlags, reporter: Reporter | None = None
) -> None:
    """Prints the results, and then raises `AppError` if they are not whole or miss the gate."""
    app, plan = context.sessions.app, prepared.plan
    if flags.dry_run:
        context.emit(plan, lambda: _agent_text(prepared) if prepared.run.commands else dry_run_text(plan))
        return
    if prepared.run.commands:
        _ask_about_agents(prepared, flags.yes)
    else:
        warn_if_unconfined(prepared.run.sandbox)
    if plan.calls:
        announce(plan, flags.yes)
    records = playing.start(app, prepared)
    app.bus.subscribe(LabProgress, _Progress())
    try:
        playing.play(app, prepared, context.cancel)
    except Paused:
        pass  # the run's note says why
    except KeyboardInterrupt:
        progress.note("")
        progress.note(tr("Paused. Go on with `codeagent-eval lab resume {id}`.", id=records.id))
        raise
    _check((reporter or report)(context, records), flags.fail_under)


def warn_if_unconfined(sandbox: str | None) -> None:
    if sandbox == UNCONFINED:
        progress.warn(tr("The code runs unconfined: it can read and change all that you can, and use the network."))


def _agent_text(prepared: playing.PreparedRun) -> str:
    lines = [*map(one_line, agent_warning(prepared.run)), *case_commands_warning(prepared.plan.case_commands)]
    return "\n".join(filter(None, lines))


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
    run, state = results.run, results.standing.state
    if state is RunState.CANCELLED:
        raise AppError(tr("The run was cancelled."))
    if state is not RunState.FINISHED:
        flags = " --retry" * bool(results.standing.counts[TrialStatus.ERROR]) + " --max-cost USD" * bool(run.cap_usd)
        remedy = tr("Go on with `codeagent-eval lab resume {id}`.", id=run.id + flags)
        raise AppError(in_sequence(tr("The run is paused."), run.note, remedy))
    if errors := [each for each in results.trials if each.status is TrialStatus.ERROR]:
        count = trn("{n} trial ended in an error:", "{n} trials ended in an error, the first:", len(errors))
        remedy = tr("Try again with `codeagent-eval lab resume {id} --retry`.", id=run.id)
        raise AppError(in_sequence(count, errors[0].outcome.brief, remedy * any(it.outcome.can_retry for it in errors)))
    if fail_under is not None and (miss := gate.miss(results, fail_under)):
        raise AppError(miss)


class _Progress:
    """One line that changes on a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        self._told = time.monotonic()

    def __call__(self, event: LabProgress) -> None:
        line = tr("Trials: {done} of {total}", done=event.done, total=event.total)
        if sys.stderr.isatty():
            progress.overwrite(line, is_last=event.done == event.total)
        elif time.monotonic() - self._told >= _SECONDS_BETWEEN_LINES:
            self._told = time.monotonic()
            progress.note(line)
