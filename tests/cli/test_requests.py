"""Tests the `requests` and `correct` commands, and what the verdicts change in the list and in reports."""

import sqlite3
from contextlib import closing

import pytest

from codeagent_eval.monitor.quality import quality_report
from tests.support.claude_log import ClaudeLog, usage
from tests.support.model_server import verdict
from tests.support.monitored import asking
from tests.support.stories import GREEN
from tests.support.troubled import failing_log

BROKEN = "It still doesn't work. You broke the cart, and the total is wrong."
FIGURES = ("requests", "neededFix", "firstTryRate")


def change(log, prompt, name):
    log.user(prompt).tool("Edit", file_path=f"/home/dev/shop/{name}.py", old_string="a = 1", new_string="a = 2")
    return log.tool("Bash", GREEN, command="pytest").reply("I changed it.", tokens=usage(output=2000))


def conversation(report=BROKEN):
    log = ClaudeLog("talk")
    for prompt, name in (("Make the cart add up", "cart"), (report, "cart"), ("Now add the tax", "tax")):
        change(log, prompt, name)
    return log


def figures(cli):
    return [cli.sessions()["talk"][key] for key in FIGURES]


@pytest.fixture
def log(projects):
    return conversation().write(projects)


@pytest.mark.usefixtures("log")
def test_the_requests_agree_with_the_summary(cli):
    listed = cli.json("requests", "talk")
    summary = cli.sessions()["talk"]
    assert [request["verdict"] for request in listed] == ["needed_fix", "accepted", "verified"]
    assert figures(cli) == [3, 1, 0.5]
    assert summary["reworkUsd"] == listed[1]["costUsd"] > 0
    assert sum(request["costUsd"] for request in listed) == pytest.approx(summary["costUsd"])
    for command in ("requests", "analyze", "evaluate"):
        assert "1 of 2 changes worked first time. Rework cost $" in cli(command, "talk").out


def test_a_correction_outlives_the_log_growing_and_can_be_undone(cli, projects, log):
    corrected = cli.json("correct", "talk", 1, "--reaction", "redirect")[0]
    assert (corrected["verdict"], corrected["source"], figures(cli)) == ("redirected", "user", [3, 0, 1])
    change(conversation(), "Now add the fee", "fee").write(projects)
    assert figures(cli) == [4, 0, 1]
    assert cli.json("correct", "talk", 1, "--undo")[0]["verdict"] == "needed_fix"


@pytest.mark.usefixtures("log")
def test_a_bad_correction_is_refused(cli):
    assert "no request 9" in cli.error("correct", "talk", 9, "--undo")
    assert "--verdict" in cli.error("correct", "talk", 1)
    assert "no reaction" in cli.error("correct", "talk", 3, "--reaction", "defect")


@pytest.mark.usefixtures("log")
def test_forgetting_removes_the_corrections(cli, home):
    def stored():
        with closing(sqlite3.connect(home / "app" / "library.db")) as library:
            return library.execute("SELECT verdict FROM corrections").fetchall()

    cli.json("correct", "talk", 3, "--verdict", "failed")
    assert stored() == [("failed",)]
    cli.json("forget", "talk")
    assert stored() == []


def test_a_session_whose_log_is_gone_is_graded_from_its_copy(cli, log):
    cli.json("evaluate", "talk")
    log.unlink()
    cli.json("correct", "talk", 1, "--verdict", "accepted")
    assert figures(cli) == [3, 0, 1]


def test_prompts_and_quotes_are_redacted_and_escaped(cli, projects):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    conversation(f"It still doesn't work with {secret} <script>, you broke it").write(projects)
    result = cli.json("evaluate", "talk")["id"]
    reports = [cli("export", result, "--format", name).out for name in ("md", "html")]
    for text in (cli("requests", "talk", "--json").out, *reports):
        assert secret not in text
        assert "you broke it" in text
    for report in reports:
        assert "Needed a fix" in report
        assert "with [REDACTED] <script>" not in report
        assert "1 of 2 changes worked first time" in report


def test_a_defect_that_was_not_fixed_needs_attention(cli, projects):
    change(ClaudeLog("talk"), "Make the cart add up", "cart").user(BROKEN).reply("That is odd.").write(projects)
    assert cli.sessions()["talk"]["needsAttention"]


def test_the_mark_and_then_the_judge_decide_the_outcome(cli, projects, judge):
    def state():
        return cli.sessions()["failing"]["needsAttention"], cli("sessions").out.splitlines()[1].split()[2]

    failing_log().write(projects)
    judge.script["single"] = verdict([90] * 5)
    result = cli.json("evaluate", "failing", "--tier", "single")
    assert (result["requests"][0]["source"], state()) == ("judge", (False, "Worked"))
    assert cli.json("requests", "failing")[0]["source"] == "judge"
    cli.json("mark", "failing", "failed")
    assert state() == (True, "Failed")
    cli.json("mark", "failing", "none")
    assert state() == (False, "Worked")
    cli.json("delete", result["id"])
    assert state() == (True, "Ended")


@pytest.mark.usefixtures("log")
def test_the_monitor_leaves_trivial_chats_out_of_its_mean(cli, projects):
    ClaudeLog("chat").user("hi").reply("Hello!").write(projects)
    listed = cli.sessions()
    report = asking()(quality_report)
    assert "Trivial chat" in cli("sessions").out
    assert (report.sessions.sessions, report.mean_score) == (2, listed["talk"]["score"])
