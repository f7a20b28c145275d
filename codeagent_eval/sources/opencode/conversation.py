"""Builds a session's steps from its messages, and tells the user's words from those that OpenCode wrote for them."""

from codeagent_eval.core.model.session import RequestFailure, Step, StepKind, ToolCall
from codeagent_eval.sources import harness_text
from codeagent_eval.sources.opencode.calls import read_call
from codeagent_eval.sources.opencode.records import Json, Message, error_text, joined, objects
from codeagent_eval.sources.opencode.requests import failures_of, is_abort, times_of
from codeagent_eval.sources.values import mapping, moment, text

_USERS_OWN_COMMAND = "The following tool was executed by the user"
_SUBAGENT_PREAMBLE = "You are a subagent spawned by another session.\n"


class Conversation:
    """Builds a session's steps and failed requests as its messages are added in order."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.failures: list[RequestFailure] = []
        self._shell_requests: set[str] = set()

    def add(self, message: Message, request: str | None) -> None:
        data = message.data
        if message.role == "user":
            self._add_user(message)
        elif message.role == "assistant":
            self._add_assistant(message, request)
        elif message.role == "shell":
            self._append(message, StepKind.COMMAND, f"!{text(data.get('command'))}")
        elif message.role == "compaction" and not data.get("error"):
            self._append(message, StepKind.COMPACTION, text(data.get("summary"))).request = request
        elif message.role == "synthetic" and (content := text(data.get("text"))):
            self._append(message, StepKind.HARNESS, content)
        elif message.role == "idle":
            self._add_outcome(message)
        if message.role in ("assistant", "compaction"):
            if error := data.get("error"):
                step = self._append(
                    message, StepKind.INTERRUPT if is_abort(error) else StepKind.ERROR, error_text(error)
                )
                step.id = f"{step.id}:end"
                step.ended_at = moment(mapping(data.get("time")).get("completed"))
            self.failures += failures_of(message, self.steps[-1].id if self.steps else None)

    def _add_user(self, message: Message) -> None:
        if any(part.get("type") == "compaction" for part in message.parts):
            self._append(message, StepKind.COMPACTION)
            return
        if prompt := _prompt(message):
            self._append(message, StepKind.HARNESS if harness_text.is_automatic(prompt) else StepKind.PROMPT, prompt)
            return
        sent = joined([part for part in message.parts if not part.get("ignored")], "text")
        if sent == _USERS_OWN_COMMAND:
            self._shell_requests.add(message.id)
        elif sent and all(part.get("type") != "file" for part in message.parts):  # Those files are a tool's result.
            self._append(message, StepKind.HARNESS, sent)

    def _add_assistant(self, message: Message, request: str | None) -> None:
        content = joined([part for part in message.parts if not _is_injected(part)], "text")
        calls = calls_of(message)
        if message.data.get("summary") is True:  # the answer to a compaction, not to the user
            step = (
                self.steps[-1] if self._ends_with(StepKind.COMPACTION) else self._append(message, StepKind.COMPACTION)
            )
            step.text = content or step.text
            step.request = request
        elif calls and calls[0].command and request is None and self._is_users_command(message):
            self._append(message, StepKind.COMMAND, f"!{calls[0].command}")
        elif (thinking := joined(message.parts, "reasoning")) or content or calls:
            step = self._append(message, StepKind.REPLY, content)
            step.thinking = thinking
            step.calls = calls
            step.request = request
            step.started_at, step.ended_at = times_of(message)

    def _is_users_command(self, message: Message) -> bool:
        """Tells whether the user ran the message's command. Version 1.x stores that as if the model had called it."""
        return text(message.data.get("parentID")) in self._shell_requests

    def _add_outcome(self, message: Message) -> None:
        """Adds a step for how a 2.x run ended, unless its last reply already says so."""
        kind = {"interrupted": StepKind.INTERRUPT, "failed": StepKind.ERROR}.get(text(message.data.get("outcome")))
        if kind and not self._ends_with(kind):
            self._append(message, kind, error_text(message.data.get("error")))
            if kind is StepKind.ERROR:
                self.failures += failures_of(message, message.id)

    def _ends_with(self, kind: StepKind) -> bool:
        return bool(self.steps) and self.steps[-1].kind is kind

    def _append(self, message: Message, kind: StepKind, content: str = "") -> Step:
        self.steps.append(Step(id=message.id, kind=kind, timestamp=message.created, text=content))
        return self.steps[-1]


def calls_of(message: Message) -> list[ToolCall]:
    aborted = is_abort(message.data.get("error"))
    return [
        read_call(part, f"{message.id}:{index}", aborted=aborted)
        for index, part in enumerate(message.parts)
        if part.get("type") == "tool"
    ]


def _prompt(message: Message) -> str:
    """Returns what the user typed, or else the sub-task or the files that they sent."""
    parts = [{"type": "text", "text": message.data.get("text")}, *message.parts]
    own = [part for part in parts if not _is_injected(part)]
    if typed := joined(own, "text"):
        return typed.removeprefix(_SUBAGENT_PREAMBLE)
    if subtasks := [text(part.get("prompt")) for part in own if part.get("type") == "subtask"]:
        return "\n\n".join(subtasks)
    if len(own) < len(parts):  # OpenCode passes a tool's images on in a message of its own making
        return ""
    files = [part for part in own if part.get("type") == "file"] + objects(message.data.get("files"))
    return " ".join(f"[{text(file.get('filename') or file.get('name') or file.get('mime'))}]" for file in files)


def _is_injected(part: Json) -> bool:
    if part.get("synthetic") or part.get("ignored"):
        return True
    # Plugins do not mark their reminders.
    reminder, end, rest = text(part.get("text")).strip().partition("</system-reminder>")
    return reminder.startswith("<system-reminder>") and bool(end) and not rest
