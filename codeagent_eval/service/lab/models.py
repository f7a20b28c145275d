"""Converts a run's models from the user's choices, to what the run stores, to the endpoints that are called."""

from collections.abc import Iterable

from msgspec import structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.config.settings import JudgeSettings, ModelChoice
from codeagent_eval.core.model.costs import is_installed_agent
from codeagent_eval.core.redaction import redact
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.runs import Contestant, Run
from codeagent_eval.llm.messages import Endpoint
from codeagent_eval.llm.providers import address_of, check_api_base, settings_for_model, with_overrides
from codeagent_eval.service.app import App


def contestant(app: App, choice: ModelChoice) -> Contestant:
    if not choice.model.strip():
        raise InputError(tr("A model's name is empty. Write it as provider/name."))
    if is_installed_agent(choice.model):
        raise InputError(
            tr(
                "{model} can judge, but cannot be a contestant: it takes no tools and no temperature. "
                "To try the agent itself, use lab case --agent.",
                model=choice.model.strip(),
            )
        )
    return Contestant(choice.model.strip(), _storable(settings_for_model(app.settings.judge, choice)))


def contestants(app: App, choices: Iterable[ModelChoice]) -> list[Contestant]:
    return [contestant(app, choice) for choice in choices]


def save_keys(app: App, choices: Iterable[tuple[ModelChoice, str]]) -> None:
    """Saves the key that was typed for each model as its provider's key. An empty one changes nothing."""
    for choice, key in choices:
        if key:
            app.keys.save(settings_for_model(app.settings.judge, choice).provider, key)


def judges(app: App, names: list[str], choice: ModelChoice | None) -> dict[str, ModelChoice]:
    """Returns the judge for each model name that an evaluator gives. `choice` replaces the judge in the settings."""
    judge = with_overrides(app.settings.judge, choice.model, choice.api_base or None) if choice else app.settings.judge
    if "" in names and not judge.is_set_up:
        raise InputError(tr("A PROMPT evaluator needs a judge. Set one up in Settings, or give --judge-model."))
    return {name: _storable(settings_for_model(judge, ModelChoice(model=name)) if name else judge) for name in names}


def endpoints(app: App, run: Run) -> dict[ModelChoice, Endpoint]:
    """Returns an endpoint for each of the run's models and judges. It reads their keys, which may block."""
    choices = [*(contestant.model for contestant in run.contestants if contestant.model), *run.judges.values()]
    judge = app.settings.judge
    judge = structs.replace(judge, concurrency=run.workers or judge.concurrency)
    return {choice: app.keys.endpoint(settings_for_model(judge, choice)) for choice in choices}


def _storable(judge: JudgeSettings) -> ModelChoice:
    """Returns the choice as a run stores it. Raises `InputError` if its address is invalid or holds a secret."""
    address = address_of(judge) or ""
    check_api_base(address)
    if redact(address) != address:
        raise InputError(tr("The base URL holds a secret, and the library would keep it. Give it as the key instead."))
    return ModelChoice(provider=judge.provider, model=judge.model.strip(), api_base=address)
