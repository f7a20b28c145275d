"""Estimates what a run would send to models, and what that would cost."""

from collections.abc import Mapping, Sequence

from msgspec import Raw, field, structs

from codeagent_eval.core.config.settings import Budgets, ModelChoice
from codeagent_eval.core.model.costs import Basis, PriceEstimate, cost_notes, total_cost
from codeagent_eval.core.model.session import Tokens
from codeagent_eval.core.text.formatting import dollars, join_sentences, listed
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.cases.own_commands import CaseCommand
from codeagent_eval.lab.kind import ConversationForecast
from codeagent_eval.lab.kinds import kind_of
from codeagent_eval.lab.runs import Run, WholeTrial
from codeagent_eval.llm import forecast, thinking
from codeagent_eval.llm.budget import WARN, SpendGuard
from codeagent_eval.llm.installed.neutralising import neutralised
from codeagent_eval.llm.messages import Endpoint, Prompt
from codeagent_eval.llm.quirks import takes_temperature
from codeagent_eval.service.app import App
from codeagent_eval.service.plans import PlannedRequest, SendPlan, destinations_of

USUAL_REPLY = 500
"""A contestant's usual reply has this many tokens, apart from its thinking."""


class RunPlan(SendPlan, frozen=True, rename="camel"):
    """Describes what a run would send, for the user to approve.

    `requests` holds each distinct request once. In a judge's request, a placeholder stands for the future answer.
    """

    unpriced: Sequence[str] = field(default=(), name="unpricedModels")
    """These models may cost money, but their price is unknown, so they count at the cautious price."""
    is_open_ended: bool = field(default=False, name="openEnded")
    """This is true if the `requests` only open conversations, so that `calls` is an upper limit."""
    case_commands: Sequence[CaseCommand] = ()
    """The cases would run these commands unconfined, beside the user's own agent."""
    models_without_temperature: Sequence[str] = ()
    """These contestants take no temperature, so the run's has no effect on them."""

    def cost(self) -> str:
        if self.is_open_ended:
            likely = dollars(self.likely_cost_usd)
            most = dollars(self.estimated_cost_usd)
            known = tr("Up to {n:,} calls, about {likely} and at most {most}", n=self.calls, likely=likely, most=most)
            unknown = tr("Up to {n:,} calls, at an unknown cost", n=self.calls)
            return unknown if self.estimated_cost_usd is None else known
        return super().cost()

    def cost_basis(self) -> str:
        models = listed(self.models_without_temperature)
        temperature = models and tr("The temperature has no effect on {models}.", models=models)
        if self.estimated_cost_usd is None or self.uses_a_plan:
            return join_sentences(super().cost_basis(), temperature)
        basis = tr("The first figure assumes replies of a usual length, and the second that they reach their limit.")
        if self.is_open_ended:
            basis = tr(
                "The first figure assumes trials of a usual length, and the second that they reach their limits."
            )
        return join_sentences(basis, *cost_notes(self.cost_estimates), self.budget_warning or "", temperature)


