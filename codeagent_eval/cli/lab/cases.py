"""Defines the commands for agent test cases."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from codeagent_eval.cli import progress
from codeagent_eval.cli.context import CommandContext, with_context, with_own_context
from codeagent_eval.cli.lab import case_views, views
from codeagent_eval.cli.lab.playing import PlayFlags, play, warn_unconfined, with_play_flags
from codeagent_eval.cli.lab.run_flags import RunFlags, sandbox_option, with_run_flags
from codeagent_eval.cli.lab.runs import run_argument
from codeagent_eval.cli.options import (
    PATH,
    Finite,
    check_new,
    choice,
    count_option,
    option,
    output_option,
    session_argument,
)
from codeagent_eval.cli.tables import sections
from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.model.findings import Verdict
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.text.output_files import STDOUT
from codeagent_eval.lab.cases import drafting, quality, reporting
from codeagent_eval.lab.cases.built_in_agent import MAX_SECONDS, MAX_STEPS, TrialLimits
from codeagent_eval.lab.cases.case import Case
from codeagent_eval.lab.cases.kind import CaseRunSetup, Mode
from codeagent_eval.lab.cases.loading import case_paths, load_case, text_of
from codeagent_eval.lab.records import Records, Results
from codeagent_eval.lab.runs import MAX_TRIALS
from codeagent_eval.service.lab import case_drafts, case_repositories, runs
from codeagent_eval.service.lab import cases as service
from codeagent_eval.service.lab.sandboxing import E2B, UNCONFINED

_DEFAULTS = TrialLimits()
_MAX_TRIALS_IN_FULL = 12
_lend_option = click.option(
    "--lend-dependencies",
    "lend",
    is_flag=True,
    help="Let trials read the project's installed dependencies and toolchain.",
)
_repo_option = click.option(
    "--repo", type=PATH, metavar="PATH", help="Let the cases that start from a commit copy it from this repository."
)
_files_argument = click.argument("files", nargs=-1, required=True, metavar="FILE...", type=PATH)


@click.command()
@_files_argument
@click.option("--replay", is_flag=True, help="Run each case's reference solution.")
@click.option("--untouched", is_flag=True, help="Grade the workspace with nothing done.")
@click.option(
    "--agent",
    "commands",
    multiple=True,
    metavar="CMD",
    help="Your own agent's command, which runs unconfined. "
    "It is given the request on stdin, or in place of {prompt}. Repeatable.",
)
@count_option(
    "--max-steps",
    most=MAX_STEPS,
    default=_DEFAULTS.steps,
    help="The maximum number of a model's tool calls in one trial.",
)
@option(
    "--timeout",
    type=Finite(0, MAX_SECONDS, min_open=True),
    default=_DEFAULTS.seconds,
    metavar="SECONDS",
    help="The time limit for a model or an agent in one trial.",
)
@option(
    "--max-trial-cost",
    type=Finite(0, min_open=True),
    default=_DEFAULTS.usd,
    metavar="USD",
    help="The most that a model may spend in one trial.",
)
@_repo_option
@_lend_option
@with_run_flags
@with_play_flags
@with_own_context
def case(
    context: CommandContext,
    files: tuple[Path, ...],
    replay: bool,
    untouched: bool,
    commands: tuple[str, ...],
    max_steps: int,
    timeout: float,
    max_trial_cost: float,
    repo: Path | None,
    lend: bool,
    run_flags: RunFlags,
    flags: PlayFlags,
) -> None:
    """Run agent test cases, and grade the workspace and the tool calls.

    FILE is a case.json, a folder of cases, or `starter` for the bundled ones.
    """
    modes = [mode for mode, is_on in zip(Mode, (replay, untouched, run_flags.names, commands), strict=True) if is_on]
    if len(modes) != 1:
        raise click.UsageError(tr("Give one of --replay, --untouched, --model M and --agent CMD."))
    cases = _load(context, files, repo, lend)
    players = [*run_flags.models(context), *map(drafting.agent_contestant, commands)]
    draft = drafting.draft(
        cases, CaseRunSetup(modes[0], TrialLimits(max_steps, timeout, max_trial_cost)), players, run_flags.repeats
    )
    prepared = run_flags.prepare(context, draft, flags)
    if replay:
        for _, loaded_case in cases:
            for concern in quality.review(loaded_case):
                progress.warn(f"{loaded_case.id}: {concern.words}")
    play(context, prepared, flags, _report)


@click.command()
@_files_argument
@click.option("--save", is_flag=True, help="Fill in quality_analysis in each file.")
@_repo_option
@_lend_option
@sandbox_option
@with_own_context
def check(
    context: CommandContext, files: tuple[Path, ...], save: bool, repo: Path | None, lend: bool, sandbox: str
) -> None:
    """Check that cases are sound, and review their quality.

    FILE is a case.json, a folder of cases, or `starter` for the bundled ones.
    A sound case fails untouched, and passes after its solution. Exits with 1 unless all are.
    """
    cases = _load(context, files, repo, lend)
    if sandbox == UNCONFINED:
        warn_unconfined()
    with progress.spinner():
        found = service.check_all(context.sessions.app, [case for _, case in cases], sandbox, context.cancel)
    results = [(path, loaded_case, checked) for (path, loaded_case), checked in zip(cases, found, strict=True)]
    if save:
        for path, loaded_case, checked in results:
            service.save(loaded_case.document, path, checked.analysis)
    context.emit(
        [reporting.of_soundness(loaded_case, str(path), checked) for path, loaded_case, checked in results],
        lambda: sections(*(case_views.soundness(loaded_case, checked) for _, loaded_case, checked in results)),
    )
    if n := sum(not checked.is_sound for *_, checked in results):
        raise AppError(trn("{n} case is not shown to be sound.", "{n} cases are not shown to be sound.", n))


@click.command()
@run_argument
@count_option("--trial", "number", most=MAX_TRIALS, default=1, help="The trial to save.")
@output_option("Write the copy of the case to this new file.", required=True)
@click.option("--as-solution", is_flag=True, help="Also make a passing trial's steps the reference solution.")
@with_own_context
def record(context: CommandContext, run: str | None, number: int, output: Path, as_solution: bool) -> None:
    """Save a model's or an agent's trial into a copy of its case.

    RUN is a run's id or a unique prefix. Left out, it is the latest run.
    """
    check_new(output)
    service.record(runs.find(context.sessions.app, run), number, output, as_solution=as_solution)
    context.wrote(output)


@click.command()
@session_argument
@output_option("Write the case to this new file, not stdout.")
@count_option("--request", most=10**6, help="The request to make it of. Left out, it is the most useful one.")
@click.option("--repo", type=PATH, metavar="PATH", help="The session's repository, if its folder has moved.")
@_lend_option
@click.option("--as", "verdict", type=choice(*Verdict), help="How it went, in place of your mark or the rules' view.")
@option("--sandbox", type=choice("auto", "e2b"), default="auto", help="Where its edits are tried out.")
@with_context
def draft(
    context: CommandContext,
    session: str | None,
    output: Path | None,
    request: int | None,
    repo: Path | None,
    lend: bool,
    verdict: str | None,
    sandbox: str,
) -> None:
    """Make a test case of one request of a session.

    SESSION is an id, a native id or a unique prefix of either. Left out, it is the current session.
    Where its repository is known, what shipped is the solution and its tests are the checks.
    Otherwise both come from the log.
    """
    check_new(output)
    output = None if output == STDOUT else output
    summary = context.find(session)
    given_verdict = Verdict(verdict) if verdict else None
    if sandbox == E2B and case_drafts.checkout_of(context.sessions, summary, repo):
        progress.warn(tr("A copy of the repository's files is sent to E2B's cloud."))
    if sys.stderr.isatty():
        context.sessions.app.bus.subscribe(case_drafts.DraftProgress, lambda event: progress.note(event.text))
    options = case_drafts.DraftOptions(request, repo, lend, given_verdict, sandbox)
    with progress.spinner():
        drafted, checked = case_drafts.draft(context.sessions, summary, options, context.cancel)
    if output:
        service.save(drafted.document, output)
        progress.note(tr("Wrote {path}", path=output))
    value = reporting.of_soundness(drafted, str(output) if output else None, checked) | {
        "request": drafted.document["origin"]["request"],
        "notes": drafted.notes,
        "draft": drafted.document,
    }
    if output or context.as_json:
        context.emit(value, lambda: case_views.draft(drafted, checked))
    else:
        click.echo(text_of(drafted.document), nl=False)
        for line in case_views.draft(drafted, checked).splitlines():
            progress.note(line)


def _load(context: CommandContext, files: Sequence[Path], repo: Path | None, lend: bool) -> list[tuple[Path, Case]]:
    paths = case_paths(files)
    cases = case_repositories.with_flags(context.sessions.app, list(map(load_case, paths)), repo, lend)
    return list(zip(paths, cases, strict=True))


def _report(context: CommandContext, records: Records) -> Results:
    results = records.results()
    if context.as_json or len(results.trials) <= _MAX_TRIALS_IN_FULL:
        wholes, tasks = records.whole([trial.number for trial in results.trials])
        value = reporting.of_trials(results, wholes, tasks) if context.as_json else None
        context.emit(
            value, lambda: views.results(results, sections(*(case_views.checks(results, whole) for whole in wholes)))
        )
    else:
        context.emit(None, lambda: views.results(results))
    return results
