"""What a run would send, and what that would cost."""

from collections.abc import Mapping, Sequence

from msgspec import Raw, field, structs

from codeagent_eval.core.config.settings import Budgets, ModelChoice
from codeagent_eval.core.model.costs import Basis, PriceEstimate, cost_notes, total_cost
from codeagent_eval.core.model.session import Tokens
from codeagent_eval.core.text.formatting import dollars, in_sequence, number
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.lab.cases.own_commands import CaseCommand
from codeagent_eval.lab.kind import ConversationForecast
from codeagent_eval.lab.kinds import kind_of
from codeagent_eval.lab.runs import Run, WholeTrial
from codeagent_eval.llm.budget import WARN, SpendGuard
from codeagent_eval.llm.messages import Endpoint, Prompt
from codeagent_eval.service.app import App
from codeagent_eval.service.plans import PlannedRequest, SendPlan, destinations_of

USUAL_REPLY = 500
"""In tokens. The limit on a reply leaves room for thinking, so it is far above what most models write."""


class RunPlan(SendPlan, frozen=True, rename="camel"):
    """Its `requests` hold each distinct one once. In a judge's, a stand-in takes the place of an answer to come."""

    likely_cost_usd: float | None = 0.0
    unpriced: Sequence[str] = field(default=(), name="unpricedModels")
    """Models that someone may charge for, at a price that is not known. They count at the cautious price."""
    is_open_ended: bool = field(default=False, name="openEnded")
    """Whether the `requests` only open conversations, so that `calls` is the most that there can be."""
    case_commands: Sequence[CaseCommand] = ()
    """They are what the cases would run unconfined, beside the user's own agent."""

    def cost(self) -> str:
        if self.is_open_ended:
            likely, most = dollars(self.likely_cost_usd), dollars(self.estimated_cost_usd)
            known = tr("Up to {n:,} calls, about {likely} and at most {most}", n=self.calls, likely=likely, most=most)
            unknown = tr("Up to {n:,} calls, at an unknown cost", n=self.calls)
            return unknown if self.estimated_cost_usd is None else known
        if not self.estimated_cost_usd:
            return super().cost()
        likely, most = dollars(self.likely_cost_usd), dollars(self.estimated_cost_usd)
        return trn(
            "{n} call, about {likely} and at most {most}",
            "{n} calls, about {likely} and at most {most}",
            self.calls,
            likely=likely,
            most=most,
        )

    def cost_basis(self) -> str:
        if self.estimated_cost_usd is None:
            return super().cost_basis()
        usual = min([USUAL_REPLY, *(each.max_tokens for each in self.requests)])
        basis = tr("That is for replies of {n} tokens, and for replies that run to their limit.", n=number(usual))
        if self.is_open_ended:
            basis = tr("That is for trials of a usual length, and for trials that run to their limits.")
        return in_sequence(basis, *cost_notes(self.cost_estimates), self.budget_warning or "")


def estimate(
    app: App,
    run: Run,
    endpoints: Mapping[ModelChoice, Endpoint],
    trials: Sequence[WholeTrial],
    tasks: Mapping[int, Raw],
    names: Sequence[str],
) -> RunPlan:
    """For these `trials`. `names` are those of the run's tasks."""
    if not endpoints:
        return RunPlan()
    budgets = Budgets(per_request_usd=None, per_day_usd=app.settings.judge_budgets.per_day_usd)
    spend_guard, kind = SpendGuard(app.paths.library, budgets, app.price_book()), kind_of(run)
    alike: dict[tuple[int, int, bytes, bool], list[WholeTrial]] = {}
    for each in trials:
        alike.setdefault((each.trial.task, each.trial.contestant, bytes(each.detail), not each.replies), []).append(
            each
        )
    requests, calls, most, likely, estimates = [], 0, [], [], dict[PriceEstimate, None]()
    dearest, is_open_ended = 0.0, False
    for (task, contestant, *_), members in alike.items():
        for prompt, judge, talk in kind.forecast(members[0], tasks[task]):
            choice = run.contestants[contestant].model if judge is None else run.judges[judge]
            assert choice, "only a model is sent anything"
            endpoint, times = endpoints[choice], len(members)
            fields = structs.asdict(prompt)
            cost, _, price_estimate = spend_guard.charge(endpoint, prompt.estimated_tokens())
            requests.append(
                PlannedRequest(**fields, model=endpoint.model, api_base=endpoint.api_base, name=names[task])
            )
            dearest, is_open_ended = max(dearest, cost or 0), is_open_ended or talk is not None
            calls += times * (talk.most_calls if talk else 1)
            usual, at_most = _costs(spend_guard, endpoint, prompt, talk or ConversationForecast(1, 1, None))
            most.append(cost and at_most * times)
            likely.append(cost and usual * times)
            if price_estimate:
                estimates[price_estimate] = None
    if not calls:
        return RunPlan()
    strain = spend_guard.strain(likely)
    warning = in_sequence(strain.words, tr("The run pauses when that is spent.")) if strain.share >= WARN else None
    if (limit := app.settings.judge_budgets.per_request_usd) is not None and dearest > limit:
        words = tr("A call can cost {cost}, so your budget of {limit} for one request would refuse it.")
        warning = words.format(cost=dollars(dearest), limit=dollars(limit))
    # Leave is given run by run, so none counts as approved.
    destinations = destinations_of(endpoints.values())
    return RunPlan(
        requests,
        total_cost(most),
        destinations,
        calls,
        warning,
        cost_estimates=tuple(estimates),
        likely_cost_usd=total_cost(likely),
        unpriced=[each.model for each in estimates if each.basis is Basis.CAUTIOUS],
        is_open_ended=is_open_ended,
    )


def _costs(
    spend_guard: SpendGuard, endpoint: Endpoint, prompt: Prompt, talk: ConversationForecast
) -> tuple[float, float]:
    """The likely cost, and the most."""

    def cost(calls: int, growth: int, reply: int) -> float:
        mean = Tokens(input=prompt.estimated_tokens().input + growth * (calls - 1) // 2, output=reply)
        return calls * (spend_guard.cost(endpoint, mean) or 0)

    most = talk.most_usd or cost(talk.most_calls, talk.most_growth, prompt.max_tokens)
    return min(most, cost(talk.usual_calls, talk.usual_growth, min(prompt.max_tokens, USUAL_REPLY))), most
