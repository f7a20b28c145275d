"""Reads one file, which is a chat or a sub-agent's, into steps and calls."""

from collections import defaultdict
from pathlib import Path

from codeagent_eval.core.model.session import RequestFailure, Step, StepKind, ToolKind
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.building import SessionBuilder
from codeagent_eval.sources.file_reports import FileReports
from codeagent_eval.sources.gemini.changes import add_report
from codeagent_eval.sources.gemini.records import FunctionCall, text_of
from codeagent_eval.sources.qwen import prompts, results
from codeagent_eval.sources.qwen.records import CallResult, Event, Payload, Record, read_records
from codeagent_eval.sources.qwen.usage import Ledger, PaidReply
from codeagent_eval.sources.requests import Failures, http_status
from codeagent_eval.sources.trees import RecordTree
from codeagent_eval.sources.values import integer, moment

# Qwen Code never continues a conversation from these records.
_OUTSIDE_THE_TREE = {"session_artifact_event", "session_artifact_snapshot", "session_sources_snapshot"}
_OUTSIDE_THE_TREE |= {"managed_session_header_v1", "managed_session_event_v1", "managed_session_commit_v1"}
_IGNORED = {"at_command", "attribution_snapshot", "file_history_snapshot", "user_text_elements", "omni_recall"}
_IGNORED |= {"agent_bootstrap", "agent_launch_prompt", "agent_retry", "agent_session_ready", "session_model"}
_IGNORED |= {"background_task_completed", "branch_checkpoint", "goal_state", "goal_turn_end", "turn_result", "rewind"}
_ABORTED = ("AbortError", "APIUserAbortError")
_KINDS = {"monitor": ToolKind.SHELL}


