"""What every reader says of its model requests: their times, their failures, and the plan's limits."""

import pytest

from codeagent_eval.analysis.timing import turns
from codeagent_eval.core.model.session import RequestFailure
from codeagent_eval.sources.registry import READERS
from codeagent_eval.sources.requests import Failures
from tests.support import atif_file, gemini_log
from tests.support.claude_log import START, ClaudeLog, iso
from tests.support.codex_log import CodexLog, exited
from tests.support.host_db import HostDb
from tests.support.opencode_store import GENERATIONS, OpenCodeStore, said


def read(agent, path, detail=False):
    reader = READERS[agent]
    (reading,) = reader.read(reader.entries([path], {}), detail=detail)
    return reading.session


def latencies(session):
    calls = [each for turn in turns(session) for each in turn.model_calls]
    return [None if None in (each.start, each.end) else each.end - each.start for each in calls]


def outcomes(failures):
    return [(each.status, each.retries, each.recovered) for each in failures]


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ('API Error: 529 {"type":"error"}', 529),
        ("unexpected status 401 Unauthorized", 401),
        ('[API Error: {"error":{"code":429,"message":"Slow down"}}]', 429),
        ("503 Service Unavailable", 503),
        ("500,000 tokens is too many", None),
        ("prompt is too long: 40312 tokens > 404 maximum", None),
    ],
)
def test_a_status_is_taken_from_the_text(text, status):
    failures = Failures()
    failures.gave_up(RequestFailure(text=text))
    assert failures.records[0].status == status


