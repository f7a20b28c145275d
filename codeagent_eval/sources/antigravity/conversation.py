"""Turns a transcript's steps into a conversation."""

import re
from collections.abc import Collection
from contextlib import suppress

from codeagent_eval.core.model.session import (
    CallStatus,
    FileReport,
    RequestFailure,
    Step,
    StepKind,
    Subagent,
    ToolCall,
    ToolKind,
)
from codeagent_eval.sources import values
from codeagent_eval.sources.antigravity import calls, messages, records, results
from codeagent_eval.sources.antigravity.records import Record
from codeagent_eval.sources.antigravity.stored import Stored
from codeagent_eval.sources.antigravity.usage import Requests
from codeagent_eval.sources.building import SessionBuilder
from codeagent_eval.sources.requests import http_status

_BACKGROUND_TASK = re.compile(r"Tool is running as a background task with task id: (\S+)")
_TASK_RESULT = re.compile(r'Task id "[^"]+" .{1,40}? with result:\s*+(.*?)(?:\nLog: file:\S+)?\Z', re.DOTALL)
_SUBAGENT_ID = re.compile(r'"conversationId":\s*"([\w-]+)"')
_CONVERSATION_ID = re.compile(r"[0-9a-f-]{32,36}")
_INVALID_CALL = ("There was a problem parsing the tool call", "Error invalid tool call")


