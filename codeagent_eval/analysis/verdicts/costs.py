"""Divides a session's cost among its requests, so that each dollar counts once."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.model.requests import RequestVerdict
from codeagent_eval.core.model.session import StepKind, Usage
from codeagent_eval.core.pricing.prices import Spend


def add_costs(verdicts: Sequence[RequestVerdict], context: DetectorContext, spend: Spend) -> None:
    """Sets the cost of each request, sub-agents included. They stay unknown if the log records no usage."""
    usage = context.session.usage
    if spend.tokens is None or len(spend.charges) != len(usage):
        return
    owners = _UsageOwners(context)
    if len(verdicts) > 1 and owners.has_only_totals(usage):
        parts = _split_by_replies(Cost.sum(charge.cost for charge in spend.charges), context)
    else:
        parts = [[] for _ in verdicts]
        for record, charge in zip(usage, spend.charges, strict=True):
            parts[owners.position_of(record)].append(charge.cost)
    for verdict, its_parts in zip(verdicts, parts, strict=True):
        cost = Cost.sum(its_parts)
        verdict.cost_usd = cost.whole_usd
        verdict.known_cost_usd = cost.usd
        verdict.cost_is_estimate = cost.is_estimate


class _UsageOwners:
    """Finds the request that a usage record belongs to: by its step, by its sub-agent's start, or by its time."""

    def __init__(self, context: DetectorContext) -> None:
        self._by_request: dict[str | None, int] = {}
        self._by_step: dict[str | None, int] = {}
        self._answered = sum(request.is_answered for request in context.requests)
        by_call: dict[str | None, int] = {}
        starts = []
        for position, request in enumerate(context.requests):
            starts.append(next((step.timestamp for step in request.steps if step.timestamp), 0))
            for step in request.steps:
                self._by_step[step.id] = position
                if step.request:
                    self._by_request[step.request] = position
            for step_call in request.step_calls:
                by_call[step_call.call.id] = position
        self._starts = list(accumulate(starts, max))  # Clocks can run backwards.
        self._by_subagent: dict[str | None, int] = {
            subagent.id: by_call[subagent.parent_call_id]
            for subagent in context.session.subagents
            if subagent.parent_call_id in by_call
        }

    def position_of(self, record: Usage) -> int:
        linked = self._linked(record)
        if linked is not None:
            return linked
        if record.timestamp is None:
            return len(self._starts) - 1
        return max(0, bisect_right(self._starts, record.timestamp) - 1)

    def has_only_totals(self, usage: Sequence[Usage]) -> bool:
        """Tells whether the log gives sums for the whole session, which no step or time can place."""
        if not usage or any(self._linked(record) is not None for record in usage):
            return False
        return len({record.timestamp for record in usage if record.timestamp}) < self._answered

    def _linked(self, record: Usage) -> int | None:
        if record.request in self._by_request:
            return self._by_request[record.request]
        return self._by_subagent.get(record.subagent, self._by_step.get(record.step_id))


def _split_by_replies(total: Cost, context: DetectorContext) -> list[list[Cost]]:
    """Estimates each request's part of a total from its share of the replies."""
    replies = [sum(step.kind is StepKind.REPLY for step in request.steps) for request in context.requests]
    if total.usd is None or not any(replies):
        return [[total if count else Cost(0.0)] for count in replies]
    per_reply = total.usd / sum(replies)
    return [[Cost(per_reply * count, is_estimate=True, is_partial=total.is_partial)] for count in replies]
