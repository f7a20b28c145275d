"""Defines the totals of tokens and cost that both the `usage` command and the Monitor report."""

from msgspec import Struct

from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.model.session import Tokens
from codeagent_eval.core.text.formatting import UNKNOWN
from codeagent_eval.core.text.i18n import trn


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
    sessions_lacking_tokens: int
    """This counts the sessions whose logs leave out the tokens of some or all requests."""

    @property
    def cost(self) -> Cost:
        return Cost(self.cost_usd, self.cost_is_estimate, bool(self.unpriced_tokens or self.sessions_lacking_tokens))

    @property
    def is_unknown(self) -> bool:
        """Tells whether there are sessions, and none of them logs any tokens."""
        return bool(self.sessions_lacking_tokens) and not self.requests

    @property
    def cost_text(self) -> str:
        return UNKNOWN if self.is_unknown else self.cost.text

    @property
    def lacking_note(self) -> str:
        if not self.sessions_lacking_tokens:
            return ""
        return trn(
            "{n} session does not log all of its tokens, so the totals are too low.",
            "{n} sessions do not log all of their tokens, so the totals are too low.",
            self.sessions_lacking_tokens,
        )

    @property
    def cache_hit_rate(self) -> float | None:
        """Returns the percentage of all prompt tokens that were read from the cache."""
        if self.sessions_lacking_tokens and not self.tokens.cache_read:  # The logs may only have left them out.
            return None
        return 100 * self.tokens.cache_read / self.tokens.prompt if self.tokens.prompt else None


class GroupTotals(Totals, kw_only=True):
    """Holds the totals of one day, model, project or agent, which `key` names."""

    key: str | None
