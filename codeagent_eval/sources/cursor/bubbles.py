"""Joins a chat's bubbles into steps. The editor stores each thought, text and call of one reply as a bubble."""

from codeagent_eval.core.model.session import (
    CallStatus,
    RequestFailure,
    Step,
    StepKind,
    Tokens,
    ToolKind,
    Usage,
)
from codeagent_eval.sources import jsonl, values
from codeagent_eval.sources.building import SessionBuilder
from codeagent_eval.sources.cursor import prompts, records, results, tools
from codeagent_eval.sources.cursor.database import ChatStore
from codeagent_eval.sources.cursor.edits import describe_edit
from codeagent_eval.sources.cursor.records import Bubble, Model, Thinking, ToolData
from codeagent_eval.sources.file_reports import FileReports

_SUMMARISATION = 22
_AUTOMATIC_MODEL = "default"
# Cursor also writes a message for the user when they press a button, such as Build or Commit. That is their request.
_BUTTON_REASONS = (1, *range(4, 27), 29, 33, 34, 35)
_EDITORS_OWN_ARGUMENTS = ("parsingResult", "requestedSandboxPolicy", "repositoryInfo", "streamingContent")


class Conversation:
    """Takes a chat's bubbles in order."""

    def __init__(self, store: ChatStore, model: Model | None, damage: jsonl.Damage, *, detail: bool) -> None:
        self.builder = SessionBuilder()
        self.reports = FileReports()
        self._store = store
        self._model = model.model_name if model else None
        self._damage = damage
        self._detail = detail
        self._reply: Step | None = None
        self._model_call: str | None = None

    def add(self, bubble: Bubble) -> None:
        """Adds a bubble that the editor shows. Raises `ValueError` if a call's arguments are nested too deeply."""
        at = time_of(bubble)
        if bubble.model_info and bubble.model_info.model_name:
            self._model = bubble.model_info.model_name
        if bubble.version > records.LATEST_BUBBLE_VERSION:
            self._damage.newer_version(bubble.version, records.LATEST_BUBBLE_VERSION)
        if bubble.type == records.USER:
            self._add_user_message(bubble, at)
        elif bubble.type != records.ASSISTANT:
            self._damage.unknown(f"bubble:{bubble.type}")
        elif bubble.capability_type == _SUMMARISATION:
            self._add_event(StepKind.COMPACTION, bubble, at, bubble.text or "")
        else:
            self._add_to_reply(bubble, at)
        self._add_usage(bubble, at, self._reply)
        if bubble.error_details:
            self._add_error(bubble, at)

    def add_rewound(self, bubbles: list[Bubble]) -> None:
        """Adds the bubbles that the editor no longer shows. Many are only copies of those that it does."""
        builder = self.builder
        shown = len(builder.steps)
        self._reply = None
        for bubble in sorted(bubbles, key=lambda bubble: time_of(bubble) or 0):
            tool = bubble.tool_former_data
            if tool and tool.name and tool.tool_call_id and tool.tool_call_id not in builder.calls:
                self._add_call(bubble, tool, time_of(bubble))
            self._add_usage(bubble, time_of(bubble), None)
        builder.rewind(shown)
        self.reports.mark_undone(builder.hidden_calls)

    def _add_user_message(self, bubble: Bubble, at: int | None) -> None:
        text = (bubble.text or "").strip()
        if bubble.is_simulated_msg and bubble.simulated_msg_reason not in _BUTTON_REASONS:
            self._add_event(StepKind.HARNESS, bubble, at, text)
        else:
            self._add_event(StepKind.HARNESS if prompts.is_automatic(text) else StepKind.PROMPT, bubble, at, text)

    def _add_event(self, kind: StepKind, bubble: Bubble, at: int | None, text: str) -> Step:
        self._reply = None
        return self.builder.add_step(kind, bubble.bubble_id, at, text)

    def _add_error(self, bubble: Bubble, at: int | None) -> None:
        details = records.object_in(bubble.error_details)
        text = values.text(details.get("message") or details.get("title"))
        step = self._add_event(StepKind.ERROR, bubble, at, text)
        self.builder.failures.gave_up(RequestFailure(text=text, timestamp=at, model=self._known_model, step_id=step.id))

    def _add_to_reply(self, bubble: Bubble, at: int | None) -> None:
        thought = bubble.thinking.text if isinstance(bubble.thinking, Thinking) else bubble.thinking
        text = (bubble.text or "").strip()
        if thought or text:
            if self._reply and (self._reply.calls or self._reply.text):
                self._reply = None
            reply = self._open_reply(bubble, at)
            reply.thinking = "\n\n".join(filter(None, (reply.thinking, thought)))
            reply.text = text
        # Bubbles that are not calls may have tool data too, with no name in it.
        if (tool := bubble.tool_former_data) and tool.name:
            self._add_call(bubble, tool, at)

    def _open_reply(self, bubble: Bubble, at: int | None) -> Step:
        self._reply = self._reply or self.builder.add_step(StepKind.REPLY, bubble.bubble_id, at)
        self._reply.ended_at = at or self._reply.ended_at
        return self._reply

    def _add_call(self, bubble: Bubble, tool: ToolData, at: int | None) -> None:
        # Newer versions do not say which calls one reply made, so each is then a step of its own.
        if self._reply and self._reply.calls and not (tool.model_call_id and tool.model_call_id == self._model_call):
            self._reply = None
        self._model_call = tool.model_call_id
        call_id = tool.tool_call_id or bubble.bubble_id
        call = tools.add_call(
            self.builder, self._open_reply(bubble, at), call_id, tool.name or "", _arguments(tool), at
        )
        result = records.object_in(tool.result)
        call.status, call.output = results.outcome(call, tool, result)
        if call.kind is ToolKind.SHELL:
            self.reports.note_command()
        elif call.kind in (ToolKind.EDIT, ToolKind.WRITE) and call.paths and call.status is CallStatus.OK:
            report = describe_edit(call, result, self._store)
            if report and self._detail:
                self.reports.add(call, report, report.after)

    def _add_usage(self, bubble: Bubble, at: int | None, reply: Step | None) -> None:
        """Older versions put one count on a turn's last bubble. Newer ones write zeros, which mean "not recorded"."""
        counted = bubble.token_count or records.TokenCount()
        tokens = Tokens(input=values.count(counted.input_tokens), output=values.count(counted.output_tokens))
        # A copy of the bubble, in this chat or in a duplicate of it, has the same id of usage and the same counts.
        request = f"cursor:{bubble.usage_uuid or bubble.bubble_id}:{tokens.input}:{tokens.output}"
        if tokens.total and request not in self.builder.usage:
            self.builder.add_usage(Usage(request=request, tokens=tokens, model=self._known_model, timestamp=at), reply)

    @property
    def _known_model(self) -> str | None:
        return None if self._model == _AUTOMATIC_MODEL else self._model


def time_of(bubble: Bubble) -> int | None:
    return values.moment(bubble.created_at or values.mapping(bubble.timing_info).get("clientRpcSendTime"))


def _arguments(tool: ToolData) -> object:
    """Returns the arguments as the model wrote them, with the editor's version of them where those are not logged."""
    written = records.parsed(tool.raw_args)
    if written and isinstance(written, dict):
        return written
    params = {key: value for key, value in records.object_in(tool.params).items() if key not in _EDITORS_OWN_ARGUMENTS}
    is_patch = isinstance(written, str) and written.startswith("*** Begin Patch")
    return params | {"patch": written} if is_patch else params or written or None
