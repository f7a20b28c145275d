"""Provides what the commands that call models share: their flags, the dry run, and asking for consent."""

import sys
from dataclasses import dataclass

import click

from codeagent_eval.cli import progress
from codeagent_eval.cli.context import CommandContext
from codeagent_eval.cli.options import choice, option, option_group
from codeagent_eval.cli.tables import sections
from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.config.settings import Depth
from codeagent_eval.core.text.cleaning import printable
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.grading.rubric import DEFAULT_RUBRIC, RUBRIC_VERSIONS
from codeagent_eval.service.judges import JudgeOptions
from codeagent_eval.service.plans import Consent, SendPlan

yes_option = click.option("--yes", "-y", is_flag=True, help="Agree beforehand, and do not ask.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Print what would be sent, and send nothing.")
rubric_option = option(
    "--rubric",
    type=choice(*RUBRIC_VERSIONS),
    default=DEFAULT_RUBRIC,
    help="The rules to grade by. classic is Code Agent's original formulas.",
)
_FLAGS = [
    click.option(
        "--model",
        metavar="MODEL",
        help="A litellm model, as provider/name, in place of the judge in Settings. Its key comes from the keyring or "
        "the provider's variable. cli/claude and cli/codex run your installed agent.",
    ),
    click.option(
        "--api-base", metavar="URL", help="The address of the model's server, if not its provider's usual one."
    ),
    click.option("--fallback-model", metavar="MODEL", help="The model to ask if the first one fails."),
    click.option(
        "--depth", type=choice(*Depth), help="How much of a session the judge is shown. Left out, as in Settings."
    ),
    click.option("--again", is_flag=True, help="Ask the model even where the cache has its answer."),
    yes_option,
    dry_run_option,
]


@dataclass(frozen=True)
class JudgeFlags:
    """Holds the flags that `with_judge_flags` adds, which a command receives as `judge`."""

    options: JudgeOptions
    yes: bool
    dry_run: bool

    def ask_consent(self, plan: SendPlan, *, always: bool = False) -> Consent:
        """Shows the plan if it has a new host, or `always`. Raises `AppError` if the user declines."""
        if plan.requests and (plan.needs_approval or always):
            return announce(plan, self.yes)
        return Consent.NOT_ASKED


def announce(plan: SendPlan, yes: bool) -> Consent:
    """Prints where text goes and what it costs. On a terminal it then asks, and raises `AppError` for a no."""
    for line in (*plan.route_lines(), plan.cost_line()):
        progress.note(line)
    if yes:
        return Consent.AGREED
    if sys.stdin is None or not (sys.stdin.isatty() and sys.stderr.isatty()):
        return Consent.INFORMED
    _ask(plan)
    return Consent.AGREED


def print_dry_run(context: CommandContext, plan: SendPlan) -> None:
    context.emit(plan, lambda: dry_run_text(plan))


def _judge_flags(
    model: str | None,
    api_base: str | None,
    fallback_model: str | None,
    depth: str | None,
    again: bool,
    yes: bool,
    dry_run: bool,
) -> JudgeFlags:
    chosen = Depth(depth) if depth else None
    options = JudgeOptions(model=model, api_base=api_base, fallback_model=fallback_model, depth=chosen, again=again)
    return JudgeFlags(options, yes, dry_run)


with_judge_flags = option_group("judge", _judge_flags, _FLAGS)


def _ask(plan: SendPlan) -> None:
    while True:
        answer = click.prompt(tr("Send? y for yes, n for no, t to see the text"), "n", err=True).strip().lower()
        if answer in ("y", "yes"):
            return
        if answer not in ("t", "text"):
            raise AppError(tr("Nothing was sent."))
        click.echo(printable(plan.exact_text()), err=True)


def dry_run_text(plan: SendPlan) -> str:
    if not plan.requests:
        return tr("Nothing would be sent.")
    return sections(plan.exact_text(), "\n".join([*plan.route_lines(), plan.cost_line(), tr("Nothing was sent.")]))
