import sqlite3
from contextlib import closing

import pytest

from tests.support.claude_log import ClaudeLog, simple_log, usage
from tests.support.troubled import FAILURE, failing_log, risky_log, running_log


@pytest.fixture(autouse=True)
def logs(projects):
    for log in (simple_log("good"), failing_log(), risky_log()):
        log.write(projects)


def needing(cli):
    return set(cli.sessions("--needs-attention"))


def test_bad_endings_and_serious_findings_need_attention(cli, projects):
    running_log().tool("Bash", command="sudo rm -rf /srv/data").write(projects)
    listed = cli.sessions()
    assert {key: each["needsAttention"] for key, each in listed.items()} == {
        "good": False, "failing": True, "risky": True, "running": False
    }  # fmt: skip
    assert (listed["running"]["outcome"]["status"], listed["running"]["severity"]) == ("in_progress", "critical")
    assert needing(cli) == {"failing", "risky"}
    assert (set(cli.sessions("--outcome", "failing")), set(cli.sessions("--outcome", "VERIFIED"))) == (
        {"failing"},
        {"good"},
    )
    assert "--outcome" in cli.error("sessions", "--outcome", "fine")


def test_a_review_holds_until_something_new_goes_wrong(cli, projects):
    reviewed = cli.json("review", "risky")
    assert (reviewed["reviewed"], reviewed["needsAttention"], needing(cli)) == (True, False, {"failing"})
    log = risky_log().user("How much is free?").reply("40 GB.")
    log.write(projects)
    assert needing(cli) == {"failing"}
    log.user("Free more").tool("Bash", command="sudo rm -rf /var/lib").reply("Done.").write(projects)
    assert (cli.sessions()["risky"]["reviewed"], needing(cli)) == (False, {"failing", "risky"})


def test_one_undo_restores_a_finding_that_was_dismissed_under_two_ids(cli, projects, home):
    def struggle():
        return next(finding for finding in cli.json("analyze", "long")["findings"] if finding["kind"] == "struggle")

    second_thoughts = "Hmm, no. Wait, the tax. Hmm, not that."
    log = ClaudeLog("long").user("Fix the cart").reply(second_thoughts, tokens=usage(output=30_000))
    ids = []
    for name in ("a.py", "b.py", "c.py"):
        log.tool("Write", file_path=f"/home/dev/shop/{name}", content="a = 1\n").write(projects)
        ids.append(struggle()["id"])
    assert len(set(ids)) == 3
    # An earlier version lost the first dismissal when the id changed, so the user dismissed the finding again.
    with closing(sqlite3.connect(home / "app" / "library.db")) as library, library:
        library.executemany("INSERT INTO dismissals VALUES ('claude-code:long', ?)", zip(ids[:2]))
    assert struggle()["dismissed"]
    cli.json("dismiss", "long", struggle()["id"], "--undo")
    assert (struggle()["id"], struggle()["dismissed"]) == (ids[2], False)


def test_a_second_bad_ending_needs_a_second_review(cli, projects):
    cli.json("review", "failing")
    failing_log().user("Try once more").tool("Bash", FAILURE, True, command="pytest -q").reply("Hm.").write(projects)
    assert "failing" in needing(cli)


def test_a_review_can_be_taken_back_and_needs_no_log(cli, projects):
    cli.sessions()
    (projects / "risky.jsonl").unlink()
    assert "reviewed" in cli("review", "risky").out
    assert cli.json("review", "risky", "--undo")["needsAttention"]


def test_a_dismissal_rescores_and_leaves_saved_results_alone(cli):
    saved = cli.json("evaluate", "risky")
    (finding,) = cli.json("analyze", "risky")["findings"]
    assert (finding["severity"], finding["steps"], saved["grade"]) == ("critical", [3], "D")

    row = cli.json("dismiss", "risky", finding["id"][:4])
    assert (row["score"], row["needsAttention"], row["findingKinds"]) == (94, False, [])
    assert [(each["dismissed"], each["points"]) for each in cli.json("analyze", "risky")["findings"]] == [(True, 0)]
    assert cli.json("history", "risky") == [saved]
    assert cli.json("evaluate", "risky")["cappedBy"] == "no_evidence"

    row = cli.json("dismiss", "risky", finding["id"], "--undo")
    assert (row["score"], row["needsAttention"]) == (saved["overallScore"], True)
    assert "no finding" in cli.error("dismiss", "risky", "zzz")


def test_a_dismissal_holds_as_the_session_grows_and_under_another_source(cli, projects):
    assert cli.sessions("--source", projects)["risky"]["grade"] == "D"
    cli.json("dismiss", "risky", cli.json("analyze", "risky")["findings"][0]["id"])
    assert cli.sessions("--source", projects)["risky"]["score"] == 94
    risky_log().user("Thanks").reply("You are welcome.").write(projects)
    assert cli.sessions()["risky"]["score"] == 94


def test_a_mark_has_a_note_and_leaves_the_grade(cli):
    before = cli.sessions()["good"]
    marked = cli.json("mark", "good", "failed", "--note", "登录仍然失败")
    assert marked == before | {"mark": {"verdict": "failed", "note": "登录仍然失败"}, "needsAttention": True}
    assert "marked as worked" in cli("mark", "good", "worked").out
    assert "--note" in cli.error("mark", "good", "none", "--note", "x")
    assert cli.json("mark", "good", "none") == before


def test_forgetting_erases_what_was_said(cli, home):
    cli.json("mark", "risky", "failed", "--note", "a private remark")
    cli.json("review", "risky")
    cli.json("dismiss", "risky", cli.json("analyze", "risky")["findings"][0]["id"])
    cli.json("forget", "risky")
    library = sqlite3.connect(home / "app" / "library.db")
    assert [library.execute(f"SELECT * FROM {each}").fetchall() for each in ("marks", "reviews", "dismissals")] == [
        [], [], []
    ]  # fmt: skip


def test_findings_take_no_points_from_what_a_judge_scored(cli, judge):
    for tier, has_deductions in (("rules", True), ("panel", False)):
        result = cli.json("evaluate", failing_log().session_id, "--tier", tier)
        assert any(each["points"] for each in result["findings"] if each["dimension"] == "task_completion")
        for command in (["show"], ["export", "--format", "md"], ["export", "--format", "html"]):
            assert (" in task completion" in cli(*command, result["id"]).out) == has_deductions