def retry(log, attempt, status=529):
    error = {"status": status, "error": {"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}}
    return log.add("system", subtype="api_error", error=error, retryAttempt=attempt, retryInMs=400.5)


def test_claude_latency_runs_from_what_it_answers_to_its_last_line(tmp_path):
    log = ClaudeLog().user("Go").reply("Thinking", id="a").reply("Still", id="a").reply("Done", id="a")
    log.clock += 86_400_000
    log.user("<task-notification>done</task-notification>").reply("It finished")
    session = read("claude-code", log.write(tmp_path))
    assert latencies(session) == [3000, 1000]
    assert [turn.end - turn.start for turn in turns(session)] == [3000, 1000]


def test_claude_attempts_are_one_failure(tmp_path):
    log = retry(retry(ClaudeLog().user("Go"), 1), 2).reply("Done").user("More")
    retry(retry(retry(log, 1), 2), 1, 500)
    log.reply("API Error: Repeated", model="<synthetic>", isApiErrorMessage=True, apiErrorStatus=503)
    session = read("claude-code", log.write(tmp_path))
    assert outcomes(session.failures) == [(529, 2, True), (529, 1, False), (503, 1, False)]
    assert (session.failures[0].text, session.failures[0].model) == ("overloaded_error: Busy", "claude-sonnet-4-5")
    assert session.failures[-1].step_id == session.steps[-1].id
    assert latencies(session) == [600]


def test_claude_subagents_and_forks(tmp_path):
    log = retry(ClaudeLog().user("Go"), 1).reply("Delegating")
    helper = retry(ClaudeLog(start=log.clock, agentId="h", isSidechain=True).user("Look"), 1, 429).reply("Seen")
    helper.write(tmp_path / "s1" / "subagents", "agent-h.jsonl")
    parent = read("claude-code", log.write(tmp_path))
    assert [(each.subagent, each.ended_at - each.started_at) for each in parent.usage] == [(None, 600), ("h", 600)]
    assert [(each.subagent, each.step_id) for each in parent.failures] == [(None, "s1-1"), ("h", "s1-2")]
    fork = read("claude-code", retry(log.fork("s2").user("Again"), 1, 500).reply("Done").write(tmp_path))
    assert outcomes(fork.inheriting({parent.usage[0].request}).own_failures) == [(500, 1, True)]


def test_codex_latency_leaves_out_the_tools(tmp_path):
    log = CodexLog().user("Go").item("reasoning", summary=[{"text": "Hm"}]).call("exec_command", call_id="c", cmd="ls")
    log.clock += 50_000
    log.output("c", exited(0)).spend().reply("Done").spend()
    assert latencies(read("codex", log.write(tmp_path))) == [2000, 3000]


def test_codex_calls_logged_after_they_ran_have_no_latency(tmp_path):
    log = CodexLog(turn_ids=None).user("Go").event("agent_reasoning", text="Hm").spend().call("shell", "ok", cmd="ls")
    for record in log.records[-2:]:
        record["timestamp"] = log.records[-3]["timestamp"]
    assert latencies(read("codex", log.write(tmp_path))) == [None]


def test_codex_failures(tmp_path):
    info = {"response_stream_disconnected": {"http_status_code": 502}}
    log = CodexLog().user("Go")
    for n in (1, 2):
        log.event("stream_error", message=f"Reconnecting... {n}/5", codex_error_info=info, additional_details="Reset")
    log.reply("Done").spend().user("More").event("stream_error", message="stream error: slow; retrying 1/5 in 1s")
    log.event("error", message="Limit hit", codex_error_info="usage_limit_exceeded")
    log.event("task_complete", error={"message": "Limit hit"})
    log.event("error", message="No turn", codex_error_info="thread_rollback_failed")
    session = read("codex", log.write(tmp_path))
    assert outcomes(session.failures) == [(502, 2, True), (None, 1, False)]
    assert [(each.text, each.model) for each in session.failures] == [
        ("response_stream_disconnected: Reset", "gpt-5"),
        ("usage_limit_exceeded: Limit hit", "gpt-5"),
    ]
    assert latencies(session) == [2000]


def test_a_codex_fork_has_none_of_its_parents_failures_limits_or_times(tmp_path):
    log = CodexLog().turn("one").event("error", message="Down")
    log.event("token_count", rate_limits={"primary": {"used_percent": 5, "window_minutes": 300}}).write(tmp_path)
    fork = read("codex", log.fork("t2").turn("two").write(tmp_path))
    assert (fork.failures, fork.plan_limits, latencies(fork)) == ([], [], [None, None, 1000, 2000])


@pytest.mark.parametrize(
    ("logged", "resets_at"),
    [
        ({"primary_used_percent": 40, "primary_window_minutes": 299}, None),
        ({"primary": {"used_percent": 40, "window_minutes": 299, "resets_in_seconds": 60}}, START + 67_000),
        ({"primary": {"used_percent": 40, "window_minutes": 300, "resets_at": iso(START)}}, START),
        ({"limit_id": "codex", "secondary": {"used_percent": 40, "window_minutes": 300, "resets_at": 1e9}}, 10**12),
    ],
)
def test_codex_keeps_the_last_reading_of_each_window(tmp_path, logged, resets_at):
    earlier = {"primary": {"used_percent": 1, "window_minutes": 300}, "plan_type": "plus"}
    log = CodexLog().user("Go")
    log.event("token_count", rate_limits=earlier | {"secondary": {"used_percent": 7, "window_minutes": 10080}})
    for each in (logged, {"primary": None}, {"primary": {"used_percent": "x"}}, 3):
        log.event("token_count", rate_limits=each)
    short, weekly = read("codex", log.write(tmp_path)).plan_limits
    assert (short.name, short.used_percent, short.resets_at) == ("codex/300", 40, resets_at)
    assert (weekly.window_minutes, weekly.used_percent, weekly.plan) == (10080, 7, "plus")


def test_gemini_times_and_errors(tmp_path):
    log = gemini_log.GeminiLog().user("Go").reply("", gemini_log.call("ls", timestamp=iso(START + 9000)))
    log.clock = START + 11_000
    log.reply("Done").add("error", "Unknown command").user("More").add("error", "[API Error: got status: 503]")
    session = read("gemini", log.write(tmp_path))
    assert (latencies(session), outcomes(session.failures)) == ([1000, 3000], [(503, 0, False)])
    assert (session.failures[0].step_id, session.failures[0].model) == (session.steps[-1].id, "gemini-2.5-pro")


@pytest.mark.parametrize("generation", GENERATIONS)
def test_opencode_times_and_retries(tmp_path, generation):
    store = OpenCodeStore(tmp_path, generation).session("ses_1").user("Go")
    at, store.clock = store.clock + 10, store.clock + 4000
    store.reply(store.tool(command="ls"), time={"created": at, "completed": at + 4500})
    at, error = store.clock + 1000, {"name": "APIError", "data": {"message": "Slow down", "statusCode": 429}}
    times = {"created": at, "completed": at + 900}
    if generation == "2.x":
        error = {"type": "provider.rate-limit", "message": "Slow down", "status": 429}
        store.reply(said("Done"), time=times, retry={"attempt": 2, "at": at + 200, "error": error})
    else:
        retries = [{"type": "retry", "attempt": n, "error": error, "time": {"created": at + n * 100}} for n in (1, 2)]
        store.reply(*retries, said("Done"), time=times)
    store.user("More").reply(tokens={}, error=error).user("Stop").reply(error={"name": "MessageAbortedError"})
    session = read("opencode", store.storage / "session/global/ses_1.json" if generation == "tree" else store.path)
    assert (latencies(session), outcomes(session.failures)) == ([3990, 700], [(429, 2, True), (429, 0, False)])
    assert [each.step_id for each in session.failures] == ["msg_0003", "msg_0005:end"]


@pytest.mark.parametrize("detail", [False, True])
def test_code_agent_times_and_failures(tmp_path, detail):
    db = HostDb(tmp_path / "code-agent.db", "latest").session("s").message("user", "Go").message("assistant", "Done")
    db.db.execute(
        "CREATE TABLE telemetry_model_calls (session_id, turn_id, model, input_tokens, output_tokens, timestamp, "
        "latency_ms, error)"
    )
    at, counts = db.clock, {"input_tokens": 1000, "output_tokens": 100}
    db.turn(id="t", start_time=at - 990).add("usage_ledger", model="m", recorded_at=at + 1, **counts)
    db.add("telemetry_model_calls", turn_id="t", model="m", timestamp=at - 800, latency_ms=90, error="HTTP 429")
    db.add("telemetry_model_calls", turn_id="t", model="m", timestamp=at, latency_ms=700, **counts)
    db.message("user", "More").turn(5, 5, id="u", agent_id="helper")
    db.add("usage_ledger", model="m", recorded_at=db.clock, input_tokens=5, output_tokens=5)
    db.add("telemetry_model_calls", turn_id="v", timestamp=db.clock + 5, error="HTTP 500")
    for later, data in enumerate([{"message": "Failed"}, {"message": "Stop", "code": "CIRCUIT_BREAKER_TRIPPED"}]):
        db.add("session_events", event_type="error", event_data=data, timestamp=db.clock + 10 + later)
    db.add("session_events", event_type="error", event_data={"message": "401 No key"}, timestamp=db.clock + 9000)
    session = read("code-agent", db.path, detail)
    assert outcomes(session.failures) == [(429, 1, True), (500, 0, False), (401, 0, False)]
    assert {each.step_id for each in session.failures} <= {step.id for step in session.steps}
    assert [(each.subagent, each.ended_at - each.started_at) for each in session.usage] == [
        (None, 700),
        ("helper", 500),
    ]
    assert turns(session)[0].model_calls[0].usage is session.usage[0]


def test_atif_subagents_and_errors(tmp_path):
    inline = atif_file.agent(tokens=(5, 5), extra={"is_sidechain": True, "agent_id": "inline"})
    error = atif_file.agent("API Error: 529 Overloaded", model_name="<synthetic>")
    document = atif_file.trajectory(
        *(atif_file.user(), atif_file.delegation((9, 9), trajectory_id="h"), inline, error),
        subagent_trajectories=[atif_file.trajectory(atif_file.agent(tokens=(7, 7)), trajectory_id="h")],
    )
    session = atif_file.read(atif_file.write(tmp_path / "trajectory.json", document))
    assert [each.subagent for each in session.usage] == [None, *(each.id for each in session.subagents)]
    assert outcomes(session.failures) == [(529, 0, False)]
