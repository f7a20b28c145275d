"""The failure model, and the solver against brute force."""

import random
from functools import cache
from itertools import product

import pytest

from codeagent_eval.lab.workflow.chances import chance, chance_by_retrying, solve

Y, N = True, False


@pytest.mark.parametrize(
    ("reliability", "unmet", "lapsed", "recent", "expected"),
    [
        (0.8, 0, 0, [], 0.8),
        (0.8, 2, 0, [], 0.2),
        (0.8, 1, 1, [], 0.28),
        (0.8, 0, 0, [N, N], 0.8),
        (0.8, 0, 0, [N, Y, N], 0.648),
        (0.8, 0, 0, [N, N, Y, Y, Y], 0.8),
        (0.6, 3, 0, [], 0.1),
        (1, 0, 0, [], 0.95),
    ],
)
def test_the_failure_model(reliability, unmet, lapsed, recent, expected):
    assert chance(reliability, unmet, lapsed, recent) == pytest.approx(expected)


def brute_force(needs, required, reliability, turns, first_calls=()):
    """Tries every tool at every point of every history, with one that the task has no use for, and waiting."""
    depends = [[n for n in range(len(needs)) if each >> n & 1] for each in (*needs, 0)]

    @cache
    def value(history, left):
        firsts = [each for each in dict.fromkeys(tool for tool, ok in history if ok) if each < required]
        if firsts != list(range(len(firsts))) or len(firsts) == required:
            return float(firsts == list(range(required)))
        if not left or [ok for _, ok in history[-5:]] == [False] * 5:
            return 0.0
        is_on_the_plan = all(ok for _, ok in history) and len(history) < len(first_calls)
        options = [] if is_on_the_plan else [value(history, left - 1)]
        for tool in [first_calls[len(history)]] if is_on_the_plan else range(len(depends)):
            unmet = sum((each, True) not in history for each in depends[tool])
            lapsed = sum((each, True) in history and not dict(history)[each] for each in depends[tool])
            odds = chance(reliability, unmet, lapsed, [ok for _, ok in history])
            worked, failed = (value((*history, (tool, ok)), left - 1) for ok in (True, False))
            options.append(odds * worked + (1 - odds) * failed)
        return max(options)

    return value((), turns)


def small_task(seed):
    dice = random.Random(seed)
    required, helpers = dice.choice([(2, 0), (2, 1), (2, 2), (3, 1), (1, 2), (1, 3)])
    order = list(range(required))
    for each in range(required, required + helpers):
        order.insert(dice.randrange(len(order)), each)
    needs = {tool: sum(1 << each for each in order[:n] if dice.random() < 0.6) for n, tool in enumerate(order)}
    turns = dice.choice([3, 4, 5] if len(order) > 3 else [4, 5, 6])
    return tuple(needs[n] for n in range(len(order))), required, dice.choice([0.3, 0.6, 0.8, 1]), turns


@pytest.mark.parametrize("task", [*map(small_task, range(30)), ((0b10, 0), 1, 0.3, 7), ((0,), 1, 0.2, 8)])
def test_the_solver_agrees_with_brute_force_and_so_does_its_plan(task):
    best, calls = solve(*task)
    assert best == pytest.approx(brute_force(*task), abs=1e-12)
    assert best == pytest.approx(brute_force(*task, calls), abs=1e-12)


def test_a_helper_is_called_only_when_it_pays():
    second_needs_a_helper = (0, 0b100, 0)
    assert solve(second_needs_a_helper, 2, 0.8, 10)[1] == (0, 2, 1)
    assert solve(second_needs_a_helper, 2, 0.8, 2) == (pytest.approx(0.8 * 0.4), (0, 1))
    assert solve(second_needs_a_helper, 2, 0.8, 1) == (0, (0, 1))


@pytest.mark.parametrize(("unmet", "reliability", "turns"), [((0, 1, 0), 0.7, 9), ((2,), 0.6, 8), ((0, 0), 0.9, 1)])
def test_the_chance_by_retrying_is_the_sum_over_every_run_of_luck(unmet, reliability, turns):
    winning = {}
    for luck in product((True, False), repeat=turns):
        weight = 1
        for n, has_worked in enumerate(luck):
            odds = chance(reliability, unmet[sum(luck[:n])], 0, luck[:n])
            weight *= odds if has_worked else 1 - odds
            if sum(luck[: n + 1]) == len(unmet):
                winning[luck[: n + 1]] = weight
            if sum(luck[: n + 1]) == len(unmet) or luck[: n + 1][-5:] == (False,) * 5:
                break
    assert chance_by_retrying(unmet, reliability, turns) == pytest.approx(sum(winning.values()))
