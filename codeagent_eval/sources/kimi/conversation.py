"""Replays the log of one Kimi Code agent, which is the main one or a sub-agent."""

from pathlib import Path

from codeagent_eval.core.model.session import RequestFailure, Step, StepKind
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.building import SessionBuilder
from codeagent_eval.sources.kimi import prompts
from codeagent_eval.sources.kimi.backups import Backups
from codeagent_eval.sources.kimi.calls import Calls, parsed_arguments
from codeagent_eval.sources.kimi.records import KNOWN_VERSIONS, Event, Message, Record, Result, read_records, text_of
from codeagent_eval.sources.kimi.spending import Spending
from codeagent_eval.sources.requests import http_status, with_code
from codeagent_eval.sources.values import count, mapping, moment

_ERROR_IN_MESSAGE = "<system>ERROR:"
_UNLOGGED_ERROR = "The request was retried. Its error is not in the log."


class Conversation:
    """Holds what one log says. Raises `OSError` or `InputError` if the log is unreadable."""

    def __init__(self, path: Path, subagent_id: str | None = None, *, detail: bool) -> None:
        self.builder = SessionBuilder()
        self.damage = jsonl.Damage(path)
        self.calls = Calls(self.builder, f"{subagent_id}/" if subagent_id else "")
        self.created_at: int | None = None
        self.folder: str | None = None
        self.system_prompt = ""
        self.copied_steps = 0
        """This counts the first steps, which a fork or an import brought from another session."""
        self.has_own_turn = False
        self.is_turn_open: bool | None = None
        self.approvals: dict[str | None, int | None] = {}
        """It holds the times of the requests for approval that have not been answered."""
        self._backups = Backups(path.parent) if detail else None
        self._spending = Spending(self.builder)
        self._requests: list[Step] = []
        """These are the steps that asked a model. Each joins the conversation once the model has written in it."""
        self._step_uuid: str | None = None
        self._is_step_shown = False
        self._turn_starts: list[int] = []
        self._cancel: tuple[str, int | None] | None = None
        for number, record in read_records(path, self.damage):
            try:
                self._read(record, f"line-{number}", moment(record.time))
            except ValueError:
                self.damage.skip(number)
        self._show_interrupt()
        self.calls.finish()
        self.lacks_tokens = self._spending.finish(self._requests)

    def _read(self, record: Record, line_id: str, at: int | None) -> None:
        match record.type:
            case "context.append_loop_event" if record.event:
                self._read_event(record.event, at)
            case "usage.record":
                self._spending.add_record(record, self._requests[-1] if self._step_uuid else None, at)
            case "context.append_message" if record.message:
                self._read_message(record.message, line_id, at)
            case "llm.request":
                self._send_request(record, at)
            case "turn.prompt":
                self._start_turn(at)
            case "turn.cancel" if self.is_turn_open and record.target != "queued" and record.reason != "aborted":
                self._cancel = line_id, at
            case "turn.ended":
                self._end_turn(record, line_id, at)
            case "permission.record_approval_result":
                self.calls.answer_approval(record)
            case "interaction.request" if record.kind == "approval":
                self.approvals[record.id] = at
            case "interaction.resolved":
                self.approvals.pop(record.id, None)
            case "subagent.spawned" if record.subagent_id:
                self.calls.spawn_subagent(record.subagent_id, record.parent_tool_call_id)
            case "task.terminated" if record.info:
                self.calls.end_task(record.info, record.output_tail)
            case "file_history.tracked" if self._backups and record.path and record.entry:
                self._backups.track(record.path, record.entry)
            case _:
                self._read_change(record, line_id, at)

    def _read_change(self, record: Record, line_id: str, at: int | None) -> None:
        """Reads a record that changes the settings or the history, and is no part of a turn."""
        match record.type:
            case "metadata":
                self.created_at = self.created_at or moment(record.created_at)
                if record.protocol_version not in KNOWN_VERSIONS:
                    self.damage.newer_version(record.protocol_version, KNOWN_VERSIONS[-1])
            case "config.update" | "profile.bind":
                disclosed = record.environment_disclosure
                self.folder = self.folder or record.cwd or (disclosed.cwd if disclosed else None)
                self.system_prompt = record.system_prompt or self.system_prompt
                self._spending.alias = record.model_alias or self._spending.alias
            case "context.apply_compaction":
                summary = text_of(record.summary.content) if isinstance(record.summary, Message) else record.summary
                self.builder.add_step(StepKind.COMPACTION, line_id, at, summary or "")
            case "context.clear":
                self.builder.add_step(StepKind.COMMAND, line_id, at, "/clear")
            case "context.undo":
                self._undo(count(record.count))
            case "forked":
                self._fork()

    def _start_turn(self, at: int | None) -> None:
        self._close_turn()
        # An import stamps all of its turns with the log's own start.
        if not self.has_own_turn and at != self.created_at:
            self.has_own_turn = True
            if any(step.kind is StepKind.REPLY for step in self.builder.steps):
                self.copied_steps = len(self.builder.steps)
        self.is_turn_open = self.has_own_turn

    def _end_turn(self, record: Record, line_id: str, at: int | None) -> None:
        self._close_turn()
        if record.reason == "failed" and record.error:
            text = with_code(record.error.code, record.error.message)
            step = self.builder.add_step(StepKind.ERROR, line_id, at, text)
            status = http_status(mapping(record.error.details).get("statusCode"))
            if status or str(record.error.code).startswith("provider."):
                model = self._spending.model
                failure = RequestFailure(text=text, timestamp=at, status=status, model=model, step_id=step.id)
                self.builder.failures.gave_up(failure)

    def _close_turn(self) -> None:
        self._show_interrupt()
        self.is_turn_open = False
        self.approvals.clear()
        self._step_uuid = None

    def _show_interrupt(self) -> None:
        """Adds the user's interrupt, which is logged before the part of the reply that it cut short."""
        if self._cancel:
            self.builder.add_step(StepKind.INTERRUPT, *self._cancel)
            self.is_turn_open = False
            self.approvals.clear()
            self._cancel = None

    def _read_message(self, message: Message, line_id: str, at: int | None) -> None:
        if message.role == "user":
            if prompts.starts_a_turn_to_undo(message):
                self._turn_starts.append(len(self.builder.steps))
                self.builder.failures.abandon()
            if step := prompts.classify(message):
                self.builder.add_step(step[0], line_id, at, step[1])
        elif message.role == "assistant":
            self._read_whole_reply(message, line_id, at)
        elif message.role == "tool":
            is_error = message.is_error or text_of(message.content).startswith(_ERROR_IN_MESSAGE)
            self.calls.end(message.tool_call_id or "", Result(message.content, is_error), None)

    def _read_whole_reply(self, message: Message, line_id: str, at: int | None) -> None:
        """Reads a reply that was not streamed, because it was copied from another session or a hook wrote it."""
        is_from_hook = message.origin is not None and message.origin.kind == "hook_result"
        kind = StepKind.HARNESS if is_from_hook else StepKind.REPLY
        reply = self.builder.add_step(kind, line_id, at, text_of(message.content))
        if not isinstance(message.content, str):
            reply.thinking = "".join(part.think for part in message.content)
        for call in message.tool_calls or ():
            function = call.function or call
            self.calls.add(reply, call.id, function.name, parsed_arguments(function.arguments), at)

    def _send_request(self, record: Record, at: int | None) -> None:
        """Reads the record of an attempt, which only older releases write."""
        self._spending.name_model(record.model_alias, record.model)
        attempt = count((record.attempt or "").partition("/")[0])
        if attempt > 1:
            step_id = self.builder.steps[-1].id if self.builder.steps else None
            failure = RequestFailure(text=_UNLOGGED_ERROR, timestamp=at, model=record.model, step_id=step_id)
            self.builder.failures.retrying(failure, attempt - 1)

    def _read_event(self, event: Event, at: int | None) -> None:
        match event.type:
            case "step.begin":
                self._step(event.uuid).started_at = at
                self.is_turn_open = self.has_own_turn = True
            case "content.part" if event.part:
                if event.part.text or event.part.think:
                    reply = self._reply(event.step_uuid, at)
                    reply.text += event.part.text
                    reply.thinking += event.part.think
            case "tool.call":
                started = self.calls.start(self._reply(event.step_uuid, at), event, at)
                if self._backups:
                    self._backups.start(started)
            case "tool.result" if event.result:
                ended = self.calls.end(event.tool_call_id, event.result, at)
                if self._backups and ended:
                    self._backups.end(ended)
            case "step.end":
                self._spending.end_step(event, self._step(event.uuid), at)
                if event.finish_reason == "end_turn":  # Older releases log no end of the turn.
                    self.is_turn_open = False
            case _:
                self.damage.unknown(event.type)

    def _step(self, uuid: str) -> Step:
        """Returns the step that an event belongs to, and starts it if its first event is lost."""
        if uuid != self._step_uuid:
            self._requests.append(Step(id=uuid, kind=StepKind.REPLY))
            self._step_uuid = uuid
            self._is_step_shown = False
        return self._requests[-1]

    def _reply(self, uuid: str, at: int | None) -> Step:
        step = self._step(uuid)
        if not self._is_step_shown:
            self._is_step_shown = True
            reply = self._requests[-1] = self.builder.add_step(StepKind.REPLY, uuid, at)
            reply.request, reply.started_at, reply.ended_at = step.request, step.started_at, at
            self.builder.failures.answered(self._spending.model)
        return self._requests[-1]

    def _undo(self, turns: int) -> None:
        """Takes back the last turns. Kimi Code leaves their changes in the files."""
        self._close_turn()
        if turns and self._turn_starts:
            kept_steps = self._turn_starts[-turns:][0]
            del self._turn_starts[-turns:]
            self.builder.rewind(kept_steps)
            self.copied_steps = min(self.copied_steps, kept_steps)

    def _fork(self) -> None:
        """Marks all that came before as the parent session's."""
        self._close_turn()
        self.has_own_turn = True
        self.copied_steps = len(self.builder.steps)
        self.builder.hidden_calls.clear()
        self.builder.failures.abandon()
        self.builder.failures.records.clear()
        self._requests.clear()
        self._spending.forget()
