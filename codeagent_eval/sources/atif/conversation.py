"""Builds one agent's steps from its records."""

from collections import Counter
from typing import Any

from codeagent_eval.core.model.session import RequestFailure, Step, StepKind, ToolCall
from codeagent_eval.sources.atif import prompts
from codeagent_eval.sources.atif.calls import call_of, calls_in_message, mark_closing
from codeagent_eval.sources.atif.records import Record, Result, text_of
from codeagent_eval.sources.atif.results import finish_call, is_command_result
from codeagent_eval.sources.requests import Failures
from codeagent_eval.sources.values import moment, text

_KINDS_BY_NAME = {kind.value: kind for kind in StepKind}


class Conversation:
    """Builds the steps of the main agent, or of one sub-agent, as its records are added in order."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.copied_steps = 0
        self._numbers = Counter[str]()
        self.failures = Failures()
        self._latest: dict[str, ToolCall] = {}
        """It holds the latest call with each id, because some harnesses restart their numbering in each step."""
        self._waiting: dict[int, ToolCall] = {}
        """These are the last reply's calls that have no result, by identity."""
        self._extras: dict[int, list[dict[str, Any]]] = {}

    @property
    def calls(self) -> list[ToolCall]:
        return [call for step in self.steps for call in step.calls]

    def add(self, record: Record, request: str | None = None) -> None:
        exported_kind = _KINDS_BY_NAME.get(str(record.ours.get("kind")))
        if record.is_copied_context and not exported_kind:  # only a fork that we exported keeps its history
            return
        message = text_of(record.message)
        results = record.results
        steps_before = len(self.steps)
        if exported_kind is StepKind.REPLY or (record.source == "agent" and not exported_kind):
            self._add_reply(record, message, request, is_ours=bool(exported_kind))
        elif exported_kind:
            self._append(record, exported_kind, message)
        elif record.source == "user" and not record.is_compaction:
            if is_command_result(message) and self.steps:
                results = [Result(content=message)]
            else:
                self._add_user(record)
        if record.is_compaction and not exported_kind:
            self._append(record, StepKind.COMPACTION, "")
            self._waiting.clear()
        if record.is_copied_context:
            self.copied_steps = len(self.steps)
        if len(self.steps) > steps_before:
            self._note_failure(record, self.steps[steps_before])
        self._add_results(results)

    def _note_failure(self, record: Record, step: Step) -> None:
        """Tracks failed requests, which ATIF has no field for.

        Our export has error steps, and Harbor keeps Claude Code's last error.
        """
        if step.kind is StepKind.ERROR:
            self.failures.retrying(RequestFailure(text=step.text, timestamp=step.timestamp, step_id=step.id))
        elif step.kind is not StepKind.REPLY:
            self.failures.abandon()
        elif record.model_name == "<synthetic>" and step.text.startswith("API Error"):
            self.failures.gave_up(RequestFailure(text=step.text, timestamp=step.timestamp, step_id=step.id))
        else:
            self.failures.answered(record.model_name)

    def _add_user(self, record: Record) -> None:
        if classified := prompts.classify(record):
            kind, message = classified
            self._append(record, kind, message)
            if kind is not StepKind.HARNESS:
                self._waiting.clear()

    def _add_reply(self, record: Record, message: str, request: str | None, *, is_ours: bool) -> None:
        step = self._append(record, StepKind.REPLY, message)
        step.thinking = text_of(record.reasoning_content)
        step.request = request
        raw_calls = record.tool_calls or (calls_in_message(message) if record.results and not is_ours else [])
        self._waiting.clear()
        for number, raw in enumerate(raw_calls, 1):
            call = call_of(raw, f"{step.id}-call-{number}", step.timestamp)
            step.calls.append(call)
            self._latest[call.id] = self._waiting[id(call)] = call
            # A flag on a step with several calls does not say which one it is about.
            self._extras[id(call)] = [raw.extras, record.extras] if len(raw_calls) == 1 else [raw.extras]
        mark_closing(message, step.calls)

    def _add_results(self, results: list[Result]) -> None:
        """Gives each result to the call that it names.

        Those that name none are matched to the waiting calls in order.
        """
        linked: dict[str, list[Result]] = {}
        unlinked = []
        for result in results:
            if (call_id := text(result.source_call_id)) in self._latest:
                linked.setdefault(call_id, []).append(result)
            elif not call_id and result.content is not None:
                unlinked.append(result)
        for call_id, own in linked.items():
            self._finish(self._latest[call_id], own)
        waiting = list(self._waiting.values())
        if len(unlinked) == len(waiting):
            for call, result in zip(waiting, unlinked, strict=True):
                self._finish(call, [result])
        elif unlinked and len(waiting) == 1:
            self._finish(waiting[0], unlinked)
        elif unlinked and waiting:  # one screen after several commands, which says nothing sure of any of them
            waiting[-1].output = _joined(unlinked)
            self._waiting.clear()

    def _finish(self, call: ToolCall, results: list[Result]) -> None:
        self._waiting.pop(id(call), None)
        finish_call(call, _joined(results), [*(result.extras for result in results), *self._extras[id(call)]])

    def _append(self, record: Record, kind: StepKind, message: str) -> Step:
        # Automatic messages are numbered apart, so the ids of other steps do not depend on which are recognised.
        series = "harness" if kind is StepKind.HARNESS else "step"
        self._numbers[series] += 1
        step = Step(id=f"{series}-{self._numbers[series]}", kind=kind, timestamp=moment(record.timestamp), text=message)
        self.steps.append(step)
        return step


def _joined(results: list[Result]) -> str:
    return "\n".join(filter(None, (text_of(result.content) for result in results)))
