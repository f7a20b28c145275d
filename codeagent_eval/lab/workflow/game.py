"""One test's rules: it answers each reply, runs the tools, and keeps the facts."""

from collections import Counter
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from codeagent_eval.lab.workflow import chances, moves, prompts
from codeagent_eval.lab.workflow.moves import RequestedCall
from codeagent_eval.lab.workflow.problems import WorkflowProblem
from codeagent_eval.lab.workflow.seeded_random import SeededRandom
from codeagent_eval.lab.workflow.toolbox import WorkflowToolbox
from codeagent_eval.lab.workflow.tools import Json, WorkflowTool


class FailureCause(StrEnum):
    """Why a call failed. Its error code says nothing of this, since that is drawn at random."""

    LUCK = "luck"
    PARAMETERS = "parameters"
    UNKNOWN_TOOL = "unknown_tool"


class Ending(StrEnum):
    COMPLETED = "completed"
    GAVE_UP = "gave_up"
    TURNS = "turns"
    FAILURES = "failures"
    REPEATS = "repeats"
    FORMAT = "format"
    CONTEXT = "context"


class GameCall(Struct, frozen=True, kw_only=True, rename="camel"):
    turn: int
    tool: str
    arguments: Json
    output: str
    cause: FailureCause | None = None
    error: str | None = None
    chance: float | None = None
    """`None` if it was refused before any draw."""
    unmet: list[str] = []
    """The dependencies that had not yet succeeded."""

    @property
    def has_worked(self) -> bool:
        return self.cause is None


class GameHistory(Struct, kw_only=True, rename="camel"):
    calls: list[GameCall] = []
    turns: int = 0
    helps: int = 0
    """Replies that got format help."""
    has_announced: bool = False
    ending: Ending | None = None

    @property
    def successes(self) -> list[str]:
        return [each.tool for each in self.calls if each.has_worked]


class GameResponse(NamedTuple):
    text: str
    lookups: tuple[tuple[str, str, str], ...] = ()
    """Each is its tag, its text and what was found."""
    call: GameCall | None = None


class Game:
    def __init__(self, toolbox: WorkflowToolbox, problem: WorkflowProblem, turns: int) -> None:
        self._toolbox, self._problem, self._turns = toolbox, problem, turns
        self._luck, self._draws = SeededRandom(*problem.setting.task, "calls"), Counter[str]()
        self.history = GameHistory()

    def answer(self, reply: str) -> GameResponse:
        history, move = self.history, moves.read(reply, self._toolbox.tools)
        is_done = {*self._problem.task.required} <= {*history.successes}
        is_over = is_done and not move.lookups and moves.mentions_completion(reply)
        if move.fault and not is_over:
            # Help takes no turn, or it could change the outcome. It has an allowance of its own.
            history.helps += 1
            history.ending = Ending.FORMAT if history.helps >= self._turns else None
            return GameResponse(prompts.HELP.format(why=move.fault))
        history.turns += 1
        if is_over:
            history.has_announced, history.ending = True, Ending.COMPLETED
            return GameResponse("")
        lookups = tuple((tag, text, self._look_up(tag, text)) for tag, text in move.lookups)
        said, call = [f"{tag} {text[:80]!r}:\n{result}" for tag, text, result in lookups], None
        if move.call:
            history.calls.append(call := self._call(move.call))
            said.append(f"{call.tool} {'succeeded' if call.has_worked else 'failed'}. {call.output}".strip())
        history.has_announced = not (move.call or lookups)  # going on takes it back
        if history.has_announced:
            said.append(prompts.NOT_FINISHED)
        history.ending = self._ending()
        said += [*[prompts.NOT_RUN] * move.has_more, f"Turns left: {self._turns - history.turns}."]
        return GameResponse("\n\n".join(said), lookups, call)

    def _look_up(self, tag: str, text: str) -> str:
        toolbox = self._toolbox
        if tag == moves.SEARCH:
            return prompts.found([toolbox.tools[each] for each in toolbox.index.search(text)[: prompts.FOUND_AT_ONCE]])
        tool = toolbox.named(text.strip("\"'`"))
        return prompts.details(tool) if tool else self._unknown(text)

    def _unknown(self, name: str) -> str:
        return prompts.no_such_tool(name, self._toolbox.index.search(name)[:3])

    def _call(self, request: RequestedCall) -> GameCall:
        turn, arguments, tool = self.history.turns, request.arguments, self._toolbox.named(request.tool)
        if tool is None:
            name, output = request.tool[:128], self._unknown(request.tool)
            return GameCall(turn=turn, tool=name, arguments=arguments, output=output, cause=FailureCause.UNKNOWN_TOOL)
        if complaint := self._toolbox.complaint(tool.name, arguments, self._problem.task.arguments.get(tool.name)):
            code, cause = "INVALID_INPUT", FailureCause.PARAMETERS
            return GameCall(
                turn=turn, tool=tool.name, arguments=arguments, output=f"{code}: {complaint}", cause=cause, error=code
            )
        return self._draw(tool, arguments)

    def _draw(self, tool: WorkflowTool, arguments: Json) -> GameCall:
        """A tool's nth try has the same luck whoever plays, and whatever else they have done."""
        calls, done = self.history.calls, set(self.history.successes)
        latest = {each.tool: each.has_worked for each in calls}
        unmet = [each for each in tool.dependencies if each not in done]
        lapsed = sum(each in done and not latest[each] for each in tool.dependencies)
        chance = chances.chance(self._problem.setting.reliability, len(unmet), lapsed, [it.has_worked for it in calls])
        self._draws[tool.name] += 1
        luck, code = self._luck.of(tool.name, self._draws[tool.name]), None
        if luck.share() < chance:
            output = prompts.succeeded(self._toolbox.result(tool.name, self._problem.task.variant))
        else:
            code = luck.of("error").pick(list(tool.errors))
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
        failed = [each for each in calls[-chances.MOST_FAILURES_IN_A_ROW :] if not each.has_worked]
        repeated = [it for it in calls[-chances.MOST_REPEATS :] if it.has_worked and it.tool == calls[-1].tool]
        if len(failed) == chances.MOST_FAILURES_IN_A_ROW:
            return Ending.FAILURES
        if len(repeated) == chances.MOST_REPEATS or len(self.history.successes) > chances.MOST_SUCCESSES:
            return Ending.REPEATS
        return Ending.TURNS if self.history.turns >= self._turns else None
