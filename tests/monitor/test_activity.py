from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.wording.error_classes import ErrorClass, Handling
from codeagent_eval.monitor import prometheus
from codeagent_eval.monitor.errors import ErrorSource, errors_report
from codeagent_eval.monitor.live import live_report
from codeagent_eval.monitor.periods import Period
from codeagent_eval.monitor.quality import quality_report
from codeagent_eval.monitor.selection import Selection
from codeagent_eval.monitor.spend import spend_report
from codeagent_eval.monitor.tools import Latency, latency, tools_report
from tests.support import atif_file as atif
from tests.support.claude_log import ClaudeLog, simple_log
from tests.support.monitored import OPUS, SONNET, asking, days_ago, looper, monitor_of, overloaded, spender, timed_call


def test_each_tool_has_its_calls_success_and_latencies(projects):
    slow, quick = (ClaudeLog(name, days_ago(1)).user("Go") for name in ("slow", "quick"))
    for n in range(1, 101):
        timed_call(slow if n > 60 else quick, "Bash", n, command=f"make {n}")
    timed_call(quick, "Read", 1, "File does not exist.", error=True, file_path="/a")
    timed_call(quick, "Read", 3, file_path="/b")
    for each in (slow, quick):
        each.reply("Done.").write(projects)
    bash, read = asking()(tools_report, False).tools
    assert (bash.calls, bash.success_rate, bash.latency) == (100, 100, Latency(100, 5_050_000, 50_500, 95_000, 99_000))
    assert (read.calls, read.success_rate, read.errors) == (2, 50, [(ErrorClass.NOT_FOUND, 1)])
    assert [find_sessions()[0] for find_sessions in (bash.slowest, bash.busiest)] == [
        "claude-code:slow",
        "claude-code:quick",
    ]
    assert read.failing() == ["claude-code:quick"]


@given(st.lists(st.integers(-1, 10**7), max_size=300))
def test_a_percentile_is_the_least_time_that_that_share_kept_within(durations):
    known, found = [each for each in durations if each >= 0], latency(np.array(durations, np.int64))
    for percent, value in ((95, found.p95), (99, found.p99)):
        enough = [each for each in known if 100 * sum(other <= each for other in known) >= percent * len(known)]
        assert value == min(enough, default=None)
    assert found.total == (sum(known) if known else None)


def test_sequences_stay_within_one_turn_of_one_session(projects):
    for name in ("a", "b"):
        log = simple_log(name, start=days_ago(1)).user("More").tool("Grep", pattern="x").tool("Glob", pattern="y")
        log.reply("Done.").write(projects)
    (chain,) = asking()(tools_report, False).sequences
    assert (chain.tools, chain.times, chain.sessions) == (["Read", "Write", "Bash"], 2, 2)


def test_sub_agents_calls_count_only_when_asked_for(projects):
    ClaudeLog("s1", days_ago(1)).user("Go").tool("Task", prompt="Look").reply("Done.").write(projects)
    helper = ClaudeLog("s1", days_ago(1), agentId="a1", isSidechain=True).user("Look")
    helper.tool("Read", "File does not exist.", True, file_path="/a").write(projects / "s1/subagents", "agent-a1.jsonl")
    ask = asking()
    assert [ask(tools_report, asides).total.calls for asides in (False, True)] == [1, 2]
    assert [ask(errors_report, ErrorSource.ALL, asides).total.errors for asides in (False, True)] == [0, 1]


def test_calls_are_filtered_by_their_own_time_and_model(projects):
    log = ClaudeLog("long", days_ago(3)).user("Go").tool("Read", file_path="/a").reply("Done.")
    log.clock = days_ago(0, hour=0)
    log.user("Again").reply([{"type": "tool_use", "id": "c", "name": "Grep", "input": {}}], model=OPUS).result("c")
    log.write(projects)
    ask = asking()
    for chosen, tool in (({"period": Period.ending(date.today(), 1)}, "Grep"), ({"model": SONNET}, "Read")):
        assert [each.name for each in ask(tools_report, False, **chosen).tools] == [tool]
    assert {each.name: each.calls for each in ask(tools_report, False).models} == {SONNET: 2, OPUS: 1}


