"""A trace as the window gets it: its axis, totals, plots, bounded content and search."""

import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from codeagent_eval.core.model.session import RequestFailure, Step, StepKind, Subagent
from codeagent_eval.core.pricing.prices import PriceBook
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.trace.building import spans_of
from codeagent_eval.trace.layout import Clock
from codeagent_eval.trace.profile import Gap, TimeSplit
from codeagent_eval.trace.waterfall import Waterfall
from tests.support.sessions import agent, call, session, user
from tests.support.traces import asked, paid, sessions, timed

HOUR = 3_600_000


def drawn(story):
    return pickle.loads(pickle.dumps(Waterfall(story, spans_of(story, PriceBook().spend(story.usage)))))


def two_turns():
    """The two calls overlap, and the user is away for an hour."""
    first = user(at=1000), agent("", timed("Bash", 3000, 4000), timed("Grep", 4000, 1000), at=3000)
    return session(*first, agent("Done", at=8000), user(at=HOUR + 8000), agent("Yes", at=HOUR + 11_000))


def test_the_time_is_split_by_the_clock_and_the_wait_is_folded():
    trace = drawn(two_turns())
    assert trace.split == TimeSplit(model=6000, tools=4000, mixed=0, retries=0, waiting=HOUR, other=0)
    ((at, gap),) = trace.by_time.clock.folds(0, trace.by_time.length)
    assert (at, gap) == (7000, Gap(8000, HOUR + 8000, True))
    assert trace.by_time.length == pytest.approx(10_600)
    assert [trace.rows[each].latency_ms for each in trace.slowest] == [4000, 3000, 2000]


@pytest.mark.parametrize("name", ["AskUserQuestion", "Edit"])
def test_waiting_for_an_answer_or_for_permission_is_not_a_slow_tool(name):
    steps = user(at=1000), agent("", timed(name, 2000, HOUR), at=2000), agent("Done", at=HOUR + 2000)
    trace = drawn(session(*steps))
    assert (trace.split.waiting, trace.split.tools) == (HOUR, 0)
    assert [trace.rows[each].kind for each in trace.slowest] == ["model"]


def test_untimed_tools_are_unknown_rather_than_instant():
    trace = drawn(session(user(at=1000), agent("", call("Bash"), call("Bash"), at=2000), agent("Done", at=9000)))
    assert trace.split == TimeSplit(model=1000, tools=None, mixed=7000, retries=0, waiting=0, other=0)
    assert [(trace.rows[n].latency_ms, trace.rows[n].at_most_ms) for n in trace.slowest] == [(None, 7000), (1000, None)]


def test_retries_have_their_share_of_the_time():
    errors = [Step(id="", kind=StepKind.ERROR, text="429", timestamp=at) for at in (1000, 31_000)]
    trace = drawn(session(user(at=1000), *errors, failures=[RequestFailure(text="429", step_id="step-2")]))
    assert (trace.split.retries, trace.split.total, trace.slowest) == (30_000, 30_000, [2])


def test_with_only_some_times_the_steps_share_the_axis():
    trace = drawn(session(user(at=1000), agent("", call("Read"), at=2000), agent("Done")))
    assert (trace.by_time, trace.split, trace.has_some_times) == (None, None, True)
    assert list(zip(trace.by_step.lefts, trace.by_step.rights, strict=True)) == [
        (0, 3),
        (0, 3),
        (1, 1.5),
        (1.5, 2),
        (2, 3),
    ]


def test_the_cost_covers_every_request_and_the_context_only_the_conversation():
    usage = [paid("main", 2000), paid("helper", 2500, subagent="h"), paid("title")]
    steps = user(at=1000), asked(agent("", timed("Task", 2000, 900), at=2000), "main")
    trace = drawn(session(*steps, usage=usage, subagents=[Subagent(id="h", parent_call_id="id")]))
    plots = trace.plots(trace.by_time)
    assert list(plots.spending.values) == pytest.approx([0.0045, 0.009, 0.0135])
    assert (list(plots.context.spans), list(plots.context.values)) == ([2], [1000])


def test_without_prices_tokens_stand_in():
    record = paid("a")
    record.model = "home-made"
    trace = drawn(session(user(), asked(agent("Done"), "a"), usage=[record]))
    plots = trace.plots(trace.by_step)
    assert (plots.has_prices, list(plots.spending.values), trace.most_expensive) == (False, [1100], [2])
    assert trace.rows[0].spent.cost.usd is None


@pytest.mark.parametrize("filler", ["x" * 10**6, "\n" * 2000])
def test_content_is_bounded_and_keeps_both_ends(filler):
    made = call("Write", output=f"first{filler}last", content=filler, file_path="/a.py")
    detail = drawn(session(user(), agent("", made))).details[3]
    assert (detail.result[:5], detail.result[-4:], detail.arguments[-16:]) == ("first", "last", "file_path: /a.py")
    assert "characters not shown" in detail.result
    assert max(len(detail.result) / 3100, detail.result.count("\n") / 101, len(detail.arguments) / 3100) <= 1


def test_search_wants_every_word_in_any_case():
    trace = drawn(session(user("修复 Straße"), agent("", call("Bash", "failed", "No Rule", command="make all"))))
    found = {text: trace.search(text, CancelToken()) for text in ("STRASSE 修复", "rule MAKE", "make 修复")}
    assert found == {"STRASSE 修复": [1], "rule MAKE": [3], "make 修复": []}


@given(st.lists(st.tuples(st.integers(0, 10**5), st.integers(1, 10**8)), max_size=6), st.floats(0, 1))
def test_the_clock_keeps_order_and_can_be_undone(stretches, share):
    gaps, at = [], 1_770_000_000_000
    for work, wait in stretches:
        gaps.append(Gap(at + work, at + work + wait, True))
        at = gaps[-1].end
    clock = Clock(1_770_000_000_000, at + 1, gaps)
    time = 1_770_000_000_000 + share * (at - 1_770_000_000_000)
    assert clock.time(clock.position(time)) == pytest.approx(time, abs=0.5)
    assert 0 <= clock.position(time) < clock.position(time + 1)


@given(sessions)
def test_any_session_is_laid_out_with_children_inside_their_parents(story):
    trace = drawn(story)
    for layout in filter(None, [trace.by_time, trace.by_step]):
        for span in filter(layout.has_place, range(1, len(trace))):
            parent = trace.parents[span]
            assert 0 <= layout.lefts[parent] <= layout.lefts[span] <= layout.rights[span] <= layout.rights[parent]
    if trace.split:
        assert trace.split.total == (trace.rows[0].latency_ms or 0)
        assert min(each or 0 for each in structs.astuple(trace.split)) >= 0
    for step in range(1, len(story.steps) + 1):
        assert (trace.rows[trace.span_at(step)].step or 0) <= step
