"""How tools fail, and the exact chances that follow from it."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

MOST_FAILURES_IN_A_ROW, MOST_SUCCESSES, MOST_REPEATS = 5, 15, 5
LOWEST, HIGHEST = 0.1, 0.95
Recent = tuple[bool, ...]
"""Whether each of the latest calls succeeded, the last one last."""
Needs = tuple[int, ...]
"""For each tool, a bit for each that it depends on. The required ones come first, in order."""
_SHRUG = 1e-12


def chance(reliability: float, unmet: int, lapsed: int, recent: Sequence[bool]) -> float:
    """`unmet` dependencies never succeeded, and `lapsed` ones did, but failed on their latest call."""
    strain = recent[-3:].count(False) if len(recent) >= 3 else 0
    return min(HIGHEST, max(LOWEST, reliability * 0.5**unmet * 0.7**lapsed * 0.9**strain))


def _after(recent: Recent, has_worked: bool) -> Recent | None:
    """`None` if that ends the test. Only what can still matter is kept."""
    whole = (*recent, has_worked)
    if any(whole):
        return whole[-3:]
    return whole if len(whole) < MOST_FAILURES_IN_A_ROW else None


@lru_cache(maxsize=4096)
def chance_by_retrying(unmet: tuple[int, ...], reliability: float, turns: int) -> float:
    """Of getting through steps that are each tried until they work. `unmet` counts each one's missing dependencies."""
    places: dict[tuple[int, Recent], float] = {(0, ()): 1.0}
    through = 0.0
    for _ in range(turns):
        following: dict[tuple[int, Recent], float] = defaultdict(float)
        for (step, recent), weight in places.items():
            odds = chance(reliability, unmet[step], 0, recent)
            if step + 1 == len(unmet):
                through += weight * odds
            else:
                following[step + 1, _after(recent, True) or ()] += weight * odds
            if failed := _after(recent, False):
                following[step, failed] += weight * (1 - odds)
        places = following
    return through


@lru_cache(maxsize=4096)
def solve(needs: Needs, required: int, reliability: float, turns: int) -> tuple[float, tuple[int, ...]]:
    """The best chance of full success, and the calls that this policy makes while none fails.

    A state is what has succeeded, the recent calls and the turns left. An action is the next required tool, or a
    helper that is still of use. Nothing else can do better: one of those always has all its dependencies, and so a
    chance as good as any tool's, and its success is progress.
    """
    goal, moves, known = (1 << required) - 1, dict[int, list[tuple[int, int, int]]](), {}
    odds_of = lru_cache(None)(lambda unmet, recent: chance(reliability, unmet, 0, recent))
    after = lru_cache(None)(_after)

    def best(done: int, recent: Recent, left: int) -> tuple[float, int, int]:
        """With the tool to call, and what is done if that works."""
        if done not in moves:
            moves[done] = _moves(needs, required, done)
        found = (0.0, *moves[done][0][::2])
        for tool, unmet, then in moves[done]:
            odds, failed = odds_of(unmet, recent), after(recent, False)
            total = odds * value(then, after(recent, True) or (), left - 1)
            total += (1 - odds) * value(done, failed, left - 1) if failed else 0
            if total > found[0] * (1 + _SHRUG):
                found = total, tool, then
        return found

    def value(done: int, recent: Recent, left: int) -> float:
        if (missing := (goal & ~done).bit_count()) > left or not missing:
            return float(missing <= left)
        if (state := (done, recent, left)) not in known:
            known[state] = best(*state)[0]
        return known[state]

    recent: Recent = ()
    done, calls = 0, list[int]()
    while goal & ~done:
        _, tool, done = best(done, recent, turns - len(calls))
        recent = after(recent, True) or ()
        calls.append(tool)
    return value(0, (), turns), tuple(calls)


def _moves(needs: Needs, required: int, done: int) -> list[tuple[int, int, int]]:
    """Each is a tool, how many dependencies it lacks, and what is done if it works.

    Of equal moves the first is taken, so a helper comes just before the step that needs it.
    """
    waiting = [n for n in range(required) if not done >> n & 1]
    tools = [waiting[0], *_helpers_of_use(needs, required, done)]
    everything, found = (1 << len(needs)) - 1, []
    for tool in tools:
        then = done | 1 << tool
        wanted = sum(1 << n for n in {*waiting, *_helpers_of_use(needs, required, then)} - {tool})
        found.append((tool, (needs[tool] & ~done).bit_count(), everything & ~wanted))  # of no more use is as done
    return found


def _helpers_of_use(needs: Needs, required: int, done: int) -> list[int]:
    found: dict[int, None] = {}

    def visit(tool: int) -> None:
        for n in range(required, len(needs)):
            if (needs[tool] & ~done) >> n & 1 and n not in found:
                visit(n)
                found[n] = None

    for tool in range(required):
        if not done >> tool & 1:
            visit(tool)
    return list(found)
