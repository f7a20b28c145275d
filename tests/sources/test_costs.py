"""What each agent's log says about the price of its requests."""

import pytest

from tests.support import atif_file
from tests.support.claude_log import ClaudeLog, usage
from tests.support.codex_log import CodexLog
from tests.support.host_db import HostDb
from tests.support.opencode_store import OpenCodeStore, said

NEW = "claude-opus-99"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "logs"


@pytest.fixture
def costs(cli, folder):
    """Returns each session's cost, and the basis of any estimate."""

    def read():
        rows = cli.json("sessions", "--all", "--source", folder)
        return {
            each["nativeId"]: (pytest.approx(each["costUsd"]), *(it["basis"] for it in each["costEstimates"]))
            for each in rows
        }

    return read


def asked(log, model=NEW, **more):
    return log.user("Explain it").reply("Done", model=model, tokens=usage(100_000, 10_000, **more))


def cost_state(log, cost, requests, started=1, model=NEW, is_unknown=False, searches=0):
    spent = {"inputTokens": 100_000 * requests, "outputTokens": 10_000 * requests, "webSearchRequests": searches}
    totals = {"totalCostUSD": cost, "modelUsage": {model: spent | {"costUSD": cost}}}
    return log.raw(type="cost-state", startTime=started, hasUnknownModelCost=is_unknown, **totals)


def test_claudes_speed_region_batch_and_searches(folder, costs):
    searches = {"web_search_requests": 2}
    asked(ClaudeLog("all"), "claude-opus-5", speed="fast", inference_geo="us", server_tool_use=searches).write(folder)
    asked(ClaudeLog("batch"), "claude-opus-5", service_tier="batch").write(folder)
    asked(ClaudeLog("usual"), "claude-opus-5", speed="standard", inference_geo="not_available").write(folder)
    asked(ClaudeLog("odd"), "claude-opus-5", speed=3, inference_geo=[], server_tool_use="x").write(folder)
    assert costs() == {"all": (1.67,), "batch": (0.375,), "usual": (0.75,), "odd": (0.75,)}


def test_the_searches_of_claudes_own_tool_are_paid_once_and_not_again_by_a_fork(folder, costs):
    search = [{"type": "tool_use", "id": "t1", "name": "WebSearch", "input": {"query": "pears"}}]
    log = ClaudeLog("parent").user("Look it up").reply(search, model="claude-opus-5", tokens=usage(1000, 0))
    log.result("t1", toolUseResult={"query": "pears", "searchCount": 3}).write(folder)
    asked(log.fork("fork"), "claude-opus-5").write(folder)
    assert costs() == {"parent": (0.035,), "fork": (0.75,)}


def test_claudes_logged_total_prices_a_new_model(folder, costs):
    cost_state(asked(asked(ClaudeLog("two"))), 3, 2, model=f"{NEW}[1m]").write(folder)
    cost_state(asked(ClaudeLog("search"), server_tool_use={"web_search_requests": 2}), 1.02, 1, searches=2).write(
        folder
    )
    asked(ClaudeLog("bare")).raw(type="cost-state", totalCostUSD=0.4).write(folder)
    ClaudeLog("old").user("Explain it").reply("Done", model="claude-retired", costUSD=0.25).write(folder)
    assert costs() == {
        "two": (3, "logged"),
        "search": (1.02, "logged"),
        "bare": (0.4, "logged"),
        "old": (0.25, "logged"),
    }


def test_a_resumed_session_is_right_whether_its_total_carries_on_restarts_or_is_not_yet_logged(folder, costs):
    def resumed(name):
        return asked(cost_state(asked(ClaudeLog(name)), 1, 1))

    cost_state(resumed("carried"), 3, 2, started=2).write(folder)
    cost_state(resumed("restarted"), 2, 1, started=2).write(folder)
    resumed("running").write(folder)
    assert costs() == {"carried": (3, "logged"), "restarted": (3, "logged"), "running": (2, "logged")}


