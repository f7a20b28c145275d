"""Declares the parts of a chat that are read. A turn, which VS Code calls a request, is a prompt and its work."""

from enum import IntEnum
from typing import Any

from msgspec import Struct, field

LATEST_VERSION = 3


class TurnState(IntEnum):
    PENDING = 0
    COMPLETE = 1
    CANCELLED = 2
    FAILED = 3
    NEEDS_INPUT = 4


class Record(Struct, rename="camel", gc=False):
    """Gives the records below their camel-case keys."""


class LoggedCall(Record):
    id: str = ""
    name: str = ""
    arguments: Any = None


class Thinking(Record):
    text: str | list[str] | None = None


class Round(Record):
    """Holds one reply of the model, as the Copilot extension logs it when the turn ends."""

    id: str = ""
    response: str | None = None
    tool_calls: list[LoggedCall] = []
    thinking: Thinking | None = None
    timestamp: Any = None
    summary: str | None = None
    hook_context: str | None = None


class Summary(Record):
    """Holds a summary that replaced the conversation up to a round."""

    tool_call_round_id: str = ""
    text: str = ""
    model: str | None = None
    usage: Any = None


class Metadata(Record):
    model_message_id: str | None = None
    tool_call_rounds: list[Round] = []
    tool_call_results: dict[str, Any] = {}
    summary: Summary | None = None
    summaries: list[Summary] = []
    resolved_model: str | None = None
    prompt_tokens: Any = None
    output_tokens: Any = None
    cache_key: str | None = None
    """This lists the addresses of the window's folders, with commas between them."""

    @property
    def all_summaries(self) -> list[Summary]:
        return self.summaries or ([self.summary] if self.summary else [])


class ErrorDetails(Record):
    message: str = ""
    code: str | None = None


class Timings(Record):
    first_progress: Any = None
    total_elapsed: Any = None


class LastUsage(Record):
    prompt_tokens: Any = None
    completion_tokens: Any = None


class Result(Record):
    metadata: Metadata = field(default_factory=Metadata)
    timings: Timings = field(default_factory=Timings)
    usage: LastUsage = field(default_factory=LastUsage)
    error_details: ErrorDetails | None = None
    details: str | None = None
    """This is the model's name as the user sees it, with its price after a bullet."""


class MessagePart(Record):
    kind: str = ""


class Message(Record):
    text: str = ""
    parts: list[MessagePart] = []


class ModelState(Record):
    value: int = TurnState.COMPLETE
    completed_at: Any = None


class Participant(Record):
    id: str = ""


class FileEvent(Record):
    """Says what the user did with the agent's edits to a file before this turn."""

    uri: Any = None
    event_kind: int = 0


class Turn(Record):
    request_id: str = ""
    timestamp: Any = None
    message: Message | str = ""
    response: list[Any] | str | None = None
    """These are the parts that the chat view shows."""
    result: Result | None = None
    model_id: str | None = None
    model_state: ModelState | None = None
    agent: Participant | None = None
    confirmation: str | None = None
    """This is the label of a button that started the turn, such as Continue."""
    edited_file_events: list[FileEvent] | None = None
    should_be_removed_on_send: dict[str, Any] | None = None
    is_hidden: bool | None = None
    is_canceled: bool | None = None
    is_system_initiated: bool | None = None
    prompt_tokens: Any = None
    completion_tokens: Any = None
    copilot_credits: float | None = None

    @property
    def metadata(self) -> Metadata:
        return self.result.metadata if self.result else Metadata()

    @property
    def state(self) -> int:
        if self.model_state:
            return self.model_state.value
        return TurnState.CANCELLED if self.is_canceled else TurnState.COMPLETE

    @property
    def is_undone(self) -> bool:
        """Tells whether the user went back to a checkpoint before the turn. It leaves the log at the next prompt."""
        removal = self.should_be_removed_on_send
        return bool(self.is_hidden or (removal and not removal.get("afterUndoStop")))


class Repository(Record):
    remote_url: str | None = None
    local_branch: str | None = None
    local_head_commit: str | None = None


class Chat(Record):
    version: Any = None
    session_id: str | None = None
    creation_date: Any = None
    custom_title: str | None = None
    computed_title: str | None = None
    working_directory: str | None = None
    repo_data: Repository | None = None
    requests: list[Any] = []
    """These are decoded one by one, so that a damaged turn does not hide the others."""
