"""Reads what one message spent. `step-finish` parts and the session's columns only repeat it."""

from codeagent_eval.core.model.session import Tokens, Usage
from codeagent_eval.sources.logged_costs import amount
from codeagent_eval.sources.opencode.records import Json, Message, StoredSession
from codeagent_eval.sources.opencode.requests import model_of, times_of
from codeagent_eval.sources.values import count, integer, mapping, text

_BEFORE_DATABASES = ("0.", "1.0.", "1.1.")


def read_usage(stored: StoredSession, message: Message) -> Usage | None:
    if message.role not in ("assistant", "compaction"):
        return None
    data = message.data
    model = mapping(message.data.get("model"))
    # Only 2.x messages lack a role, and such a session may have been started by any version.
    is_old = "role" in data and stored.header.version.startswith(_BEFORE_DATABASES)
    tokens = _tokens(mapping(data.get("tokens")), is_old)
    if not tokens.total:
        return None
    started_at, ended_at = times_of(message)
    return Usage(
        # Kilo shares the prefix, so a session that was imported from one program into the other is paid for once.
        request=f"opencode/{stored.id}/{message.id}",
        tokens=tokens,
        model=model_of(message),
        provider=text(data.get("providerID") or model.get("providerID")) or None,
        timestamp=message.created or stored.header.created,
        logged_cost=_own_cost(message),
        started_at=started_at,
        ended_at=ended_at,
    )


def lacks_tokens(message: Message) -> bool:
    """Tells whether a message that logs no tokens was answered by a model all the same."""
    has_ended = bool(message.data.get("finish") or message.data.get("error"))
    is_answer = any(part.get("type") in ("text", "reasoning", "step-start") for part in message.parts)
    return message.role == "assistant" and has_ended and is_answer


def _own_cost(message: Message) -> float | None:
    """Kilo adds a sub-agent's cost to the message that started it, but not to that message's `step-finish` parts."""
    steps = [part for part in message.parts if part.get("type") == "step-finish" and "cost" in part]
    if steps and any(part.get("tool") == "task" for part in message.parts):
        return amount(sum(amount(step["cost"]) or 0 for step in steps))
    return amount(message.data.get("cost"))


def _tokens(logged: Json, is_old: bool) -> Tokens:
    cache = mapping(logged.get("cache"))
    plain = Tokens(
        count(logged.get("input")), count(logged.get("output")), count(cache.get("read")), count(cache.get("write"))
    )
    reasoning = count(logged.get("reasoning"))
    total = integer(logged.get("total"))
    # Early versions include reasoning in the output. With no total to tell by, it is inside if it fits.
    included = total == plain.total if total else is_old and reasoning <= plain.output
    return plain if included else Tokens(plain.input, plain.output + reasoning, plain.cache_read, plain.cache_write)
