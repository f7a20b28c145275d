"""Counts each request once, although Qwen Code logs most of them twice: as a telemetry event and with the reply.

Only the events cover compression, retries and background agents. Only the replies say which step a request wrote.
"""

from collections import Counter, defaultdict, deque
from typing import NamedTuple

from codeagent_eval.core.model.session import Step, Tokens, Usage
from codeagent_eval.sources.qwen.records import Event, Record, UsageMetadata
from codeagent_eval.sources.values import count, integer

_PROVIDERS = {"qwen-oauth": "dashscope", "gemini": "gemini", "vertex-ai": "vertex_ai"}


class PaidReply(NamedTuple):
    """Holds a reply with the record that has its tokens, and the sub-agent's file that it is in, if any."""

    step: Step
    record: Record
    companion: str | None = None


class Ledger:
    """Takes all of a session's response events, and then matches each reply with the event that has its tokens."""

    def __init__(self) -> None:
        self.usage: list[Usage] = []
        self.copied: set[str] = set()
        """These are the requests that a fork copied from its parent."""
        self.lacks_tokens = False
        self._unmatched: dict[Tokens, deque[Usage]] = defaultdict(deque)
        self._names: Counter[str] = Counter()

    def add_event(self, record: Record, key: str, event: Event, at: int | None) -> None:
        counts = UsageMetadata(
            event.input_token_count,
            event.output_token_count,
            event.cached_content_token_count,
            event.thoughts_token_count,
            event.total_token_count,
        )
        tokens = _tokens(counts)
        if not tokens.total:
            self.lacks_tokens = True
            return
        session = (event.prompt_id or "").partition("#")[0]
        usage = self._add(record, self._name(key, session, event.subagent_id, tokens), tokens, event.model, at)
        usage.provider = _PROVIDERS.get(event.auth_type or "")
        duration = integer(event.duration_ms)
        if at is not None and duration is not None:
            usage.started_at, usage.ended_at = at - duration, at
        self._unmatched[tokens].append(usage)

    def add_reply(self, reply: PaidReply) -> None:
        step, record = reply.step, reply.record
        tokens = _tokens(record.usage_metadata or UsageMetadata())
        if not tokens.total:
            self.lacks_tokens = True
            return
        if events := self._unmatched.get(tokens):
            usage = events.popleft()
        else:
            name = self._name(step.id, record.session_id, record.agent_id, tokens)
            usage = self._add(record, name, tokens, record.model, step.timestamp)
            usage.companion = reply.companion
        usage.subagent = record.agent_id if reply.companion else None
        step.request, step.started_at, step.ended_at = usage.request, usage.started_at, usage.ended_at

    def _add(self, record: Record, request: str, tokens: Tokens, model: str | None, at: int | None) -> Usage:
        self.usage.append(Usage(request=request, tokens=tokens, model=model, timestamp=at))
        if record.forked_from:
            self.copied.add(request)
        return self.usage[-1]

    def _name(self, key: str, session: str | None, subagent: str | None, tokens: Tokens) -> str:
        """Names a request. A sub-agent's gets the same name from its own file as from its parent's events."""
        if not subagent:
            return f"qwen:{key}"
        name = f"qwen:{session}/{subagent}/{tokens.prompt}-{tokens.output}"
        self._names[name] += 1
        return f"{name}/{self._names[name]}"


def _tokens(counts: UsageMetadata) -> Tokens:
    prompt = count(counts.prompt_token_count)
    cached = count(counts.cached_content_token_count)
    output = count(counts.candidates_token_count)
    thoughts = count(counts.thoughts_token_count)
    # Google's API counts thoughts beside the output. The others count them within it, as the total then shows.
    if count(counts.total_token_count) >= prompt + output + thoughts and prompt:
        output += thoughts
    return Tokens(input=prompt if cached > prompt else prompt - cached, output=output, cache_read=cached)
