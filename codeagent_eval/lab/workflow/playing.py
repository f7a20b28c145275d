"""Plays one test as a conversation, and records it as the steps of a session."""

from collections.abc import Callable
from typing import Any

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.session import CallStatus, Step, StepKind, ToolCall, ToolKind
from codeagent_eval.core.text.cleaning import clip_middle
from codeagent_eval.core.text.phrases import english
from codeagent_eval.core.text.thinking import without_thinking
from codeagent_eval.lab.kind import Attempt, prompt_of, request_step
from codeagent_eval.lab.runs import TrialOutcome, TrialStatus
from codeagent_eval.lab.workflow import moves
from codeagent_eval.lab.workflow.baseline import BaselinePlayer
from codeagent_eval.lab.workflow.game import Ending, Game, GameResponse
from codeagent_eval.llm.messages import Completion, Fault, ModelError

LONGEST_ECHO = 4000
"""Later prompts repeat at most this many characters of a reply."""
Messages = list[dict[str, Any]]
Player = Callable[[Messages, str], Step | Ending]
"""A player takes the conversation and an id for its reply. It returns the reply, or why it cannot go on."""


def opening(system: str, request: str) -> Messages:
    return [{"role": "system", "content": system}, {"role": "user", "content": request}]


def converse(game: Game, player: Player, messages: Messages, steps: list[Step]) -> None:
    """Plays the game to its end, and appends each message to `steps`. Raises `ModelError`."""
    steps.append(request_step(messages[-1]["content"]))
    while not game.history.ending:
        step = player(messages, f"reply-{len(steps)}")
        if isinstance(step, Ending):
            game.history.ending = step
            return
        if len(steps) == 1:
            steps[0].timestamp = step.started_at  # which is earlier, if the reply was kept from another attempt
        reply = without_thinking(step.text).strip()
        answer = game.answer(reply)
        step.calls = _calls(step, answer)
        steps.append(step)
        if not (step.calls or game.history.ending):
            steps.append(Step(id=f"{step.id}-answer", kind=StepKind.PROMPT, timestamp=step.ended_at, text=answer.text))
        echo = clip_middle(reply, LONGEST_ECHO) or "(nothing)"  # some providers refuse an empty message
        messages = [*messages, {"role": "assistant", "content": echo}, {"role": "user", "content": answer.text}]


def conclude(steps: list[Step], outcome: TrialOutcome) -> None:
    """Appends the verdict as a tool call. The call is named after the Lab, since the player did not make it."""
    verdict = ToolCall(
        id="verdict",
        name="lab_verdict",
        kind=ToolKind.SHELL,
        command="run_tests workflow",
        status=CallStatus.OK if outcome.status is TrialStatus.PASSED else CallStatus.FAILED,
        output=f"{outcome.title}. {english(outcome.why)}",
        started_at=now_ms(),
        duration_ms=0,
        ends_turn=True,
    )
    next(step for step in reversed(steps) if step.kind is StepKind.REPLY).calls.append(verdict)


def model_player(attempt: Attempt) -> Player:
    def play(messages: Messages, step_id: str) -> Step | Ending:
        attempt.cancel.check()
        try:
            reply = attempt.ask(prompt_of(attempt.run, messages))
        except ModelError as error:
            if error.fault is Fault.OVERFLOW and attempt.replies:
                return Ending.CONTEXT
            raise
        step = attempt.step_of(reply, step_id)
        step.text = _with_tags(reply.completion)
        return step

    return play


def baseline_player(baseline: BaselinePlayer, game: Game) -> Player:
    def play(_: Messages, step_id: str) -> Step | Ending:
        if (text := baseline.reply(game.history)) is None:
            return Ending.GAVE_UP
        now = now_ms()
        return Step(id=step_id, kind=StepKind.REPLY, timestamp=now, text=text, started_at=now, ended_at=now)

    return play


def _with_tags(completion: Completion) -> str:
    """Returns the reply's text with its `<tool_call>` tags, which some servers turn into native tool calls."""
    calls = (moves.tagged(moves.CALL, f"{request.name} {request.arguments}") for request in completion.tool_requests)
    return "\n".join(filter(None, [completion.text, *calls]))


def _calls(step: Step, answer: GameResponse) -> list[ToolCall]:
    results = [(tag, ToolKind.SEARCH, {"query": text}, found, True) for tag, text, found in answer.lookups]
    if call := answer.call:
        results.append((call.tool, ToolKind.OTHER, call.arguments, call.output, call.has_worked))
    return [
        ToolCall(
            id=f"{step.id}-{n}",
            name=name,
            kind=kind,
            arguments=arguments,
            output=output,
            status=CallStatus.OK if has_worked else CallStatus.FAILED,
            started_at=step.ended_at,
            duration_ms=0,
        )
        for n, (name, kind, arguments, output, has_worked) in enumerate(results, 1)
    ]
