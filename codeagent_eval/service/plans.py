"""What a request would send, where, and at what cost. The user sees this before anything is sent."""

from collections.abc import Container, Iterable, Sequence
from enum import Enum, auto

from msgspec import Struct

from codeagent_eval.core.model.costs import PriceEstimate, cost_notes, total_cost
from codeagent_eval.core.text.cleaning import printable
from codeagent_eval.core.text.formatting import dollars, in_sequence, listed
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.llm.messages import Endpoint, Prompt

SAMPLED = 20
"""An estimate for more sessions than this is made from so many of them."""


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


class SendPlan(Struct, frozen=True, rename="camel"):
    """Its JSON is that of `--dry-run`."""

    requests: list[PlannedRequest] = []
    estimated_cost_usd: float | None = 0.0
    """If every reply runs to its limit. `None` for a local model."""
    destinations: list[Destination] = []
    """With those that are called only if another model fails, or a budget is spent."""
    calls: int = 0
    """More than the `requests`, where those are a sample."""
    budget_warning: str | None = None
    cost_estimates: tuple[PriceEstimate, ...] = ()
    """The models that have no listed price, and how each is counted."""

    @property
    def needs_approval(self) -> bool:
        return not all(each.approved for each in self.destinations)

    def route_lines(self) -> list[str]:
        return [tr("To {host}: {models}", host=each.host, models=listed(each.models)) for each in self.destinations]

    def cost(self) -> str:
        if self.estimated_cost_usd is None:
            return trn("{n} call, at an unknown cost", "{n} calls, at an unknown cost", self.calls)
        return trn(
            "{n} call, about {cost}", "{n} calls, about {cost}", self.calls, cost=dollars(self.estimated_cost_usd)
        )

    def cost_basis(self) -> str:
        if self.estimated_cost_usd is None:
            local = tr("A model on this machine counts against no budget, unless you give it a price in Settings.")
            return in_sequence(local, *cost_notes(self.cost_estimates), self.budget_warning or "")
        basis = tr("That is if every reply runs to its limit. Cached answers cost nothing.")
        return in_sequence(basis, *cost_notes(self.cost_estimates), self.budget_warning or "")

    def cost_line(self) -> str:
        return tr("{cost}. {basis}", cost=self.cost(), basis=self.cost_basis())

    def exact_text(self) -> str:
        parts = []
        for each in self.requests:
            parts.append(f"=== {each.name} · {each.model}")
            parts += [f"--- {message['role']}\n{message['content']}" for message in each.messages]
        return printable("\n\n".join(parts))


def destinations_of(endpoints: Iterable[Endpoint], approved: Container[str] = ()) -> list[Destination]:
    models: dict[str, dict[str, None]] = {}
    for each in endpoints:
        models.setdefault(each.host, {})[each.model] = None
    return [Destination(host, list(names), host in approved) for host, names in models.items()]


def plan_for_many(sample: Sequence[SendPlan], total: int) -> SendPlan:
    """For `total` requests like those in the `sample`."""
    sent = [each for each in sample if each.requests]
    if not sent:
        return SendPlan()
    cost, scale = total_cost(each.estimated_cost_usd for each in sent), total / len(sample)
    return SendPlan(
        [request for each in sent for request in each.requests],
        cost and round(scale * cost, 10),
        list({(to.host, *to.models): to for each in sent for to in each.destinations}.values()),
        round(scale * sum(each.calls for each in sent)),
        next(filter(None, (each.budget_warning for each in sent)), None),
        tuple(dict.fromkeys(estimate for each in sent for estimate in each.cost_estimates)),
    )
