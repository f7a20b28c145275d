"""The tree of spans: its shape on small stories, and what must hold of any session."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.session import RequestFailure, Session, Step, StepKind, Subagent
from codeagent_eval.core.pricing.prices import PriceBook
from codeagent_eval.core.wording.error_classes import ErrorClass
from codeagent_eval.trace.building import Linked, spans_of
from tests.support.sessions import agent, call, session, user
from tests.support.traces import MODEL, asked, assert_sound, paid, sessions, steps, timed


def traced(story, findings=(), linked=()):
    spend = PriceBook().spend(story.usage)
    spans = spans_of(story, spend, findings, [Linked(each, PriceBook().spend(each.usage)) for each in linked])
    assert_sound(spans, story, spend)
    return spans


def outline(spans):
    return [" " * span.depth + span.kind for span in spans]


def test_a_turn_holds_its_model_and_tool_calls():
    failing = timed("Bash", 3000, 4000, status="failed", output="boom", command="make")
    steps = user(at=1000), asked(agent("", failing, at=3000), "a"), asked(agent("Done", at=9000), "b")
    spans = traced(session(*steps, usage=[paid("a", 3000), paid("b", 9000, started_at=7500, ended_at=9000)]))
    assert outline(spans) == ["session", " turn", "  model", "  tool", "  model"]
    assert [(each.start, each.end, each.is_estimate) for each in spans[1:]] == [
        (1000, 9000, False),
        (1000, 3000, True),
        (3000, 7000, False),
        (7500, 9000, False),
    ]
    assert (spans[2].name, spans[2].cost_usd) == (MODEL, pytest.approx(0.0045))
    assert (spans[3].status, spans[3].error_class, spans[3].error) == ("error", ErrorClass.COMMAND, "boom")


def test_without_times_nothing_is_made_up():
    spans = traced(session(user(), agent("", call("Read")), agent("Done")))
    assert {(each.start, each.end, each.latency_ms) for each in spans} == {(None, None, None)}


def test_a_sub_agent_is_under_its_call_which_keeps_its_own_latency():
    inner = Subagent(id="inner", parent_call_id="again", calls=[timed("Grep", 5200, 100)])
    outer = Subagent(id="outer", parent_call_id="go", calls=[timed("Task", 5000, 4000, "again")])
    steps = user(at=1000), agent("", timed("Task", 2000, 50, "go"), at=2000)
    spans = traced(session(*steps, subagents=[inner, outer], usage=[paid("a", 5000, subagent="outer")]))
    assert outline(spans)[3:] == ["  tool", "   subagent", "    model", "    tool", "     subagent", "      tool"]
    assert (spans[3].latency_ms, spans[3].end) == (50, 9000)
    assert (spans[5].latency_ms, spans[5].is_estimate) == (3000, True)


@pytest.mark.parametrize(("output", "began", "depth"), [("id: child", 9000, 3), ("", 2100, 3), ("", 9000, 2)])
def test_a_sub_agent_with_its_own_session_is_placed_by_name_or_by_time(output, began, depth):
    child = session(user(at=began), asked(agent("", call("Read"), at=began + 9), "c"), usage=[paid("c")])
    child.native_id = "child"
    spans = traced(session(user(at=1000), agent("", timed("Task", 2000, 500, output=output), at=2000)), linked=[child])
    assert [(each.kind, each.depth - depth, each.session_id) for each in spans[4:]] == [
        ("subagent", 0, child.id),
        ("model", 1, child.id),
        ("tool", 1, child.id),
    ]


def test_a_sub_agent_in_both_logs_shows_once():
    child = structs.replace(session(user(), agent("", call("Read"))), native_id="child")
    for calls in ([], [call("Read")]):
        story = session(
            user(), agent("", call("Task")), subagents=[Subagent(id="child", parent_call_id="id", calls=calls)]
        )
        assert [each.name for each in traced(story, linked=[child]) if each.call] == ["Task", "Read"]


def test_rewound_calls_and_copied_history_are_marked():
    steps = user(at=1), agent("", call("Read"), at=2), user(at=3), agent("Done", at=9)
    spans = traced(session(*steps, copied_steps=2, hidden_calls=[timed("Bash", 5, 1)]))
    assert [(each.kind, each.is_copied) for each in spans[1:]] == [
        *[("turn", True), ("model", True), ("tool", True)],
        *[("turn", False), ("rewound", False), ("model", False)],
    ]


def test_the_attempts_of_a_failed_request_are_one_span():
    errors = [Step(id="", kind=StepKind.ERROR, text="Overloaded", timestamp=at) for at in (2, 3)]
    failure = RequestFailure(text="Overloaded", status=529, retries=1, step_id="step-2")
    root, turn, failed = traced(session(user(at=1), *errors, failures=[failure]))
    assert (failed.kind, failed.error_class, failed.failure.retries) == ("failure", ErrorClass.OVERLOAD, 1)
    assert (failed.step, failed.last_step, failed.start, failed.end) == (2, 3, 2, 3)
    assert (root.status, turn.status) == ("error", "error")


def test_an_older_log_links_a_sub_agent_by_its_task():
    calls = [timed("Task", 2, 5, name, prompt=f"Look at {name}") for name in "ab"]
    spans = traced(session(user(at=1), agent("", *calls, at=2), subagents=[Subagent(id="x", task="Look at b")]))
    assert (spans[-1].kind, spans[-1].parent_id, spans[-2].call.id) == ("subagent", spans[-2].id, "b")


def test_what_follows_a_turn_does_not_lengthen_it():
    leaving = Step(id="", kind=StepKind.COMMAND, text="/exit", timestamp=900_000)
    spans = traced(session(user(at=1000), agent("Done", at=5000), leaving, usage=[paid("title", 800_000)]))
    assert outline(spans) == ["session", " turn", "  model", " model", " command"]
    assert (spans[1].end, spans[3].is_aside) == (5000, True)


def test_a_bare_total_is_one_span():
    spans = traced(session(user(), agent("Done"), usage=[paid(f"total-{n}") for n in range(3)]))
    assert [(each.is_aside, each.usage.tokens.total) for each in spans if each.usage] == [(True, 3300)]


def test_a_finding_marks_the_call_that_it_names():
    story = session(user(), agent("", call("Bash", command="ls"), call("Bash", command="rm -rf /")), agent("Done"))
    findings = [
        Finding(kind=kind, severity=Severity.MAJOR, steps=[step], params={"subject": "rm -rf /"})
        for step, kind in enumerate(["prompt", "call", "reply"], 1)
    ]
    marked = [[each.kind for each in span.findings] for span in traced(story, findings)]
    assert marked == [[], ["prompt"], [], [], ["call"], ["reply"]]


@given(sessions, sessions)
def test_any_session_gives_a_sound_tree(story, child):
    spans = traced(
        story, [Finding(kind="k", severity=Severity.MINOR, steps=[2])], [structs.replace(child, native_id="c")]
    )
    assert any(span.findings for span in spans)
    own = math.fsum(each.cost_usd or 0 for each in spans if each.session_id == story.id)
    assert own == pytest.approx(0.0045 * len(story.usage))


@given(st.lists(steps, max_size=8), st.integers(0, 8))
def test_ids_hold_as_a_session_grows(every, kept):
    def described(some):
        story = Session(agent="test", native_id="s", path="", steps=some)
        return {(span.id, span.kind, span.step) for span in traced(story)}

    assert described(every[:kept]) <= described(every)
