"""Builds the steps of one agent, which is the main one or a sub-agent, from its events."""

import re

from msgspec import structs

from codeagent_eval.core.model.session import RequestFailure, Step, StepKind
from codeagent_eval.sources.building import SessionBuilder
from codeagent_eval.sources.copilot import prompts
from codeagent_eval.sources.copilot.calls import Calls
from codeagent_eval.sources.copilot.records import Context, Data, Event, ShellState, ToolRequest
from codeagent_eval.sources.copilot.requests import Request
from codeagent_eval.sources.requests import http_status
from codeagent_eval.sources.values import count, mapping, text

_RETRIES = re.compile(r"retried (\d{1,4}) times")
_MODEL_ERRORS = ("query", "rate_limit", "quota", "context_limit", "authentication", "authorization", "model_call")


class Conversation:
    """Takes one agent's events in the order of the log."""

    def __init__(self, place: Context, parent_call_id: str | None = None) -> None:
        """`place` is where the session is working, which the caller keeps up to date."""
        self.builder = SessionBuilder()
        self.calls = Calls(self.builder)
        self.requests: list[Request] = []
        self.unanswered: dict[bool, Request] = {}
        """It holds the latest request that was begun and has no answer yet, by whether it is a compaction."""
        self.interrupted: set[str] = set()
        """These are the ids of the requests that were stopped before their answer was complete."""
        self.parent_call_id = parent_call_id
        self.is_turn_open: bool | None = None
        self.is_scheduled = False
        self._place = place
        self._model: str | None = None
        self._asked_at: int | None = None
        self._thinking = ""
        self._hook_feedback: list[str] = []
        self._awaiting_reply: Request | None = None
        self._has_compaction_usage = False
        self._open_reply: tuple[str | None, Step, Request] | None = None
        """These are the provider's id, the step and the request of the reply that further messages may continue."""

    def add(self, event: Event, at: int | None) -> None:
        """Applies an event. Raises `ValueError` if a call's arguments are nested too deeply."""
        data = event.data
        match event.type:
            case "user.message":
                self._add_user_message(event, at)
            case "assistant.turn_start":
                self._asked_at = at
                self._open_reply = self._awaiting_reply = None
                self._begin_request(event, at, is_compaction=False)
            case "assistant.reasoning":
                self._add_thinking(data.content or "")
            case "assistant.message":
                self._add_reply(event, at)
            case "session.usage_record":
                self._add_usage(event, at)
            case "tool.execution_start":
                self._start_call(event, at)
            case "tool.execution_complete":
                self._open_reply = None
                self.calls.end(data, at)
            case "permission.completed":
                self.calls.note_permission(data, at)
            case "tool.user_requested":
                self._add_step(StepKind.COMMAND, event, at, f"!{text(mapping(data.arguments).get('command'))}")
            case "system.notification":
                self._add_step(StepKind.HARNESS, event, at, prompts.notification(data))
                if isinstance(data.kind, ShellState):
                    self.calls.update_shell(data.kind, "", at)
            case "hook.end":
                self._hook_feedback += prompts.hook_feedback(data)
            case "session.compaction_start":
                self._has_compaction_usage = False
                self._begin_request(event, at, is_compaction=True)
            case "session.compaction_complete":
                self._add_compaction(event, at)
            case "session.error":
                self._add_error(event, at)
            case "abort":
                self._abort(event, at)
            case "session.start" | "session.resume" | "session.model_change" | "subagent.started":
                self._use_model(data.selected_model or data.new_model or data.model)

    def _use_model(self, model: str | None) -> None:
        if model:
            self._model = None if model == "auto" else model

    def _add_step(self, kind: StepKind, event: Event, at: int | None, words: str = "") -> Step:
        self._open_reply = None
        return self.builder.add_step(kind, event.id, at, words)

    def _add_user_message(self, event: Event, at: int | None) -> None:
        is_first = not self.builder.steps
        classified = prompts.classify(event.data, self._hook_feedback, is_first=is_first)
        if classified is None:
            return
        kind, words = classified
        if kind is StepKind.HARNESS:
            self._hook_feedback.clear()
        if is_first:
            self.is_scheduled = (event.data.source or "").startswith("schedule-")
        self._add_step(kind, event, at, words)
        self.is_turn_open = True

    def _add_thinking(self, thinking: str) -> None:
        if self._open_reply:
            reply = self._open_reply[1]
            reply.thinking = reply.thinking or thinking
        else:
            self._thinking = thinking

    def _add_reply(self, event: Event, at: int | None) -> None:
        data = event.data
        reply, request = self._reply_of(event, at)
        reply.text = "\n\n".join(filter(None, (reply.text, (data.content or "").strip())))
        reply.thinking = "\n\n".join(filter(None, (reply.thinking, data.reasoning_text or self._thinking)))
        reply.ended_at = at
        self._thinking = ""
        if not request.is_complete:
            output = max(request.tokens.output, count(data.output_tokens))
            request.tokens = structs.replace(request.tokens, output=output)
        self.is_turn_open = bool(reply.calls or data.tool_requests) or data.phase == "commentary"
        for asked in data.tool_requests or ():
            self._add_call(reply, asked, at)

    def _reply_of(self, event: Event, at: int | None) -> tuple[Step, Request]:
        """Returns the step and the request of a message. One answer of the model may be logged as several messages."""
        data = event.data
        if self._open_reply and data.api_call_id and self._open_reply[0] == data.api_call_id:
            return self._open_reply[1:]
        reply = self._add_step(StepKind.REPLY, event, at)
        reply.started_at, self._asked_at = self._asked_at, None
        request = self._awaiting_reply or self._add_request(event, at)
        self._awaiting_reply = None
        request.reply = reply
        request.api_id = data.api_call_id
        self._open_reply = data.api_call_id, reply, request
        return reply, request

    def _begin_request(self, event: Event, at: int | None, *, is_compaction: bool) -> None:
        request = Request(id=event.id, at=at, parent_call_id=self.parent_call_id, is_compaction=is_compaction)
        self.unanswered[is_compaction] = request

    def _add_request(self, event: Event, at: int | None, *, is_compaction: bool = False) -> Request:
        """Adds an answered request, under the id of the event that began it if there is one."""
        if is_compaction not in self.unanswered:
            self._begin_request(event, at, is_compaction=is_compaction)
        self._use_model(event.data.model)
        request = self.unanswered.pop(is_compaction)
        request.at = at
        request.model = self._model
        self.requests.append(request)
        return request

    def _add_usage(self, event: Event, at: int | None) -> None:
        """Notes a request's tokens, which are logged just before its reply."""
        if counts := event.data.usage:
            request = self._add_request(event, at, is_compaction=counts.is_compaction)
            request.set_counts(counts)
            if request.is_compaction:
                self._has_compaction_usage = True
            elif counts.interaction_type not in ("conversation-background", "conversation-sampling"):
                self._awaiting_reply = request

    def _add_compaction(self, event: Event, at: int | None) -> None:
        data = event.data
        if data.success:
            self._add_step(StepKind.COMPACTION, event, at)
        counts = data.compaction_tokens_used
        if self._has_compaction_usage or not (counts or data.success):
            return
        request = self._add_request(event, at, is_compaction=True)
        if counts:
            request.set_counts(counts)
            request.is_several = count(counts.request_count) > 1

    def _add_call(self, reply: Step, asked: ToolRequest, at: int | None) -> None:
        call = self.calls.add(reply, asked, at)
        call.folder = self._place.cwd
        call.branch = self._place.branch

    def _start_call(self, event: Event, at: int | None) -> None:
        """Times a call. Early versions leave a sub-agent's replies out, so that its calls are first seen here."""
        data = event.data
        if not data.tool_call_id or self.calls.start(data.tool_call_id, at) or data.tool_call_id in self.builder.calls:
            return
        asked = ToolRequest(data.tool_call_id, data.tool_name or "unknown", data.arguments, data.mcp_server_name)
        self._add_call(self._add_step(StepKind.REPLY, event, at), asked, at)

    def _add_error(self, event: Event, at: int | None) -> None:
        data = event.data
        step = self._add_step(StepKind.ERROR, event, at, data.message or "")
        if data.error_type in _MODEL_ERRORS or data.status_code:
            self.is_turn_open = False
            self.unanswered.pop(False, None)
            self.builder.failures.gave_up(self._failure(data, step))

    def _failure(self, data: Data, step: Step) -> RequestFailure:
        retries = _RETRIES.search(step.text)
        return RequestFailure(
            text=step.text,
            timestamp=step.timestamp,
            status=http_status(data.status_code),
            model=self._model,
            retries=int(retries[1]) if retries else 0,
            step_id=step.id,
        )

    def _abort(self, event: Event, at: int | None) -> None:
        self.is_turn_open = False
        if stopped := self.unanswered.get(False):
            self.interrupted.add(stopped.id)
        if event.data.reason == "autopilot_credit_limit":
            self._add_step(StepKind.ERROR, event, at, event.data.reason)
            return
        self.calls.interrupt()
        steps = self.builder.steps
        if not steps or steps[-1].kind is not StepKind.INTERRUPT:  # One interruption may be logged twice.
            self._add_step(StepKind.INTERRUPT, event, at)