def test_errors_are_classed_with_their_retries(projects):
    looper("loop", days_ago(2)).write(projects)
    overloaded(ClaudeLog("busy", days_ago(1)).user("Go"), 3).reply("Done.").write(projects)
    ask = asking()
    report = ask(errors_report, ErrorSource.ALL, False)
    classes = [(each, tally.errors, tally.retries, tally.find_sessions()) for each, tally in report.by_class]
    assert classes == [
        (ErrorClass.COMMAND, 5, 4, ["claude-code:loop"]),
        (ErrorClass.OVERLOAD, 1, 3, ["claude-code:busy"]),
    ]
    assert [report.by_handling[each].errors for each in Handling] == [1, 5, 0]
    assert report.timeline.values.tolist() == [[0, 1], [5, 0], [0, 0]]
    request, call = report.recent[:2]
    assert (request.tool, request.note.retries, request.note.recovered) == (None, 3, True)
    assert (call.tool, call.note.step, call.note.retries, call.note.recovered) == ("Bash", 7, 0, False)
    assert sum(each.note.retries for each in report.recent) == report.total.retries
    assert [ask(errors_report, each, False).total.errors for each in (ErrorSource.REQUESTS, ErrorSource.TOOLS)] == [
        1,
        5,
    ]


def test_a_call_made_again_after_a_change_is_no_retry(projects):
    log = ClaudeLog().user("Go").tool("Bash", "Exit code 1", True, command="pytest").tool("Read", file_path="/a")
    log.tool("Bash", command="pytest").write(projects)
    assert asking()(errors_report, ErrorSource.ALL, False).total[:2] == (1, 0)


def test_a_forks_copied_errors_count_once(projects):
    parent = overloaded(looper("parent", days_ago(1)).user("And?"), 1).reply("No luck.")
    parent.fork("fork").user("Try another way").reply("Done.").write(projects)
    parent.write(projects)
    total = asking()(errors_report, ErrorSource.ALL, False).total
    assert (total.errors, total.find_sessions()) == (6, ["claude-code:parent"])


def test_a_secret_in_an_error_is_not_kept(projects, home):
    key = "sk-ant-api03-" + "Zq7" * 20
    ClaudeLog().user("Go").tool("Bash", f"Error: bad key {key}", True, command="deploy").write(projects)
    (error,) = asking()(errors_report, ErrorSource.ALL, False).recent
    assert "bad key [REDACTED]" in error.note.text
    assert not any(key.encode() in each.read_bytes() for each in (home / "app").glob("library.db*"))


def test_errors_of_a_log_rewritten_since_the_snapshot_are_left_out(projects):
    looper("loop", days_ago(2)).write(projects)
    ask = asking()
    assert len(ask(errors_report, ErrorSource.ALL, False).recent) == 5
    ClaudeLog("loop", days_ago(1)).user("Go").tool("Bash", "another error", True, command="x").write(projects)
    asking()
    assert ask(errors_report, ErrorSource.ALL, False).recent == []


def test_quality_agrees_with_the_list_and_names_what_recurs(cli, projects):
    for log in (looper("first", days_ago(2)), looper("second", days_ago(1)), simple_log("fine", start=days_ago(1))):
        log.write(projects)
    ClaudeLog("unanswered", days_ago(1)).user("Hello?").write(projects)
    report, listed = asking()(quality_report), cli.sessions("--all")
    scores = [each["score"] for each in listed.values() if each["score"] is not None]
    assert (report.sessions.sessions, report.graded.sessions) == (4, len(scores))
    assert report.mean_score == pytest.approx(sum(scores) / len(scores))
    for timeline, key in (
        (report.grades, lambda s: s["grade"]),
        (report.outcomes, lambda s: (s["outcome"] or {}).get("status")),
    ):
        expected = [sum(key(each) == name for each in listed.values()) for name in timeline.keys]
        assert timeline.values.sum(axis=1).tolist() == expected
    assert report.verified.find_sessions() == ["claude-code:fine"]
    loop = next(each for each in report.recurring if each.kind == "loop")
    assert (loop.sessions, loop.find_sessions()) == (2, ["claude-code:second", "claude-code:first"])
    assert report.need_attention.sessions == len(cli.sessions("--needs-attention"))


