"""Defines the events about our own calls to models, which the library's `session_events` table keeps.

Names and fields are public. Every string is logged, so none may quote a session or a provider's answer.
"""

from codeagent_eval.core.model.evaluation import Tier
from codeagent_eval.core.model.events import Event
from codeagent_eval.core.model.session import Tokens


class JudgeEvent(Event, frozen=True):
    pass


class JudgeCall(JudgeEvent, frozen=True):
    reviewer: str | None
    model: str
    host: str
    duration_ms: int
    """It includes retries, and the time spent in the queue."""
    tokens: Tokens | None = None
    cost_usd: float | None = None
    error: str | None = None


class CacheHit(JudgeEvent, frozen=True):
    reviewer: str | None
    model: str


class Retry(JudgeEvent, frozen=True):
    reviewer: str | None
    model: str
    cause: str
    wait_ms: int = 0


class ModelFallback(JudgeEvent, frozen=True):
    reviewer: str | None
    model: str
    next_model: str
    cause: str


class TierFallback(JudgeEvent, frozen=True):
    tier: Tier
    next_tier: Tier
    cause: str