@pytest.mark.parametrize("requests", [1, 2])
def test_a_fork_does_not_pay_its_parents_logged_cost(folder, costs, requests):
    parent = cost_state(asked(ClaudeLog("parent")), 1, 1)
    parent.write(folder)
    cost_state(asked(parent.fork("fork")), requests, requests, started=2).write(folder)
    assert costs() == {"parent": (1, "logged"), "fork": (1, "logged")}


@pytest.mark.parametrize("fields", [{"cost": 50, "is_unknown": True}, {"cost": 0}, {"cost": -1}, {"cost": "much"}])
def test_a_total_that_claude_only_guessed_or_left_at_zero_is_not_used(folder, costs, fields):
    cost_state(asked(ClaudeLog("s"), "MiniMax-M2.99"), requests=1, model="MiniMax-M2.99", **fields).write(folder)
    assert costs() == {"s": (0.042, "similar_model")}


def test_codex_pays_for_the_tier_in_force_at_each_request_and_for_searches(folder, costs):
    log = CodexLog("t1")
    for tier in ("priority", None, "flex"):
        log.event("thread_settings_applied", thread_settings={"service_tier": tier})
        log.user("Explain it", model="gpt-5.6").reply("Done").spend(100_000, 10_000)
    log.write(folder)
    log = CodexLog("t2").user("Look it up", model="gpt-5.6")
    for action in ("search", "open_page", "search"):
        log.event("web_search_end", action={"type": action}).item("web_search_call", action={"type": action})
    log.reply("Done").spend(100_000, 10_000, response="r1")
    log.completed("WebSearch", action={"type": "search"}).reply("And").spend(100_000, 10_000, response="r2").write(
        folder
    )
    assert costs() == {"t1": (1.6 + 0.8 + 0.4,), "t2": (1.63,)}


@pytest.mark.parametrize("generation", ["1.x", "2.x"])
def test_opencodes_cost_is_used_unless_it_is_zero(folder, costs, generation):
    store = OpenCodeStore(folder, generation)
    for name, cost in (("paid", 0.3), ("subscribed", 0)):
        store.session(name).user("Explain it").reply(said("Done"), cost=cost)
    assert costs() == {"paid": (0.3, "logged"), "subscribed": (None,)}


def test_atifs_costs_of_steps_and_of_the_whole_run(folder, costs):
    first, second = (atif_file.agent(tokens=(1000, 100), model_name="in-house-7b") for _ in range(2))
    first["metrics"]["cost_usd"] = 0.2
    document = atif_file.trajectory(atif_file.user(), first, second, totals=(2000, 200))
    document["final_metrics"]["total_cost_usd"] = 0.7
    atif_file.write(folder / "trajectory.json", document)
    assert list(costs().values()) == [(0.7, "logged")]


def test_code_agents_estimates_price_its_turns(folder, costs):
    database = HostDb(folder / "code-agent.db", "latest").chat("s", model_name="in-house-7b")
    database.db.execute(
        "CREATE TABLE turn_cost_estimates (session_id, model_id, input_tokens, output_tokens, usd, created_at)"
    )
    for usd in (0.2, None):
        database.add("turn_cost_estimates", model_id="in-house-7b", input_tokens=1000, output_tokens=100, usd=usd)
    assert costs() == {"s": (0.4, "logged")}


def test_all_of_it_survives_the_log_an_export_and_a_change_of_prices(cli, folder, costs, write_settings, tmp_path):
    write_settings(keepTranscripts=False)
    log = asked(
        ClaudeLog("s"), "claude-opus-5", speed="fast", inference_geo="us", server_tool_use={"web_search_requests": 2}
    )
    path = cost_state(asked(log), 1, 1).write(folder)
    assert costs() == {"s": (2.67, "logged")}
    cli("export", "s", "--format", "atif", "--source", folder, "--output", tmp_path / "copy.json")
    assert cli.json("sessions", "--source", tmp_path / "copy.json")[0]["costUsd"] == pytest.approx(2.67)
    path.unlink()
    write_settings(keepTranscripts=False, prices={"claude-opus-5": {"input": 10, "output": 50}})
    assert costs() == {"s": (4.32, "logged")}
