"""Tests the `lessons` command, from the logs to what the library keeps."""

import sqlite3
from contextlib import closing

import pytest

from codeagent_eval.core.base.paths import AppPaths
from tests.support.claude_log import START, ClaudeLog, usage
from tests.support.codex_log import CodexLog, exited
from tests.support.troubled import failing_log

MISSING = "bash: npm: command not found"
HOUR = 3_600_000


def stumble(log):
    log.tool("Bash", f"Exit code 127\n{MISSING}", error=True, command="npm test").tool("Read", file_path="package.json")
    return log.tool("Bash", "3 passed", command="pnpm test").reply("They pass.", tokens=usage(output=9000))


def mistaken(name, hour=0, **common):
    return stumble(ClaudeLog(name, START + hour * HOUR, **common).user(f"Test {name}"))


def lessons(cli, *flags):
    return [lesson for lesson in cli.json("lessons", *flags) if lesson["kind"] == "command"]


@pytest.fixture
def logs(projects):
    return [mistaken(name, hour).write(projects) for hour, name in enumerate(("one", "two"))]


@pytest.mark.usefixtures("logs")
def test_a_lesson_has_its_examples_and_only_the_waste_before_the_fix(cli):
    (lesson,) = lessons(cli)
    assert lesson["problem"] == "`npm test` failed in 2 sessions, and `pnpm test` then worked."
    assert (lesson["project"], lesson["state"]) == ("shop", "open")
    assert lesson["sessions"] == ["claude-code:two", "claude-code:one"]
    assert [(example["step"], example["fixStep"]) for example in lesson["examples"]] == [(2, 4)] * 2
    assert lesson["wastedUsd"] == pytest.approx(4 * (10 * 3 + 5 * 15) / 1e6)
    assert lesson["wastedMs"] == 8000
    assert "Rule: Use `pnpm`, not `npm`" in cli("lessons").out


def test_waiting_for_the_person_is_not_waste(cli, projects):
    for name in ("one", "two"):
        log = ClaudeLog(name).user("Test").tool("Bash", MISSING, error=True, command="npm test").reply("It failed.")
        log.clock += HOUR
        log.user("Try the other").tool("Bash", command="pnpm test").reply("Done.").write(projects)
    assert 0 < lessons(cli)[0]["wastedMs"] < 20_000


def test_codex_and_claude_code_teach_the_same_lesson(cli, projects, home):
    mistaken("one").write(projects)
    log = CodexLog().user("Test it").call("exec_command", exited(127, MISSING), cmd="npm test")
    log.spend().call("exec_command", exited(0), cmd="pnpm test").spend().reply("Done.").write(home / ".codex")
    assert sorted(lessons(cli)[0]["sessions"]) == ["claude-code:one", "codex:t1"]


def test_a_fork_is_not_a_second_session(cli, projects):
    parent = mistaken("one")
    fork = parent.fork("fork")
    parent.user("Thanks").reply("Welcome.").write(projects)
    stumble(fork.user("Again")).write(projects)
    assert lessons(cli) == []


def test_repositories_are_apart_and_filters_choose_the_sessions(cli, projects, logs):
    mistaken("three", cwd="/home/dev/blog").write(projects)
    assert [len(lesson["sessions"]) for lesson in lessons(cli)] == [2]
    assert lessons(cli, "--project", "blog") == lessons(cli, "--agent", "codex") == []
    assert cli("lessons", "--project", "blog").out.startswith("No lessons in 1 session.")


def test_a_lesson_keeps_its_id_as_logs_grow_and_expire(cli, projects, logs):
    log = ClaudeLog("three").user("Hello").reply("Hello.")
    log.write(projects)
    (before,) = lessons(cli)
    stumble(log.user("Test")).write(projects)
    logs[0].unlink()
    (after,) = lessons(cli)
    assert (after["id"], len(after["sessions"])) == (before["id"], 3)


def test_sightings_outlive_a_log_that_has_no_copy(cli, logs, write_settings, monkeypatch):
    write_settings(keepTranscripts=False)
    before = lessons(cli)
    logs[0].unlink()
    monkeypatch.setattr("codeagent_eval.library.lessons.planning.SIGHTINGS_VERSION", 0)
    assert lessons(cli) == before != []


@pytest.mark.usefixtures("logs")
def test_forgetting_a_session_removes_its_sightings(cli):
    assert lessons(cli)
    cli.json("forget", "one")
    assert lessons(cli) == []
    with closing(sqlite3.connect(AppPaths.from_environment().library)) as library:
        assert library.execute("SELECT session_id FROM sightings").fetchall() == [("claude-code:two",)]


def test_a_sub_agents_mistake_counts_for_its_session_at_its_own_cost(cli, projects):
    for name in ("one", "two"):
        parent = ClaudeLog(name).user("Test").tool("Task", "They pass.", prompt="Run the tests")
        parent.records[-1]["toolUseResult"] = {"agentId": "a1"}
        parent.reply("Done.").write(projects)
        child = ClaudeLog(name, agentId="a1", isSidechain=True).user("Run the tests")
        stumble(child).write(projects / name / "subagents", "agent-a1.jsonl")
    (lesson,) = lessons(cli)
    assert (len(lesson["sessions"]), lesson["wastedMs"]) == (2, 8000)
    assert lesson["wastedUsd"] == pytest.approx(4 * (10 * 3 + 5 * 15) / 1e6)


def test_only_a_change_such_as_a_dismissal_has_a_session_read_again(cli, projects):
    def stamps():
        cli.json("lessons")
        with closing(sqlite3.connect(AppPaths.from_environment().library)) as library:
            return library.execute("SELECT stamp FROM sightings").fetchall()

    failing_log().write(projects)
    before = stamps()
    assert stamps() == before
    cli.json("dismiss", "failing", cli.json("analyze", "failing")["findings"][0]["id"])
    assert stamps() != before
