"""Defines how tools fail, and computes the exact chances of success that follow."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

MAX_FAILURES_IN_A_ROW = 5
MAX_SUCCESSES = 15
MAX_REPEATS = 5
LOWEST = 0.1
HIGHEST = 0.95
Recent = tuple[bool, ...]
"""It says whether each of the latest calls succeeded, oldest first."""
Needs = tuple[int, ...]
"""It holds a bit mask of each tool's dependencies. The required tools come first, in order."""
_TOLERANCE = 1e-12


def chance(reliability: float, unmet: int, lapsed: int, recent: Sequence[bool]) -> float:
    """Returns the chance that a call succeeds.

    `unmet` counts the dependencies that never succeeded, and `lapsed` those that did, but failed on their latest call.
    """
    failures = recent[-3:].count(False) if len(recent) >= 3 else 0
    return min(HIGHEST, max(LOWEST, reliability * 0.5**unmet * 0.7**lapsed * 0.9**failures))


def _after(recent: Recent, has_worked: bool) -> Recent | None:
    """Returns the recent calls that still matter after one more, or `None` if that call ends the test."""
    calls = (*recent, has_worked)
    if any(calls):
        return calls[-3:]
    return calls if len(calls) < MAX_FAILURES_IN_A_ROW else None


@lru_cache(maxsize=4096)
def chance_by_retrying(unmet: tuple[int, ...], reliability: float, turns: int) -> float:
    """Returns the chance of finishing steps that are each retried until they work.

    `unmet` counts each step's missing dependencies.
    """
    states: dict[tuple[int, Recent], float] = {(0, ()): 1.0}
    finished = 0.0
    for _ in range(turns):
        following: dict[tuple[int, Recent], float] = defaultdict(float)
        for (step, recent), weight in states.items():
            odds = chance(reliability, unmet[step], 0, recent)
            if step + 1 == len(unmet):
                finished += weight * odds
            else:
                following[step + 1, _after(recent, True) or ()] += weight * odds
            if failed := _after(recent, False):
                following[step, failed] += weight * (1 - odds)
        states = following
    return finished


@lru_cache(maxsize=4096)
def solve(needs: Needs, required: int, reliability: float, turns: int) -> tuple[float, tuple[int, ...]]:
    """Returns the best chance of full success, and the calls that the best policy makes while none fails.

    A state is what has succeeded, the recent calls and the turns left. An action is the next required tool, or a
    helper that is still useful. Nothing else can do better: one of those always has all its dependencies, and so a
    chance as good as any tool's, and its success is progress.
    """
    goal = (1 << required) - 1
    moves: dict[int, list[tuple[int, int, int]]] = {}
    known = {}
    odds_of = lru_cache(None)(lambda unmet, recent: chance(reliability, unmet, 0, recent))
    after = lru_cache(None)(_after)

    def best(done: int, recent: Recent, left: int) -> tuple[float, int, int]:
        """Returns the best chance from this state, the tool to call, and what is done if that call works."""
        if done not in moves:
            moves[done] = _moves(needs, required, done)
        first_tool, _, first_then = moves[done][0]
        choice = (0.0, first_tool, first_then)
        for tool, unmet, then in moves[done]:
            odds = odds_of(unmet, recent)
            failed = after(recent, False)
            total = odds * value(then, after(recent, True) or (), left - 1)
            total += (1 - odds) * value(done, failed, left - 1) if failed else 0
            if total > choice[0] * (1 + _TOLERANCE):
                choice = total, tool, then
        return choice

    def value(done: int, recent: Recent, left: int) -> float:
        if (missing := (goal & ~done).bit_count()) > left or not missing:
            return float(missing <= left)
        if (state := (done, recent, left)) not in known:
            known[state] = best(*state)[0]
        return known[state]

    recent: Recent = ()
    done = 0
    calls: list[int] = []
    while goal & ~done:
        _, tool, done = best(done, recent, turns - len(calls))
        recent = after(recent, True) or ()
        calls.append(tool)
    return value(0, (), turns), tuple(calls)


def _moves(needs: Needs, required: int, done: int) -> list[tuple[int, int, int]]:
    """Returns the possible moves, each as a tool, how many dependencies it lacks, and what is done if it works.

    Of equal moves the first is taken, so a helper comes just before the step that needs it.
    """
    waiting = [n for n in range(required) if not done >> n & 1]
    tools = [waiting[0], *_useful_helpers(needs, required, done)]
    everything = (1 << len(needs)) - 1
    moves = []
    for tool in tools:
        then = done | 1 << tool
        wanted = sum(1 << n for n in {*waiting, *_useful_helpers(needs, required, then)} - {tool})
        moves.append((tool, (needs[tool] & ~done).bit_count(), everything & ~wanted))  # unneeded counts as done
    return moves


def _useful_helpers(needs: Needs, required: int, done: int) -> list[int]:
    helpers: dict[int, None] = {}

    def visit(tool: int) -> None:
        for n in range(required, len(needs)):
            if (needs[tool] & ~done) >> n & 1 and n not in helpers:
                visit(n)
                helpers[n] = None

    for tool in range(required):
        if not done >> tool & 1:
            visit(tool)
    return list(helpers)
