"""An amount of money with what is uncertain about it, and the one way in which it is shown."""

import math
from collections.abc import Iterable, Sequence
from enum import StrEnum

from msgspec import Struct

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import dollars, listed
from codeagent_eval.core.text.i18n import tr

CAUTIOUS_INPUT, CAUTIOUS_OUTPUT = 10.0, 50.0
"""Dollars for a million tokens of a hosted model that we call, and of which nothing is known."""


class Basis(StrEnum):
    """Where a cost came from when the model had no listed price."""

    LOGGED = "logged"
    SIMILAR_MODEL = "similar_model"
    USUAL_TIER = "usual_tier"
    CAUTIOUS = "cautious"


class PriceEstimate(Struct, frozen=True, rename="camel", gc=False):
    model: str
    basis: Basis
    priced_as: str | None = None
    """The listed model whose price was used."""


class Cost(Struct, frozen=True, rename="camel", gc=False):
    usd: float | None
    """The part that is known. It is `None` if there were requests and none has a price."""
    is_estimate: bool = False
    is_partial: bool = False

    @property
    def whole_usd(self) -> float | None:
        return None if self.is_partial else self.usd

    @property
    def marks(self) -> str:
        """Explains the marks in `text`, for where there is no room to name the models."""
        words = [tr("estimated")] * self.is_estimate + [tr("partly priced")] * (
            self.is_partial and self.usd is not None
        )
        return listed(words)

    @property
    def text(self) -> str:
        """Reads `$6.91`, with `~` before an estimate and `+` after a sum that lacks some requests."""
        if self.usd is None:
            return tr("unpriced")
        return f"{'~' * self.is_estimate}{dollars(self.usd)}{'+' * self.is_partial}"

    @classmethod
    def of(cls, whole_usd: float | None, known_usd: float | None, is_estimate: bool) -> "Cost":
        """Reads the fields of a public record. One stored by the first release has only the whole cost."""
        return cls(known_usd, is_estimate, True) if whole_usd is None else cls(whole_usd, is_estimate)

    @classmethod
    def sum(cls, parts: Iterable["Cost"]) -> "Cost":
        every = list(parts)
        known = round(math.fsum(each.usd or 0 for each in every), 10)
        is_partial = any(each.is_partial or each.usd is None for each in every)
        return cls(None if is_partial and not known else known, any(each.is_estimate for each in every), is_partial)


def total_cost(costs: Iterable[float | None]) -> float | None:
    """Returns `None` if any is unknown."""
    return Cost.sum(map(Cost, costs)).whole_usd


def cost_legend(costs: Iterable[Cost]) -> list[str]:
    """Explains the marks that a table of these costs shows."""
    known = [each for each in costs if each.usd is not None]
    lines = []
    if any(each.is_estimate for each in known):
        lines.append(tr("A cost with ~ is an estimate, since a model has no listed price."))
    if any(each.is_partial for each in known):
        lines.append(tr("A cost with + leaves out requests that have no price."))
    return lines


def cost_notes(estimates: Sequence[PriceEstimate], unpriced_models: Sequence[str] = ()) -> list[str]:
    """Says why a cost is marked with `~` or `+`. The models' names come from logs, and so are untrusted."""
    unpriced = [tr("{model} has no price, so its requests are left out.", model=each) for each in unpriced_models]
    return [one_line(each) for each in (*map(_estimate_note, estimates), *unpriced)]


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
