"""Defines the flags that configure a new run of any kind, and prepares the run from them."""

from dataclasses import dataclass

import click

from codeagent_eval.cli import progress
from codeagent_eval.cli.context import CommandContext
from codeagent_eval.cli.lab.playing import PlayFlags
from codeagent_eval.cli.options import Finite, choice, count_option, option, option_group
from codeagent_eval.core.config.settings import ModelChoice
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.kind import Draft
from codeagent_eval.lab.runs import MAX_TRIALS, Contestant
from codeagent_eval.lab.sandbox.backends import NAMES
from codeagent_eval.service.lab import models, playing
from codeagent_eval.service.lab.sandboxing import AUTO


def _if_given(context: click.Context, parameter: click.Parameter, value: int) -> int | None:
    is_default = context.get_parameter_source(parameter.name or "") is click.core.ParameterSource.DEFAULT
    return None if is_default else value


sandbox_option = option(
    "--sandbox",
    type=choice(*NAMES),
    default=AUTO,
    help="Where the code runs. auto is this system's own sandbox, if it passes its self-check.",
)
_repeats_option = count_option("--repeats", most=MAX_TRIALS, default=1, help="How often each problem or case is tried.")
_FLAGS = [
    click.option(
        "--model",
        "names",
        multiple=True,
        metavar="MODEL",
        help="A litellm model to test, as provider/name. Repeatable.",
    ),
    click.option(
        "--api-base",
        "addresses",
        multiple=True,
        metavar="URL",
        help="The address of the models' server. Give one for all models, or one for each.",
    ),
    click.option(
        "--temperature",
        type=Finite(0, playing.HIGHEST_TEMPERATURE),
        metavar="T",
        help="The models' temperature. Left out, it is 0, or 0.8 where there are repeats.",
    ),
    count_option(
        "--max-tokens",
        most=playing.HIGHEST_MAX_TOKENS,
        default=playing.DEFAULT_MAX_TOKENS,
        callback=_if_given,
        help="The maximum number of tokens in one reply. Left out, it rises to 16,384 if a model may think first.",
    ),
    click.option("--name", default="", metavar="TEXT", help="The run's name, in place of the suite's."),
    click.option("--new", is_flag=True, help="Start over, even if this same run was interrupted."),
]


@dataclass(frozen=True)
class RunFlags:
    """Holds the flags that configure a new run."""

    names: tuple[str, ...]
    addresses: tuple[str, ...]
    temperature: float | None
    max_tokens: int | None
    name: str
    new: bool
    repeats: int = 1
    sandbox: str = AUTO

    def models(self, context: CommandContext) -> list[Contestant]:
        names = self.names
        addresses = self.addresses
        if addresses and not names:
            raise click.UsageError(tr("--api-base needs a model. Add --model."))
        if len(addresses) not in (0, 1, len(names)):
            raise click.UsageError(
                tr('Give one --api-base for all models, or one for each, with "" for the usual one.')
            )
        if len(addresses) <= 1:
            addresses = (addresses or ("",)) * len(names)
        pairs = zip(names, addresses, strict=True)
        choices = (ModelChoice(model=name, api_base=address.strip()) for name, address in pairs)
        return models.contestants(context.sessions.app, choices)

    def prepare(
        self, context: CommandContext, draft: Draft, flags: PlayFlags, judge: ModelChoice | None = None
    ) -> playing.PreparedRun:
        """Prepares the run or, if an identical run was interrupted, the rest of that one."""
        app = context.sessions.app
        options = playing.RunOptions(
            name=self.name,
            judge=judge,
            temperature=self.temperature,
            max_tokens=self.max_tokens,
            sandbox=self.sandbox,
            workers=flags.workers,
            cap_usd=flags.max_cost,
        )
        prepared = playing.prepare(app, draft, options)
        context.warn(draft.warnings)
        if not self.new and (run_id := playing.find_interrupted_run(app, prepared.run)):
            prepared = playing.prepare_rest(app, run_id, retry=False, **flags.changes)
            message = tr("Resuming run {id}: {n} trials are left. --new starts over.", id=run_id, n=prepared.trials)
            progress.note(message)
        return prepared


with_run_flags = option_group("run_flags", RunFlags, [*_FLAGS[:2], _repeats_option, sandbox_option, *_FLAGS[2:]])
with_model_flags = option_group("run_flags", RunFlags, _FLAGS)
"""This is for a kind of suite that runs no code and has no repeats."""