class Recording:
    """Reads a file's records, and leaves the branch that ends with the last of them as the conversation."""

    def __init__(self, path: Path, ledger: Ledger, *, detail: bool) -> None:
        """Raises `InputError` or `OSError` if the file cannot be read."""
        self.builder = SessionBuilder()
        self.damage = jsonl.Damage(path)
        self.first: Record | None = None
        self.last: Record | None = None
        self.replies: dict[str, PaidReply] = {}
        self.subagent_failures: dict[str, Failures] = defaultdict(Failures)
        self.title: str | None = None
        self.parent_session: str | None = None
        self.forked_from: str | None = None
        self.copied_step_ids: set[str] = set()
        self.is_scheduled = False
        self._ledger = ledger
        self._reports = FileReports() if detail else None
        self._ended_at: dict[str, int | None] = {}
        self._is_expansion_next = False
        tree = RecordTree(self.builder)
        for line, record in read_records(path, self.damage):
            if record.subtype in _OUTSIDE_THE_TREE:
                continue
            is_root = record.parent_uuid is None and record.subtype == "rewind"
            tree.add(record.uuid, record.parent_uuid or None, is_root=is_root)
            try:
                self._add(record.uuid or f"{path.stem}-{line}", record)
            except ValueError:
                self.damage.skip(line)
        tree.hide_other_branches()
        if self._reports:
            self._reports.mark_undone(self.builder.hidden_calls)

    def _add(self, key: str, record: Record) -> None:
        at = moment(record.timestamp)
        match record.type:
            case "user":
                self._add_user(key, at, record)
            case "assistant":
                self._add_reply(key, at, record)
            case "tool_result":
                self._add_results(at, record)
            case "system":
                self._add_system(key, at, record)
            case _:
                self.damage.unknown(record.type)
                return
        self.first = self.first or record
        self.last = record
        if record.forked_from:
            self.forked_from = record.forked_from.session_id
            self.copied_step_ids.add(key)

    def _add_user(self, key: str, at: int | None, record: Record) -> None:
        self.builder.failures.abandon()
        is_expansion = self._is_expansion_next and record.subtype is None
        self._is_expansion_next = False
        if not is_expansion and (classified := prompts.classify(record)):
            kind, text = classified
            is_task = not self.builder.steps and (self.is_scheduled or bool(record.agent_id))
            self.builder.add_step(StepKind.PROMPT if is_task else kind, key, at, text)

    def _add_reply(self, key: str, at: int | None, record: Record) -> None:
        self.builder.failures.answered(record.model)
        self._is_expansion_next = False
        reply = self._continued_reply(key, record) or self.builder.add_step(StepKind.REPLY, key, at)
        if record.subtype != "realtime_message" and (record.usage_metadata or reply.id not in self.replies):
            self.replies[reply.id] = PaidReply(reply, record)
        reply.text += text_of(record.parts)
        reply.thinking += "".join(part.text for part in record.parts if part.thought and part.text)
        for index, part in enumerate(record.parts):
            if part.function_call:
                self._add_call(reply, part.function_call.id or f"{key}:{index}", part.function_call, at, record)

    def _continued_reply(self, key: str, record: Record) -> Step | None:
        """Returns the reply that a record adds to: one with the same id, or a sub-agent's, which logs calls apart."""
        if key in self.replies:
            return self.replies[key].step
        follows_reply = self.last is not None and self.last.type == "assistant" and bool(self.builder.steps)
        is_only_calls = not record.usage_metadata and all(part.function_call for part in record.parts)
        return self.builder.steps[-1] if record.agent_id and follows_reply and is_only_calls else None

    def _add_call(self, reply: Step, call_id: str, asked: FunctionCall, at: int | None, record: Record) -> None:
        name, arguments = asked.name or "unknown", asked.args
        if name == "tool_call" and isinstance(arguments, dict) and isinstance(arguments.get("name"), str):
            name, arguments = arguments["name"], arguments.get("arguments")  # A deferred tool is called this way.
        call = self.builder.add_call(reply, call_id, name, arguments, at, _KINDS.get(name))
        call.folder, call.branch = record.cwd, record.git_branch

    def _add_results(self, at: int | None, record: Record) -> None:
        result = record.tool_call_result or CallResult()
        responses = [(part, part.function_response.id) for part in record.parts if part.function_response]
        for part, response_id in responses:
            call_id = response_id or result.call_id or ""
            if call := self.builder.calls.get(call_id):
                own_result = result if len(responses) == 1 or call_id == result.call_id else CallResult()
                status, output = results.outcome(call, part, own_result)
                # Results are written once all of a reply's calls have ended, but each event when its own call has.
                self.builder.end_call(call_id, status, output, self._ended_at.pop(call_id, at))
                call.duration_ms = integer(own_result.duration_ms) or call.duration_ms
                if self._reports:
                    add_report(self._reports, call, own_result.result_display)

    def _add_system(self, key: str, at: int | None, record: Record) -> None:
        payload = record.system_payload or Payload()
        match record.subtype:
            case "ui_telemetry":
                self._add_event(key, at, record, payload.ui_event or Event())
            case "chat_compression":
                self.builder.add_step(StepKind.COMPACTION, key, at)
            case "slash_command":
                if payload.phase == "invocation" and not payload.hidden_invocation:
                    self.builder.add_step(StepKind.COMMAND, key, at, payload.raw_command or "")
                    self._is_expansion_next = bool(payload.sent_to_model)
            case "custom_title":
                self.title = payload.custom_title
            case "parent_session":
                self.parent_session = payload.parent_session_id
            case "session_source":
                self.is_scheduled = payload.source_type == "scheduled_task"
            case other if other not in _IGNORED:
                self.damage.unknown(f"system/{other}")

    def _add_event(self, key: str, at: int | None, record: Record, event: Event) -> None:
        subagent = event.subagent_id or event.subagent_name
        match event.name:
            case "qwen-code.api_response":
                self._ledger.add_event(record, key, event, at)
                if subagent:
                    self.subagent_failures[subagent].answered(event.model)
            case "qwen-code.api_error":
                self._add_error(key, at, event, subagent, is_copied=record.forked_from is not None)
            case "qwen-code.tool_call" if event.call_id and not subagent:
                self._ended_at[event.call_id] = at

    def _add_error(self, key: str, at: int | None, event: Event, subagent: str | None, *, is_copied: bool) -> None:
        """Adds a failed attempt. Those that follow it before the next user record are its retries."""
        text = event.error_message or event.error_type or ""
        if event.error_type in _ABORTED:
            if not subagent:
                self.builder.add_step(StepKind.INTERRUPT, key, at, text)
            return
        failure = RequestFailure(text=text, timestamp=at, status=http_status(event.status_code), model=event.model)
        if not subagent:
            failure.step_id = self.builder.add_step(StepKind.ERROR, key, at, text).id
            self.builder.failures.retrying(failure)
        elif not is_copied:
            failure.subagent = subagent
            self.subagent_failures[subagent].retrying(failure)
