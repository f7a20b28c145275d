"""Builds a session's steps from the messages that its journal ends with."""

from msgspec import structs

from codeagent_eval.core.model.session import Step, StepKind, ToolCall, ToolKind
from codeagent_eval.sources.gemini import prompts, results
from codeagent_eval.sources.gemini.journal import Journal
from codeagent_eval.sources.gemini.records import Call, Message, Part, parts_of, text_of
from codeagent_eval.sources.tools import make_call
from codeagent_eval.sources.values import integer, moment

# Gemini CLI writes these in the model's name.
_AFTER_SUMMARY = "Got it. Thanks for the additional context!"
_SCRIPTED = (_AFTER_SUMMARY, "Got it. Thanks for the context!")
_INTERRUPTS = ("Request cancelled.", "User cancelled the request.")


class Conversation:
    """Builds the steps of a replayed journal. Calls that ran but are in no step go in `hidden_calls`."""

    def __init__(self, journal: Journal, request_prefix: str) -> None:
        self._journal = journal
        self._request_prefix = request_prefix
        self._shown: set[str | None] = set()
        self._responses = {
            part.function_response.id: part
            for message in journal.conversation.values()
            for part in parts_of(message.content)
            if part.function_response and part.function_response.id
        }
        self._request: Message | None = None
        self.steps: list[Step] = []
        for key, message in journal.conversation.items():
            self._add(key, message)
        self.hidden_calls = self._tool_calls([call for key, call in journal.calls.items() if key not in self._shown])

    def _add(self, key: str, message: Message) -> None:
        if message.type == "gemini":
            self._add_reply(key, message)
            return
        classified = self._classify(message) if message.type == "user" else _notice(message)
        if classified:
            kind, text = classified
            self.steps.append(Step(id=key, kind=kind, timestamp=moment(message.timestamp), text=text))

    def _classify(self, message: Message) -> tuple[StepKind, str] | None:
        typed = prompts.classify(message)
        if typed and typed[0] in (StepKind.PROMPT, StepKind.COMMAND):
            if self._request and (feedback := prompts.continuation(message, self._request)):
                return StepKind.HARNESS, feedback
            self._request = message
        return typed

    def _add_reply(self, key: str, message: Message) -> None:
        parts = parts_of(message.content)
        at = moment(message.timestamp)
        has_usage = key in self._journal.with_usage
        text = text_of(parts)
        if text in _SCRIPTED and not has_usage:
            if text == _AFTER_SUMMARY and self.steps and self.steps[-1].kind is StepKind.PROMPT:
                # The model writes the summary, and does not always keep to the tags.
                self.steps[-1].kind = StepKind.COMPACTION
                self.steps[-1].text = ""
            return
        calls = message.tool_calls or self._calls_in(key, parts)
        self._shown.update(call.id for call in calls)
        step = Step(id=key, kind=StepKind.REPLY, timestamp=at, text=text, thinking=_thinking(message, parts))
        step.calls = self._tool_calls(calls, at)
        step.request = self._request_prefix + key if has_usage else None
        self.steps.append(step)

    def _calls_in(self, key: str, parts: list[Part]) -> list[Call]:
        """Returns the calls in a message's parts.

        The turns that a compression keeps come back in that form, under new ids.
        """
        asked = [part.function_call for part in parts if part.function_call]
        return [
            self._journal.calls.get(call.id or "") or Call(call.id or f"{key}:{index}", call.name, call.args)
            for index, call in enumerate(asked)
        ]

    def _tool_calls(self, calls: list[Call], started_at: int | None = None) -> list[ToolCall]:
        """Converts and times a message's calls.

        Those that ended together ran together, and older versions add later rounds to the same message.
        """
        found = []
        last_end = None
        for call in calls:
            ended_at = moment(call.timestamp)
            if started_at and last_end and ended_at and ended_at > last_end:
                started_at = last_end
            last_end = ended_at
            try:
                found.append(self._tool_call(call, started_at, ended_at))
            except ValueError:
                self._journal.bad_messages += 1
        return found

    def _tool_call(self, call: Call, started_at: int | None, ended_at: int | None) -> ToolCall:
        kind = ToolKind.DELEGATE if call.agent_id else None  # a sub-agent's tool may be named after it
        tool_call = make_call(call.id or "", call.name or "unknown", call.args, started_at, kind)
        if not call.result and tool_call.id in self._responses:
            call = structs.replace(call, result=self._responses[tool_call.id])
        tool_call.status, tool_call.output = results.outcome(call, tool_call.kind)
        if call.result and started_at and ended_at and ended_at >= started_at:
            tool_call.duration_ms = ended_at - started_at
        if (
            tool_call.arguments.get("allow_multiple")
            or (integer(tool_call.arguments.get("expected_replacements")) or 1) > 1
        ):
            tool_call.replacements = tuple(
                structs.replace(replacement, everywhere=True) for replacement in tool_call.replacements
            )
        return tool_call


def _notice(message: Message) -> tuple[StepKind, str] | None:
    text = text_of(parts_of(message.content)).strip()
    if message.type == "error":
        return StepKind.ERROR, text
    return (StepKind.INTERRUPT, text) if message.type == "info" and text in _INTERRUPTS else None


def _thinking(message: Message, parts: list[Part]) -> str:
    """Returns a message's reasoning once, though a resumed session repeats it as parts."""
    thoughts = [
        thought if isinstance(thought, str) else ": ".join(filter(None, (thought.subject, thought.description)))
        for thought in message.thoughts or ()
    ]
    return "\n".join(thoughts or (part.text for part in parts if part.thought and part.text))
