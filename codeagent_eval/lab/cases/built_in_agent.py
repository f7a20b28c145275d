"""A small agent: it asks a model, runs the tools that the model calls for, and asks again."""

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

MOST_STEPS, MOST_SECONDS, _LAST_WORDS = 1000, 86_400, 4000


class TrialLimits(Struct, frozen=True, rename="camel"):
    """For each trial. An agent of the user's own is held only to the time."""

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
    def __init__(self, attempt: Attempt, allowance: TrialLimits) -> None:
        self._attempt, self._allowance = attempt, allowance

    def __call__(self, turn: PlayerTurn) -> None:
        attempt, stop = self._attempt, CancelToken()
        turn.model = attempt.contestant.model.model if attempt.contestant.model else ""
        turn.open()
        attempt.cancel.pass_on_to(stop)
        timer = threading.Timer(self._allowance.seconds, stop.cancel)
        timer.daemon = True
        timer.start()
        try:
            turn.error = self._converse(turn, stop, time.monotonic() + self._allowance.seconds)
        except Cancelled:
            attempt.cancel.check()
            turn.error = self._allowance.out_of_time()
        except ModelError as error:
            if error.fault is not Fault.OVERFLOW or not attempt.replies:
                raise
            turn.error = tr("It filled the model's context.")
        finally:
            timer.cancel()

    def _converse(self, turn: PlayerTurn, stop: CancelToken, deadline: float) -> str:
        """Returns the limit that ended it, if one did."""
        attempt, allowance = self._attempt, self._allowance
        prompt = opening(attempt.run, turn.request)
        while True:
            stop.check()
            if sum(each.cost_usd or 0 for each in attempt.replies) + (attempt.most_cost(prompt) or 0) > allowance.usd:
                return self._too_dear()
            reply = attempt.ask(prompt, stop)
            self._note(turn, reply)
            requests, said = reply.completion.tool_requests, []
            if not requests:
                return ""
            for request in requests:
                stop.check()
                if len(turn.calls) >= allowance.steps:
                    return trn(
                        "It was stopped at its limit of {n} step.",
                        "It was stopped at its limit of {n} steps.",
                        allowance.steps,
                    )
                said.append(_answer(turn, request, deadline - time.monotonic()))
            message = {"role": "assistant", "content": reply.completion.text, "tool_calls": [each for each, _ in said]}
            messages = [*prompt.messages, message | reply.completion.echo, *(each for _, each in said)]
            prompt = structs.replace(prompt, messages=messages)

    def _too_dear(self) -> str:
        limit = dollars(self._allowance.usd)
        if not self._attempt.replies:
            words = tr("One call could cost more than the {limit} for a trial. Raise that, or allow fewer tokens.")
            raise ModelError(words.format(limit=limit), Fault.TOO_DEAR)
        return tr("It was stopped, since another call could pass its limit of {limit}.", limit=limit)

    def _note(self, turn: PlayerTurn, reply: Reply) -> None:
        if len(turn.steps) == 1:
            turn.steps[0].timestamp = reply.started_at  # which is earlier, if the reply was kept from another attempt
        turn.steps.append(self._attempt.step_of(reply, f"reply-{len(turn.steps)}"))
        turn.output = reply.completion.text[-_LAST_WORDS:]


def _answer(turn: PlayerTurn, request: ToolRequest, seconds_left: float) -> tuple[dict[str, Any], dict[str, Any]]:
    """The call as it is sent back, and its result."""
    try:
        arguments = values.data(values.mapping(json.loads(request.arguments.strip() or "{}")))
    except (ValueError, RecursionError, values.InvalidValue):
        arguments, output = {}, "The arguments are not one JSON object, or were cut off. Send them again."
        call = turn.record(request.name, {"arguments": request.arguments}, now_ms(), output, False)
    else:
        call = turn.use(request.name, arguments, seconds_left)
    call_id, function = (
        request.id or call.id,
        {"name": request.name, "arguments": json.dumps(arguments, ensure_ascii=False)},
    )
    result = {"role": "tool", "tool_call_id": call_id, "content": call.output or "(no output)"}
    return {"id": call_id, "type": "function", "function": function} | request.echo, result


def _schema(name: str, tool: CaseTool) -> dict[str, Any]:
    properties = {key: {"type": each.type, "description": each.description} for key, each in tool.arguments.items()}
    needed = [key for key, each in tool.arguments.items() if each.is_needed]
    parameters = {"type": "object", "properties": properties, "required": needed}
    return {"type": "function", "function": {"name": name, "description": tool.description, "parameters": parameters}}
