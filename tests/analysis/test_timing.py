import random
from itertools import pairwise

import pytest

from codeagent_eval.analysis.timing import turns
from codeagent_eval.core.model.session import Step, StepKind, Tokens, Usage
from tests.support.sessions import agent, call, session, user

SECOND, MINUTE, DAY = 1000, 60_000, 86_400_000


def ran(name, start, duration, status="ok"):
    made = call(name, status, command="make")
    made.started_at, made.duration_ms = start, duration
    return made


def event(kind, at):
    return Step(id="", kind=StepKind(kind), timestamp=at)


def timed(step, start, end):
    step.started_at, step.ended_at = start, end
    return step


def spans(*steps):
    return [(turn.start, turn.end) for turn in turns(session(*steps))]


def latencies(*steps, **fields):
    calls = [each for turn in turns(session(*steps, **fields)) for each in turn.model_calls]
    return [None if None in (each.start, each.end) else each.end - each.start for each in calls]


def test_a_request_starts_when_the_last_tool_ended():
    steps = user(at=1000), agent("", ran("Bash", 3000, 9000), at=3000), agent("Done", at=14_000)
    assert (latencies(*steps), spans(*steps)) == ([2000, 2000], [(1000, 14_000)])


def test_logged_times_outrank_estimates_and_a_request_is_used_once():
    record = Usage(request="r", tokens=Tokens(1), started_at=1500, ended_at=9000)
    steps = [user(at=1000), agent("a", at=2000), agent("b", at=9000), user(at=DAY), agent("c", at=DAY + 700)]
    steps[1].request = steps[2].request = steps[4].request = "r"
    first, second = turns(session(*steps, usage=[record]))
    assert [
        (each.start, each.end, each.is_estimate, each.usage) for each in first.model_calls + second.model_calls
    ] == [
        (1500, 9000, False, record),
        (DAY, DAY + 700, True, None),
    ]


@pytest.mark.parametrize("kind", ["command", "compaction", "interrupt", "error"])
@pytest.mark.parametrize("later", [MINUTE, 3 * DAY])
def test_what_follows_the_answer_is_not_in_the_turn(kind, later):
    assert spans(user(at=1000), agent("Done", at=3000), event(kind, later)) == [(1000, 3000)]


def test_an_interrupt_ends_the_turn_that_it_stops():
    assert spans(user(at=1000), event("interrupt", 9000), event("command", DAY)) == [(1000, 9000)]


def test_a_command_that_is_answered_is_a_turn():
    steps = user(at=1000), agent("Done", at=3000), event("command", DAY), agent("Reviewed", at=DAY + 4000)
    assert (spans(*steps), latencies(*steps)) == ([(1000, 3000), (DAY, DAY + 4000)], [2000, 4000])


@pytest.mark.parametrize(
    "waiting",
    [
        ran("AskUserQuestion", 3000, 9 * MINUTE),
        ran("Edit", 3000, 9 * MINUTE),
        ran("Edit", 3000, 9000, "refused"),
        ran("Bash", 3000, DAY),
        ran("Bash", 3000, DAY, "refused"),
    ],
)
def test_waiting_for_the_user_is_in_no_turn(waiting):
    back = 3000 + waiting.duration_ms
    steps = user(at=1000), agent("", waiting, at=3000), timed(agent("Done", at=back + 500), back, back + 500)
    assert (spans(*steps), latencies(*steps)) == ([(1000, 3000), (back, back + 500)], [2000, 500])


def test_a_resume_with_no_prompt_is_neither_latency_nor_work():
    steps = user(at=1000), agent("", ran("Read", 3000, 10), at=3000), agent("", ran("Read", DAY, 100), at=DAY)
    assert (spans(*steps), latencies(*steps)) == ([(1000, 3010), (DAY, DAY + 100)], [2000, None])


def test_a_process_left_running_does_not_lengthen_its_turn():
    steps = user(at=1000), agent("", ran("Bash", 2000, 20 * MINUTE), at=2000), agent("It is up", at=5000)
    assert spans(*steps) == [(1000, 5000)]


def test_unknown_times_are_none():
    assert (spans(user(), agent("Done")), latencies(user(), agent("Done"))) == ([(None, None)], [None])
    assert spans(user(at=1000), agent("Done")) == [(1000, None)]
    assert latencies(user(at=1000), agent("", call("Bash"), at=2000), agent("Done", at=MINUTE)) == [1000, None]
    assert latencies(user(at=5000), agent("The clock ran backwards", at=4000)) == [None]
    assert latencies(user(at=5000), agent("Copied in one write", at=5001)) == [None]


def test_turns_cover_every_step_once_and_no_time_spans_a_day():
    rng = random.Random(6)
    for _ in range(300):
        steps, now = [], 1000
        for _ in range(rng.randrange(1, 25)):
            now += rng.choice([0, 40, 3 * SECOND, 9 * MINUTE, 2 * DAY])
            steps.append(event(rng.choice([*StepKind, "reply", "reply"]), rng.choice([now, now, now, None])))
            if steps[-1].kind is StepKind.REPLY and rng.random() < 0.6:
                steps[-1].calls = [ran(rng.choice(["Bash", "Edit"]), now, rng.choice([None, 5, MINUTE, DAY]))]
        found = turns(session(*steps))
        assert [n for turn in found for n in range(turn.first, turn.last + 1)] == list(range(1, len(steps) + 1))
        known = [(turn.start, turn.end) for turn in found if None not in (turn.start, turn.end)]
        assert all(0 < end - start < DAY for start, end in known)
        assert all(before[0] <= after[0] for before, after in pairwise(known))
        assert all(0 < each < DAY for each in latencies(*steps) if each is not None)
