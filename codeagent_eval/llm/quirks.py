"""Remembers in the library what each model, at each address, has shown that it needs or refuses."""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path

import msgspec

from codeagent_eval.core.base.clock import DAY_MS, now_ms
from codeagent_eval.llm.messages import Endpoint, Quirks
from codeagent_eval.llm.pricing import listed_row
from codeagent_eval.llm.providers import route_of
from codeagent_eval.store import database, model_calls

KEPT_MS = 30 * DAY_MS
"""Quirks expire, because providers change and a local server's model can be replaced."""
# Google warns that its models since Gemini 3 loop at a low temperature.
_NEW_GEMINI = re.compile(r"gemini-(?![12]\.)", re.IGNORECASE)


class QuirkStore:
    """Reads and changes the quirks of models. The window and the command line share them."""

    def __init__(self, library: Path) -> None:
        self._library = library

    def of(self, endpoint: Endpoint) -> Quirks:
        with database.reading(self._library) as store:
            return _read(store, endpoint)

    def change(self, endpoint: Endpoint, change: Callable[[Quirks], Quirks]) -> None:
        with database.writing(self._library, durable=False) as store:
            before = _read(store, endpoint)
            if (after := change(before)) != before:
                data = msgspec.json.encode(after).decode()
                model_calls.keep_quirks(store, endpoint.model, _address(endpoint), now_ms(), data)

    def forget_refusals(self, endpoint: Endpoint) -> None:
        """Forgets all but the model's need for room to think, which costs money to find out."""
        self.change(
            endpoint, lambda known: Quirks(refused=_known_refusals(endpoint), thinking_room=known.thinking_room)
        )


def takes_temperature(endpoint: Endpoint, quirks: Quirks) -> bool:
    """Returns false if the model is known to be sent no temperature, by us or by litellm."""
    row = listed_row(endpoint)
    is_fixed_while_reasoning = (
        row.get("litellm_provider") in ("openai", "moonshot")
        and row.get("supports_reasoning")
        and row.get("default_reasoning_effort") != "none"
    )
    is_unsupported = row.get("supports_sampling_params") is False
    return not ("temperature" in quirks.refused or is_unsupported or is_fixed_while_reasoning)


def _read(store: database.Store, endpoint: Endpoint) -> Quirks:
    data = model_calls.quirks(store, endpoint.model, _address(endpoint), now_ms() - KEPT_MS)
    return msgspec.json.decode(data, type=Quirks) if data else Quirks(refused=_known_refusals(endpoint))


def _address(endpoint: Endpoint) -> str:
    return hashlib.sha256((endpoint.api_base or "").encode()).hexdigest()[:16]


def _known_refusals(endpoint: Endpoint) -> frozenset[str]:
    """Returns the parameters that litellm would send, although the provider is known not to want them."""
    route = route_of(endpoint.model)
    if route == "deepseek":
        return frozenset({"response_format"})
    is_newer_than_the_table = route in ("anthropic", "moonshot") and not listed_row(endpoint)
    if is_newer_than_the_table or _NEW_GEMINI.search(endpoint.model):
        return frozenset({"temperature"})
    return frozenset()
