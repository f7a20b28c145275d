"""Builds a session from the events of a log, in the order in which they happened."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from codeagent_eval.core.model.session import (
    CallStatus,
    Session,
    Step,
    StepKind,
    Subagent,
    ToolCall,
    ToolKind,
    Usage,
)
from codeagent_eval.core.text.phrases import Words, sentences
from codeagent_eval.sources import values
from codeagent_eval.sources.reader import Reading, SourceEntry
from codeagent_eval.sources.requests import Failures
from codeagent_eval.sources.tools import make_call


class SessionBuilder:
    """Collects one agent's steps, calls and usage. A sub-agent gets a builder of its own, which the parent adopts."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.hidden_calls: list[ToolCall] = []
        self.subagents: list[Subagent] = []
        self.usage: dict[str, Usage] = {}
        """It is keyed by request, so that a request that is logged twice is paid for once."""
        self.failures = Failures()
        self.calls: dict[str, ToolCall] = {}
        """It maps the log's id of a call to the latest call with that id."""
        self._step_ids: Counter[str] = Counter()
        self._call_ids: Counter[str] = Counter()

    def add_step(self, kind: StepKind, step_id: str, at: int | None, text: str = "") -> Step:
        """Appends a step. An id that the log has used before is given a number."""
        step = Step(id=_unique(step_id, self._step_ids), kind=kind, timestamp=at, text=text)
        self.steps.append(step)
        return step

    def add_call(
        self, reply: Step, call_id: str, name: str, arguments: Any, at: int | None, kind: ToolKind | None = None
    ) -> ToolCall:
        """Adds a call to a reply. Raises `ValueError` if the arguments are nested too deeply."""
        call = make_call(_unique(call_id, self._call_ids), name, arguments, at, kind)
        reply.calls.append(call)
        self.calls[call_id] = call
        return call

    def end_call(self, call_id: str, status: CallStatus, output: str, at: int | None) -> ToolCall | None:
        """Gives a call its result and returns it. It returns `None` if the call itself is not in the log."""
        call = self.calls.get(call_id)
        if call:
            call.status = status
            call.output = output
            if at is not None and call.started_at is not None and at >= call.started_at:
                call.duration_ms = at - call.started_at
        return call

    def add_usage(self, record: Usage, reply: Step | None = None) -> None:
        """Notes what a request spent, and which reply it wrote."""
        self.usage[record.request] = record
        if reply:
            reply.request = record.request

    def rewind(self, kept_steps: int) -> None:
        """Drops the steps after the first `kept_steps`. Their calls did run, and their usage was spent."""
        self.hidden_calls += [call for step in self.steps[kept_steps:] for call in step.calls]
        del self.steps[kept_steps:]

    def adopt(self, child: "SessionBuilder", subagent_id: str, parent_call_id: str | None, task: str = "") -> None:
        """Takes in a sub-agent's calls, usage and failures. Its task is its first prompt, unless one is given."""
        calls = [call for step in child.steps for call in step.calls] + child.hidden_calls
        task = task or next((step.text for step in child.steps if step.kind is StepKind.PROMPT), "")
        self.subagents += [Subagent(id=subagent_id, parent_call_id=parent_call_id, task=task, calls=calls)]
        self.subagents += child.subagents
        for record in child.usage.values():
            record.subagent = record.subagent or subagent_id
            self.usage.setdefault(record.request, record)
        self.failures.abandon()
        for failure in child.failures.records:
            failure.subagent = failure.subagent or subagent_id
            self.failures.records.append(failure)

    def finish(
        self, entry: SourceEntry, native_id: str, warnings: Sequence[Words], title: str | None = None, **fields: Any
    ) -> Reading:
        """Returns the reading of the entry. `fields` are further fields of the `Session`, such as its project.

        With no title, the first request is used. The session's times take in those of its steps, calls and usage.
        """
        if not self.steps and not self.usage:
            return Reading(entry=entry, problem=sentences(*warnings) if warnings else None)
        session = Session(
            agent=entry.agent,
            native_id=native_id,
            path=entry.path,
            steps=self.steps,
            hidden_calls=self.hidden_calls,
            subagents=self.subagents,
            usage=list(self.usage.values()),
            failures=self.failures.records,
            warnings=list(warnings),
            **fields,
        )
        own_steps = self.steps[session.copied_steps :]
        session.title = (
            values.title(title or "") or values.title_from_request(own_steps) or values.title_from_request(self.steps)
        )
        times = [session.created_at, session.updated_at]
        times += [step.timestamp for step in self.steps]
        times += [record.timestamp for record in session.usage]
        times += [call.started_at + (call.duration_ms or 0) for call in self.calls.values() if call.started_at]
        known = [time for time in times if time is not None]
        session.created_at = min(known, default=None)
        session.updated_at = max(known, default=None)
        return Reading(entry=entry, session=session)


def _unique(wanted: str, used: Counter[str]) -> str:
    used[wanted] += 1
    return wanted if used[wanted] == 1 else _unique(f"{wanted}#{used[wanted]}", used)