def estimate(
    app: App,
    run: Run,
    endpoints: Mapping[ModelChoice, Endpoint],
    trials: Sequence[WholeTrial],
    tasks: Mapping[int, Raw],
    names: Sequence[str],
) -> RunPlan:
    """Returns the plan for playing these `trials`. `names` are the names of the run's tasks."""
    if not endpoints:
        return RunPlan()
    budgets = Budgets(per_request_usd=None, per_day_usd=app.settings.judge_budgets.per_day_usd)
    spend_guard = SpendGuard(app.paths.library, budgets, app.price_book())
    kind = kind_of(run)
    requests = []
    calls = 0
    most = []
    likely = []
    estimates: dict[PriceEstimate, None] = {}
    highest_call_cost = 0.0
    is_open_ended = False
    quirks = {endpoint: app.gateway.quirks.of(endpoint) for endpoint in endpoints.values()}
    without_temperature: dict[str, None] = {}
    for group in _grouped_by_request(trials):
        trial = group[0].trial
        for prompt, judge, conversation, usual_prompt in kind.forecast(group[0], tasks[trial.task]):
            choice = run.contestants[trial.contestant].model if judge is None else run.judges[judge]
            assert choice, "only a model is sent anything"
            endpoint = endpoints[choice]
            known = quirks[endpoint]
            if judge is None:
                sent = prompt
                usual, at_most = _costs(spend_guard, endpoint, prompt, conversation or ConversationForecast(1, 1, None))
                if run.temperature and not takes_temperature(endpoint, known):
                    without_temperature[endpoint.model] = None
            else:
                room = thinking.first_room(endpoint, known)
                sent = thinking.with_room(neutralised(prompt, endpoint.model), endpoint, room)
                usual = forecast.usual_cost(spend_guard, endpoint, usual_prompt or prompt, known) or 0
                at_most = forecast.highest_cost(spend_guard, endpoint, prompt, known) or 0
            fields = structs.asdict(sent)
            requests.append(
                PlannedRequest(**fields, model=endpoint.model, api_base=endpoint.api_base, name=names[trial.task])
            )
            charge = spend_guard.charge(endpoint, prompt.estimated_tokens())
            cost, price_estimate = charge.usd, charge.estimate
            highest_call_cost = max(highest_call_cost, cost or 0)
            if conversation is not None:
                is_open_ended = True
            calls += len(group) * (conversation.most_calls if conversation else 1)
            most.append(cost and at_most * len(group))
            likely.append(cost and usual * len(group))
            if price_estimate:
                estimates[price_estimate] = None
    if not calls:
        return RunPlan()
    warning = _budget_warning(app, spend_guard, likely, highest_call_cost)
    # The user approves each run separately, so no destination counts as already approved.
    destinations = destinations_of(endpoints.values())
    return RunPlan(
        requests,
        total_cost(most),
        destinations,
        calls,
        warning,
        cost_estimates=tuple(estimates),
        likely_cost_usd=total_cost(likely),
        unpriced=[price.model for price in estimates if price.basis is Basis.CAUTIOUS],
        is_open_ended=is_open_ended,
        models_without_temperature=list(without_temperature),
    )


def _grouped_by_request(trials: Sequence[WholeTrial]) -> list[list[WholeTrial]]:
    """Groups the trials that would send the same requests, so that each group is priced once."""
    groups: dict[tuple[int, int, bytes, bool], list[WholeTrial]] = {}
    for whole in trials:
        key = (whole.trial.task, whole.trial.contestant, bytes(whole.detail), not whole.replies)
        groups.setdefault(key, []).append(whole)
    return list(groups.values())


def _budget_warning(
    app: App, spend_guard: SpendGuard, likely_costs: Sequence[float | None], highest_call_cost: float
) -> str | None:
    limit = app.settings.judge_budgets.per_request_usd
    if limit is not None and highest_call_cost > limit:
        message = tr("A call can cost {cost}, so your budget of {limit} for one request would refuse it.")
        return message.format(cost=dollars(highest_call_cost), limit=dollars(limit))
    use = spend_guard.budget_share(likely_costs)
    return join_sentences(use.words, tr("The run pauses when that is spent.")) if use.share >= WARN else None


def _costs(
    spend_guard: SpendGuard, endpoint: Endpoint, prompt: Prompt, conversation: ConversationForecast
) -> tuple[float, float]:
    """Returns the likely cost of a conversation, and its highest possible cost."""

    def cost(calls: int, growth: int, reply: int) -> float:
        mean = Tokens(input=prompt.estimated_tokens().input + growth * (calls - 1) // 2, output=reply)
        return calls * (spend_guard.cost(endpoint, mean) or 0)

    most = conversation.most_usd or cost(conversation.most_calls, conversation.most_growth, prompt.max_tokens)
    reply = USUAL_REPLY + (thinking.USUAL_THINKING if thinking.may_think(endpoint) else 0)
    usual = cost(conversation.usual_calls, conversation.usual_growth, min(prompt.max_tokens, reply))
    return min(most, usual), most