def test_running_sessions_are_apart_from_recent_ones(projects):
    ClaudeLog("busy", now_ms() - 10_000).user("Go").tool("Bash", command="make").write(projects)
    ClaudeLog("silent", days_ago(2)).user("Go").tool("Bash", command="make").write(projects)
    spender("done", days_ago(1)).write(projects)
    ask = asking()
    assert ask(live_report, period=Period.ending(date(2020, 1, 1), 1)).running == ask(live_report).running
    report = ask(live_report)
    assert [[each.native_id for each in rows] for rows in report] == [["busy"], ["done", "silent"]]


def test_an_empty_library_has_empty_reports():
    ask = asking()
    assert ask(spend_report, "project", "cost").rows == ask(quality_report).recurring == []
    assert (
        ask(tools_report, True).tools
        == ask(errors_report, ErrorSource.ALL, True).recent
        == ask(live_report).recent
        == []
    )


def test_a_reload_answers_as_a_fresh_start_does(cli, projects):
    def answers(monitor):
        found, _ = monitor.ask(Selection(), lambda cut: prometheus.collect(cut, []))
        recent = monitor.ask(Selection(), lambda cut: errors_report(cut, ErrorSource.ALL, False).recent)[0]
        return prometheus.to_text(found), [(each.summary.id, each.note) for each in recent]

    logs = [looper(f"s{n}", days_ago(9 - n)) for n in range(4)]
    for log in logs:
        log.write(projects)
    monitor = monitor_of()
    seen = [answers(monitor)]
    for change in (
        lambda: logs[1].user("More").tool("Grep", "Permission denied", True, pattern="x").write(projects),
        lambda: cli.json("forget", "s3"),
        lambda: spender("new", days_ago(1), OPUS).write(projects),
        lambda: logs[0].fork("fork").user("Again").tool("Read", file_path="/a").write(projects),
    ):
        change()
        fresh = answers(monitor_of())
        monitor.reload()
        assert answers(monitor) == fresh != seen[-1]
        seen.append(fresh)


def test_a_failure_after_the_last_reply_that_a_fork_copied_counts_once(cli, projects):
    parent = overloaded(ClaudeLog("parent", days_ago(1)).user("Go").reply("Done.").user("More"), 3)
    parent.fork("fork").user("Again").reply("Done.").write(projects)
    parent.write(projects)
    overloaded(ClaudeLog("other", days_ago(1)).user("Go").reply("Done.").user("More"), 3).write(projects)
    assert asking()(errors_report, ErrorSource.ALL, False).total[:2] == (2, 4)
    assert [each["value"] for each in cli.json("metrics") if each["name"] == "agent_retries_total"] == [4]


def test_rewound_calls_that_a_fork_copied_count_once(projects):
    parent = ClaudeLog("parent", days_ago(1)).user("Go").reply("Hello.")
    before = parent.last_uuid
    parent.user("Try this").tool("Bash", "Exit code 1", True, command="a").reply("No.")
    parent.last_uuid = before
    parent.user("Try that").tool("Bash", command="b").reply("Yes.").write(projects)
    parent.fork("fork").user("Again").reply("Done.").write(projects)
    total = asking()(tools_report, True).total
    assert (total.calls, total.failed) == (2, 1)


def test_a_sub_agent_that_has_a_file_of_its_own_counts_once(tmp_path):
    work = atif.agent(calls=[atif.call("bash", "k", command="ls")], results=[atif.result("ok", "k")], tokens=(10, 1))
    atif.write(tmp_path / "runs" / "child.json", atif.trajectory(atif.user("Look"), work, session_id="child"))
    handover = atif.delegation(tokens=(5, 1), session_id="child", trajectory_path="child.json")
    atif.write(tmp_path / "runs" / "trajectory.json", atif.trajectory(atif.user(), handover, atif.agent()))
    assert {each.name: each.calls for each in asking(tmp_path / "runs")(tools_report, True).tools}["bash"] == 1


def test_a_long_wait_for_approval_is_not_a_tools_time(projects):
    log = timed_call(ClaudeLog().user("Go"), "Write", 245, file_path="/a", content="x")
    timed_call(log, "Write", 2, file_path="/b", content="x").write(projects)
    (write,) = asking()(tools_report, False).tools
    assert (write.calls, write.latency.timed, write.latency.total) == (2, 1, 2000)
