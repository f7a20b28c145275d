"""Computes the objective metrics, which are what can be counted without judging."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

from msgspec import Struct

from codeagent_eval.analysis import timing
from codeagent_eval.core.model.costs import Cost, PriceEstimate
from codeagent_eval.core.model.session import CallStatus, Session, Step, StepKind, Tokens, ToolCall
from codeagent_eval.core.pricing.prices import Spend
from codeagent_eval.core.text.fences import fenced_blocks
from codeagent_eval.core.text.grades import round_half_up

_REQUESTS = (StepKind.PROMPT, StepKind.COMMAND)


class _Group(Struct, kw_only=True, rename="camel"):
    pass


class MessageMetrics(_Group, kw_only=True):
    total: int
    user: int
    assistant: int
    assistant_with_text: int
    mean_user_length: int | None
    mean_reply_length: int | None


class CallCounts(_Group, kw_only=True):
    calls: int
    succeeded: int
    failed: int
    refused: int
    blocked: int
    unfinished: int
    success_rate: int | None
    total_time_ms: int | None
    mean_latency_ms: int | None


class NamedCallCounts(CallCounts, kw_only=True):
    name: str


class ToolMetrics(CallCounts, kw_only=True):
    by_tool: list[NamedCallCounts]
    by_kind: dict[str, int]
    hidden_calls: int
    subagent_calls: int


class TokenMetrics(_Group, kw_only=True):
    input: int | None = None
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    total: int | None = None
    cost_usd: float | None = None
    known_cost_usd: float | None = None
    cost_is_estimate: bool = False
    cost_estimates: tuple[PriceEstimate, ...] = ()
    flat_rate_usd: float | None = None
    unpriced_models: tuple[str, ...] = ()
    lacks_tokens: bool = False

    @property
    def cost(self) -> Cost:
        return Cost.of(self.cost_usd, self.known_cost_usd, self.cost_is_estimate)


class CodeMetrics(_Group, kw_only=True):
    messages_with_code: int
    code_blocks: int


class TimeMetrics(_Group, kw_only=True):
    duration_ms: int | None
    active_ms: int | None
    mean_response_ms: int | None
    turns: int


class Metrics(_Group, kw_only=True):
    """Holds a session's objective metrics, as `analyze` prints them. `measure` builds it."""

    messages: MessageMetrics
    tools: ToolMetrics
    tokens: TokenMetrics
    code: CodeMetrics
    time: TimeMetrics


def measure(session: Session, spend: Spend) -> Metrics:
    prompts = session.steps_of(StepKind.PROMPT)
    replies = session.steps_of(StepKind.REPLY)
    spoken = [len(step.text) for step in replies if step.text.strip()]
    blocks = [len(fenced_blocks(step.text)) for step in session.messages]
    times = timing.times(session)
    return Metrics(
        messages=MessageMetrics(
            total=len(prompts) + len(replies),
            user=len(prompts),
            assistant=len(replies),
            assistant_with_text=len(spoken),
            mean_user_length=_mean([len(step.text) for step in prompts]),
            mean_reply_length=_mean(spoken),
        ),
        tools=_tools(session),
        tokens=_tokens(spend),
        code=CodeMetrics(messages_with_code=sum(map(bool, blocks)), code_blocks=sum(blocks)),
        time=TimeMetrics(
            duration_ms=times.duration_ms,
            active_ms=times.active_ms,
            mean_response_ms=_mean(_response_times(session.steps)),
            turns=times.turns,
        ),
    )


def success_rate(calls: Iterable[ToolCall]) -> float | None:
    """Returns the percentage of finished calls that succeeded. Refused and blocked calls are left out."""
    statuses = Counter(call.status for call in calls)
    decided = statuses[CallStatus.OK] + statuses[CallStatus.FAILED]
    return 100 * statuses[CallStatus.OK] / decided if decided else None


def _mean(values: Sequence[int]) -> int | None:
    return round_half_up(sum(values) / len(values)) if values else None


def _counts(calls: list[ToolCall]) -> dict[str, Any]:
    statuses = Counter(call.status for call in calls)
    rate = success_rate(calls)
    times = [call.duration_ms for call in calls if call.duration_ms is not None]
    return {
        "calls": len(calls),
        "succeeded": statuses[CallStatus.OK],
        "failed": statuses[CallStatus.FAILED],
        "refused": statuses[CallStatus.REFUSED],
        "blocked": statuses[CallStatus.BLOCKED],
        "unfinished": sum(not call.has_ended for call in calls),
        "success_rate": None if rate is None else round_half_up(rate),
        "total_time_ms": sum(times) if times or not calls else None,
        "mean_latency_ms": _mean(times),
    }


def _tools(session: Session) -> ToolMetrics:
    calls = session.calls
    by_name: dict[str, list[ToolCall]] = defaultdict(list)
    for call in calls:
        by_name[call.name].append(call)
    ranked = sorted(by_name.items(), key=lambda item: (-len(item[1]), item[0]))
    return ToolMetrics(
        **_counts(calls),
        by_tool=[NamedCallCounts(name=name, **_counts(group)) for name, group in ranked],
        by_kind=dict(Counter(call.kind.value for call in calls)),
        hidden_calls=len(session.hidden_calls),
        subagent_calls=sum(len(subagent.calls) for subagent in session.subagents),
    )


def _tokens(spend: Spend) -> TokenMetrics:
    tokens: Tokens | None = spend.tokens
    if tokens is None:
        return TokenMetrics()
    return TokenMetrics(
        input=tokens.input,
        output=tokens.output,
        cache_read=tokens.cache_read,
        cache_write=tokens.cache_write,
        total=tokens.total,
        cost_usd=spend.cost_usd,
        flat_rate_usd=spend.flat_rate_usd,
        **spend.cost_fields(),
    )


def _timed_pairs(steps: list[Step]) -> list[tuple[Step, Step, int]]:
    timed = [(step, step.timestamp) for step in steps if step.timestamp is not None]
    return [(first, second, max(0, end - start)) for (first, start), (second, end) in pairwise(timed)]


def _response_times(steps: list[Step]) -> list[int]:
    pairs = _timed_pairs([step for step in steps if step.kind in (*_REQUESTS, StepKind.REPLY)])
    return [gap for first, second, gap in pairs if first.kind in _REQUESTS and second.kind is StepKind.REPLY]
