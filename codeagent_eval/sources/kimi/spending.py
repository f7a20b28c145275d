"""Counts each of an agent's model requests once, although Kimi Code logs most of them twice."""

from codeagent_eval.core.model.session import Step, Tokens, Usage
from codeagent_eval.sources.building import SessionBuilder
from codeagent_eval.sources.kimi.records import Counts, Event, Record
from codeagent_eval.sources.values import count, integer

_ALIAS_OF_VARIABLES = "__kimi_env_model__"  # It stands for whatever `KIMI_MODEL_NAME` named.


class Spending:
    """Collects usage from `usage.record`, and from the end of a step that has no such record."""

    def __init__(self, builder: SessionBuilder) -> None:
        self._builder = builder
        self.alias: str | None = None
        """This is the user's name for the model that is now in use."""
        self._models: dict[str | None, str] = {}
        self._unnamed: list[tuple[Usage, str | None]] = []
        self._recorded_steps: set[str] = set()
        self._has_estimates = False

    @property
    def model(self) -> str | None:
        return self._model_of(self.alias)

    def name_model(self, alias: str | None, model: str | None) -> None:
        """Notes which model an alias stands for, and names the requests that were logged with the alias alone."""
        if model:
            self._models[alias or self.alias] = model
            self._name_requests()

    def add_record(self, record: Record, step: Step | None, at: int | None) -> None:
        """Reads a `usage.record`. Those for compaction, reviews and a step's second attempt belong to no reply."""
        if record.usage is None:
            return
        if record.usage_scope == "turn":
            self.alias = record.model or self.alias
        if step and record.usage_scope == "turn" and step.id not in self._recorded_steps:
            self._recorded_steps.add(step.id)
            self._add(record.usage, record.model, at, step)
        else:
            self._add(record.usage, record.model, at, None)

    def end_step(self, event: Event, step: Step, at: int | None) -> None:
        if event.usage and step.id not in self._recorded_steps:
            self._add(event.usage, self.alias, at, step)
        self.name_model(self.alias, event.model)
        waited, streamed = integer(event.llm_first_token_latency_ms), integer(event.llm_stream_duration_ms)
        if step.started_at is not None and waited is not None and streamed is not None:
            # The step's end is logged after its calls have run, and its start before any retries.
            ends = [call.started_at for call in step.calls[:1]] + [step.ended_at, at]
            step.ended_at = min((end for end in ends if end is not None), default=None)
            step.started_at = max(step.started_at, (step.ended_at or 0) - waited - streamed)

    def forget(self) -> None:
        """Drops what has been spent so far, which a fork's parent paid for."""
        self._builder.usage.clear()
        self._has_estimates = False

    def finish(self, replies: list[Step]) -> bool:
        """Completes the usage, and tells whether the tokens of any request or of one of `replies` are missing."""
        self._name_requests()
        for reply in replies:
            if record := self._builder.usage.get(reply.request or ""):
                record.started_at, record.ended_at = reply.started_at, reply.ended_at
        return self._has_estimates or any(not reply.request and (reply.text or reply.calls) for reply in replies)

    def _add(self, counts: Counts, alias: str | None, at: int | None, step: Step | None) -> None:
        tokens = _reported_tokens(counts)
        self._has_estimates |= counts.source in ("estimated", "partial")
        if not tokens.total:
            return
        request = f"kimi/{step.id}" if step else f"kimi/{at}/{tokens.prompt}/{tokens.output}"
        provider, slash, _ = (alias or "").partition("/")
        usage = Usage(request=request, tokens=tokens, provider=provider if slash else None, timestamp=at)
        self._builder.add_usage(usage, step)
        self._unnamed.append((usage, alias))

    def _name_requests(self) -> None:
        for usage, alias in self._unnamed:
            usage.model = self._model_of(alias)
        self._unnamed.clear()

    def _model_of(self, alias: str | None) -> str | None:
        return self._models.get(alias) or (None if alias == _ALIAS_OF_VARIABLES else alias)


def _reported_tokens(counts: Counts) -> Tokens:
    """Returns the counts that came from the provider.

    A partial count does not say which half is estimated, but cached tokens prove that the input is not.
    """
    cache_read, cache_write = count(counts.input_cache_read), count(counts.input_cache_creation)
    if counts.source == "estimated" or (counts.source == "partial" and not cache_read + cache_write):
        return Tokens()
    output = 0 if counts.source == "partial" else count(counts.output)
    return Tokens(input=count(counts.input_other), output=output, cache_read=cache_read, cache_write=cache_write)
