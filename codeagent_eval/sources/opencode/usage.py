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
        request=f"opencode/{stored.id}/{message.id}",
        tokens=tokens,
        model=model_of(message),
        provider=text(data.get("providerID") or model.get("providerID")) or None,
        timestamp=message.created or stored.header.created,
        logged_cost=amount(data.get("cost")),
        started_at=started_at,
        ended_at=ended_at,
    )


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
