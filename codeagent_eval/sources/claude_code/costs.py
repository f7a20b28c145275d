"""Reads what changes the price of Claude Code's requests: its web searches, and the costs that it logs itself."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from codeagent_eval.core.model.session import Tokens, Usage
from codeagent_eval.core.pricing.tariffs import USUAL_SEARCH_FEE
from codeagent_eval.sources.claude_code.records import SpendMessage, SpendRecord
from codeagent_eval.sources.logged_costs import amount, apply_rate, total_weight, weight
from codeagent_eval.sources.values import count, mapping, moment, text

_TOKEN_KEYS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_ANY_MODEL = ""


class _Total(NamedTuple):
    """Holds what one run of Claude Code had spent on one model's tokens, as it last logged it."""

    cost: float
    weight: float
    until: int | None


class Costs:
    """Collects searches and logged totals while a session is read. `apply` then puts them on its requests."""

    def __init__(self) -> None:
        self._request_by_search_call: dict[str, str] = {}
        self._searches_by_call: dict[str | None, int] = {}
        self._totals: dict[str, dict[str, _Total]] = defaultdict(dict)
        self._last_reply: SpendRecord | None = None

    def add_reply(self, record: SpendRecord, message: SpendMessage, request: str, *, is_in_main_file: bool) -> None:
        if is_in_main_file:  # That is where the totals are logged.
            self._last_reply = record
        for block in message.content if type(message.content) is list else ():
            if type(block) is not str and block.name == "WebSearch" and block.id:
                self._request_by_search_call[block.id] = request

    def add_searches(self, call_id: str | None, searches: object) -> None:
        """Charges searches to the request that called the WebSearch tool, whose own request is not logged."""
        self._searches_by_call.setdefault(call_id, count(searches))

    @property
    def awaits_searches(self) -> bool:
        return not self._request_by_search_call.keys() <= self._searches_by_call.keys()

    def add_state(self, record: SpendRecord) -> None:
        """Notes a `cost-state` record, whose figures are running totals of the run that began at `startTime`."""
        if record.has_unknown_model_cost:  # It then used its default model's prices, whoever made the model.
            return
        by_model: dict[str, list[dict[str, Any]]] = defaultdict(list)
        for model, spent in (mapping(record.model_usage) or {_ANY_MODEL: {"costUSD": record.total_cost}}).items():
            if amount(mapping(spent).get("costUSD")):
                by_model[_base_name(model)].append(spent)
        until = moment(self._last_reply.timestamp) if self._last_reply else None
        for model, parts in by_model.items():
            cost = sum(part["costUSD"] - count(part.get("webSearchRequests")) * USUAL_SEARCH_FEE for part in parts)
            tokens = Tokens.sum(Tokens(*(count(part.get(key)) for key in _TOKEN_KEYS)) for part in parts)
            self._totals[model][text(record.start_time)] = _Total(cost, weight(tokens), until)

    def apply(self, usage: Sequence[Usage]) -> None:
        if self._searches_by_call:
            searches = Counter[str]()
            for call_id, request in self._request_by_search_call.items():
                searches[request] += self._searches_by_call.get(call_id, 0)
            for record in usage:
                record.searches = max(record.searches, searches[record.request])
        if not self._totals:
            return
        by_model: dict[str, list[Usage]] = defaultdict(list)
        for record in usage:
            by_model[_base_name(record.model or "")].append(record)
        for model, records in by_model.items():
            if runs := self._totals.get(model) or (len(by_model) == 1 and self._totals.get(_ANY_MODEL)):
                _apply_totals(list(runs.values()), records)


def _apply_totals(runs: list[_Total], records: list[Usage]) -> None:
    last = runs[-1]
    logged_by_then = total_weight(record for record in records if (record.timestamp or 0) <= (last.until or 0))
    if not last.weight:
        apply_rate(records, last.cost, logged_by_then)
        return
    # A resumed run may carry the earlier totals on, or start again from nothing.
    counted = [last] if last.weight >= logged_by_then - 1 else [run for run in runs if run.weight]
    apply_rate(records, sum(run.cost for run in counted), sum(run.weight for run in counted))


def _base_name(model: str) -> str:
    """Returns a model's name without its date or options, in which the totals' names and the replies' names differ."""
    return re.sub(r"(?:-\d{8})?(?:\[\w+\])?$", "", model.lower())
