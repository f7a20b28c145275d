"""Turns each of a chat's turns into steps."""

import re
from collections import defaultdict

from codeagent_eval.core.model.session import CallStatus, RequestFailure, Step, StepKind
from codeagent_eval.sources import jsonl, values
from codeagent_eval.sources.building import SessionBuilder
from codeagent_eval.sources.copilot_chat import calls, usage
from codeagent_eval.sources.copilot_chat.records import Message, Timings, Turn, TurnState
from codeagent_eval.sources.copilot_chat.transcript import Transcript
from codeagent_eval.sources.copilot_chat.view import ShownCall, View, joined
from codeagent_eval.sources.requests import with_code

_COMMAND_PARTS = ("slash", "subcommand", "prompt")
_STACK_TRACE = re.compile(r"\n[ \t]+at ")
_STATUS = re.compile(r"(?:Request Failed|Server error): ([45]\d\d)\b")
_OPEN_STATES = (TurnState.PENDING, TurnState.NEEDS_INPUT)


class Conversation:
    """Adds turns to a session, in order."""

    def __init__(self, transcript: Transcript, damage: jsonl.Damage) -> None:
        self.builder = SessionBuilder()
        self.lacks_tokens = False
        self._transcript = transcript
        self._damage = damage
        self._waiting: list[calls.OpenCall] = []
        """When a turn reaches its limit of requests, its last calls run at the start of the next."""
        self._summaries: set[str] = set()

    def add(self, turn: Turn, *, is_paid_elsewhere: bool) -> None:
        view = View(turn, self._damage)
        model = usage.model_of(turn, view.routed_model)
        started_at, ended_at = _span(turn)
        first_step = len(self.builder.steps)
        self._add_prompt(turn, started_at)
        call_ids: dict[str, str] = {}
        if turn.metadata.tool_call_rounds:
            call_ids = self._add_rounds(turn, view)
        elif view.calls or not turn.metadata.all_summaries:  # What `/compact` shows is not the model's.
            self._add_shown_replies(turn, view)
        self._add_subagents(turn, view, call_ids)
        for summary in turn.metadata.all_summaries:
            self._add_compaction(turn, summary.text, ended_at)
        self._add_ending(turn, model, ended_at)
        if not is_paid_elsewhere:
            self._add_usage(turn, model, self.builder.steps[first_step:], ended_at or started_at)

    def _add_prompt(self, turn: Turn, at: int | None) -> None:
        message = turn.message if isinstance(turn.message, Message) else Message(text=turn.message)
        text = message.text.strip()
        if turn.is_system_initiated:
            kind = StepKind.HARNESS
        elif turn.confirmation:
            kind, text = StepKind.COMMAND, turn.confirmation
        elif text.startswith("/") and any(part.kind in _COMMAND_PARTS for part in message.parts):
            kind = StepKind.COMMAND
        else:
            kind = StepKind.PROMPT
        self.builder.add_step(kind, turn.request_id, at, text)

    def _add_rounds(self, turn: Turn, view: View) -> dict[str, str]:
        """Adds the model's own replies. Returns the ids of their calls by the ids that the view has for them."""
        rounds = turn.metadata.tool_call_rounds
        told = turn.metadata.tool_call_results
        open_calls = [call for call in self._waiting if call.logged.id in told]
        for index, logged in enumerate(rounds):
            at = values.integer(logged.timestamp) or _reply_time(turn, index, len(rounds))
            at = at and max(at, values.count(turn.timestamp))  # A fork dates its copy of a turn anew.
            thinking = joined(logged.thinking.text) if logged.thinking else ""
            if logged.response or logged.tool_calls or thinking:
                reply = self._add_reply(turn, index, at, logged.response or "", thinking)
                open_calls += [calls.add_logged(self.builder, reply, call) for call in logged.tool_calls]
            if logged.hook_context:
                self.builder.add_step(StepKind.HARNESS, f"{turn.request_id}:hook", at, logged.hook_context)
            self._add_compaction(turn, logged.summary, at)
        self._waiting, call_ids = calls.finish_logged(open_calls, told, view.calls)
        return call_ids

    def _add_shown_replies(self, turn: Turn, view: View) -> None:
        for index, shown in enumerate(view.replies):
            at = _reply_time(turn, index, len(view.replies))
            reply = self._add_reply(turn, index, at, "".join(shown.texts), "".join(shown.thinking))
            for call in shown.calls:
                is_last = shown is view.replies[-1] and call is shown.calls[-1]
                is_over = not is_last or turn.state == TurnState.COMPLETE
                calls.add_shown(self.builder, reply, call, self._transcript, is_over=is_over)

    def _add_reply(self, turn: Turn, index: int, at: int | None, text: str, thinking: str) -> Step:
        reply = self.builder.add_step(StepKind.REPLY, f"{turn.request_id}:{index}", at, text.strip())
        reply.thinking = thinking.strip()
        return reply

    def _add_subagents(self, turn: Turn, view: View, call_ids: dict[str, str]) -> None:
        by_parent: dict[str, list[ShownCall]] = defaultdict(list)
        for parent_id, call in view.subagent_calls:
            by_parent[parent_id].append(call)
        for parent_id, shown_calls in by_parent.items():
            parent = self.builder.calls.get(call_ids.get(parent_id, parent_id))
            child = SessionBuilder()
            reply = child.add_step(StepKind.REPLY, parent_id, parent.started_at if parent else None)
            for call in shown_calls:
                is_over = call is not shown_calls[-1] or (parent is not None and parent.status is CallStatus.OK)
                calls.add_shown(child, reply, call, self._transcript, is_over=is_over)
            task = parent.arguments.get("prompt") or parent.arguments.get("query") if parent else None
            call_id = parent.id if parent else None
            self.builder.adopt(child, f"{turn.request_id}:{parent_id}", call_id, values.text(task))

    def _add_compaction(self, turn: Turn, summary: str | None, at: int | None) -> None:
        if summary and summary not in self._summaries:
            self._summaries.add(summary)
            self.builder.add_step(StepKind.COMPACTION, f"{turn.request_id}:summary", at, summary)

    def _add_ending(self, turn: Turn, model: str | None, at: int | None) -> None:
        error = turn.result.error_details if turn.result else None
        step_id = f"{turn.request_id}:end"
        if turn.state == TurnState.CANCELLED or (error and "canceled" in (error.code, error.message.lower())):
            self.builder.add_step(StepKind.INTERRUPT, step_id, at)
        elif error:
            message = _STACK_TRACE.split(error.message, maxsplit=1)[0]
            step = self.builder.add_step(StepKind.ERROR, step_id, at, message)
            failure = RequestFailure(text=with_code(error.code, message), timestamp=at, model=model, step_id=step.id)
            failure.status = int(stated[1]) if (stated := _STATUS.search(message)) else None
            self.builder.failures.gave_up(failure)

    def _add_usage(self, turn: Turn, model: str | None, steps: list[Step], at: int | None) -> None:
        replies = [step for step in steps if step.kind is StepKind.REPLY]
        record = usage.turn_usage(turn, model, at)
        if record:
            self.builder.add_usage(record, replies[-1] if replies else None)
        # A turn has one request only if its one reply called no tool.
        is_whole = record and record.tokens.input and len(replies) <= 1 and not any(reply.calls for reply in replies)
        self.lacks_tokens |= bool(replies or record) and not is_whole
        for summary in turn.metadata.all_summaries:
            if spent := usage.summary_usage(summary, model, at):
                self.builder.add_usage(spent)


def is_open(turn: Turn) -> bool:
    return turn.state in _OPEN_STATES


def _span(turn: Turn) -> tuple[int | None, int | None]:
    started_at = values.integer(turn.timestamp)
    if turn.model_state and (ended_at := values.integer(turn.model_state.completed_at)):
        return started_at, ended_at
    elapsed = values.integer(turn.result.timings.total_elapsed) if turn.result else None
    return started_at, started_at + elapsed if started_at and elapsed is not None else None


def _reply_time(turn: Turn, index: int, count: int) -> int | None:
    """Returns the time of a reply that has none of its own. Only the first and the last are known."""
    started_at, ended_at = _span(turn)
    if index == count - 1 and ended_at:
        return ended_at
    waited = values.integer((turn.result.timings if turn.result else Timings()).first_progress)
    return started_at + waited if index == 0 and started_at and waited is not None else None
