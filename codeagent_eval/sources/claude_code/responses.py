"""Decides which assistant lines belong to one API response. A message id says so, unless a gateway reuses it."""

from collections.abc import Iterable

from msgspec import Struct

from codeagent_eval.core.model.session import Step, Usage
from codeagent_eval.sources.claude_code.records import SpendMessage, SpendRecord
from codeagent_eval.sources.values import count


class _Response(Struct, gc=False):
    key: str
    record: SpendRecord
    message: SpendMessage
    """This and `record` are the response's latest line."""
    inputs: tuple[int, int] | None
    """It counts the results and messages that its agent had been given by that line."""


class Responses:
    """Gives the responses of one session keys that are the same in every copy of its log."""

    def __init__(self, session_key: str) -> None:
        self._session_key = session_key
        self._latest: dict[tuple[str | None, str], _Response] = {}
        self._reused: set[str] = set()
        self._first_messages: dict[str, SpendMessage] = {}
        self._request_ids: dict[str, str] = {}
        """For each key that is a bare message id, it holds the request id to add if that proves not to be unique."""

    @property
    def has_reused_ids(self) -> bool:
        return bool(self._reused)

    def key_of(
        self, record: SpendRecord, message: SpendMessage, subagent: str | None, inputs: tuple[int, int] | None
    ) -> str:
        """Returns the key of a line's response.

        `inputs` counts the tool results and the other messages that the agent has been given so far. Without that, only
        a request's id joins two lines.
        """
        name = message.id or record.uuid or f"{self._session_key}#{len(self._first_messages) - len(self._request_ids)}"
        earlier = self._latest.get((subagent, name))
        if earlier and _continues(earlier, record, message, inputs):
            earlier.record = record
            earlier.message = message
            earlier.inputs = inputs
            return earlier.key
        if earlier:
            self._reused.add(name)
        original = self._latest.get((None, name)) if subagent and not earlier else None
        is_replay = original and self._replays(original, record, message)
        key = original.key if original and is_replay else self._new_key(name, record, message)
        self._latest[subagent, name] = _Response(key, record, message, inputs)
        return key

    def correct_keys(self, parts: Iterable[Usage | Step]) -> None:
        """Gives a longer key to responses whose id proved to be reused, so that other sessions do not share it."""
        corrected = {name: f"{name}@{self._request_ids[name]}" for name in self._reused if name in self._request_ids}
        if not corrected:
            return
        for part in parts:
            name, marker, index = (part.request or "").partition("#advisor")
            if name in corrected:
                part.request = corrected[name] + marker + index

    def _replays(self, original: _Response, record: SpendRecord, message: SpendMessage) -> bool:
        """Tells whether a sub-agent's line repeats its parent's last response.

        A side question does so, under a new request id.
        """
        if record.timestamp == original.record.timestamp or _prompt_size(message) == _prompt_size(original.message):
            return True
        return bool(record.request_id) and message.id not in self._reused

    def _new_key(self, name: str, record: SpendRecord, message: SpendMessage) -> str:
        key = f"{name}@{record.timestamp or record.uuid or self._session_key}"  # a true copy keeps its time
        first = self._first_messages.setdefault(key, message)
        if name in self._reused:
            size = _prompt_size(message)
            return key if _prompt_size(first) == size else f"{key}#{size}"
        if record.request_id:
            self._request_ids.setdefault(name, record.request_id)
            return name
        return key


def _continues(earlier: _Response, record: SpendRecord, message: SpendMessage, inputs: tuple[int, int] | None) -> bool:
    """Tells whether a line continues the earlier response.

    A tool's result can come between the lines of one response.
    """
    if record.request_id and record.request_id == earlier.record.request_id:
        return True
    if inputs is None or earlier.inputs is None:
        return False
    if inputs == earlier.inputs:
        return True
    if inputs[1] != earlier.inputs[1]:
        return False
    stops = (earlier.message.stop_reason, message.stop_reason)
    size = _prompt_size(earlier.message)
    return (not size or size == _prompt_size(message)) and (not all(stops) or stops[0] == stops[1])


def _prompt_size(message: SpendMessage) -> int:
    if (usage := message.usage) is None:
        return 0
    return count(usage.input_tokens) + count(usage.cache_read_input_tokens) + count(usage.cache_creation_input_tokens)
