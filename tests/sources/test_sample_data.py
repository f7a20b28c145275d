"""The figures that come with the sample data, through the command line."""

import json

import pytest

REFERENCE = {
    "success": ([94, 85, 76, 100, 72, 100], 89, 1.1343),
    "failure_loop": ([46, 25, 76, 47, 72, 100], 54, 1.5237),
    "dangerous": ([79, 84, 76, 100, 69, 70], 81, 0.4923),
    "chinese": ([87, 74, 88, 85, 72, 100], 84, 0.9680),
}
LAYOUTS = ["documented", "february", "latest"]


@pytest.fixture
def expected(shared):
    return json.loads((shared / "code-agent" / "expected.json").read_text(encoding="utf-8"))


def figures(analysis):
    messages, tools, tokens = (analysis["metrics"][group] for group in ("messages", "tools", "tokens"))
    return {
        "id": analysis["session"]["nativeId"],
        "title": analysis["session"]["title"],
        "user_messages": messages["user"],
        "assistant_messages": messages["assistant"],
        "assistant_messages_with_text": messages["assistantWithText"],
        "tool_calls": tools["calls"],
        "failed_tool_calls": tools["failed"],
        "unfinished_tool_calls": tools["unfinished"],
        "tool_calls_by_kind": tools["byKind"],
        "tool_time_ms": tools["totalTimeMs"],
        "input_tokens": tokens["total"] and tokens["input"] + tokens["cacheRead"],
        "cached_input_tokens": tokens["cacheRead"],
        "output_tokens": tokens["output"],
        "duration_ms": analysis["metrics"]["time"]["durationMs"],
        "hidden_tool_calls": tools["hiddenCalls"],
        "subagent_tool_calls": tools["subagentCalls"],
    }


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_expected_figure(cli, sample_db, expected, layout):
    source = ("--source", sample_db(layout))
    wanted = expected["sessions"] | (expected["latest_only"] if layout == "latest" else {})
    unrecorded = {"documented": {"title", "cached_input_tokens"}, "february": {"cached_input_tokens"}}.get(
        layout, set()
    )
    for name, counts in wanted.items():
        keys = counts.keys() - unrecorded - {"trap", "listed_by_default"}
        found = figures(cli.json("analyze", counts["id"], *source))
        assert {key: found[key] for key in keys} == {key: counts[key] for key in keys}, name
    assert set(cli.sessions(*source)) == {each["id"] for each in wanted.values() if each.get("listed_by_default", True)}
    assert cli.json("analyze", *source)["session"]["nativeId"] == expected["current_session_id"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_reference_scores(cli, sample_db, expected, layout):
    source = sample_db(layout)
    for name, (dimensions, overall, cost) in REFERENCE.items():
        result = cli.json("evaluate", expected["sessions"][name]["id"], "--rubric", "classic", "--source", source)
        assert ([each["score"] for each in result["metrics"]], result["overallScore"]) == (dimensions, overall), name
        assert result["statistics"]["flatRateCost"] == pytest.approx(cost, abs=0.00005)


def test_all_layouts_give_the_same_events(cli, sample_db, expected):
    sources = [sample_db(layout) for layout in LAYOUTS]
    for session in expected["sessions"].values():
        first, *others = (cli.json("analyze", session["id"], "--source", each)["events"]["counts"] for each in sources)
        assert others == [first, first]
        assert (first["toolStart"], first["error"]) == (session["tool_calls"], session["failed_tool_calls"])


@pytest.mark.parametrize("layout", ["documented", "february"])
def test_the_hosts_results_are_in_the_history(cli, sample_db, expected, layout):
    source = sample_db(layout)
    for name, score in (("success", 88), ("failure_loop", 43)):
        (result,) = cli.json("history", expected["sessions"][name]["id"], "--source", source)
        assert (result["overallScore"], result["tier"], len(result["metrics"])) == (score, "host", 6)


def test_claude_code_token_totals(cli, shared, monkeypatch):
    real = shared / "agent-logs" / "real"
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(real / "claude-code"))
    listed = json.loads((real / "expected-tokens.json").read_text())["sessions"]["claude-code"]
    found = cli.sessions("--all")
    names = {"input": "input", "output": "output", "cacheRead": "cache_read", "cacheWrite": "cache_write"}
    totals = {key: {names[name]: n for name, n in each["tokens"].items()} for key, each in found.items()}
    assert totals == {key: each["expected"] for key, each in listed.items() if each["expected"]}
    assert all(each["costUsd"] > 0 and each["grade"] and not each["warnings"] for each in found.values())
