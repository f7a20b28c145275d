"""Describes what a request would send, where, and at what cost. The user sees this before anything is sent."""

from collections.abc import Container, Iterable, Sequence
from enum import Enum, auto

from msgspec import Struct

from codeagent_eval.core.model.costs import Cost, PriceEstimate, cost_notes, judging_price, total_cost
from codeagent_eval.core.text.cleaning import printable
from codeagent_eval.core.text.formatting import dollars, join_sentences, listed
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.llm.agent_programs import program_of
from codeagent_eval.llm.messages import Endpoint, Prompt

SAMPLED = 20
"""An estimate for more sessions than this is made from a sample of this size."""


class Consent(Enum):
    """Says how the user responded to a `SendPlan`. A front passes it to the operation that sends."""

    NOT_ASKED = auto()
    """The plan was not shown, so only hosts that are already approved are sent anything."""
    INFORMED = auto()
    """The plan was printed for a script, which cannot answer. Its hosts are approved for this request only."""
    AGREED = auto()
    """The user agreed. The plan's hosts are approved for good."""


class PlannedRequest(Prompt, frozen=True, kw_only=True):
    model: str
    api_base: str | None
    name: str


class Destination(Struct, frozen=True):
    host: str
    models: list[str]
    approved: bool

    @property
    def notice(self) -> str:
        """Returns the terms of an installed agent, and what it sends besides. It is empty for any other host."""
        program = program_of(self.models[0])
        return program.notice() if program else ""


class SendPlan(Struct, frozen=True, rename="camel"):
    """Holds what a request would send, where, and at what cost. Its JSON is what `--dry-run` prints."""

    requests: list[PlannedRequest] = []
    estimated_cost_usd: float | None = 0.0
    """This is the highest cost, with retries and fallbacks. It is `None` for a local model."""
    destinations: list[Destination] = []
    """They include the hosts that are called only if another model fails, or a budget is spent."""
    calls: int = 0
    """This exceeds the number of `requests` where those are a sample."""
    budget_warning: str | None = None
    cost_estimates: tuple[PriceEstimate, ...] = ()
    """They name the models that have no listed price, and say how each is counted."""
    likely_cost_usd: float | None = 0.0
    """This is the usual cost: each of the `calls` is made once, and its reply has a usual length."""

    @property
    def needs_approval(self) -> bool:
        return not all(destination.approved for destination in self.destinations)

    def route_lines(self) -> list[str]:
        lines = []
        for destination in self.destinations:
            lines.append(tr("To {host}: {models}", host=destination.host, models=listed(destination.models)))
            lines += filter(None, [destination.notice])
        return lines

    @property
    def uses_a_plan(self) -> bool:
        """Returns whether an installed agent may be asked. Its replies cannot be limited, so no cost is the highest."""
        return any(destination.notice for destination in self.destinations)

    def cost(self) -> str:
        if self.uses_a_plan:
            models = (model for destination in self.destinations for model in destination.models)
            price = judging_price(Cost(self.likely_cost_usd, is_estimate=True), models)
            return trn("{n} call, {price}", "{n} calls, {price}", self.calls, price=price)
        if self.estimated_cost_usd is None:
            return trn("{n} call, at an unknown cost", "{n} calls, at an unknown cost", self.calls)
        if not self.estimated_cost_usd:
            return trn("{n} call, about {cost}", "{n} calls, about {cost}", self.calls, cost=dollars(0))
        return trn(
            "{n} call, about {likely} and at most {most}",
            "{n} calls, about {likely} and at most {most}",
            self.calls,
            likely=dollars(self.likely_cost_usd),
            most=dollars(self.estimated_cost_usd),
        )

    def cost_basis(self) -> str:
        if self.uses_a_plan:
            plan_use = tr(
                "Plan use is valued at API prices, and counts against your budgets here. It is not a bill, unless the "
                "program is signed in with an API key or buys extra use. The program decides how long a reply is."
            )
            return join_sentences(plan_use, *cost_notes(self.cost_estimates), self.budget_warning or "")
        if self.estimated_cost_usd is None:
            local = tr("A model on this machine counts against no budget, unless you give it a price in Settings.")
            return join_sentences(local, *cost_notes(self.cost_estimates), self.budget_warning or "")
        basis = tr(
            "The first figure is for replies of a usual length. The second allows for long thinking, retries and "
            "fallbacks, and no call is made that could pass it. Cached answers cost nothing."
        )
        return join_sentences(basis, *cost_notes(self.cost_estimates), self.budget_warning or "")

    def cost_line(self) -> str:
        return tr("{cost}. {basis}", cost=self.cost(), basis=self.cost_basis())

    def exact_text(self) -> str:
        parts = []
        for request in self.requests:
            parts.append(f"=== {request.name} · {request.model}")
            parts += [f"--- {message['role']}\n{message['content']}" for message in request.messages]
        return printable("\n\n".join(parts))


def destinations_of(endpoints: Iterable[Endpoint], approved: Container[str] = ()) -> list[Destination]:
    models: dict[str, dict[str, None]] = {}
    for endpoint in endpoints:
        models.setdefault(endpoint.host, {})[endpoint.model] = None
    return [Destination(host, list(names), host in approved) for host, names in models.items()]


def plan_for_many(sample: Sequence[SendPlan], total: int) -> SendPlan:
    """Scales the plans in the `sample` up to an estimate for `total` requests like them."""
    plans = [plan for plan in sample if plan.requests]
    if not plans:
        return SendPlan()
    scale = total / len(sample)
    cost = total_cost(plan.estimated_cost_usd for plan in plans)
    likely = total_cost(plan.likely_cost_usd for plan in plans)
    destinations = {(target.host, *target.models): target for plan in plans for target in plan.destinations}
    return SendPlan(
        requests=[request for plan in plans for request in plan.requests],
        estimated_cost_usd=cost and round(scale * cost, 10),
        likely_cost_usd=likely and round(scale * likely, 10),
        destinations=list(destinations.values()),
        calls=round(scale * sum(plan.calls for plan in plans)),
        budget_warning=next((plan.budget_warning for plan in plans if plan.budget_warning), None),
        cost_estimates=tuple(dict.fromkeys(estimate for plan in plans for estimate in plan.cost_estimates)),
    )
