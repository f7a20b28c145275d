"""Replays the messages of one agent of the older CLI, which is the main one or a sub-agent."""

import re
from pathlib import Path

from codeagent_eval.core.model.session import (
    CallStatus,
    FileReport,
    RequestFailure,
    Step,
    StepKind,
    Tokens,
    Usage,
)
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.building import SessionBuilder
from codeagent_eval.sources.kimi import prompts
from codeagent_eval.sources.kimi.calls import Calls, parsed_arguments
from codeagent_eval.sources.kimi.older_cli.records import IGNORED, KNOWN_VERSIONS, RECORD, Message, Payload
from codeagent_eval.sources.kimi.records import Result, Task, text_of
from codeagent_eval.sources.requests import http_status
from codeagent_eval.sources.values import count, integer, mapping, text

_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|\Z)", re.ASCII)
_IMPORT = "[Imported context from "
_REFUSED_BRIEFS = ("Rejected", "Plan rejected")
_BLOCKED_BRIEFS = ("Hook blocked", "Plan mode restriction", "Sensitive file")
_FLOW_PAUSE_MS = 1000
"""A flow sends its next prompt at once, so a prompt that comes later than this is the person's."""


class Conversation:
    """Takes one agent's messages in the order of the log."""

    def __init__(self, damage: jsonl.Damage, subagent_id: str | None = None) -> None:
        self.builder = SessionBuilder()
        self.damage = damage
        self.calls = Calls(self.builder, f"{subagent_id}/" if subagent_id else "")
        self.relayed: dict[str, Conversation] = {}
        """These are the sub-agents whose messages this log repeats, by id."""
        self.approvals: dict[str, int | None] = {}
        """It holds the times of the requests for approval that have not been answered."""
        self.lacks_tokens = False
        self.is_turn_open: bool | None = None
        self._subagent_id = subagent_id
        self._is_in_step = False
        self._is_answered = False
        self._step_started_at: int | None = None
        self._reply: Step | None = None
        self._streamed_call: tuple[Step, Payload, list[str], int | None] | None = None
        """This is the call whose arguments are still arriving, with its reply, its pieces and its time."""
        self._previous: tuple[str, int] = ("", 0)
        self._is_in_flow = False

    @classmethod
    def from_log(cls, path: Path, subagent_id: str | None = None) -> "Conversation":
        """Reads a whole log. Raises `OSError` or `InputError` if it is unreadable."""
        conversation = cls(jsonl.Damage(path), subagent_id)
        for number, record in jsonl.records(path, RECORD, ("metadata",), conversation.damage, ignored=()):
            try:
                if record.message:
                    at = integer(record.timestamp * 1000) if record.timestamp else None
                    conversation.read(record.message, f"line-{number}", at)
                elif record.type != "metadata":
                    conversation.damage.unknown(record.type)
                elif record.protocol_version not in KNOWN_VERSIONS:
                    conversation.damage.newer_version(record.protocol_version, KNOWN_VERSIONS[-1])
            except ValueError:
                conversation.damage.skip(number)
        conversation.finish()
        return conversation

    def read(self, message: Message, line_id: str, at: int | None) -> None:
        payload = message.payload
        match message.type:
            case "TurnBegin":
                self._start_turn(payload, line_id, at)
            case "SteerInput":
                self._add_prompt(payload, line_id, at)
            case "TurnEnd":
                self._end_turn(line_id, at)
                self._is_in_flow &= self._previous[0] != "TurnEnd"
            case "StepBegin":
                self._end_step()
                self._is_in_step, self._step_started_at = True, at
            case "ContentPart" | "ToolCall" | "ToolCallPart":
                self._read_output(message, line_id, at)
            case "StatusUpdate":
                self._read_usage(payload, at)
            case "ToolResult":
                self._read_result(payload, at)
            case "SubagentEvent":
                self._relay(payload, line_id, at)
            case _:
                self._read_notice(message, line_id, at)
        self._previous = message.type, at or 0

    def finish(self) -> None:
        self._end_step()
        self.calls.finish()
        for child in self.relayed.values():
            child.finish()

    def _read_notice(self, message: Message, line_id: str, at: int | None) -> None:
        payload = message.payload
        match message.type:
            case "ApprovalRequest":
                self.approvals[payload.id] = at
            case "ApprovalResponse" | "ApprovalRequestResolved":
                self.approvals.pop(payload.request_id, None)
            case "StepRetry":
                self._retry(payload, at)
            case "StepInterrupted":
                self._end_step()
                self.builder.add_step(StepKind.ERROR, line_id, at, message.type)
                self.builder.failures.abandon()
            case "CompactionEnd":
                self.builder.add_step(StepKind.COMPACTION, line_id, at)
                self.lacks_tokens = True
            case "BtwBegin":  # This is a side question, whose request is not logged.
                self.lacks_tokens = True
            case "Notification":
                self.builder.add_step(StepKind.HARNESS, line_id, at, f"{payload.title}\n{payload.body}".strip())
                task = mapping(payload.payload)
                self.calls.end_task(Task(text(task.get("task_id")), text(task.get("status")), task.get("exit_code")))
            case unknown if unknown not in IGNORED:
                self.damage.unknown(unknown)

    def _start_turn(self, payload: Payload, line_id: str, at: int | None) -> None:
        previous_type, previous_at = self._previous
        is_immediate = (at or 0) - previous_at < _FLOW_PAUSE_MS
        self._is_in_flow = is_immediate and (previous_type == "TurnBegin" or self._is_in_flow)
        self._end_turn(f"{line_id}-interrupt", previous_at or None)
        self.is_turn_open = True
        self._add_prompt(payload, line_id, at)

    def _add_prompt(self, payload: Payload, line_id: str, at: int | None) -> None:
        kind, words = prompts.typed(payload.user_input)
        if self._subagent_id:
            words = prompts.without_git_context(words)
        elif self._is_in_flow or words.startswith(_IMPORT):
            kind = StepKind.HARNESS
        elif _SLASH_COMMAND.match(words):
            kind = StepKind.COMMAND
        self.builder.add_step(kind, line_id, at, words)

    def _end_turn(self, line_id: str, at: int | None) -> None:
        """Ends the turn. An interrupt leaves no record, but only a step that never finished."""
        self._add_streamed_call()
        calls = self._reply.calls if self._reply else ()
        if self._is_in_step and not (self._is_answered and all(call.has_ended for call in calls)):
            self.builder.add_step(StepKind.INTERRUPT, line_id, at)
        self._end_step()
        self.builder.failures.abandon()
        self.approvals.clear()
        self.is_turn_open = False

    def _end_step(self) -> None:
        self._add_streamed_call()
        self.lacks_tokens |= self._reply is not None and self._reply.request is None
        self._reply = None
        self._is_in_step = self._is_answered = False

    def _read_output(self, message: Message, line_id: str, at: int | None) -> None:
        payload = message.payload
        if not self._is_in_step and message.type == "ContentPart":  # It is a slash command's or a hook's answer.
            self.builder.add_step(StepKind.HARNESS, line_id, at, payload.text)
            return
        if self._reply is None:
            self._reply = self.builder.add_step(StepKind.REPLY, line_id, at)
            self._reply.started_at = self._step_started_at
        self._reply.text += payload.text
        self._reply.thinking += payload.think
        if payload.function:
            self._add_streamed_call()
            self._streamed_call = self._reply, payload, [payload.function.arguments or ""], at
        elif self._streamed_call and payload.arguments_part:
            self._streamed_call[2].append(payload.arguments_part)

    def _add_streamed_call(self) -> None:
        if self._streamed_call:
            reply, payload, pieces, at = self._streamed_call
            self._streamed_call = None
            name = payload.function.name if payload.function else ""
            self.calls.add(reply, payload.id, name, parsed_arguments("".join(pieces)), at)

    def _read_result(self, payload: Payload, at: int | None) -> None:
        if self._streamed_call and self._streamed_call[1].id == payload.tool_call_id:
            self._add_streamed_call()
        if (value := payload.return_value) is None:
            return
        output = text_of(value.output)
        if value.is_error or not output:
            output = "\n".join(filter(None, (output.rstrip("\n"), value.message)))
        if (call := self.calls.end(payload.tool_call_id, Result(output, value.is_error), at)) is None:
            return
        brief = next((text(block.text) for block in value.display if block.type == "brief"), "")
        if value.is_error and brief.startswith(_REFUSED_BRIEFS):
            call.status = CallStatus.REFUSED
        elif value.is_error and brief in _BLOCKED_BRIEFS:
            call.status = CallStatus.BLOCKED
        elif call.paths and call.content is not None and not call.appends and any(b.old_text for b in value.display):
            call.reports = (FileReport(path=call.paths[0], after=call.content, existed=True),)

    def _read_usage(self, payload: Payload, at: int | None) -> None:
        """Reads a status update. A step's first one comes when the model has finished."""
        if self._is_in_step and not self._is_answered:
            self._is_answered = True
            self.builder.failures.answered()
            self._add_streamed_call()
            if self._reply:
                self._reply.ended_at = at
                self.is_turn_open = bool(self._reply.calls)  # The oldest releases log no end of the turn.
        if (counts := payload.token_usage) is None:
            return
        tokens = Tokens(
            input=count(counts.input_other),
            output=count(counts.output),
            cache_read=count(counts.input_cache_read),
            cache_write=count(counts.input_cache_creation),
        )
        if tokens.total:
            # A fork copies lines unchanged. A sub-agent's request has two times, in its own log and in its parent's.
            known_by = f"{self._subagent_id}/{payload.message_id}" if self._subagent_id else at
            request = f"kimi/{known_by}/{tokens.prompt}/{tokens.output}"
            usage = Usage(request=request, tokens=tokens, timestamp=at, started_at=self._step_started_at, ended_at=at)
            self.builder.add_usage(usage, self._reply)

    def _retry(self, payload: Payload, at: int | None) -> None:
        """Notes a failed attempt, and drops the text that it had streamed."""
        if self._reply:
            self._reply.text = self._reply.thinking = ""
        self._streamed_call = None
        self._step_started_at = at
        step_id = self.builder.steps[-1].id if self.builder.steps else None
        status = http_status(payload.status_code)
        failure = RequestFailure(text=payload.error_type, timestamp=at, status=status, step_id=step_id)
        self.builder.failures.retrying(failure, max(1, count(payload.next_attempt) - 1))

    def _relay(self, payload: Payload, line_id: str, at: int | None) -> None:
        parent_call_id = payload.parent_tool_call_id or payload.task_tool_call_id
        subagent_id = payload.agent_id or parent_call_id
        if not subagent_id or not isinstance(payload.event, Message) or self._subagent_id:
            return
        if subagent_id not in self.relayed:
            self.relayed[subagent_id] = Conversation(self.damage, subagent_id)
        self.calls.spawn_subagent(subagent_id, parent_call_id)
        self.relayed[subagent_id].read(payload.event, line_id, at)
