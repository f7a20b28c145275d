"""Times the model's requests, and finds those that failed, as the journal is replayed.

Only a message's first copy counts: resuming and compressing write later ones, with new times.
"""

from codeagent_eval.core.model.session import RequestFailure
from codeagent_eval.sources.gemini.records import Message, parts_of, text_of
from codeagent_eval.sources.requests import Failures
from codeagent_eval.sources.values import moment


class Requests:
    """Collects the times and the failures of requests, as each message is passed to `note`."""

    def __init__(self) -> None:
        self.times: dict[str, tuple[int | None, int | None]] = {}
        """It holds when each message was requested, and when it was complete."""
        self.failures = Failures()
        self._last_key: str | None = None
        self._model: str | None = None
        self._asked_at: int | None = None

    def note(self, key: str, message: Message) -> None:
        if key not in self.times:
            self._last_key = key
            self._note_new(key, message, moment(message.timestamp))
        if key == self._last_key and message.tool_calls:
            self._asked_at = max(moment(call.timestamp) or 0 for call in message.tool_calls) or None

    def _note_new(self, key: str, message: Message, at: int | None) -> None:
        self.times[key] = (self._asked_at, at)
        if message.type == "user":
            self._asked_at = at
        elif message.type == "gemini":
            self._asked_at = None
            self._model = message.model or self._model
        elif message.type == "error":
            text = text_of(parts_of(message.content)).strip()
            # With no request under way, it is the CLI's own complaint, such as of a mistyped command.
            if "API Error" in text or self._asked_at is not None:
                self.failures.gave_up(RequestFailure(text=text, timestamp=at, model=self._model, step_id=key))
            self._asked_at = None
