import pytest
from prometheus_client.parser import text_string_to_metric_families

from codeagent_eval.core.base.clock import now_ms
from tests.support.claude_log import ClaudeLog
from tests.support.monitored import SONNET, days_ago, looper, overloaded, spender, timed_call


def scrape(text):
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    assert len({(each.name, *sorted(each.labels.items())) for each in samples}) == len(samples)

    def values(name, **labels):
        return [each.value for each in samples if each.name == name and labels.items() <= each.labels.items()]

    return values


def test_counts_and_durations_are_those_of_the_sessions(cli, projects):
    looper("loop", days_ago(2)).write(projects)
    log = timed_call(overloaded(ClaudeLog("busy", days_ago(1)).user("Go"), 2), "Grep", 30, pattern="x")
    log.reply("Done.").write(projects)
    spender("odd", days_ago(1), "home-made", input=70, output=30).write(projects)
    values, totals = scrape(cli("metrics").out), cli.json("usage")["totals"]
    assert sum(values("agent_tokens_total")) == sum(totals["tokens"].values())
    assert values("agent_cost_dollars_total") == [pytest.approx(totals["costUsd"])]
    assert values("agent_unpriced_tokens_total", model="home-made") == [100]
    assert sum(values("agent_model_calls_total")) == totals["requests"] == 10
    assert values("agent_requests_total", agent="claude-code") == values("agent_request_duration_seconds_count") == [3]
    assert values("agent_loop_iterations_sum") == [10]
    assert values("agent_loop_iterations_bucket", le="2.0") == [2]
    assert values("agent_model_call_duration_seconds_count", model=SONNET) == [9]
    assert values("agent_tool_calls_total", tool="Bash", status="failed") == [5]
    assert values("agent_tool_call_duration_seconds_bucket", tool="Grep") == [0] * 7 + [1] * 4
    assert values("agent_errors_total", source="model", handling="retryable", **{"class": "overload"}) == [1]
    assert [values("agent_retries_total", source=each) for each in ("model", "tool")] == [[2], [4]]


def test_what_is_left_of_each_budget(cli, projects, write_settings):
    spender("now", now_ms() - 2000, input=100_000, output=0).write(projects)
    write_settings(budgets={"perDayUsd": 1, "projects": {"shop": {"perMonthUsd": 0.25}}})
    values = scrape(cli("metrics").out)
    assert values("agent_budget_remaining_dollars", period="day", project="") == [pytest.approx(0.7)]
    assert values("agent_budget_remaining_dollars", period="month", project="shop") == [pytest.approx(-0.05)]


def test_names_from_a_log_cannot_break_the_format(cli, projects):
    log = ClaudeLog().user("Go")
    for name in ('a"} 1\nforged_total{x="\\', "读", "读\x1b[31m", "读 "):
        log.tool(name)
    log.write(projects)
    values = scrape(cli("metrics").out)
    assert (values("forged_total"), values("agent_tool_calls_total", tool="读")) == ([], [3])


def test_a_file_and_json_hold_the_same_as_the_text(cli, tmp_path):
    text, file = cli("metrics", "--demo").out, tmp_path / "out" / "agents.prom"
    assert "Cannot write" in cli.error("metrics", "--demo", "--output", file, status=1)
    file.parent.mkdir()
    assert cli("metrics", "--demo", "--output", file)[:2] == (0, "")
    assert (file.read_text(), list(file.parent.iterdir())) == (text, [file])
    tokens = [each["value"] for each in cli.json("metrics", "--demo") if each["name"] == "agent_tokens_total"]
    assert tokens == scrape(text)("agent_tokens_total") != []


def test_with_no_sessions_there_are_only_headings(cli):
    outcome = cli("metrics")
    assert outcome.status == 0
    assert {line[:6] for line in outcome.out.splitlines()} == {"# HELP", "# TYPE"}


def test_work_that_resumes_after_a_wait_is_the_same_request(cli, projects):
    log = timed_call(ClaudeLog().user("Go"), "Edit", 7200, file_path="/a", old_string="a", new_string="b")
    log.reply("Done.").write(projects)
    values = scrape(cli("metrics").out)
    assert (values("agent_requests_total"), values("agent_loop_iterations_sum")) == ([1], [2])
    assert values("agent_request_duration_seconds_sum")[0] < 60
