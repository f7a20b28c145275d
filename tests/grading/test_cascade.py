"""Each tier and each fall-back, through the real litellm against a scripted server."""

import json
import socket
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.grading.panel import combined_score
from tests.support.claude_log import ClaudeLog, simple_log
from tests.support.model_server import Reply, review, verdict

REVIEWERS = ["code_reviewer", "security_auditor", "task_analyst", "ux_expert"]


@pytest.fixture(autouse=True)
def log(projects):
    made = simple_log()
    made.write(projects)
    return made


def scores(result):
    return {metric["dimension"]: metric["score"] for metric in result["metrics"]}


def test_the_four_reviewers_overlap_in_time(cli, judge):
    judge.script_reviewers(Reply(review(), gate=threading.Barrier(4)))  # none is answered until all have asked
    assert cli.json("evaluate")["tier"] == "panel"
    assert judge.roles() == REVIEWERS
    assert max(call.started for call in judge.calls) <= min(call.ended for call in judge.calls)
    assert {(call.body["max_tokens"], call.body["response_format"]["type"]) for call in judge.calls} == {
        (17_500, "json_schema")
    }


def test_the_panel_combines_the_lowest_with_the_mean(cli, judge):
    judge.script_reviewers(review([90, 80, 70, 60, 100]), review(80), review([80, 80, 80, 80, 20], False), review(80))
    rules, result = cli.json("evaluate", "--tier", "rules"), cli.json("evaluate")
    assert scores(result) == {
        "task_completion": 82,  # 0.4 × 80 + 0.6 × 82.5
        "tool_efficiency": 69,
        "dialog_quality": 80,
        "code_quality": 75,
        "performance": scores(rules)["performance"],
        "security": 50,
    }
    assert [(each["weight"], each["source"]) for each in result["metrics"]][3:] == [
        (0.2, "panel"),
        (0, "rules"),
        (0.15, "panel"),
    ]
    assert (result["overallScore"], result["grade"], result["fallbacks"]) == (73, "B", [])
    assert result["consensus"] == {"status": "split", "passed": 3, "answered": 4, "incomplete": False, "spread": 10}
    assert (result["judging"]["calls"], result["judging"]["inputTokens"], result["judging"]["costUsd"]) == (
        4,
        4000,
        None,
    )


@pytest.mark.parametrize(("passed", "status"), [(True, "all_passed"), (False, "all_failed")])
def test_unanimity(cli, judge, passed, status):
    judge.script_reviewers(review(passed=passed))
    assert cli.json("evaluate")["consensus"]["status"] == status


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (Reply(status=500), "failed (500"),
        (Reply(status=429), "rate limit"),
        ("I would rather not.", "not JSON"),
        (review(101), "did not fit the schema"),
        (review(passed="yes"), "did not fit the schema"),
        ({"passed": True}, "did not fit the schema"),
        ('{"scores": {"taskCompletion": NaN}, "passed": true}', "did not fit the schema"),
        (Reply(json.dumps(review())[:-30], finish_reason="length"), "cut off"),
    ],
)
def test_a_failed_reviewer_gets_no_numbers_and_three_stand(cli, judge, bad, cause):
    judge.script_reviewers(review(90), bad, review(90), review(90))
    result = cli.json("evaluate")
    failed = result["reviewers"][1]
    assert cause in failed["error"]
    assert (failed["score"], failed["scores"], failed["passed"]) == (None, None, None)
    assert (result["tier"], result["overallScore"], result["consensus"]["incomplete"]) == ("panel", 90, True)


def test_json_is_found_after_thinking_and_inside_prose(cli, judge):
    judge.script_reviewers(
        f"<think>{json.dumps(review(1))}</think>Here {{it}} is:\n```json\n{json.dumps(review(77))}\n``` or {{}}"
    )
    assert cli.json("evaluate")["overallScore"] == 77


def test_a_broken_file_adds_one_fifty_to_the_code_scores(cli, judge, log, projects):
    log.tool("Write", file_path="a.py", content="def f(:").tool("Write", file_path="b.py", content="(").write(projects)
    judge.script_reviewers(review(90))
    result = cli.json("evaluate")
    assert scores(result)["code_quality"] == 69  # 0.4 × 50 + 0.6 × 82
    assert [check["status"] for check in result["codeCheck"]] == ["ok", "error", "error"]


def test_two_answers_fall_back_to_the_single_judge(cli, judge):
    judge.script_reviewers(review(), Reply(status=503), "no", review())
    judge.script["single"] = verdict((90, 80, 70, 60, 45), overallScore=1)
    result = cli.json("evaluate")
    assert [each["tier"] for each in result["fallbacks"]] == ["panel"]
    assert "Only 2 of 4" in result["fallbacks"][0]["reason"]
    assert [(each["score"], each["weight"], each["source"]) for each in result["metrics"]][:4] == [
        (90, 0.3, "single"), (60, 0.15, "single"), (65, 0.35, "single"), (70, 0.2, "single")
    ]  # fmt: skip
    assert {(each["weight"], each["source"]) for each in result["metrics"][4:]} == {(0, "rules")}
    assert (result["tier"], result["overallScore"], result["aiSummary"]) == ("single", 73, "Fair work.")
    assert (result["judging"]["calls"], judge.calls[-1].body["max_tokens"]) == (6, 18_000)  # one is a repair


