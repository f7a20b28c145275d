"""Pairs calls with their results, which can come in an output, in an event, or in a later call's output."""

from collections.abc import Callable

from msgspec import structs

from codeagent_eval.core.model.session import CallStatus, Step, ToolCall
from codeagent_eval.sources.codex import changes, results, tools
from codeagent_eval.sources.codex.records import Payload, Record
from codeagent_eval.sources.codex.scripts import CodeModeScript
from codeagent_eval.sources.values import integer

_POLLS = {"write_stdin": ("Process", "session_id"), "wait": ("Script", "cell_id")}
# `exec_command` answers within 30 seconds of starting, even if its process goes on.
_LONGEST_EXEC_MS = 35_000


class Calls:
    """Tracks a thread's tool calls from request to result."""

    def __init__(self, reply: Callable[[Record], Step], *, detail: bool) -> None:
        """`reply` gives the step that a new call belongs to."""
        self._reply = reply
        self._detail = detail
        self._calls: dict[str, ToolCall] = {}
        self._unanswered: dict[str, ToolCall] = {}
        self._running: dict[str, ToolCall] = {}
        self._reported: set[str] = set()
        self._scripts: list[CodeModeScript] = []

    def add_request(self, record: Record) -> None:
        request = record.payload
        call_id = request.call_id or request.id or f"call-{record.line}-{len(self._calls)}"
        if call_id in self._unanswered:
            return
        if call_id in self._reported and self._calls[call_id].name in ("exec_command", "apply_patch"):
            return  # older versions log a call after it has run
        call = tools.requested(call_id, request, record.at)
        step = self._reply(record)
        step.calls.append(call)
        self._calls[call_id] = call
        self._reported.discard(call_id)
        if record.type != "web_search_call":
            self._unanswered[call_id] = call
        if call.name == "exec" and record.type == "custom_tool_call":
            self._scripts.append(CodeModeScript(call, step.id))

    def add_output(self, record: Record) -> None:
        if (call := self._calls.get(record.payload.call_id or "")) is None:
            return
        self._unanswered.pop(call.id, None)
        result = results.parse(record.payload.output, call.kind)
        if call.id in self._reported:
            call.output = call.output or result.text
            if result.status.is_denied:
                call.status = result.status
            return
        call.output = result.text
        call.status = result.status
        call.duration_ms = _elapsed(call, record) or result.duration_ms
        if call.name in _POLLS and result.has_header:
            self._apply_poll(call, result, record)
        elif result.running:
            self._running[result.running] = call

    def add_report(self, record: Record, report: Payload) -> None:
        """Applies Codex's own report of a call, which outranks the text that the model saw."""
        call_id = report.call_id or report.id or f"call-{record.line}-{len(self._calls)}"
        started = integer(record.payload.started_at_ms)
        ended = integer(record.payload.completed_at_ms)
        if (call := self._calls.get(call_id)) is None:
            if report.type not in (*tools.COMMAND_REPORTS, *tools.PATCH_REPORTS) or report.source == "user_shell":
                return
            call = self._calls[call_id] = tools.reported(call_id, report, started or record.at)
            script = self._scripts[-1] if self._scripts else None
            if script and (call_id.startswith("exec-") or script.call.id in self._unanswered):
                script.reported.append(call)
            else:
                self._reply(record).calls.append(call)
        if (status := tools.reported_status(report)) is CallStatus.UNKNOWN or call.status.is_denied:
            return
        self._reported.add(call_id)
        call.status = status
        if self._detail and report.type in tools.PATCH_REPORTS:
            call.reports = changes.file_reports(report.changes)
        elif self._detail:
            call.folder = report.cwd
        call.output = report.aggregated_output or (report.stdout or "") + (report.stderr or "") or call.output
        if status is CallStatus.REFUSED:  # Codex reports a call as declined whoever stopped it
            call.status = results.denial(call.output) or status
        call.duration_ms = max(0, ended - started) if started and ended else _elapsed(call, record) or None

    def end_turn(self, *, interrupted: bool) -> None:
        for call in self._unanswered.values():
            if interrupted and call.status is CallStatus.UNKNOWN:
                call.status = CallStatus.REFUSED
        self._unanswered.clear()

    def awaits_permission_at(self) -> int | None:
        """Returns when a command that asks to leave the sandbox would have answered, had it been allowed to start.

        Codex logs neither that it asks the user nor that a saved rule has spared it the question.
        """
        calls = [call for call in self._unanswered.values() if not call.has_ended]
        asks = any(call.arguments.get("sandbox_permissions") == "require_escalated" for call in calls)
        if not asks or any(call.name != "exec_command" for call in calls):
            return None
        return max(call.started_at or 0 for call in calls) + _LONGEST_EXEC_MS * len(calls)

    def with_scripts_unfolded(self, steps: list[Step]) -> list[Step]:
        """Returns the steps with each script replaced by its commands, which can report long after it has ended."""
        scripts = {id(script.call): script for script in self._scripts}
        with_scripts = {script.step_id for script in self._scripts}

        def unfolded(step: Step) -> Step:
            calls: list[ToolCall] = []
            for call in step.calls:
                calls += scripts[id(call)].unfolded() if id(call) in scripts else [call]
            return structs.replace(step, calls=calls)

        return [unfolded(step) if step.id in with_scripts else step for step in steps]

    def _apply_poll(self, poll: ToolCall, result: results.CallResult, record: Record) -> None:
        """Gives what a poll saw to the call that began the process. The poll itself has not failed."""
        kind, key = _POLLS[poll.name]
        origin = self._running.get(f"{kind} {poll.arguments.get(key)}")
        if origin or result.running:
            poll.status = CallStatus.OK
        if origin and origin.id not in self._reported:
            origin.output += result.text
            origin.status = result.status
            origin.duration_ms = _elapsed(origin, record)


def _elapsed(call: ToolCall, record: Record) -> int | None:
    return None if record.at is None or call.started_at is None else max(0, record.at - call.started_at)
