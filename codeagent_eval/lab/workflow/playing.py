"""Plays one test as a conversation, and tells it as a session."""

from collections.abc import Callable
from typing import Any

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.session import CallStatus, Step, StepKind, ToolCall, ToolKind
from codeagent_eval.core.text.cleaning import clip_middle
from codeagent_eval.core.text.phrases import english
from codeagent_eval.lab.evaluators.replies import without_thoughts
from codeagent_eval.lab.kind import Attempt, prompt_of, request_step
from codeagent_eval.lab.runs import TrialOutcome, TrialStatus
from codeagent_eval.lab.workflow import moves
from codeagent_eval.lab.workflow.baseline import BaselinePlayer
from codeagent_eval.lab.workflow.game import Ending, Game, GameResponse
from codeagent_eval.llm.messages import Completion, Fault, ModelError

LONGEST_ECHO = 4000
"""Of a reply, in characters, as later prompts repeat it."""
Messages = list[dict[str, Any]]
Player = Callable[[Messages, str], Step | Ending]
"""Takes the conversation, and an id for its reply."""


def opening(system: str, request: str) -> Messages:
    return [{"role": "system", "content": system}, {"role": "user", "content": request}]


def converse(game: Game, player: Player, messages: Messages, steps: list[Step]) -> None:
    """Adds to `steps`. Raises `ModelError`."""
    steps.append(request_step(messages[-1]["content"]))
    while not game.history.ending:
        step = player(messages, f"reply-{len(steps)}")
        if isinstance(step, Ending):
            game.history.ending = step
            return
        if len(steps) == 1:
            steps[0].timestamp = step.started_at  # which is earlier, if the reply was kept from another attempt
        said = without_thoughts(step.text).strip()
        answer = game.answer(said)
        step.calls = _calls(step, answer)
        steps.append(step)
        if not (step.calls or game.history.ending):
            steps.append(Step(id=f"{step.id}-answer", kind=StepKind.PROMPT, timestamp=step.ended_at, text=answer.text))
        echo = clip_middle(said, LONGEST_ECHO) or "(nothing)"  # some providers refuse an empty message
        messages = [*messages, {"role": "assistant", "content": echo}, {"role": "user", "content": answer.text}]


def conclude(steps: list[Step], outcome: TrialOutcome) -> None:
    """With the verdict, named for the Lab, since the player did not ask for it."""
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
    next(each for each in reversed(steps) if each.kind is StepKind.REPLY).calls.append(verdict)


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


def obedient_player(obedient: BaselinePlayer, game: Game) -> Player:
    def play(_: Messages, step_id: str) -> Step | Ending:
        if (text := obedient.reply(game.history)) is None:
            return Ending.GAVE_UP
        now = now_ms()
        return Step(id=step_id, kind=StepKind.REPLY, timestamp=now, text=text, started_at=now, ended_at=now)

    return play


def _with_tags(completion: Completion) -> str:
    """Some servers take a `<tool_call>` out of the text, and send it as the protocol's own."""
    calls = (moves.tagged(moves.CALL, f"{each.name} {each.arguments}") for each in completion.tool_requests)
    return "\n".join(filter(None, [completion.text, *calls]))


def _calls(step: Step, answer: GameResponse) -> list[ToolCall]:
    done = [(tag, ToolKind.SEARCH, {"query": text}, found, True) for tag, text, found in answer.lookups]
    if call := answer.call:
        done.append((call.tool, ToolKind.OTHER, call.arguments, call.output, call.has_worked))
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
        for n, (name, kind, arguments, output, has_worked) in enumerate(done, 1)
    ]
