"""Chooses the models that a request may use, plans what it would send them, and records the user's consent."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct, structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.config.settings import Depth, JudgeSettings, ModelChoice
from codeagent_eval.core.redaction import redact
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.llm import forecast, thinking
from codeagent_eval.llm.budget import REFUSE, WARN, Allowance, SpendGuard
from codeagent_eval.llm.cache import AnswerCache
from codeagent_eval.llm.messages import Endpoint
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

    def __init__(self, app: App, judge: JudgeSettings, again: bool = False, key: str | None = None) -> None:
        """Reads the keys, which may block. A `key` is used for the main model in place of the saved one."""

        def endpoint(choice: ModelChoice | None) -> Endpoint | None:
            return app.keys.endpoint(settings_for_model(judge, choice)) if choice and choice.model.strip() else None

        self._app = app
        self._again = again
        self.depth = judge.depth
        self._allowed: set[str] = set()
        self._allowance: Allowance | None = None
        self._prices = app.price_book()
        self._budgets = app.settings.judge_budgets
        self.model_set = ModelSet(
            main=app.keys.endpoint(judge, key),
            by_role={role: found for role, choice in judge.reviewers.items() if (found := endpoint(choice))},
            fallback=endpoint(judge.fallback),
            cheaper=endpoint(judge.cheaper),
        )

    def plan(self, questions: Sequence[Question[Any]], if_they_fail: Sequence[Question[Any]] = ()) -> SendPlan:
        """Returns what is sent first, assuming that the cache has none of the answers.

        `if_they_fail` holds the questions of later tiers, which count towards the highest cost.
        """
        if not questions:
            return SendPlan()
        requests = []
        charges = []
        likely = []
        spend_guard = self._spend_guard()
        for question in questions:
            endpoint = self.model_set.of(question)
            prompt = question.prompt_for(endpoint)
            address = redact(endpoint.api_base or "") or None
            quirks = self._app.gateway.quirks.of(endpoint)
            likely.append(forecast.usual_cost(spend_guard, endpoint, prompt, quirks))
            fields = structs.asdict(thinking.with_room(prompt, endpoint, thinking.first_room(endpoint, quirks)))
            requests.append(PlannedRequest(**fields, model=endpoint.model, api_base=address, name=question.name))
            charges.append(spend_guard.charge(endpoint, prompt.estimated_tokens()))
        costs = [charge.usd for charge in charges]
        budget = spend_guard.budget_share(costs)
        warning = budget.words if budget.share >= WARN else None
        destinations = self._destinations(map(self.model_set.of, questions))
        estimates = tuple(dict.fromkeys(charge.estimate for charge in charges if charge.estimate))
        highest = self._highest_cost([*questions, *if_they_fail], spend_guard)
        usual = None if highest is None else round(sum(cost or 0 for cost in likely), 10)
        if usual and highest:  # A budget that refuses the request leaves the first figure what it would have cost.
            highest = max(highest, usual)
        return SendPlan(requests, highest, destinations, len(requests), warning, estimates, usual)

    def record_consent(self, plan: SendPlan, consent: Consent) -> None:
        """Approves the plan's hosts as far as the user's consent goes. Each operation calls it before it sends.

        All later calls are held to the highest cost of the first plan, which for a bulk run covers every session.
        """
        if self._allowance is None and plan.requests:
            self._allowance = Allowance(plan.estimated_cost_usd)
        if consent is Consent.NOT_ASKED or not plan.needs_approval:
            return
        self._allowed.update(destination.host for destination in plan.destinations)
        if consent is Consent.AGREED:
            with database.writing(self._app.paths.library) as store:
                model_calls.approve(store, self._allowed)

    def model_session(
        self, subject: str, session_ids: list[str], cancel: CancelToken, *, waits: bool = True
    ) -> ModelSession:
        """Starts a session whose events name the `subject`.

        Forgetting any of `session_ids` drops its cached answers.
        """
        app = self._app
        cache = AnswerCache(app.paths.library, session_ids, bypass=self._again)
        return ModelSession(
            app.gateway,
            self.model_set,
            self._approved(),
            self._spend_guard(),
            cache,
            app.bus,
            subject,
            cancel,
            waits=waits,
        )

    def _highest_cost(self, questions: Sequence[Question[Any]], spend_guard: SpendGuard) -> float | None:
        """Returns the cost of asking each question twice, of its model and then of the fallback, within the budget."""
        costs = []
        margin = 0.0
        for question in questions:
            for endpoint in filter(None, [self.model_set.of(question), self.model_set.fallback]):
                prompt = question.prompt_for(endpoint)
                quirks = self._app.gateway.quirks.of(endpoint)
                costs.append(forecast.highest_cost(spend_guard, endpoint, prompt, quirks))
                margin += forecast.prompt_margin(spend_guard, endpoint, prompt)
        if all(cost is None for cost in costs):
            return None
        highest = sum(cost or 0 for cost in costs)
        budget = self._budgets.per_request_usd
        return round(min(highest, REFUSE * budget + margin) if budget else highest, 10)

    def _destinations(self, endpoints: Iterable[Endpoint]) -> list[Destination]:
        model_set = self.model_set
        return destinations_of(
            filter(None, [*endpoints, model_set.main, model_set.fallback, model_set.cheaper]), self._approved()
        )

    def _approved(self) -> frozenset[str]:
        with database.reading(self._app.paths.library) as store:
            return model_calls.approved_hosts(store) | self._allowed

    def _spend_guard(self) -> SpendGuard:
        # The demo's calls cost money too.
        return SpendGuard(self._app.paths.library, self._budgets, self._prices, allowance=self._allowance)


def chosen_judges(app: App, options: JudgeOptions) -> Judges | None:
    """Returns the judges of the settings with the options applied, or `None` if no judge is set up."""
    judge = with_overrides(app.settings.judge, options.model, options.api_base)
    if options.fallback_model:
        if not judge.is_set_up:
            raise InputError(tr("--fallback-model needs a first model. Add --model."))
        judge = structs.replace(judge, fallback=ModelChoice(model=options.fallback_model))
    judge = structs.replace(judge, depth=options.depth or judge.depth)
    return Judges(app, judge, options.again) if judge.is_set_up else None
