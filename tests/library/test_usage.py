import pytest

from tests.support.claude_log import ClaudeLog, simple_log, usage
from tests.support.host_db import HostDb

KATHMANDU_MIDNIGHT = 1_770_056_100_000  # 2026-02-02 18:15 UTC


@pytest.mark.parametrize("by", ["day", "model", "project", "agent"])
def test_every_grouping_adds_up_to_the_sessions(cli, projects, home, by):
    parent = simple_log("parent")
    parent.write(projects)
    parent.fork("fork").user("more").reply("ok", model="claude-opus-4-7").write(projects)
    parent.write(projects.parent / "copy")
    HostDb(home / ".code-agent" / "code-agent.db", "latest").chat("a", status="archived").chat("gone", is_deleted=1)
    report, sessions = cli.json("usage", "--by", by), cli.json("sessions", "--all")
    for parts in (report["rows"], sessions):
        assert {key: sum(each["tokens"][key] for each in parts) for key in report["totals"]["tokens"]} == report[
            "totals"
        ]["tokens"]
        assert sum(each["costUsd"] for each in parts) == pytest.approx(report["totals"]["costUsd"])
    assert (report["totals"]["tokens"]["input"], report["totals"]["requests"]) == (2050, 7)


def test_days_are_the_users_own_and_split_a_session(cli, projects, move_to_zone):
    move_to_zone("Asia/Kathmandu")
    log = ClaudeLog(start=KATHMANDU_MIDNIGHT - 2500).user("go")
    log.reply("before", tokens=usage(1)).reply("after", tokens=usage(2)).write(projects)
    assert [(each["key"], each["tokens"]["input"]) for each in cli.json("usage")["rows"]] == [
        ("2026-02-02", 1),
        ("2026-02-03", 2),
    ]


def test_unpriced_tokens_are_named_and_never_free(cli, projects):
    simple_log().reply("ok", model="in-house-7b").write(projects)
    report = cli.json("usage", "--by", "model")
    assert [(each["key"], each["costUsd"] is None) for each in report["rows"]] == [
        ("claude-sonnet-4-5", False),
        ("in-house-7b", True),
    ]
    assert (report["totals"]["unpricedTokens"], report["totals"]["unpricedModels"]) == (15, ["in-house-7b"])
    assert "Not in the cost: 15 tokens of in-house-7b" in cli("usage").out
