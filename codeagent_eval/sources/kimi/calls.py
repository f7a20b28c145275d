"""Gives Kimi Code's tool calls their kinds and their true statuses."""

import re
from typing import Any

import msgspec

from codeagent_eval.core.model.session import CallStatus, Replacement, Step, ToolCall, ToolKind
from codeagent_eval.sources import blocked_calls, jsonl
from codeagent_eval.sources.building import SessionBuilder
from codeagent_eval.sources.kimi.records import Event, Record, Result, Task, text_of
from codeagent_eval.sources.values import integer, mapping

_KINDS = {
    "ReadMediaFile": ToolKind.READ,
    "FetchURL": ToolKind.WEB,
    "AgentSwarm": ToolKind.DELEGATE,
    # These are the older CLI's names, which a migrated session keeps.
    "StrReplaceFile": ToolKind.EDIT,
    "PatchFile": ToolKind.EDIT,
    "SearchWeb": ToolKind.WEB,
    "CMD": ToolKind.SHELL,
}
_REFUSED = re.compile(
    r'Tool "[^"]+" was not run because the (?:user rejected|approval request was cancelled)'
    r"|The user manually interrupted |Plan rejected by user|(?:<system>ERROR: )?The tool call is rejected by the user"
)
_NOT_MIGRATED = "[tool result unavailable"
_STOPPED_COMMAND = "Interrupted by user"
_BLOCKED = blocked_calls.wordings(
    r'Tool "[^"]+" was (?:denied by permission|not run because approval failed)',
    r"Blocked by (?:managed policy|\w+ hook)",
    r"Auto Review (?:denied|could not complete)",
    r"Plan mode is active\. You may only write",
    r"\w+ is not available (?:in plan mode|while tower mode)",
    r'(?:Tool "[^"]+" failed to resolve execution: )?"[^\n]+" matches a sensitive-file pattern',
)
_NO_RESULT = re.compile(r'Tool execution was interrupted before its result was recorded|Tool "[^"]+" was aborted')
_BAD_CALL = re.compile(r'Tool "[^"]+" |Invalid args for tool ')
_ALWAYS_DISPLAYED = (ToolKind.SHELL, ToolKind.READ, ToolKind.WRITE, ToolKind.EDIT, ToolKind.SEARCH, ToolKind.WEB)
_RUNNING_TASK = re.compile(r"^task_id: (\S+)\n(?:.*\n){0,4}status: (?:running|starting|created)$", re.MULTILINE)
_SUBAGENT = re.compile(r'^agent_id: (\S+)$|<subagent [^>\n]{0,100}agent_id="([^"]+)"', re.MULTILINE)
_ANY_VALUE = msgspec.json.Decoder()


class Calls:
    """Pairs one agent's calls with their approvals, their results and the background tasks that they start."""

    def __init__(self, builder: SessionBuilder, id_prefix: str) -> None:
        self._builder = builder
        self._prefix = id_prefix  # Kimi's models number calls from 0 in every agent.
        self._refused: set[str | None] = set()
        self._unprepared: set[str] = set()
        self._running: dict[str, ToolCall] = {}
        self._ended_tasks: dict[str, tuple[Task, str | None]] = {}
        self.parent_calls: dict[str, str] = {}
        """It maps the id of each sub-agent to that of the call that started it."""

    def add(self, reply: Step, call_id: str, name: str, arguments: Any, at: int | None) -> ToolCall:
        call = self._builder.add_call(reply, self._prefix + call_id, name, arguments, at, _KINDS.get(name))
        call.appends = call.kind is ToolKind.WRITE and call.arguments.get("mode") == "append"
        if name == "StrReplaceFile":
            call.replacements = _replacements(call.arguments.get("edit"))
        return call

    def start(self, reply: Step, event: Event, at: int | None) -> ToolCall:
        call = self.add(reply, event.tool_call_id, event.name, event.args, at)
        if event.display:
            call.folder = event.display.cwd
        elif event.call_index is not None and (call.kind in _ALWAYS_DISPLAYED or event.name.startswith("mcp__")):
            self._unprepared.add(call.id)  # Logs without `callIndex` are too old to time results, so cannot tell.
        return call

    def answer_approval(self, record: Record) -> None:
        if record.result and record.result.decision in ("rejected", "cancelled"):
            self._refused.add(record.tool_call_id)

    def end(self, call_id: str, result: Result, at: int | None) -> ToolCall | None:
        call = self._builder.end_call(self._prefix + call_id, CallStatus.OK, text_of(result.output), at)
        if call is None:
            return None
        duration = integer(result.duration_ms)
        if duration is not None:
            call.duration_ms = duration
        if call_id in self._refused:
            self._refused.discard(call_id)
            call.status = CallStatus.REFUSED
        elif call.output.startswith(_NOT_MIGRATED):
            call.status = CallStatus.UNKNOWN
        elif result.is_error:
            call.status = _status_of_error(call.output, never_ran=call.id in self._unprepared and duration is None)
        elif call.kind is ToolKind.SHELL and (task := _RUNNING_TASK.match(call.output)):
            call.status = CallStatus.UNKNOWN
            self._running[task[1]] = call
        if call.kind is ToolKind.DELEGATE:
            for started in _SUBAGENT.finditer(call.output):
                self.parent_calls.setdefault(started[1] or started[2], call.id)
        return call

    def spawn_subagent(self, subagent_id: str, call_id: str | None) -> None:
        if call := self._builder.calls.get(f"{self._prefix}{call_id}"):
            self.parent_calls.setdefault(subagent_id, call.id)

    def end_task(self, task: Task, last_output: str | None = None) -> None:
        self._ended_tasks[task.task_id] = task, last_output

    def finish(self) -> None:
        """Gives each background command its output and status. A quick one ends before its call does."""
        for task_id, call in self._running.items():
            task, last_output = self._ended_tasks.get(task_id, (None, None))
            if task and task.status in ("completed", "failed", "timed_out"):
                has_worked = task.status == "completed" and not task.exit_code
                call.status = CallStatus.OK if has_worked else CallStatus.FAILED
                exit_line = f"exit_code: {task.exit_code}" if task.exit_code else None
                call.output = "\n".join(filter(None, (last_output, exit_line))) or call.output


def parsed_arguments(text: str | None) -> Any:
    """Returns the arguments that a model wrote as JSON, or its text if that is not valid."""
    try:
        return jsonl.decode(text or "{}", _ANY_VALUE)
    except ValueError:
        return text


def _replacements(edit: Any) -> tuple[Replacement, ...]:
    """Returns the older CLI's one edit or list of edits, or none unless every one is a plain replacement."""
    edits = [mapping(each) for each in (edit if isinstance(edit, list) else [edit])]
    if not all(isinstance(each.get("old"), str) and isinstance(each.get("new"), str) for each in edits):
        return ()
    return tuple(Replacement(each["old"], each["new"], bool(each.get("replace_all"))) for each in edits)


def _status_of_error(output: str, *, never_ran: bool) -> CallStatus:
    """Returns what an error means. A hook gives its reason in its own words, so only `never_ran` shows its veto."""
    if _REFUSED.match(output) or output.rstrip().rpartition("\n")[2] == _STOPPED_COMMAND:
        return CallStatus.REFUSED
    if _NO_RESULT.match(output):
        return CallStatus.UNKNOWN
    if blocked_calls.is_blocked(output, _BLOCKED) or (never_ran and not _BAD_CALL.match(output)):
        return CallStatus.BLOCKED
    return CallStatus.FAILED
