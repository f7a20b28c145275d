"""Replays a session's file into its final conversation, and remembers what was spent and run on the way."""

from pathlib import Path

import msgspec
from msgspec import UNSET, Raw

from codeagent_eval.core.text.i18n import mark_plural
from codeagent_eval.core.text.phrases import Words, phrase
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.gemini import shape
from codeagent_eval.sources.gemini.records import Call, Message, Patch, Record
from codeagent_eval.sources.gemini.requests import Requests
from codeagent_eval.sources.gemini.results import is_masked

_RECORD = msgspec.json.Decoder(Record)
_MESSAGE = msgspec.json.Decoder(Message)
_MESSAGE_TYPES = ("user", "gemini", "error")
_KNOWN_TYPES = (*_MESSAGE_TYPES, "info", "warning")
_HEADER_FIELDS = ("session_id", "project_hash", "start_time", "last_updated", "summary", "kind")


class Journal:
    """Reads a session's file, applying its updates, patches and rewinds in order."""

    def __init__(self, path: Path) -> None:
        """Raises `InputError` or `OSError` if nothing in the file can be read."""
        self.header = Record()
        self.conversation: dict[str, Message] = {}
        self.history: dict[str, Message] = {}
        """This is the conversation as it would be without compression."""
        self.with_usage: dict[str, Message] = {}
        """It holds the last copy with tokens of every message ever seen."""
        self.calls: dict[str, Call] = {}
        """It holds the last copy of every call ever seen."""
        self.requests = Requests()
        self._name = path.name
        self._damage = jsonl.Damage(path)
        self.bad_messages = 0
        if shape.is_journal(path):
            for _, record in jsonl.records(path, _RECORD, _MESSAGE_TYPES, self._damage, ignored=_KNOWN_TYPES):
                self._apply(record)
        else:
            self._merge(jsonl.read_document(path, _RECORD))
        for message in self.history.values():  # A message is written again with each change, but counts once.
            if message.type not in _KNOWN_TYPES:
                self._damage.unknown(message.type or "")

    def warnings(self) -> list[Words]:
        found = self._damage.warnings()
        if self.bad_messages:
            found.append(
                phrase(
                    mark_plural(
                        "Skipped a message or call in {name}: it is not valid, or is over {depth} levels deep.",
                        "Skipped {n} messages or calls in {name}: they are not valid, or are over {depth} levels deep.",
                    ),
                    n=self.bad_messages,
                    name=self._name,
                    depth=jsonl.MAX_NESTING,
                )
            )
        return found

    def _apply(self, record: Record) -> None:
        if record.rewind_to is not None:
            self._rewind(record.rewind_to)
        elif record.patch:
            self._patch(record.patch)
        elif record.id is not None:
            self._put(record.id, record)
        elif record.update:
            self._merge(record.update)
        elif record.session_id and record.project_hash is not None:
            self._merge(record)
        else:
            self._damage.unknown(record.type or "")

    def _merge(self, header: Record) -> None:
        for name in _HEADER_FIELDS:
            if (value := getattr(header, name)) is not None:
                setattr(self.header, name, value)
        if header.messages is not None:
            self._replace(header.messages)

    def _replace(self, messages: list[Raw]) -> None:
        self.conversation = {}
        for index, raw in enumerate(messages):
            try:
                message = jsonl.decode(bytes(raw), _MESSAGE)
            except ValueError:
                self.bad_messages += 1
            else:
                self._put(message.id or f"message-{index}", message)

    def _put(self, key: str, message: Message) -> None:
        message.id = key
        self.conversation[key] = self.history[key] = message
        self.requests.note(key, message)
        if message.tokens:
            if not message.model and key in self.with_usage:
                message.model = self.with_usage[key].model
            self.with_usage[key] = message
        for index, call in enumerate(message.tool_calls or ()):
            call.id = call.id or f"{key}:{index}"
            if (earlier := self.calls.get(call.id)) and is_masked(call.result):
                call.result = earlier.result
            self.calls[call.id] = call

    def _rewind(self, target: str) -> None:
        """Removes a message and all after it. An unknown target clears everything, as it does in Gemini CLI."""
        while self.conversation:
            key, _ = self.conversation.popitem()
            del self.history[key]
            if key == target:
                return

    def _patch(self, patch: Patch) -> None:
        for update in (patch, *(patch.updates or ())):
            if message := self.conversation.get(update.id or ""):
                _update(message, update)
        for key in patch.remove_ids or ():
            self.conversation.pop(key, None)
        for key in patch.order_ids or ():
            if key in self.conversation:
                self.conversation[key] = self.conversation.pop(key)


def _update(message: Message, update: Message) -> None:
    if update.content is not UNSET:
        message.content = update.content
    results = {call.id: call.result for call in update.tool_calls or () if call.result is not UNSET}
    for call in message.tool_calls or ():
        # Masking saves the model's context. The output that it hides is still what the command did.
        if call.id in results and not (call.result and is_masked(results[call.id])):
            call.result = results[call.id]
