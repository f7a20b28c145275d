"""Assembles a session from a task folder, which Cline's extension wrote until version 4, and its CLI until version 3.

The chat gives the prompts as they were typed, the times, the tokens and the errors. The history that was sent to the
model gives the calls and their results.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from codeagent_eval.core.model.session import RequestFailure, Step, StepKind
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Words, phrase
from codeagent_eval.sources import jsonl, requests, values
from codeagent_eval.sources.building import SessionBuilder
from codeagent_eval.sources.cline import records, task_chat, task_replies, task_usage
from codeagent_eval.sources.cline.layout import CHAT_FILE, HISTORY_FILE, METADATA_FILE, TASK_SUFFIX
from codeagent_eval.sources.cline.records import Message
from codeagent_eval.sources.cline.sums import shares_of
from codeagent_eval.sources.cline.task_calls import SUMMARISING_TOOLS
from codeagent_eval.sources.cline.task_chat import ChatItem, Model, Request
from codeagent_eval.sources.cline.task_usage import TaskMetadata
from codeagent_eval.sources.reader import Reading, SourceEntry

_PROJECT = re.compile(r"^# Current Working Directory \((?:Primary: )?(.+)\) Files$", re.MULTILINE)
_COMMIT = re.compile(r'"latestGitCommitHash": "([0-9a-f]{40,64})"')
_CLOSING_TOOLS = ("attempt_completion", "plan_mode_respond", "plan_mode_response")
_PERMISSION_REQUESTS = ("command", "tool", "use_mcp_server", "browser_action_launch", "use_subagents")
_NO_TOOL_USED = "[ERROR] You did not use a tool"


def read_task(entry: SourceEntry) -> Reading:
    path = Path(entry.path)
    damage = jsonl.Damage(path)
    history_damage = jsonl.Damage(path.with_name(HISTORY_FILE))
    warnings: list[Words] = []
    opening, task_requests = task_chat.group(jsonl.read_document(path, records.RAW_LIST), damage)
    raw_history = metadata = None
    if str(path.with_name(HISTORY_FILE)) in entry.companions:
        raw_history = records.read_companion(path.with_name(HISTORY_FILE), records.RAW_LIST, warnings)
    elif len(task_requests) > 1:
        message = mark("{name} is missing, so the results of tool calls are unknown.")
        warnings.append(phrase(message, name=HISTORY_FILE))
    if str(path.with_name(METADATA_FILE)) in entry.companions:
        metadata = records.read_companion(path.with_name(METADATA_FILE), task_usage.METADATA, warnings)
    history = records.messages_of(raw_history or (), history_damage)
    task_chat.place_replies(task_requests, len(history))

    native_id = _task_id(path, opening) + TASK_SUFFIX
    task = _Task(native_id, history, metadata or TaskMetadata(), history_damage)
    task.add_opening(opening)
    for request, following in zip(task_requests, [*task_requests[1:], None], strict=False):
        task.add_request(request, following)
    last_item = next(iter(task_requests[-1].items[-1:]), ChatItem()) if task_requests else ChatItem()
    awaits_permission = last_item.ask in _PERMISSION_REQUESTS and not last_item.partial
    environment = _environment(history)
    project, commit = _PROJECT.search(environment), _COMMIT.search(environment)
    return task.builder.finish(
        entry,
        native_id,
        damage.warnings() + history_damage.warnings() + warnings,
        project=project and project[1],
        start_commit=commit and commit[1],
        lacks_tokens=task.lacks_tokens,
        is_turn_open=task.is_turn_open,
        awaits_permission_at=values.moment(last_item.ts) if awaits_permission else None,
    )


def _task_id(path: Path, opening: Sequence[ChatItem]) -> str:
    """Returns the folder's name, or the time of the first message if the chat was copied out of its folder."""
    if path.name == CHAT_FILE and (path.parent.parent.name == "tasks" or path.parent.name.isdigit()):
        return path.parent.name
    started_at = values.moment(opening[0].ts) if opening else None
    return str(started_at or path.parent.name)


def _environment(history: Sequence[Message]) -> str:
    """Returns Cline's description of the workspace, which ends the first message."""
    return history[0].text.rpartition("<environment_details>")[2] if history else ""


