"""Looks up the arguments that a chat leaves out, in the transcript that the Copilot extension writes for hooks."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.copilot_chat.records import LoggedCall, Record

_CALL_STARTED = "tool.execution_start"


class _Call(Record):
    tool_call_id: str
    tool_name: str
    arguments: Any = None


class _Event(Record):
    type: str
    data: _Call


_EVENT = msgspec.json.Decoder(_Event)


class Transcript:
    """Reads a chat's transcript when it is first needed. It is optional, as the extension keeps only the latest."""

    def __init__(self, chat: Path) -> None:
        self._chat = chat

    def call(self, call_id: str) -> LoggedCall | None:
        return self._calls.get(call_id)

    @cached_property
    def _calls(self) -> dict[str, LoggedCall | None]:
        """Maps ids to calls. An id that a provider has used twice maps to none."""
        path = self._chat.parent.parent / "GitHub.copilot-chat" / "transcripts" / f"{self._chat.stem}.jsonl"
        calls: dict[str, LoggedCall | None] = {}
        with suppress(OSError, InputError):
            for _, event in jsonl.records(path, _EVENT, (_CALL_STARTED,), jsonl.Damage(path)) if path.is_file() else ():
                if event.type == _CALL_STARTED:
                    call = LoggedCall(event.data.tool_call_id, event.data.tool_name, event.data.arguments)
                    calls[call.id] = None if call.id in calls else call
        return calls
