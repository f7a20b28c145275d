"""Chooses the models that a request may use, plans what it would send them, and records the user's consent."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct, structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.config.settings import Depth, JudgeSettings, ModelChoice
from codeagent_eval.core.model.costs import total_cost
from codeagent_eval.core.redaction import redact
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.llm.budget import WARN, SpendGuard
from codeagent_eval.llm.cache import AnswerCache
from codeagent_eval.llm.messages import Endpoint, Prompt
from codeagent_eval.llm.model_session import ModelSession
from codeagent_eval.llm.providers import settings_for_model, with_overrides
from codeagent_eval.llm.questions import ModelSet, Question
from codeagent_eval.service.app import App
from codeagent_eval.service.plans import Consent, Destination, PlannedRequest, SendPlan, destinations_of
from codeagent_eval.store import database, model_calls


class JudgeOptions(Struct, frozen=True, kw_only=True):
    """Holds the settings that one request overrides."""

    model: str | None = None
    api_base: str | None = None
    fallback_model: str | None = None
    depth: Depth | None = None
    again: bool = False
    """If true, the model is asked even where the cache has its answer."""


class Judges:
    """Holds the models for one request, with their keys and budgets.

    Call `plan` to learn what would be sent, `record_consent` once the user has seen that, and `model_session` to send
    it.
    """

    def __init__(self, app: App, judge: JudgeSettings, again: bool = False) -> None:
        """Reads the keys, which may block."""

        def endpoint(choice: ModelChoice | None) -> Endpoint | None:
            return app.keys.endpoint(settings_for_model(judge, choice)) if choice and choice.model.strip() else None

        self._app = app
        self._again = again
        self.depth = judge.depth
        self._allowed: set[str] = set()
        self._prices = app.price_book()
        self._budgets = app.settings.judge_budgets
        self.model_set = ModelSet(
            main=app.keys.endpoint(judge),
            by_role={role: found for role, choice in judge.reviewers.items() if (found := endpoint(choice))},
            fallback=endpoint(judge.fallback),
            cheaper=endpoint(judge.cheaper),
        )

    def plan(self, questions: Sequence[Question[Any]]) -> SendPlan:
        """Returns what is sent first, assuming that the cache has none of the answers."""
        if not questions:
            return SendPlan()
        requests = []
        charges = []
        spend_guard = self._spend_guard()
        for question in questions:
            endpoint = self.model_set.of(question)
            prompt = question.prompt_for(endpoint)
            address = redact(endpoint.api_base or "") or None
            fields = structs.asdict(prompt)
            requests.append(PlannedRequest(**fields, model=endpoint.model, api_base=address, name=question.name))
            charges.append(spend_guard.charge(endpoint, prompt.estimated_tokens()))
        costs = [charge.usd for charge in charges]
        budget = spend_guard.budget_share(costs)
        warning = budget.words if budget.share >= WARN else None
        destinations = self._destinations(map(self.model_set.of, questions))
        estimates = tuple(dict.fromkeys(charge.estimate for charge in charges if charge.estimate))
        return SendPlan(requests, total_cost(costs), destinations, len(requests), warning, estimates)

    def record_consent(self, plan: SendPlan, consent: Consent) -> None:
        """Approves the plan's hosts as far as the user's consent goes. Each operation calls it before it sends."""
        if consent is Consent.NOT_ASKED or not plan.needs_approval:
            return
        self._allowed.update(destination.host for destination in plan.destinations)
        if consent is Consent.AGREED:
            with database.writing(self._app.paths.library) as store:
                model_calls.approve(store, self._allowed)

    def model_session(self, subject: str, session_ids: list[str], cancel: CancelToken) -> ModelSession:
        """Starts a session whose events name the `subject`.

        Forgetting any of `session_ids` drops its cached answers.
        """
        app = self._app
        cache = AnswerCache(app.paths.library, session_ids, bypass=self._again)
        return ModelSession(
            app.gateway, self.model_set, self._approved(), self._spend_guard(), cache, app.bus, subject, cancel
        )

    def _destinations(self, endpoints: Iterable[Endpoint]) -> list[Destination]:
        model_set = self.model_set
        return destinations_of(
            filter(None, [*endpoints, model_set.main, model_set.fallback, model_set.cheaper]), self._approved()
        )

    def _approved(self) -> frozenset[str]:
        with database.reading(self._app.paths.library) as store:
            return model_calls.approved_hosts(store) | self._allowed

    def _spend_guard(self) -> SpendGuard:
        return SpendGuard(self._app.paths.library, self._budgets, self._prices)  # The demo's calls cost money too.


def chosen_judges(app: App, options: JudgeOptions) -> Judges | None:
    """Returns the judges of the settings with the options applied, or `None` if no judge is set up."""
    judge = with_overrides(app.settings.judge, options.model, options.api_base)
    if options.fallback_model:
        if not judge.is_set_up:
            raise InputError(tr("--fallback-model needs a first model. Add --model."))
        judge = structs.replace(judge, fallback=ModelChoice(model=options.fallback_model))
    judge = structs.replace(judge, depth=options.depth or judge.depth)
    return Judges(app, judge, options.again) if judge.is_set_up else None


def test_connection(app: App, judge: JudgeSettings, key: str | None, cancel: CancelToken) -> None:
    """Makes one small call, with no session text in it. Raises `AppError` if it fails."""
    if not judge.is_set_up:
        raise InputError(tr("Enter a model first."))
    prompt = Prompt(messages=[{"role": "user", "content": "Reply with the word OK."}], max_tokens=16)
    app.gateway.send(app.keys.endpoint(judge, key), prompt, cancel, on_wait=None)
