"""Counts each request once, though Codex repeats its counts, and newer versions log them in two ways."""

from collections import Counter

from msgspec import structs

from codeagent_eval.core.model.session import Tokens, Usage
from codeagent_eval.sources.codex.records import Counts, Payload, Record
from codeagent_eval.sources.values import count, mapping, pricing_option

Total = tuple[int, ...]
"""It holds the input, cached, written and output tokens and their total, as Codex counts them."""
SEARCHES = ("web_search_call", "web_search_end", "WebSearch")
_ZERO = (0, 0, 0, 0, 0)


class UsageCounter:
    """Counts the usage of one thread, across its rollouts."""

    def __init__(self, thread: str) -> None:
        self._thread = thread
        self._provider: str | None = None
        self._model: str | None = None
        self._first_model: str | None = None
        self._tier: str | None = None
        self._unbilled_searches = Counter[str]()
        """They are counted by the kind of record, because most versions log each search in two ways."""
        self._usage: dict[str, Usage] = {}
        self._previous: Total | None = _ZERO
        self._baselines = 0
        self._turn: str | None = None
        self._counted_in_turn: list[str] = []
        self._turn_has_records = False
        self._companion: str | None = None
        self.is_copy = False
        """While set, counts only move the running total: another thread paid for them."""

    @property
    def model(self) -> str | None:
        return self._model

    def start_file(self, header: Payload, companion: str | None) -> None:
        self._provider = header.model_provider or self._provider
        self._companion = companion
        # A file that continues another also continues its total, which is not known here.
        self._previous = None if header.history_base else _ZERO
        self._baselines = 0
        self.start_turn(None)

    def start_turn(self, turn: str | None) -> None:
        self._turn = turn
        self._counted_in_turn = []
        self._turn_has_records = False

    def note_prompt(self) -> None:
        if self._turn is None:  # otherwise it may be steering a turn that goes on
            self.start_turn(None)

    def note_context(self, context: Payload) -> None:
        self._model = context.model or self._model
        self._first_model = self._first_model or self._model
        self._tier = pricing_option(context.service_tier) if context.service_tier else self._tier
        if context.turn_id and context.turn_id != self._turn:
            self.start_turn(context.turn_id)

    def note_settings(self, event: Payload) -> None:
        """Notes the service tier. The event holds all of the thread's settings, so one with no tier ends fast mode."""
        self._tier = pricing_option(mapping(event.thread_settings).get("service_tier"))

    def note_search(self, kind: str, call: Payload) -> None:
        """Counts a search, which is billed with the response that is being written. Opening a page has no fee."""
        if not self.is_copy and mapping(call.action).get("type", "search") == "search":
            self._unbilled_searches[kind] += 1

    def add_record(self, record: Record) -> str | None:
        """Notes a `token_usage_record`. Returns the key of its request, if that is new."""
        payload = record.payload
        if self.is_copy or payload.usage is None or payload.thread_id not in (None, self._thread):
            return None
        if payload.turn_id and self._turn and payload.turn_id != self._turn:
            self.start_turn(payload.turn_id)
        self._turn_has_records = True
        while self._counted_in_turn:
            replaced = self._usage.pop(self._counted_in_turn.pop())
            self._unbilled_searches.update(dict.fromkeys(SEARCHES, replaced.searches))
        name = payload.response_id or f"{record.timestamp}#{record.line}"
        return self._add(name, total_of(payload.usage), record)

    def add_count(self, record: Record, *, has_replied: bool) -> str | None:
        """Notes a `token_count`. Returns the key of its request, if that is new."""
        if (info := record.payload.info) is None:
            return None
        spent = total_of(info.last_token_usage) if info.last_token_usage else None
        name = f"{record.timestamp}#{record.line}"
        if info.total_token_usage:
            previous = self._previous
            total = total_of(info.total_token_usage)
            self._previous = total
            # Until the model answers, a file that continues another can only repeat that one's last count.
            if total == previous or (previous is None and not has_replied):
                return None
            if previous and (total[0] < previous[0] or total[3] < previous[3]):
                self._baselines += 1
            elif previous and spent is None:
                spent = tuple(max(0, now - before) for now, before in zip(total, previous, strict=True))
            name = f"{self._turn or ''}:{self._baselines}:{total[0]}:{total[1]}:{total[3]}"
        if spent is None or self.is_copy or self._turn_has_records or not (spent[0] or spent[3]):
            return None
        if request := self._add(name, spent, record):
            self._counted_in_turn.append(request)
        return request

    def usage(self) -> list[Usage]:
        """Returns copies of the requests so far. One that came before the first context gets that context's model."""
        return [structs.replace(usage, model=usage.model or self._first_model) for usage in self._usage.values()]

    def _add(self, name: str, spent: Total, record: Record) -> str | None:
        request = f"codex:{self._thread}:{name}"  # gateways reuse response ids, and totals can coincide
        if request in self._usage:
            return None
        prompt, read, written, output, _ = spent
        self._usage[request] = Usage(
            request=request,
            tokens=Tokens(max(0, prompt - read - written), output, read, written),
            model=record.payload.model or self._model,
            provider=self._provider,
            timestamp=record.at,
            companion=self._companion,
            tier=pricing_option(record.payload.service_tier) if record.payload.service_tier else self._tier,
            searches=max(self._unbilled_searches.values(), default=0),
        )
        self._unbilled_searches.clear()
        return request


def total_of(counts: Counts) -> Total:
    return (
        count(counts.input_tokens),
        count(counts.cached_input_tokens),
        count(counts.cache_write_input_tokens),
        count(counts.output_tokens),
        count(counts.total_tokens),
    )
