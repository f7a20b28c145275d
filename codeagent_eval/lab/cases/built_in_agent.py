"""Implements a small agent, which asks a model, runs the tools that it calls, and asks again."""

import json
import threading
import time
from typing import Any

from msgspec import Struct, structs

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.base.errors import Cancelled
from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.text.formatting import dollars
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.cases.tools import TOOLS, CaseTool
from codeagent_eval.lab.cases.trial import PlayerTurn
from codeagent_eval.lab.kind import Attempt, prompt_of
from codeagent_eval.lab.loading import values
from codeagent_eval.lab.runs import Reply, Run
from codeagent_eval.llm.messages import Fault, ModelError, Prompt, ToolRequest

MAX_STEPS = 1000
MAX_SECONDS = 86_400
_OUTPUT_KEPT = 4000


class TrialLimits(Struct, frozen=True, rename="camel"):
    """Holds the limits on each trial. Only the time limit applies to the user's own agent."""

    steps: int = 40
    seconds: float = 600
    usd: float = 2

    def out_of_time(self) -> str:
        return tr("It was stopped at its limit of {n:g} s.", n=self.seconds)


def opening(run: Run, request: str) -> Prompt:
    system = resource("prompts", "case_agent.md").read_text(encoding="utf-8").strip()
    messages = [{"role": "system", "content": system}, {"role": "user", "content": request}]
    return prompt_of(run, messages, [_schema(name, tool) for name, tool in TOOLS.items()])


class BuiltInAgent:
    """Is the `Player` that lets a model work on a case with the case format's tools."""

    def __init__(self, attempt: Attempt, limits: TrialLimits) -> None:
        self._attempt = attempt
        self._limits = limits

    def __call__(self, turn: PlayerTurn) -> None:
        attempt = self._attempt
        stop = CancelToken()
        turn.model = attempt.contestant.model.model if attempt.contestant.model else ""
        turn.open()
        attempt.cancel.pass_on_to(stop)
        timer = threading.Timer(self._limits.seconds, stop.cancel)
        timer.daemon = True
        timer.start()
        try:
            turn.error = self._converse(turn, stop, time.monotonic() + self._limits.seconds)
        except Cancelled:
            attempt.cancel.check()
            turn.error = self._limits.out_of_time()
        except ModelError as error:
            if error.fault is not Fault.OVERFLOW or not attempt.replies:
                raise
            turn.error = tr("It filled the model's context.")
        finally:
            timer.cancel()

    def _converse(self, turn: PlayerTurn, stop: CancelToken, deadline: float) -> str:
        """Runs the conversation, and returns a message about the limit that ended it, if one did."""
        attempt = self._attempt
        limits = self._limits
        prompt = opening(attempt.run, turn.request)
        while True:
            stop.check()
            if sum(reply.cost_usd or 0 for reply in attempt.replies) + (attempt.most_cost(prompt) or 0) > limits.usd:
                return self._cost_limit_message()
            reply = attempt.ask(prompt, stop)
            self._add_reply(turn, reply)
            requests = reply.completion.tool_requests
            exchanges = []
            if not requests:
                return ""
            for request in requests:
                stop.check()
                if len(turn.calls) >= limits.steps:
                    return trn(
                        "It was stopped at its limit of {n} step.",
                        "It was stopped at its limit of {n} steps.",
                        limits.steps,
                    )
                exchanges.append(_run_tool(turn, request, deadline - time.monotonic()))
            message = {
                "role": "assistant",
                "content": reply.completion.text,
                "tool_calls": [call for call, _ in exchanges],
            }
            messages = [*prompt.messages, message | reply.completion.echo, *(result for _, result in exchanges)]
            prompt = structs.replace(prompt, messages=messages)

    def _cost_limit_message(self) -> str:
        limit = dollars(self._limits.usd)
        if not self._attempt.replies:
            words = tr("One call could cost more than the {limit} for a trial. Raise that, or allow fewer tokens.")
            raise ModelError(words.format(limit=limit), Fault.REQUEST_BUDGET)
        return tr("It was stopped, since another call could exceed its limit of {limit}.", limit=limit)

    def _add_reply(self, turn: PlayerTurn, reply: Reply) -> None:
        if len(turn.steps) == 1:
            turn.steps[0].timestamp = reply.started_at  # A reply from an earlier attempt is older than the request.
        turn.steps.append(self._attempt.step_of(reply, f"reply-{len(turn.steps)}"))
        turn.output = reply.completion.text[-_OUTPUT_KEPT:]


def _run_tool(turn: PlayerTurn, request: ToolRequest, seconds_left: float) -> tuple[dict[str, Any], dict[str, Any]]:
    """Runs a requested tool. Returns the call as it is sent back to the model, and the message with its result."""
    try:
        arguments = values.data(values.mapping(json.loads(request.arguments.strip() or "{}")))
    except (ValueError, RecursionError, values.InvalidValue):
        arguments = {}
        output = "The arguments are not one JSON object, or were cut off. Send them again."
        call = turn.record(request.name, {"arguments": request.arguments}, now_ms(), output, False)
    else:
        call = turn.use(request.name, arguments, seconds_left)
    call_id = request.id or call.id
    function = {"name": request.name, "arguments": json.dumps(arguments, ensure_ascii=False)}
    result = {"role": "tool", "tool_call_id": call_id, "content": call.output or "(no output)"}
    return {"id": call_id, "type": "function", "function": function} | request.echo, result


def _schema(name: str, tool: CaseTool) -> dict[str, Any]:
    properties = {
        key: {"type": argument.type, "description": argument.description} for key, argument in tool.arguments.items()
    }
    needed = [key for key, argument in tool.arguments.items() if argument.is_needed]
    parameters = {"type": "object", "properties": properties, "required": needed}
    return {"type": "function", "function": {"name": name, "description": tool.description, "parameters": parameters}}
