"""Divides a session's cost among its requests, so that each dollar counts once."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.model.requests import RequestVerdict
from codeagent_eval.core.model.session import Usage
from codeagent_eval.core.pricing.prices import Spend, cost_of


def add_costs(verdicts: Sequence[RequestVerdict], context: DetectorContext, spend: Spend) -> None:
    """Sets each request's model and its cost, sub-agents included. They stay unknown if the log records no usage."""
    usage = context.session.usage
    if spend.tokens is None or len(spend.charges) != len(usage):
        return
    owners = _UsageOwners(context) if len(verdicts) > 1 else None
    if owners is None:
        costs = [cost_of(spend.charges)]
        models = [_main_model(usage)]
    elif owners.has_only_totals(usage):
        costs = _split_by_replies(cost_of(spend.charges), context)
        models = [_main_model(usage)] * len(verdicts)
    else:
        owned: list[list[int]] = [[] for _ in verdicts]
        for index, record in enumerate(usage):
            owned[owners.position_of(record)].append(index)
        costs = [cost_of([spend.charges[index] for index in indexes]) for indexes in owned]
        models = [_main_model([usage[index] for index in indexes]) for indexes in owned]
    model = next(filter(None, models), None)
    for verdict, cost, own_model in zip(verdicts, costs, models, strict=False):
        if spend.lacks_tokens:
            cost = Cost(cost.usd or None, cost.is_estimate, is_partial=True)
        model = own_model or model  # A request that got no answer was put to the model then in use.
        verdict.model = model
        verdict.cost_usd = cost.whole_usd
        verdict.known_cost_usd = cost.usd
        verdict.cost_is_estimate = cost.is_estimate


def _main_model(usage: Sequence[Usage]) -> str | None:
    """Returns the model that wrote most. Sub-agents' models count only if the main agent used none."""
    models = {record.model for record in usage}
    if len(models) <= 1:
        return next(iter(models), None)
    written: Counter[str | None] = Counter()
    for record in [record for record in usage if not (record.subagent or record.companion)] or usage:
        written[record.model] += record.tokens.output
    return written.most_common(1)[0][0]


class _UsageOwners:
    """Finds the request that a usage record belongs to: by its step, by its sub-agent's start, or by its time."""

    def __init__(self, context: DetectorContext) -> None:
        self._by_request: dict[str | None, int] = {}
        self._by_step: dict[str | None, int] = {}
        self._answered = sum(request.is_answered for request in context.requests)
        subagents = context.session.subagents
        by_call: dict[str | None, int] = {}
        starts = []
        for position, request in enumerate(context.requests):
            starts.append(next((step.timestamp for step in request.steps if step.timestamp), 0))
            for step in request.steps:
                self._by_step[step.id] = position
                if step.request:
                    self._by_request[step.request] = position
            if subagents:
                by_call.update({step_call.call.id: position for step_call in request.step_calls})
        self._starts = list(accumulate(starts, max))  # Clocks can run backwards.
        self._by_subagent: dict[str | None, int] = {
            subagent.id: by_call[subagent.parent_call_id]
            for subagent in subagents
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


def _split_by_replies(total: Cost, context: DetectorContext) -> list[Cost]:
    """Estimates each request's part of a total from its share of the replies."""
    replies = [len(request.replies) for request in context.requests]
    if total.usd is None or not any(replies):
        return [total if count else Cost(0.0) for count in replies]
    per_reply = total.usd / sum(replies)
    return [Cost(round(per_reply * count, 10), is_estimate=True, is_partial=total.is_partial) for count in replies]