class _Task:
    """Fills a builder from a task's requests, given in order."""

    def __init__(self, native_id: str, history: list[Message], metadata: TaskMetadata, damage: jsonl.Damage) -> None:
        self.builder = SessionBuilder()
        self.lacks_tokens = False
        self.is_turn_open: bool | None = None
        self._native_id = native_id
        self._history = history
        self._metadata = metadata
        self._damage = damage
        self._model = Model()
        self._deleted_range: list[int] | None = None

    def add_opening(self, items: Sequence[ChatItem]) -> None:
        for item in items:
            if item.kind in ("task", "text"):  # Older versions log the task as plain text.
                self._add_step(StepKind.PROMPT, item, item.text or "")
            else:
                self._add_item(item)

    def add_request(self, request: Request, following: Request | None) -> None:
        start = request.start
        info = task_usage.request_info(start)
        self._model = self._metadata.model_of(start)
        self._note_truncation(start)
        errors = [item for item in request.items if item.kind in ("error_retry", "api_req_failed")]
        if not info.cancel_reason or info.cancel_reason == "retries_exhausted":
            self._add_errors(errors)
        reply = self._add_reply(request, following)
        if reply and not info.cancel_reason:
            self.builder.failures.answered(self._model.model_id)
        record = task_usage.usage_of(self._request_id(start), info, self._model, values.moment(start.ts))
        if record:
            record.started_at = record.timestamp
            record.ended_at = reply.ended_at if reply else None
            self.builder.add_usage(record, reply)
        elif reply:
            self.lacks_tokens = True
        if info.cancel_reason == "user_cancelled":
            self._add_step(StepKind.INTERRUPT, start, "", at=reply.timestamp if reply else None)
        elif info.cancel_reason == "streaming_failed":
            self._add_errors(errors or [ChatItem(start.ts, ask="api_req_failed", text=info.streaming_failed_message)])
        for item in request.items:
            self._add_item(item)

    def _add_step(self, kind: StepKind, item: ChatItem, text: str, at: int | None = None) -> Step:
        logged_at = values.moment(item.ts)
        return self.builder.add_step(kind, f"{kind}-{logged_at}", at or logged_at, text)

    def _request_id(self, item: ChatItem) -> str:
        return f"cline:{self._native_id}/{item.kind}/{values.moment(item.ts)}"

    def _message(self, position: int | None, role: str) -> Message | None:
        if position is None or position >= len(self._history) or self._history[position].role != role:
            return None
        return self._history[position]

    def _add_reply(self, request: Request, following: Request | None) -> Step | None:
        position = request.reply_position
        message = self._message(position, "assistant")
        text, thinking, uses = task_replies.from_history(message) if message else task_replies.from_chat(request.items)
        if not (text or thinking or uses):
            return None
        ended_at = values.moment(message.ts) if message else None
        shown_at = next((values.moment(item.ts) for item in request.items if item.kind != "user_feedback"), None)
        reply = self._add_step(StepKind.REPLY, request.start, text, ended_at or shown_at)
        reply.thinking = thinking or task_replies.from_chat(request.items)[1]
        reply.started_at, reply.ended_at = values.moment(request.start.ts), ended_at
        answer = self._message(position + 1, "user") if message and position else None
        if answer and answer.ts is None and following:
            answer.ts = following.start.ts
        calls = [use for use in uses if use.name not in SUMMARISING_TOOLS]
        try:
            task_replies.add_calls(self.builder, reply, calls, answer, request.items)
        except ValueError:
            self._damage.unknown("tool_use")
        self.is_turn_open = not any(use.name in _CLOSING_TOOLS for use in uses)
        for use in uses:
            if use.name in SUMMARISING_TOOLS:
                summary = values.text(use.arguments.get("context"))
                self._add_step(StepKind.COMPACTION, request.start, summary, reply.timestamp)
        if answer and not uses and answer.text.startswith(_NO_TOOL_USED):
            self._add_step(StepKind.HARNESS, request.start, answer.text.partition("\n")[0], reply.timestamp)
        return reply

    def _note_truncation(self, start: ChatItem) -> None:
        """Marks where Cline stopped sending old messages to the model, unless a summary marks that already."""
        deleted = start.conversation_history_deleted_range
        is_summarised = any(step.kind is StepKind.COMPACTION for step in self.builder.steps[-3:])
        if deleted and deleted != self._deleted_range and not is_summarised:
            self._add_step(StepKind.COMPACTION, start, "")
        self._deleted_range = deleted

    def _add_errors(self, items: Sequence[ChatItem]) -> None:
        for item in items:
            fields = values.mapping(records.parsed(item.text))
            if fields.get("failed"):
                continue  # It says that the retries are used up, and the error itself follows.
            logged = fields.get("errorMessage") if item.kind == "error_retry" else item.text
            details = values.mapping(records.parsed(logged))
            failure = RequestFailure(
                text=values.text(details.get("message") or logged),
                timestamp=values.moment(item.ts),
                status=requests.http_status(details.get("status")),
                model=self._model.model_id,
            )
            if item.kind == "error_retry":
                failure.step_id = requests.step_before(self.builder.steps, None)
                self.builder.failures.retrying(failure, values.integer(fields.get("attempt")))
            else:
                failure.step_id = self._add_step(StepKind.ERROR, item, failure.text).id
                self.builder.failures.gave_up(failure)

    def _add_item(self, item: ChatItem) -> None:
        if item.kind == "user_feedback":
            self._add_step(StepKind.PROMPT, item, item.text or "")
            self.builder.failures.abandon()
        elif item.kind in ("deleted_api_reqs", "subagent_usage"):
            # Each is a sum: of the requests that restoring a checkpoint removed, or of sub-agents' requests.
            info = task_usage.request_info(item)
            if record := task_usage.usage_of(self._request_id(item), info, self._model, values.moment(item.ts)):
                for share in shares_of(record):
                    self.builder.add_usage(share)
