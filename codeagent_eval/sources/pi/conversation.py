"""Turns one agent's messages into steps, calls and usage."""

from codeagent_eval.core.model.session import CallStatus, RequestFailure, Step, StepKind, Tokens, ToolKind, Usage
from codeagent_eval.sources import logged_costs
from codeagent_eval.sources.building import SessionBuilder
from codeagent_eval.sources.jsonl import Damage
from codeagent_eval.sources.pi import prompts, results
from codeagent_eval.sources.pi.records import Block, Content, Message, NestedCall, TokenCounts, text_of
from codeagent_eval.sources.values import count, integer, moment

_KINDS = {"find": ToolKind.SEARCH}
_KEEPS_TURN_OPEN = {"toolUse": True, "stop": False, "aborted": False}


class Conversation:
    """Takes the messages of the main agent or of a sub-agent, in the order of the log."""

    def __init__(self, damage: Damage, *, detail: bool, is_subagent: bool = False) -> None:
        self.builder = SessionBuilder()
        self.instructions = ""
        self.lacks_tokens = False
        self.is_turn_open: bool | None = None
        self.model: str | None = None
        self.provider: str | None = None
        self._damage = damage
        self._detail = detail
        self._is_subagent = is_subagent
        self._reply: Step | None = None
        self._times_calls = False
        """It is true once a result has had a duration. Such versions give one to every call that ran."""

    def add(self, key: str, at: int | None, message: Message) -> None:
        """Adds a message. Raises `ValueError` if a call's arguments are nested too deeply."""
        match message.role:
            case "assistant":
                self._add_response(key, at, message)
            case "toolResult":
                self._add_result(key, at, message)
            case "user":
                kind, text = prompts.classify(text_of(message.content))
                self.builder.add_step(kind, key, at, text)
                self.builder.failures.abandon()
                self.is_turn_open = None
            case "bashExecution":
                self.builder.add_step(StepKind.COMMAND, key, at, f"!{message.command or ''}")
            case "custom" | "hookMessage":
                self.add_extension_message(key, at, message.content, is_shown=bool(message.display))
            case "system":
                if message.sections and message.sections.project_context:
                    self.instructions = prompts.instructions(message.sections.project_context)
            case _:
                self._damage.unknown(message.role)

    def add_extension_message(self, key: str, at: int | None, content: Content, *, is_shown: bool) -> None:
        """Adds an extension's message, unless it is only hidden context for the prompt before it."""
        steps = self.builder.steps
        if is_shown or not steps or steps[-1].kind is not StepKind.PROMPT:
            self.builder.add_step(StepKind.HARNESS, key, at, text_of(content))

    def add_usage(
        self, key: str, at: int | None, counts: TokenCounts | None, model: str | None, provider: str | None
    ) -> Usage | None:
        """Notes a request's tokens and returns them. Pi writes zeros where the provider told it nothing."""
        if counts is None:
            return None
        tokens = Tokens(count(counts.input), count(counts.output), count(counts.cache_read), count(counts.cache_write))
        if not tokens.total:
            return None
        # A fork copies ids and times. An id alone has only eight digits, so it recurs in other sessions.
        record = Usage(request=f"pi:{key}@{at}", tokens=tokens, model=model, provider=provider, timestamp=at)
        record.cache_write_1h = min(count(counts.cache_write_1h), tokens.cache_write)
        record.logged_cost = logged_costs.amount(counts.cost and counts.cost.total)
        self.builder.add_usage(record)
        return record

    def _add_response(self, key: str, at: int | None, message: Message) -> None:
        self.model = message.response_model or message.model or self.model
        self.provider = message.provider or self.provider
        self.is_turn_open = _KEEPS_TURN_OPEN.get(message.stop_reason or "")
        started_at = moment(message.timestamp)
        # A sub-agent that keeps a log of its own has other entry ids there, but the same response id.
        usage = self.add_usage(message.response_id or key, started_at or at, message.usage, self.model, self.provider)
        if usage:
            usage.timestamp, usage.started_at, usage.ended_at = at, started_at, at
        blocks = [Block("text", message.content)] if isinstance(message.content, str) else message.content or []
        has_content = any(block.text or block.thinking or block.type == "toolCall" for block in blocks)
        is_complete = message.stop_reason not in ("error", "aborted")
        if not usage and (is_complete or has_content or message.response_id):
            self.lacks_tokens = True
        if message.stop_reason == "error":
            self._add_error(key, at, message.error_message or "", usage)
            return
        if is_complete or has_content:
            self.builder.failures.answered(self.model)
            reply = self._add_reply(key, at, blocks)
            reply.started_at, reply.ended_at = started_at, at
            reply.request = usage.request if usage else None
            for call in () if is_complete else reply.calls:
                call.status = CallStatus.REFUSED
        if not is_complete:
            self.builder.add_step(StepKind.INTERRUPT, key, at, message.error_message or "")

    def _add_error(self, key: str, at: int | None, text: str, usage: Usage | None) -> None:
        """Adds a failed request. Pi logs no retries as such: they are the responses before the next prompt."""
        step = self.builder.add_step(StepKind.ERROR, key, at, text)
        step.request = usage.request if usage else None
        self.builder.failures.retrying(RequestFailure(text=text, timestamp=at, model=self.model, step_id=step.id))

    def _add_reply(self, key: str, at: int | None, blocks: list[Block]) -> Step:
        reply = self._reply = self.builder.add_step(StepKind.REPLY, key, at, text_of(blocks))
        reply.thinking = "\n".join(block.thinking for block in blocks if block.thinking)
        for index, block in enumerate(blocks):
            if block.type == "toolCall":
                self._add_call(reply, block.id or f"{key}:{index}", block.name or "unknown", block.arguments, at)
        return reply

    def _add_call(self, reply: Step, call_id: str, name: str, arguments: object, at: int | None) -> None:
        if name == "edit":
            arguments = results.with_listed_edits(arguments)
        self.builder.add_call(reply, call_id, name, arguments, at, _KINDS.get(name))

    def _add_result(self, key: str, at: int | None, message: Message) -> None:
        output = text_of(message.content)
        duration = integer(message.duration_ms)
        never_ran = self._times_calls and duration is None
        self._times_calls |= duration is not None
        status = results.status_of_error(output, never_ran=never_ran) if message.is_error else CallStatus.OK
        call = self.builder.end_call(message.tool_call_id or "", status, output, at)
        is_delegated = call is not None and call.kind is ToolKind.DELEGATE and not self._is_subagent
        runs = [run for run in results.subagent_runs(message.details) if run.messages] if is_delegated else []
        if not runs:  # The tool's usage would be the sum of its sub-agents' requests.
            self.add_usage(key, at, message.usage, None, None)
        if call is None:
            return
        if duration is not None:
            call.duration_ms = duration
        if self._detail and call.kind is ToolKind.EDIT and status is CallStatus.OK:
            call.reports = results.edit_reports(call, message.details)
        for number, run in enumerate(runs, 1):
            self._add_subagent(f"{key}-{number}", call.id, run)
        for nested in message.nested_calls.calls if message.nested_calls else ():
            self._add_nested_call(nested, call.started_at)

    def _add_nested_call(self, nested: NestedCall, started_at: int | None) -> None:
        assert self._reply
        self._add_call(self._reply, nested.id, nested.name, nested.arguments, started_at)
        call = self._reply.calls[-1]
        call.output = nested.error or ""
        call.duration_ms = integer(nested.duration_ms)
        if nested.status == "ok":
            call.status = CallStatus.OK
        elif nested.status == "error":
            call.status = results.status_of_error(call.output, never_ran=False)

    def _add_subagent(self, subagent_id: str, parent_call_id: str, run: results.SubagentRun) -> None:
        child = Conversation(self._damage, detail=self._detail, is_subagent=True)
        for index, message in enumerate(run.messages):
            at = moment(message.timestamp)
            if at is not None and message.role == "assistant":
                at += count(message.duration_ms)
            child.add(f"{subagent_id}-{index}", at, message)
        self.builder.adopt(child.builder, subagent_id, parent_call_id, run.task)
        self.lacks_tokens |= child.lacks_tokens
