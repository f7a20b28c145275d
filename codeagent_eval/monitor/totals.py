"""Defines the totals of tokens and cost that both the `usage` command and the Monitor report."""

from msgspec import Struct

from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.model.session import Tokens


class Totals(Struct, kw_only=True, rename="camel"):
    """Holds the sums of a set of model requests. Its JSON is a public contract.

    `monitor.usage` computes it in plain Python, so that the command starts quickly. `monitor.spend` computes it with
    NumPy, so that the Monitor's filters respond at once. A test checks that the two agree.
    """

    sessions: int
    requests: int
    tokens: Tokens
    cost_usd: float | None
    """This is the cost of the requests that have a price. It is `None` if there are requests and none has one."""
    cost_is_estimate: bool
    estimated_cost_usd: float
    """This is the part of `cost_usd` that is estimated."""
    estimated_models: list[str]
    unpriced_tokens: int
    unpriced_models: list[str]

    @property
    def cost(self) -> Cost:
        return Cost(self.cost_usd, self.cost_is_estimate, bool(self.unpriced_tokens))

    @property
    def cache_hit_rate(self) -> float | None:
        """Returns the percentage of all prompt tokens that were read from the cache."""
        return 100 * self.tokens.cache_read / self.tokens.prompt if self.tokens.prompt else None


class GroupTotals(Totals, kw_only=True):
    """Holds the totals of one day, model, project or agent, which `key` names."""

    key: str | None
