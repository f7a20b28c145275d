"""Builds a session's steps and tool calls. One call can be stored in five places, and is counted once."""

import re
from bisect import bisect_left, bisect_right
from contextlib import suppress
from typing import Any

import msgspec

from codeagent_eval.core.model.session import CallStatus, Step, StepKind, Subagent, ToolCall
from codeagent_eval.sources import blocked_calls, harness_text
from codeagent_eval.sources.code_agent.tables import SessionRows, parse_json
from codeagent_eval.sources.sqlite import Row
from codeagent_eval.sources.tools import make_call
from codeagent_eval.sources.values import integer, moment, text

_LOOP_ROUND = re.compile(r"【循环模式 · 第.{0,20}轮】|\[\[LOOP_WAIT\]\]", re.IGNORECASE)
_MAIN_AGENTS = (None, "", "main", "cli")
_FORK_PREFIX = "msg_fork_"
BLOCKED_WORDINGS = blocked_calls.wordings(
    r"(?:Tool blocked|Permission denied) by hook|Blocked by (?:exec )?policy: |Security: Command blocked",
    r"Denied(?: by subagent permission policy)?: ",
    r"\S+ 被(?:评测脚本)?自动拒绝",
)


class Conversation:
    """Builds a session's steps from its messages, and completes their calls from the other tables."""

    def __init__(self, rows: SessionRows, *, with_error_steps: bool) -> None:
        self._rows = rows
        self.steps: list[Step] = []
        self.hidden_calls: list[ToolCall] = []
        self.subagents: dict[str, Subagent] = {}
        self.errors: list[tuple[Step, object]] = []
        """These are the run's errors, each with its code."""
        self._calls: dict[str, ToolCall] = {}
        self._damaged_replies: list[Step] = []
        self._read_messages()
        self._read_tool_uses()
        self._read_telemetry()
        self._read_events()
        if with_error_steps:
            for error, _ in self.errors:
                self.steps.insert(bisect_right(self.steps, error.timestamp or 0, key=_time), error)

    @property
    def copied_steps(self) -> int:
        return max((n for n, step in enumerate(self.steps, 1) if step.id.startswith(_FORK_PREFIX)), default=0)

    def _read_messages(self) -> None:
        results: list[Row] = []
        for row in self._rows.tables["messages"]:
            role = text(row["role"]).lower()
            content = text(row["content"])
            at = moment(row["timestamp"])
            step = Step(id=text(row["id"]), kind=StepKind.REPLY, timestamp=at, text=content)
            step.thinking = text(row["thinking"])
            step.calls = self._new_calls(row, step)
            results += self._objects(row, "tool_results")
            if role == "tool":
                continue
            if _is_hidden(row, content):
                self.hidden_calls += step.calls
                for call in step.calls:
                    call.is_undone = row["visibility"] == "rewound" and call.command is None
            elif role == "user":
                step.kind = StepKind.HARNESS if harness_text.is_automatic(content) else StepKind.PROMPT
                self.steps.append(step)
            elif role == "assistant":
                self.steps.append(step)
            elif row["compaction"] or content.startswith("[Compaction]"):
                step.kind = StepKind.COMPACTION
                self.steps.append(step)
        for result in results:
            self._apply_result(text(result.get("toolCallId")), result)

    def _objects(self, row: Row, column: str) -> list[Row]:
        place = f"messages.{column} [{row['id']}]"
        items = self._rows.parse(row[column], list, place) or []
        objects = [item for item in items if isinstance(item, dict)]
        if len(objects) < len(items):
            self._rows.note_bad_cell(place)
        return objects

    def _new_calls(self, row: Row, step: Step) -> list[ToolCall]:
        items = self._objects(row, "tool_calls")
        if not items and text(row["tool_calls"]).strip() not in ("", "[]", "null"):
            self._damaged_replies.append(step)
        calls = []
        for index, item in enumerate(items):
            call_id = text(item.get("id")) or f"{step.id}:{index}"
            if call_id not in self._calls:  # a merged closing row repeats the run's calls
                calls.append(self._register(call_id, item.get("name"), item.get("arguments"), step.timestamp))
            if isinstance(item.get("result"), dict):
                self._apply_result(call_id, item["result"])
        return calls

    def _register(self, call_id: str, name: object, arguments: Any, at: int | None) -> ToolCall:
        if isinstance(arguments, str | bytes):
            with suppress(ValueError):  # telemetry cuts long arguments short, which leaves text
                arguments = text(arguments)
                arguments = parse_json(arguments)
        self._calls[call_id] = make_call(call_id, text(name) or "unknown", arguments, at)
        return self._calls[call_id]

    def _apply_result(self, call_id: str, result: Row) -> None:
        """Gives a call its result, unless it has one.

        Embedded results come first and are complete, and later copies are shortened.
        """
        call = self._calls.get(call_id)
        error = _as_text(result.get("error"))
        if call is None or call.status is not CallStatus.UNKNOWN or error.startswith("[incomplete_tool_result]"):
            return
        output = _as_text(result.get("output"))
        call.output = (error or output) if output in error else f"{error}\n{output}".strip()
        call.duration_ms = integer(result.get("duration"))
        if (success := result.get("success")) is None:
            call.status = CallStatus.FAILED if error else CallStatus.UNKNOWN
        elif text(success).lower() in ("1", "true"):
            call.status = CallStatus.OK
        elif blocked_calls.is_blocked(call.output, BLOCKED_WORDINGS):
            call.status = CallStatus.BLOCKED
        else:
            refused = call.output.startswith("Permission denied by user")
            call.status = CallStatus.REFUSED if refused else CallStatus.FAILED

    def _read_tool_uses(self) -> None:
        """Adds the calls that the documented layout keeps in a table of their own, tied to replies only by time."""
        replies = _Replies(self.steps)
        for row in self._rows.tables["tool_uses"]:
            call_id = text(row["id"])
            at = moment(row["timestamp"])
            if call_id in self._calls:
                continue
            arguments = self._rows.parse(row["args"] or row["input"], object, f"tool_uses arguments [{call_id}]")
            call = self._register(call_id, row["name"] or row["tool_name"], arguments, at)
            duration = row["duration_ms"] if row["duration"] is None else row["duration"]
            output = row["result"] or row["output"]
            self._apply_result(call_id, {"success": row["success"], "output": output, "duration": duration})
            reply = replies.before(at) or replies.after(at)
            (reply.calls if reply else self.hidden_calls).append(call)

    def _read_telemetry(self) -> None:
        """Supplies missing results, and the calls of sub-agents, compacted history and damaged cells."""
        turns = {row["id"]: row for row in self._rows.tables["telemetry_turns"]}
        replies = _Replies(self.steps)
        for row in self._rows.tables["telemetry_tool_calls"]:
            call_id = text(row["tool_call_id"])
            at = moment(row["timestamp"])
            if call_id in self._calls:
                self._calls[call_id].started_at = at or self._calls[call_id].started_at
            elif not self._rows.tables["tool_uses"]:  # whose ids need not be the call ids
                call = self._register(call_id, row["name"], row["arguments"], at)
                self._call_list_for(turns.get(row["turn_id"], {}), replies.before(at)).append(call)
            result = {"output": row["result_summary"], "duration": row["duration_ms"]}
            self._apply_result(call_id, result | {"success": row["success"], "error": row["error"]})

    def _call_list_for(self, turn: Row, reply: Step | None) -> list[ToolCall]:
        """Returns the list that a call known only from telemetry belongs in."""
        if (name := subagent_of(turn)) is not None:
            parent = turn["parent_turn_id"]
            subagent = Subagent(id=name, parent_call_id=parent)
            return self.subagents.setdefault(f"{name}/{parent}", subagent).calls
        if reply is not None and any(reply is damaged for damaged in self._damaged_replies):
            return reply.calls
        return self.hidden_calls

    def _read_events(self) -> None:
        """Adds run errors, and the reasoning that older layouts keep nowhere else."""
        replies = _Replies(self.steps)
        has_thinking = any(step.thinking for step in self.steps)
        tool_errors = {call.output for call in self._calls.values() if call.status is not CallStatus.OK}
        for row in self._rows.tables["session_events"]:
            data = self._rows.parse(row["event_data"], object, f"session_events.event_data [{row['id']}]")
            body = text(data.get("message") or data.get("content") if isinstance(data, dict) else data)
            at = moment(row["timestamp"])
            if row["event_type"] != "error":
                if not has_thinking and (reply := replies.after(at)):
                    reply.thinking += body
            elif body not in tool_errors and not (self.errors and _is_repeat(self.errors[-1][0], body, at)):
                step = Step(id=f"event-{row['id']}", kind=StepKind.ERROR, timestamp=at, text=body)
                self.errors.append((step, data.get("code") if isinstance(data, dict) else None))


