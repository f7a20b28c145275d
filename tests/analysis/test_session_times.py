"""The panel, the report and the trace give one session the same turns and times."""

import pytest
from hypothesis import given
from msgspec import structs

from codeagent_eval.analysis.metrics import measure
from codeagent_eval.core.model.session import Step, StepKind
from codeagent_eval.grading.rules import grade_by_rules
from codeagent_eval.trace.building import spans_of
from codeagent_eval.trace.profile import time_split
from tests.support.sessions import NO_SPEND, agent, session, user
from tests.support.traces import sessions, timed

SECOND, MINUTE, HOUR = 1000, 60_000, 3_600_000


def times_of(*steps):
    time = measure(session(*steps), NO_SPEND).time
    return time.duration_ms, time.active_ms, time.turns


def event(kind, at):
    return Step(id="", kind=StepKind(kind), timestamp=at)


@given(sessions)
def test_active_time_is_within_the_duration_and_every_view_agrees(story):
    time, spans = measure(story, NO_SPEND).time, spans_of(story, NO_SPEND)
    split = time_split(spans)
    assert (time.active_ms or 0) <= (time.duration_ms or 0)
    assert (time.duration_ms or 0) == (spans[0].latency_ms or 0) == split.total
    assert (time.active_ms or 0) == split.total - split.waiting
    assert min(part or 0 for part in structs.astuple(split)) >= 0
    assert time.turns == sum(span.kind == "turn" for span in spans)
    if not story.copied_steps:  # a fork's grade covers only its own turns
        figures = grade_by_rules(story, NO_SPEND).statistics
        assert (figures.duration, figures.turn_count) == (time.duration_ms, time.turns)


def test_times_that_jump_back_and_forth_count_once():
    steps = []
    for n in range(1, 9):  # resuming gave the prompts new times, and left the replies theirs
        reply = agent("Done", at=n * MINUTE + 10 * SECOND)
        reply.started_at, reply.ended_at = n * MINUTE, reply.timestamp
        steps += [user(at=5 * HOUR + n), reply]
    duration, active, turns = times_of(*steps)
    assert (active, turns) == (80 * SECOND, 8)
    assert duration == 5 * HOUR + 8 - MINUTE


def test_a_history_that_is_logged_twice_is_not_twice_the_work():
    def history():
        return user(at=SECOND), agent("Done", at=MINUTE), user(at=2 * MINUTE), agent("Done", at=3 * MINUTE)

    assert times_of(*history(), *history())[:2] == times_of(*history())[:2]


@pytest.mark.parametrize(
    ("name", "arguments", "took", "is_work"),
    [
        ("Bash", {}, 9 * MINUTE, True),
        ("Bash", {}, 40 * MINUTE, False),
        ("Bash", {"timeout": 45 * MINUTE}, 40 * MINUTE, True),
        ("exec_command", {}, 40 * MINUTE, True),
        ("exec_command", {}, 9 * HOUR, False),
        ("Grep", {}, 14 * MINUTE, False),
        ("WebSearch", {}, 39 * MINUTE, False),
        ("request_user_input", {}, 30 * SECOND, False),
    ],
)
def test_a_stalled_call_is_not_work(name, arguments, took, is_work):
    last = agent("Done", at=3 * SECOND + took)
    last.started_at, last.ended_at = 2 * SECOND + took, last.timestamp
    call = timed(name, 2 * SECOND, took, **arguments)
    found = times_of(user(at=SECOND), agent("", call, at=2 * SECOND), last)
    assert found == (2 * SECOND + took, 2 * SECOND + took * is_work, 1)


def test_a_stalled_request_is_not_work():
    first = agent("", timed("Read", 2 * SECOND, SECOND), at=2 * SECOND)
    assert times_of(user(at=SECOND), first, agent("Done", at=45 * MINUTE))[1] == 2 * SECOND


def test_work_that_a_notification_wakes_continues_the_turn():
    steps = user(at=SECOND), agent("Started", at=3 * SECOND), event("harness", HOUR), agent("Done", at=HOUR + SECOND)
    assert times_of(*steps) == (HOUR, 3 * SECOND, 1)
    spans = [(span.kind, span.name, span.latency_ms) for span in spans_of(session(*steps), NO_SPEND) if span.depth == 1]
    assert spans == [("turn", "Turn 1", 2 * SECOND), ("continuation", "Turn 1, continued", SECOND)]


def test_only_a_command_that_the_model_answers_is_a_turn():
    steps = event("command", SECOND), event("command", MINUTE), agent("Done", at=2 * MINUTE), event("command", HOUR)
    assert times_of(*steps) == (MINUTE, MINUTE, 1)
