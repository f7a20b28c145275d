"""Builds one agent's steps from its records."""

from typing import Any

from codeagent_eval.core.model.session import CallStatus, RequestFailure, Step, StepKind, ToolCall
from codeagent_eval.sources import harness_text
from codeagent_eval.sources.claude_code import prompts, results
from codeagent_eval.sources.claude_code.branches import start_of
from codeagent_eval.sources.claude_code.records import Block, Message, Record, blocks_of, text_of
from codeagent_eval.sources.requests import Failures, http_status, with_code
from codeagent_eval.sources.tools import make_call
from codeagent_eval.sources.values import count, integer, moment

# These start a new chain of records or end one, but the work before them stands.
_RESETS = ("/clear", "/compact", "/resume", "/exit", "/quit")


class Conversation:
    """Builds the steps of the main agent, or of one sub-agent, as its records are added in order."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.rewound: list[Step] = []
        self.failures = Failures()
        self.inputs = (0, 0)
        """It counts the tool results, and the other messages, that the agent has been given."""
        self.is_scheduled = False
        self._model: str | None = None
        self._asked_at: int | None = None
        """This is the time of the latest record that the next request will carry."""
        self._replies: dict[str, Step] = {}
        self._calls: dict[str, ToolCall] = {}
        self._early_results: dict[str, tuple[Record, Block, int | None]] = {}
        self._request_by_parent: dict[str, Step] = {}

    def add_reply(self, record: Record, message: Message, blocks: list[Block], request: str) -> None:
        at = moment(record.timestamp)
        calls: list[ToolCall] = []
        texts = []
        thoughts = []
        for block in blocks:
            if block.type == "tool_use" and block.id not in self._calls:
                call_id = block.id or f"{request}:{len(self._calls) + len(calls)}"
                calls.append(make_call(call_id, block.name or "unknown", block.input, at))
            elif block.type == "text" and block.text:
                texts.append(block.text)
            elif block.thinking:
                thoughts.append(block.thinking)
        step = self._replies.get(request)
        if step is None:
            step = self._replies[request] = self._append(record, StepKind.REPLY, "", at)
            step.request = request
            step.started_at = self._asked_at
            self._asked_at = None
            self._model = message.model
            self.failures.answered(message.model)
        step.timestamp = step.ended_at = at or step.timestamp
        if texts:
            step.text = _extended(step.text, "\n".join(texts))
        if thoughts:
            step.thinking = _extended(step.thinking, "\n".join(thoughts))
        for call in calls:
            self._calls[call.id] = call
            step.calls.append(call)
            if self._early_results and (early := self._early_results.pop(call.id, None)):
                self._finish(*early)

    def add_user(self, record: Record, blocks: list[Block], parent: str | None) -> None:
        """Adds a user record's tool results and message.

        `parent` names the point of the conversation that it follows.
        """
        finished = 0
        at = self.note_input(record)
        for block in blocks:
            if block.type == "tool_result":
                self._finish(record, block, at)
                finished += 1
        self.inputs = (self.inputs[0] + finished, self.inputs[1])
        if finished == len(blocks):
            return
        is_idle = bool(self.steps) and self.steps[-1].kind is StepKind.REPLY and not self.steps[-1].calls
        if not (found := prompts.classify_record(record, blocks, is_idle=is_idle)):
            return
        kind, text = found
        if not finished:
            self.inputs = (self.inputs[0], self.inputs[1] + 1)
        if kind is StepKind.HARNESS and not self.steps and prompts.is_assignment(record, text):
            self.is_scheduled = text.startswith("<scheduled-task")
            kind = StepKind.PROMPT
            text = harness_text.enclosed_task(text)
        is_reset = kind is StepKind.COMMAND and text.partition(" ")[0] in _RESETS
        if is_reset:
            self._request_by_parent.pop(start_of(record), None)
        if parent and kind in (StepKind.PROMPT, StepKind.COMMAND) and not is_reset:
            self._rewind_to(self._request_by_parent.get(parent))
            self._request_by_parent[parent] = self._append(record, kind, text)
        else:
            self._append(record, kind, text)
        if kind is not StepKind.HARNESS:
            self.failures.abandon()
            self._replies.clear()  # a message id that a gateway reuses must not rejoin an earlier turn

    def call(self, call_id: str | None) -> ToolCall | None:
        return self._calls.get(call_id or "")

    def note_input(self, record: Record) -> int | None:
        """Notes a record that the next request will carry, and returns its time.

        Attachments and queued prompts can bear a time from before they were sent.
        """
        at = moment(record.timestamp)
        if at is not None and (self._asked_at is None or at > self._asked_at):
            self._asked_at = at
        return at

    def add_error(self, record: Record, text: str) -> None:
        """Adds the error that Claude Code shows when it has stopped retrying."""
        step = self._append(record, StepKind.ERROR, text)
        self.failures.gave_up(self._failure(step, record.error, record.api_error_status))
        self._asked_at = None

    def add_system(self, record: Record) -> None:
        if record.subtype == "compact_boundary":
            self._append(record, StepKind.COMPACTION, "")
            self.note_input(record)
            self.failures.answered()
        elif record.subtype == "api_error":
            self._add_retry(record)

    def _add_retry(self, record: Record) -> None:
        text = _error_message(record.error) or "The model's API returned an error."
        step = self._append(record, StepKind.ERROR, text)
        status = record.error.get("status") if isinstance(record.error, dict) else None
        self.failures.retrying(self._failure(step, _error_code(record.error), status), integer(record.retry_attempt))
        self._asked_at = step.timestamp and step.timestamp + count(record.retry_in_ms)

    def _failure(self, step: Step, code: object, status: object) -> RequestFailure:
        return RequestFailure(
            text=with_code(code, step.text),
            timestamp=step.timestamp,
            status=http_status(status),
            model=self._model,
            step_id=step.id,
        )

    def _append(self, record: Record, kind: StepKind, text: str, at: int | None = None) -> Step:
        step_id = record.uuid or f"step-{len(self.steps) + len(self.rewound)}"
        self.steps.append(Step(id=step_id, kind=kind, timestamp=at or moment(record.timestamp), text=text))
        return self.steps[-1]

    def _finish(self, record: Record, result: Block, at: int | None) -> None:
        call = self._calls.get(result.tool_use_id or "")
        if call is None:
            self._early_results[result.tool_use_id or ""] = (record, result, at)
            return
        call.output = result.content if isinstance(result.content, str) else text_of(blocks_of(result.content))
        call.status = results.status_of_error(record, call.output) if result.is_error else CallStatus.OK
        if at is not None and call.started_at is not None:
            call.duration_ms = max(0, at - call.started_at)

    def _rewind_to(self, replaced: Step | None) -> None:
        """Removes a request that was replaced, and all after it.

        Parallel tool calls also branch the tree, so only a second request from one point proves a rewind.
        """
        if replaced is None:
            return
        for index in reversed(range(len(self.steps))):
            if self.steps[index] is replaced:
                self.rewound += self.steps[index:]
                del self.steps[index:]
                return


def _extended(text: str, more: str) -> str:
    """Returns the text with a new block added. Some gateways repeat the text so far, which is not added twice."""
    if not more or text.endswith(more):
        return text
    return more if more.startswith(text) else f"{text}\n{more}"


def _error_code(error: Any) -> Any:
    """Returns the innermost code, which is the provider's own."""
    code = None
    while isinstance(error, dict):
        code = error.get("code") or error.get("type") or code
        error = error.get("error") or error.get("cause")
    return code


def _error_message(error: Any) -> str:
    while isinstance(error, dict):
        error = error.get("message") or error.get("error") or error.get("cause") or error.get("code")
    return error if isinstance(error, str) else ""
