from codeagent_eval.analysis.event_summary import EventCounts, summarise_events
from codeagent_eval.analysis.metrics import measure
from tests.support.sessions import NO_SPEND, agent, call, session, user


def test_counts_times_and_rates():
    calls = [call("Bash"), call("Bash", "failed"), call("Bash"), call("Read", "refused"), call("Read", "unknown")]
    calls[0].duration_ms, calls[1].duration_ms = 100, 201
    steps = [user("ab", 0), agent("", *calls, at=2000), agent("```py\nx\n```\n~~~\ny\n~~~", at=5000)]
    metrics = measure(session(*steps, user("abcde", 65_000), agent("ok", at=69_000)), NO_SPEND)
    messages, tools, time = metrics.messages, metrics.tools, metrics.time
    assert (messages.total, messages.mean_user_length, messages.mean_reply_length) == (5, 4, 12)
    assert (tools.success_rate, tools.refused, tools.unfinished, tools.mean_latency_ms) == (67, 1, 1, 151)
    assert [(each.name, each.calls, each.success_rate) for each in tools.by_tool] == [
        ("Bash", 3, 67),
        ("Read", 2, None),
    ]
    assert (time.duration_ms, time.active_ms, time.mean_response_ms, time.turns) == (69_000, 9000, 3000, 2)
    assert (metrics.code.messages_with_code, metrics.code.code_blocks) == (1, 2)


def test_what_was_not_recorded_is_unknown():
    metrics = measure(session(user(), agent("ok")), NO_SPEND)
    unknown = (metrics.time.duration_ms, metrics.time.active_ms, metrics.tokens.total, metrics.tools.success_rate)
    assert unknown == (None, None, None, None)


def test_the_event_summary_counts_all_and_lists_the_latest():
    failures = [call("Bash", "failed", f"boom {n} PASSWORD=hunter2", command="make") for n in range(40)]
    events = summarise_events(session(user(), agent("", *failures, call("Read", "unknown")), agent("bye")))
    assert events.counts == EventCounts(message=2, tool_start=41, tool_result=40, error=40)
    assert (len(events.timeline), events.timeline[-1].summary, events.timeline[-1].step) == (50, "bye", 3)
    assert (len(events.errors), events.errors[-1].summary) == (20, "boom 39 PASSWORD=[REDACTED]")
