"""Applies the rules of one test: it answers each reply, simulates the tools, and records what happened."""

from collections import Counter
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from codeagent_eval.lab.workflow import chances, moves, prompts
from codeagent_eval.lab.workflow.moves import PlayerMove, RequestedCall
from codeagent_eval.lab.workflow.problems import WorkflowProblem
from codeagent_eval.lab.workflow.seeded_random import SeededRandom
from codeagent_eval.lab.workflow.toolbox import WorkflowToolbox
from codeagent_eval.lab.workflow.tools import Json, WorkflowTool


class FailureCause(StrEnum):
    """Says why a call failed. The error code does not, since it is drawn at random."""

    LUCK = "luck"
    PARAMETERS = "parameters"
    UNKNOWN_TOOL = "unknown_tool"


class Ending(StrEnum):
    """Says why a test ended."""

    COMPLETED = "completed"
    GAVE_UP = "gave_up"
    TURNS = "turns"
    FAILURES = "failures"
    REPEATS = "repeats"
    FORMAT = "format"
    CONTEXT = "context"


class GameCall(Struct, frozen=True, kw_only=True, rename="camel"):
    """Records one tool call and its result."""

    turn: int
    tool: str
    arguments: Json
    output: str
    cause: FailureCause | None = None
    error: str | None = None
    chance: float | None = None
    """This is `None` if the call was refused before any random draw."""
    unmet: list[str] = []
    """These dependencies had not yet succeeded."""

    @property
    def has_worked(self) -> bool:
        return self.cause is None


class GameHistory(Struct, kw_only=True, rename="camel"):
    """Records the course of one test. Scores and diagnoses are computed from it."""

    calls: list[GameCall] = []
    turns: int = 0
    helps: int = 0
    """It counts the malformed replies that got format help."""
    has_announced: bool = False
    ending: Ending | None = None

    @property
    def successes(self) -> list[str]:
        return [call.tool for call in self.calls if call.has_worked]


class GameResponse(NamedTuple):
    """Holds the game's answer to one reply."""

    text: str
    lookups: tuple[tuple[str, str, str], ...] = ()
    """Each lookup is a tag, its text and what was found."""
    call: GameCall | None = None


class Game:
    """Runs one test. Pass each of the player's replies to `answer`, until `history.ending` is set."""

    def __init__(self, toolbox: WorkflowToolbox, problem: WorkflowProblem, turns: int) -> None:
        self._toolbox = toolbox
        self._problem = problem
        self._turns = turns
        self._random = SeededRandom(*problem.setting.task, "calls")
        self._draws = Counter[str]()
        self.history = GameHistory()

    def answer(self, reply: str) -> GameResponse:
        history = self.history
        move = moves.read(reply, self._toolbox.tools)
        is_done = {*self._problem.task.required} <= {*history.successes}
        is_over = is_done and not move.lookups and moves.mentions_completion(reply)
        if move.fault and not is_over:
            # Help takes no turn, or it could change the outcome. It has an allowance of its own.
            history.helps += 1
            history.ending = Ending.FORMAT if history.helps >= self._turns else None
            return GameResponse(prompts.HELP.format(why=move.fault))
        history.turns += 1
        if is_over:
            history.has_announced = True
            history.ending = Ending.COMPLETED
            return GameResponse("")
        return self._take_turn(move)

    def _take_turn(self, move: PlayerMove) -> GameResponse:
        history = self.history
        lookups = tuple((tag, text, self._look_up(tag, text)) for tag, text in move.lookups)
        paragraphs = [f"{tag} {text[:80]!r}:\n{result}" for tag, text, result in lookups]
        call = None
        if move.call:
            call = self._call(move.call)
            history.calls.append(call)
            paragraphs.append(f"{call.tool} {'succeeded' if call.has_worked else 'failed'}. {call.output}".strip())
        history.has_announced = not (move.call or lookups)  # further work withdraws an earlier announcement
        if history.has_announced:
            paragraphs.append(prompts.NOT_FINISHED)
        history.ending = self._ending()
        if move.has_more:
            paragraphs.append(prompts.NOT_RUN)
        paragraphs.append(f"Turns left: {self._turns - history.turns}.")
        return GameResponse("\n\n".join(paragraphs), lookups, call)

    def _look_up(self, tag: str, text: str) -> str:
        toolbox = self._toolbox
        if tag == moves.SEARCH:
            return prompts.found([toolbox.tools[name] for name in toolbox.index.search(text)[: prompts.FOUND_AT_ONCE]])
        tool = toolbox.named(text.strip("\"'`"))
        return prompts.details(tool) if tool else self._unknown(text)

    def _unknown(self, name: str) -> str:
        return prompts.no_such_tool(name, self._toolbox.index.search(name)[:3])

    def _call(self, request: RequestedCall) -> GameCall:
        turn = self.history.turns
        arguments = request.arguments
        tool = self._toolbox.named(request.tool)
        if tool is None:
            name = request.tool[:128]
            output = self._unknown(request.tool)
            return GameCall(turn=turn, tool=name, arguments=arguments, output=output, cause=FailureCause.UNKNOWN_TOOL)
        if refusal := self._toolbox.validation_error(tool.name, arguments, self._problem.task.arguments.get(tool.name)):
            code = "INVALID_INPUT"
            cause = FailureCause.PARAMETERS
            return GameCall(
                turn=turn, tool=tool.name, arguments=arguments, output=f"{code}: {refusal}", cause=cause, error=code
            )
        return self._simulate(tool, arguments)

    def _simulate(self, tool: WorkflowTool, arguments: Json) -> GameCall:
        """Draws the result of a valid call.

        A tool's nth call gets the same draw, whoever plays and whatever else they did.
        """
        calls = self.history.calls
        done = set(self.history.successes)
        latest = {call.tool: call.has_worked for call in calls}
        unmet = [dependency for dependency in tool.dependencies if dependency not in done]
        lapsed = sum(dependency in done and not latest[dependency] for dependency in tool.dependencies)
        chance = chances.chance(
            self._problem.setting.reliability, len(unmet), lapsed, [call.has_worked for call in calls]
        )
        self._draws[tool.name] += 1
        random = self._random.of(tool.name, self._draws[tool.name])
        code = None
        if random.share() < chance:
            output = prompts.succeeded(self._toolbox.result(tool.name, self._problem.task.variant))
        else:
            code = random.of("error").pick(list(tool.errors))
            output = f"{code}: {tool.errors[code]}".removesuffix(": ")
        return GameCall(
            turn=self.history.turns,
            tool=tool.name,
            arguments=arguments,
            output=output,
            cause=FailureCause.LUCK if code else None,
            error=code,
            chance=round(chance, 6),
            unmet=unmet,
        )

    def _ending(self) -> Ending | None:
        calls = self.history.calls
        failed = [call for call in calls[-chances.MAX_FAILURES_IN_A_ROW :] if not call.has_worked]
        repeated = [call for call in calls[-chances.MAX_REPEATS :] if call.has_worked and call.tool == calls[-1].tool]
        if len(failed) == chances.MAX_FAILURES_IN_A_ROW:
            return Ending.FAILURES
        if len(repeated) == chances.MAX_REPEATS or len(self.history.successes) > chances.MAX_SUCCESSES:
            return Ending.REPEATS
        return Ending.TURNS if self.history.turns >= self._turns else None
