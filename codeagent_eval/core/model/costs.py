"""Defines an amount of money with what is uncertain about it, and the one way in which it is shown."""

import math
from collections.abc import Iterable, Sequence
from enum import StrEnum

from msgspec import Struct

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import dollars, listed
from codeagent_eval.core.text.i18n import tr

# A hosted model that we call, and of which nothing is known, is counted at these dollars for a million tokens.
CAUTIOUS_INPUT = 10.0
CAUTIOUS_OUTPUT = 50.0
INSTALLED_PREFIX = "cli/"


class Basis(StrEnum):
    """Says where a cost came from when the model had no listed price."""

    LOGGED = "logged"
    SIMILAR_MODEL = "similar_model"
    USUAL_TIER = "usual_tier"
    CAUTIOUS = "cautious"


class PriceEstimate(Struct, frozen=True, rename="camel", gc=False):
    """Records that a model's cost is an estimate, and how it was made."""

    model: str
    basis: Basis
    priced_as: str | None = None
    """This is the listed model whose price was used."""


class Cost(Struct, frozen=True, rename="camel", gc=False):
    """Holds an amount in dollars, which may be an estimate or may leave out requests that have no price."""

    usd: float | None
    """This is the part that is known. It is `None` if there were requests and none has a price."""
    is_estimate: bool = False
    is_partial: bool = False

    @property
    def whole_usd(self) -> float | None:
        return None if self.is_partial else self.usd

    @property
    def marks(self) -> str:
        """Explains the marks in `text`, for where there is no room to name the models."""
        words = []
        if self.is_estimate:
            words.append(tr("estimated"))
        if self.is_partial and self.usd is not None:
            words.append(tr("partly priced"))
        return listed(words)

    @property
    def text(self) -> str:
        """Returns text such as `$6.91`, with `~` before an estimate and `+` after a sum that lacks some requests."""
        if self.usd is None:
            return tr("unpriced")
        return f"{'~' * self.is_estimate}{dollars(self.usd)}{'+' * self.is_partial}"

    @classmethod
    def of(cls, whole_usd: float | None, known_usd: float | None, is_estimate: bool) -> "Cost":
        """Reads the fields of a public record. One stored by the first release has only the whole cost."""
        return cls(known_usd, is_estimate, True) if whole_usd is None else cls(whole_usd, is_estimate)

    @classmethod
    def sum(cls, parts: Iterable["Cost"]) -> "Cost":
        costs = list(parts)
        estimates = sum(cost.is_estimate for cost in costs)
        unpriced = sum(cost.is_partial or cost.usd is None for cost in costs)
        return cls.of_sum(math.fsum(cost.usd or 0 for cost in costs), estimates, unpriced)

    @classmethod
    def of_sum(cls, usd: float, estimates: int, unpriced: int) -> "Cost":
        """Returns a sum of dollars, given how many of its parts are estimates and how many lack a price."""
        known = round(usd, 10)
        return cls(None if unpriced and not known else known, estimates > 0, unpriced > 0)


def total_cost(costs: Iterable[float | None]) -> float | None:
    """Returns `None` if any is unknown."""
    return Cost.sum(map(Cost, costs)).whole_usd


def is_installed_agent(model: str) -> bool:
    """Tells whether the model is called through the user's own agent, and so is paid for by that agent's plan."""
    return model.strip().lower().startswith(INSTALLED_PREFIX)


def judging_price(cost: Cost, models: Iterable[str]) -> str:
    """Returns what these judges cost. The use of a plan is neither free nor a bill, so it is shown as a value."""
    on_a_plan = [is_installed_agent(model) for model in models]
    if not any(on_a_plan):
        return cost.text
    if all(on_a_plan):
        return tr("plan use worth {price}", price=cost.text)
    return tr("{price}, partly plan use", price=cost.text)


def cost_legend(costs: Iterable[Cost]) -> list[str]:
    """Explains the marks that a table of these costs shows."""
    known = [cost for cost in costs if cost.usd is not None]
    lines = []
    if any(cost.is_estimate for cost in known):
        lines.append(tr("A cost with ~ is an estimate, since a model has no listed price."))
    if any(cost.is_partial for cost in known):
        lines.append(tr("A cost with + leaves out requests with no price or no logged tokens."))
    return lines


def cost_notes(
    estimates: Sequence[PriceEstimate], unpriced_models: Sequence[str] = (), lacks_tokens: bool = False
) -> list[str]:
    """Says why a cost is marked with `~` or `+`. The models' names come from logs, and so are untrusted."""
    unpriced = [tr("{model} has no price, so its requests are left out.", model=model) for model in unpriced_models]
    unlogged = [tr("The log leaves out the tokens of some requests.")] if lacks_tokens else []
    return [one_line(note) for note in (*map(_estimate_note, estimates), *unpriced, *unlogged)]


def _estimate_note(estimate: PriceEstimate) -> str:
    templates = {
        Basis.LOGGED: tr("{model} is estimated from the cost that the agent logged."),
        Basis.SIMILAR_MODEL: tr("{model} is estimated at the price of {other}."),
        Basis.USUAL_TIER: tr("{model} has no listed price at this speed, so the usual factor is assumed."),
        Basis.CAUTIOUS: tr(
            "{model} has no known price, so it is counted at {input} in and {output} out for a million tokens."
        ),
    }
    return templates[estimate.basis].format(
        model=estimate.model, other=estimate.priced_as, input=dollars(CAUTIOUS_INPUT), output=dollars(CAUTIOUS_OUTPUT)
    )
