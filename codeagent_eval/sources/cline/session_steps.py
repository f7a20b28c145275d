"""Turns the messages of one agent of a session into steps and usage."""

from collections.abc import Iterable

from codeagent_eval.core.model.session import CallStatus, RequestFailure, Step, StepKind, Tokens, Usage
from codeagent_eval.sources import logged_costs, values
from codeagent_eval.sources.building import SessionBuilder
from codeagent_eval.sources.cline import session_prompts
from codeagent_eval.sources.cline.records import Block, Message, Metrics, ModelInfo
from codeagent_eval.sources.cline.session_calls import SessionCalls
from codeagent_eval.sources.cline.sums import shares_of
from codeagent_eval.sources.jsonl import Damage

_CLOSED_BY_THE_USER = "The app running this task disconnected"
_PLACEHOLDER = "ERROR: EMPTY CONTENT"


class SessionSteps:
    """Fills a builder from messages, given in the order of their file."""

    def __init__(self, native_id: str, damage: Damage) -> None:
        self.builder = SessionBuilder()
        self._native_id = native_id
        self._damage = damage
        self._calls = SessionCalls(self.builder)
        self._asked_at: int | None = None
        self._awaits_metrics = False
        self._has_unlogged_request = False

    @property
    def lacks_tokens(self) -> bool:
        """Tells whether usage is missing. By the contract, a turn's last reply may hold that of all its replies."""
        return self._awaits_metrics or self._has_unlogged_request

    def add(self, messages: Iterable[Message]) -> None:
        for message in messages:
            at = values.moment(message.ts)
            step_id = message.id or f"message-{len(self.builder.steps)}"
            if (message.metadata or {}).get("displayRole") == "error":
                self._add_error(message, step_id, at)
            elif message.role == "assistant":
                self._add_reply(message, step_id, at)
            elif message.role == "user":
                self._add_user_message(message, step_id, at)

    def _add_user_message(self, message: Message, step_id: str, at: int | None) -> None:
        self._asked_at = at
        for block in message.blocks:
            if block.type != "tool_result":
                continue
            self._calls.end(block, at)
            call = self.builder.calls.get(block.tool_use_id)
            if call and call.status is CallStatus.REFUSED and (feedback := session_prompts.feedback_in(call.output)):
                self.builder.add_step(StepKind.PROMPT, step_id, at, feedback)
        if classified := session_prompts.classify(message):
            kind, text = classified
            self.builder.add_step(kind, step_id, at, text)
            if kind is StepKind.COMPACTION and (message.metadata or {}).get("kind") == "compaction_summary":
                self._has_unlogged_request = True  # A model wrote the summary.
            elif kind is StepKind.PROMPT:
                self._has_unlogged_request |= self._awaits_metrics
                self._awaits_metrics = False

    def _add_error(self, message: Message, step_id: str, at: int | None) -> None:
        if message.text.startswith(_CLOSED_BY_THE_USER):
            self.builder.add_step(StepKind.INTERRUPT, step_id, at, message.text)
            return
        step = self.builder.add_step(StepKind.ERROR, step_id, at, message.text)
        model = message.model_info.id if message.model_info else None
        self.builder.failures.gave_up(RequestFailure(text=step.text, timestamp=at, model=model, step_id=step.id))

    def _add_reply(self, message: Message, step_id: str, at: int | None) -> None:
        reply = self.builder.add_step(StepKind.REPLY, step_id, at, message.text.removeprefix(_PLACEHOLDER))
        reply.thinking = message.thinking
        reply.started_at, reply.ended_at = self._asked_at, at
        self._asked_at = None
        for block in message.blocks:
            if block.type == "tool_use":
                self._add_call(reply, block)
        self._add_usage(message, reply)

    def _add_usage(self, message: Message, reply: Step) -> None:
        metrics = message.metrics or Metrics()
        tokens = _tokens(metrics)
        is_sum_of_turn = self._awaits_metrics
        self._awaits_metrics = not tokens.total
        if not tokens.total:
            return
        at = reply.timestamp
        model = message.model_info or ModelInfo()
        # A fork and a restored checkpoint copy messages with their ids and times.
        request = f"cline/{message.id}/{at}" if message.id and at else f"cline:{self._native_id}/{reply.id}"
        record = Usage(
            request=request,
            tokens=tokens,
            model=model.id,
            provider=model.provider,
            timestamp=at,
            logged_cost=logged_costs.amount(metrics.cost),
            started_at=reply.started_at,
            ended_at=at,
            is_start_inferred=True,
        )
        for share in shares_of(record) if is_sum_of_turn else [record]:
            self.builder.add_usage(share)
        reply.request = request

    def _add_call(self, reply: Step, block: Block) -> None:
        summary = values.mapping(block.input).get("summary")
        if block.name == "submit_and_exit" and isinstance(summary, str):
            reply.text = f"{reply.text}\n\n{summary}".strip()  # It is how the agent answers in an unattended run.
            return
        try:
            self._calls.add(reply, block)
        except ValueError:
            self._damage.unknown(block.type)


def _tokens(metrics: Metrics) -> Tokens:
    """Separates the cached tokens, which Cline counts within the input."""
    prompt = values.count(metrics.input_tokens)
    read = values.count(metrics.cache_read_tokens)
    written = values.count(metrics.cache_write_tokens)
    uncached = prompt - read - written
    return Tokens(uncached if uncached >= 0 else prompt, values.count(metrics.output_tokens), read, written)