def test_the_single_judges_code_score_is_80_with_no_code(cli, judge, projects):
    ClaudeLog().user("Why?").reply("Because.").write(projects)
    judge.script["single"] = verdict((10,) * 5)
    assert scores(cli.json("evaluate", "--tier", "single"))["code_quality"] == 80
    assert judge.roles() == ["single"]


def test_when_both_tiers_fail_the_rules_answer_and_say_why(cli, judge):
    judge.script_reviewers(Reply(status=400))
    judge.script["single"] = "nonsense"
    result = cli.json("evaluate")
    assert (result["tier"], result["overallScore"]) == ("rules", cli.sessions()["s1"]["score"])
    panel, single = result["fallbacks"]
    assert "refused the request" in panel["reason"]
    assert "not JSON" in single["reason"]


def test_a_judge_that_is_down(cli, server):
    with socket.socket() as closed:  # bound, so that nothing else can be listening there
        closed.bind(("127.0.0.1", 0))
        result = cli.json(
            "evaluate", "--model", "openai/x", "--api-base", f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        )
    assert result["tier"] == "rules"
    assert [each["reason"][:30] for each in result["fallbacks"]] == ["Could not connect to 127.0.0.1"] * 2


def test_a_judge_that_never_answers(cli, server, write_settings):
    write_settings(judge={"model": "openai/x", "apiBase": server.url, "timeoutSeconds": 0.3})
    server.script["single"] = Reply(gate=threading.Event())
    assert "timed out" in cli.error("evaluate", "--tier", "single", status=1)


def test_keys_in_the_environment_do_not_make_a_judge(cli, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "present")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    result = cli.json("evaluate")
    assert (result["tier"], result["judging"], server.calls) == ("rules", None, [])
    assert [(each["tier"], each["reason"][:18]) for each in result["fallbacks"]] == [
        ("panel", "No judge is set up"),
        ("single", "No judge is set up"),
    ]


def test_a_named_tier_does_not_fall_back(cli, judge):
    judge.script_reviewers(Reply(status=400))
    assert "Reviewer panel failed" in cli.error("evaluate", "--tier", "panel", status=1)
    assert (judge.roles(), cli.json("history")) == (REVIEWERS, [])


def test_an_empty_session_costs_no_call(cli, judge, projects):
    ClaudeLog().user("Anyone?").write(projects)
    result = cli.json("evaluate")
    assert (result["overallScore"], judge.calls, cli.json("history")) == (None, [], [])
    assert "no agent activity" in result["unscoredReason"]


@pytest.mark.parametrize(
    ("model", "variable", "header"),
    [
        ("openai/gpt-5.4-mini", "OPENAI_API_KEY", "authorization"),
        ("moonshot/kimi-k2.6", "MOONSHOT_API_KEY", "authorization"),
        ("anthropic/claude-sonnet-5-5", "ANTHROPIC_API_KEY", "x-api-key"),
    ],
)
def test_provider_routes_with_their_keys_and_prices(cli, server, monkeypatch, model, variable, header):
    monkeypatch.setenv(variable, "the-key-itself")
    base = server.root if model.startswith("anthropic") else server.url
    result = cli.json("evaluate", "--model", model, "--api-base", base)
    assert (result["tier"], result["overallScore"]) == ("panel", 80)
    assert result["judging"]["costUsd"] > 0
    assert all(call.headers[header].endswith("the-key-itself") for call in server.calls)


def test_a_local_server_is_never_sent_the_openai_key(cli, judge, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "the-key-itself")
    cli.json("evaluate")
    assert {call.headers["authorization"] for call in judge.calls} == {"Bearer not-needed"}


def test_no_secret_is_sent_stored_or_exported(cli, server, log, projects, home, monkeypatch):
    token = "ghp_" + "a1B2" * 9
    monkeypatch.setenv("OPENAI_API_KEY", "our-own-key")
    log.records[0]["message"]["content"] = f"Use {token}"
    log.tool("Bash", "DB_PASSWORD=hunter2", True, command=f"sudo rm x; echo {token}").write(projects)
    server.script_reviewers(review(summary=f"It leaked {token}"), review(), review(), Reply("Bad: our-own-key", 401))
    result = cli.json("evaluate", "--model", "openai/x", "--api-base", server.url)
    texts = [call.text for call in server.calls] + [
        cli("export", result["id"], "--format", kind).out for kind in ("md", "json")
    ]
    texts += [path.read_bytes().decode(errors="replace") for path in (home / "app").rglob("*.*")]
    assert not [secret for secret in (token[4:], "hunter2", "our-own-key") for text in texts if secret in text]
    assert "[REDACTED]" in server.calls[0].text


def test_a_dry_run_is_exactly_what_is_sent(cli, server):
    flags = ("--model", "moonshot/kimi-k2.6", "--api-base", server.url)
    planned = cli.json("evaluate", "--dry-run", *flags)
    assert (server.calls, cli.json("history")) == ([], [])
    assert planned["estimatedCostUsd"] > 0
    cli.json("evaluate", *flags)
    assert sorted(str(each["messages"]) for each in planned["requests"]) == sorted(
        str([{"role": m["role"], "content": m["content"]} for m in call.body["messages"]]) for call in server.calls
    )


@given(st.lists(st.integers(0, 100), min_size=3, max_size=5))
def test_a_combined_score_lies_between_the_lowest_and_the_mean(given_scores):
    assert min(given_scores) <= combined_score(given_scores) <= sum(given_scores) / len(given_scores) + 0.5
    assert combined_score(given_scores) == combined_score(sorted(given_scores))