class _Replies:
    """Finds the reply nearest to a time."""

    def __init__(self, steps: list[Step]) -> None:
        self._steps = [step for step in steps if step.kind is StepKind.REPLY]

    def before(self, at: int | None) -> Step | None:
        index = bisect_right(self._steps, at or 0, key=_time)
        return self._steps[index - 1] if index else None

    def after(self, at: int | None) -> Step | None:
        index = bisect_left(self._steps, at or 0, key=_time)
        return self._steps[index] if index < len(self._steps) else None


def subagent_of(turn: Row) -> str | None:
    is_delegated = turn.get("agent_mode") == "subagent" or turn.get("agent_id") not in _MAIN_AGENTS
    return text(turn["agent_id"]) if is_delegated else None


def _time(step: Step) -> int:
    return step.timestamp or 0


def _is_hidden(row: Row, content: str) -> bool:
    return bool(row["visibility"] == "rewound" or integer(row["is_meta"]) or _LOOP_ROUND.search(content))


def _is_repeat(previous: Step, message: str, at: int | None) -> bool:
    """Tells whether an error repeats the one before, as Code Agent can report one twice in a row."""
    return previous.text == message and (at or 0) - _time(previous) < 1000


def _as_text(value: object) -> str:
    return msgspec.json.encode(value).decode() if isinstance(value, dict | list) else text(value)