class Conversation:
    """Takes the steps in the order of their numbers."""

    def __init__(self, stored: Stored, requests: Requests) -> None:
        self.builder = SessionBuilder()
        self.title = ""
        self.parent = ""
        self.lacks_tokens = False
        self.waiting_since: int | None = None
        self._stored = stored
        self._requests = requests
        self._model: str | None = None
        self._awaited: dict[int, ToolCall] = {}
        """It holds the last reply's open calls. Calls have no ids, and their results are the steps right after it."""
        self._steps_between = 0
        """This counts the steps since that reply that were no result, each of which moves the results on by one."""
        self._background: dict[str, ToolCall] = {}
        self._error: Record | None = None

    def add_run(self, steps: list[Record], interrupted: Collection[int], *, is_rewound: bool) -> None:
        kept = len(self.builder.steps)
        for record in steps:
            self._add(record)
            if record.step_index in interrupted:
                self._give_up()
                self._step(StepKind.INTERRUPT, record, "", suffix="-interrupt")
        self._give_up()
        self._awaited = {}
        if is_rewound:
            self.builder.rewind(kept)

    def _add(self, record: Record) -> None:
        if self._is_result(record):
            self._add_result(record)
            return
        self._steps_between += 1
        content = record.content or ""
        if record.type == records.PROMPT:
            self._add_prompt(record, content)
        elif record.type == records.REPLY:
            self._add_reply(record, content)
        elif record.type == records.MESSAGE:
            self._add_messages(record, content)
        elif record.type == records.ERROR:
            self._retry()
            self._error = record
        elif record.type == records.CHECKPOINT:
            self._add_checkpoint(record, content)
        elif record.type == "RUN_COMMAND" and record.is_by_user:
            command = content.partition("Command: ")[2].partition("\nCWD: ")[0].strip()
            self._step(StepKind.COMMAND, record, f"!{command}")

    def _is_result(self, record: Record) -> bool:
        if record.is_by_user:
            return False
        if record.type == records.ERROR:
            is_about_a_call = record.source == "MODEL" or any(text in _error_text(record) for text in _INVALID_CALL)
            return is_about_a_call and bool(self._awaited)
        if record.type in records.KNOWN_TYPES:
            return record.type in records.TOOL_TYPES
        return record.source == "MODEL" and bool(self._awaited)

    def _step(self, kind: StepKind, record: Record, text: str, suffix: str = "") -> Step:
        return self.builder.add_step(kind, f"{record.step_index}{suffix}", self._stored.time_of(record), text)

    def _add_prompt(self, record: Record, content: str) -> None:
        self._give_up()
        self._awaited = {}
        self.waiting_since = None
        self._model = messages.chosen_model(content) or self._model
        is_request = record.source == "USER_EXPLICIT" or not self.builder.steps
        self._step(StepKind.PROMPT if is_request else StepKind.HARNESS, record, messages.typed_text(content))

    def _add_reply(self, record: Record, content: str) -> None:
        self._retry()
        usage = self._requests.of_step(record, self._model)
        self.builder.failures.answered(usage.model if usage else self._model)
        reply = self._step(StepKind.REPLY, record, content)
        reply.thinking = (record.thinking or "").strip()
        if usage:
            reply.started_at, reply.ended_at = usage.started_at, usage.ended_at
            self.builder.add_usage(usage, reply)
        else:
            self.lacks_tokens = True
        self._awaited = {}
        self._steps_between = 0
        self.waiting_since = None
        for index, logged in enumerate(record.tool_calls or (), record.step_index + 1):
            arguments = calls.plain_arguments(logged.args)
            kind = calls.kind_of(logged.name, arguments)
            call = self.builder.add_call(reply, f"call-{index}", logged.name, None, reply.timestamp, kind)
            self._awaited[index] = call
            with suppress(ValueError):  # Arguments that are nested too deeply are left out, but the call is not.
                calls.describe(call, arguments)

    def _add_checkpoint(self, record: Record, content: str) -> None:
        self.title = self.title or messages.objective(content)
        step = None if messages.only_names_the_session(content) else self._step(StepKind.COMPACTION, record, content)
        if usage := self._requests.of_step(record, None):  # It need not be the chosen model that writes a checkpoint.
            self.builder.add_usage(usage, step)

    def _add_result(self, record: Record) -> None:
        call = self._awaited.pop(record.step_index - self._steps_between, None) or self._unplaced_call(record)
        call.started_at = self._stored.time_of(record) or call.started_at
        result = results.result_of(record, call.kind)
        if result.ended_at and (step := self._stored.step_of(record)):
            result = result._replace(ended_at=step.ended_at)
        self._end(call, result)
        if record.status == "WAITING" and not call.ends_turn:
            self.waiting_since = call.started_at
        if call.status is CallStatus.UNKNOWN and (task := _BACKGROUND_TASK.match(call.output)):
            self._background[task[1]] = call
        elif call.status is CallStatus.OK and call.kind is ToolKind.DELEGATE:
            self._add_subagents(call)
        elif call.status is CallStatus.OK and call.kind is ToolKind.WRITE:
            _report_new_file(call)

    def _unplaced_call(self, record: Record) -> ToolCall:
        """Returns the first open call, or else a new one for a result whose reply is not in the log."""
        if self._awaited:
            return self._awaited.pop(next(iter(self._awaited)))
        reply = self._step(StepKind.REPLY, record, "")
        name = record.type.lower()
        return self.builder.add_call(reply, f"call-{record.step_index}", name, None, None, calls.kind_of(name, {}))

    def _end(self, call: ToolCall, result: results.Result) -> None:
        call.status, call.output = result.status, result.output
        if result.ended_at and call.started_at and result.ended_at >= call.started_at:
            call.duration_ms = result.ended_at - call.started_at

    def _add_subagents(self, call: ToolCall) -> None:
        """Links the sub-agents to the call that started them. Their calls and spend are in their own sessions."""
        specs = call.arguments.get("Subagents")
        tasks = iter(specs if isinstance(specs, list) else ())
        for subagent_id in _SUBAGENT_ID.findall(call.output):
            task = values.text(values.mapping(next(tasks, None)).get("Prompt"))
            self.builder.subagents.append(Subagent(id=subagent_id, parent_call_id=call.id, task=task))

    def _add_messages(self, record: Record, content: str) -> None:
        for sender, text in messages.system_messages(content):
            is_task = record.step_index == 0 and not self.builder.steps and _CONVERSATION_ID.fullmatch(sender)
            if is_task:
                self.parent = sender
            step = self._step(StepKind.PROMPT if is_task else StepKind.HARNESS, record, text)
            if sender in self._background and (ended := _TASK_RESULT.match(text)):
                result = results.command_result(ended[1])._replace(ended_at=step.timestamp)
                self._end(self._background.pop(sender), result)

    def _retry(self) -> None:
        """Notes that the last error, if there is one, was followed by another attempt."""
        if self._error:
            steps = self.builder.steps
            self.builder.failures.retrying(self._failure(self._error, steps[-1].id if steps else None))
            self._error = None

    def _give_up(self) -> None:
        """Notes that the last error, if there is one, ended the turn."""
        if self._error:
            step = self._step(StepKind.ERROR, self._error, _error_text(self._error))
            self.builder.failures.gave_up(self._failure(self._error, step.id))
            self._error = None

    def _failure(self, error: Record, step_id: str | None) -> RequestFailure:
        return RequestFailure(
            text=_error_text(error),
            timestamp=self._stored.time_of(error),
            status=http_status(error.error_code),
            model=self._model,
            step_id=step_id,
        )


def _error_text(record: Record) -> str:
    return record.error or (record.content or "").removeprefix("Error: ")


def _report_new_file(call: ToolCall) -> None:
    """Notes that a file is new, if the tool would have refused to write it otherwise."""
    may_replace = call.appends or call.arguments.get("Overwrite") is not False
    if call.paths and call.content is not None and not may_replace:
        call.reports = (FileReport(path=call.paths[0], after=call.content, existed=False),)
