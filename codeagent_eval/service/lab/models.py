"""The models of a run: as the user names them, as the run keeps them, and as the gateway calls them."""

from msgspec import structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.config.settings import JudgeSettings, ModelChoice
from codeagent_eval.core.redaction import redact
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.runs import Contestant, Run
from codeagent_eval.llm.messages import Endpoint
from codeagent_eval.llm.providers import address_of, beside, check_api_base, overridden
from codeagent_eval.service.app import App


def contestant(app: App, choice: ModelChoice) -> Contestant:
    if not choice.model.strip():
        raise InputError(tr("A model's name is empty. Write it as provider/name."))
    return Contestant(choice.model.strip(), _kept(beside(app.settings.judge, choice)))


def judges(app: App, names: list[str], choice: ModelChoice | None) -> dict[str, ModelChoice]:
    """For the models that evaluators name. `choice` takes the place of the judge in the settings."""
    judge = overridden(app.settings.judge, choice.model, choice.api_base or None) if choice else app.settings.judge
    if "" in names and not judge.is_set_up:
        raise InputError(tr("A PROMPT evaluator needs a judge. Set one up in Settings, or give --judge-model."))
    return {name: _kept(beside(judge, ModelChoice(model=name)) if name else judge) for name in names}


def endpoints(app: App, run: Run) -> dict[ModelChoice, Endpoint]:
    """Reads the keys, which may block."""
    choices = [*(each.model for each in run.contestants if each.model), *run.judges.values()]
    judge = app.settings.judge
    judge = structs.replace(judge, concurrency=run.workers or judge.concurrency)
    return {each: app.keys.endpoint(beside(judge, each)) for each in choices}


def _kept(judge: JudgeSettings) -> ModelChoice:
    address = address_of(judge) or ""
    check_api_base(address)
    if redact(address) != address:
        raise InputError(tr("The base URL holds a secret, and the library would keep it. Give it as the key instead."))
    return ModelChoice(provider=judge.provider, model=judge.model.strip(), api_base=address)
