import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.claude_log import START, ClaudeLog, simple_log

SUMMARY_KEYS = """id nativeId agent parentId path title project startedAt endedAt userMessages
    toolCalls failedToolCalls tokens costUsd score grade outcome"""
RESULT_KEYS = """id sessionId timestamp overallScore grade metrics statistics topSuggestions
    aiSummary tier rubric fallbacks reviewers consensus outcome findings"""


@pytest.fixture(autouse=True)
def logs(projects):
    simple_log("abc-1", "修复登录 \x1b[31mred\x1b]0;title\x07").write(projects)
    simple_log("abc-12", start=START + 60_000).write(projects)


def test_the_json_contract(cli):
    assert cli.json("sessions")[0].keys() >= set(SUMMARY_KEYS.split())
    assert cli.json("evaluate").keys() >= set(RESULT_KEYS.split())
    analysis = cli.json("analyze")
    assert list(analysis) == ["session", "metrics", "events", "requests", "findings", "history"]
    assert list(analysis["metrics"]) == ["messages", "tools", "tokens", "code", "time"]
    assert len(analysis["history"]) == 1


@pytest.mark.parametrize(
    ("reference", "found"), [("abc-1", "abc-1"), ("claude-code:abc-12", "abc-12"), ("ABC-12", "abc-12")]
)
def test_naming_a_session(cli, reference, found):
    assert cli.json("analyze", reference)["session"]["nativeId"] == found


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("analyze", "abc"), "ambiguous"),
        (("analyze", "zzz"), "No session matches"),
        (("history", "zzz"), "No session matches"),
        (("evaluate", "--tier", "best"), "--tier"),
        (("evaluate", "--model", "openai/x", "--api-base", "localhost:1"), "not a web address"),
        (("sessions", "--source", ""), "needs a path"),
        (("sessions", "--demo", "--source", "x"), "cannot be combined"),
        (("show", "\udcff"), "UTF-8"),
        (("frobnicate",), "No such command"),
    ],
)
def test_wrong_usage_is_one_line_and_status_2(cli, arguments, cause):
    assert cause in cli.error(*arguments)
    assert len(cli(*arguments).err.splitlines()) == 1


def test_the_gate(cli, projects):
    score = cli.json("evaluate")["overallScore"]
    assert cli("evaluate", "--fail-under", score).status == 0
    missed = cli("evaluate", "--fail-under", score + 1, "--json")
    assert (missed.status, missed.out[0]) == (1, "{")
    ClaudeLog("empty").user("hello").write(projects)
    assert cli("evaluate", "empty", "--fail-under", 0).status == 1


def test_tables_for_people_hold_no_escape_codes(cli, judge):
    evaluated = cli("evaluate", "abc-1")
    assert "4 of 4 passed" in evaluated.out
    assert "Task analyst: Pass" in evaluated.err
    for outcome in (
        evaluated,
        cli("sessions"),
        cli("analyze", "abc-1"),
        cli("show", cli.json("history", "abc-1")[0]["id"]),
    ):
        assert "修复登录 red" in outcome.out
        assert "\x1b" not in outcome.out
    assert "Reviewer panel" in cli("history", "abc-1").out
    assert "Nothing was sent" in cli("evaluate", "--dry-run").out


def test_with_no_sessions_it_says_where_it_looked(cli, write_settings):
    write_settings(disabledAgents=["claude-code"])
    assert str(Path("~/.code-agent/code-agent.db")) in cli("sessions").out
    assert cli.json("sessions") == []
    assert "--demo" in cli.error("evaluate")


def test_the_demo_keeps_to_its_own_library(cli):
    demo = cli.json("sessions", "--demo")
    assert len({each["grade"] for each in demo}) >= 3
    result = cli.json("evaluate", "--demo")
    assert cli.json("history", "--demo") == [result]
    assert "No saved result" in cli.error("show", result["id"])
    assert set(cli.sessions()) == {"abc-1", "abc-12"}


def test_doctor(cli, judge, projects):
    (projects / "junk.jsonl").write_text("junk")
    report = cli.json("doctor")
    assert [(each["agent"], each["sessions"]) for each in report["sources"] if each["found"]] == [("claude-code", 2)]
    assert (report["keyring"]["available"], report["judge"]["model"], judge.calls) == (False, "openai/local", [])
    assert "junk.jsonl" in cli("doctor").out


def test_with_no_display_the_window_says_so(cli, monkeypatch):
    monkeypatch.delenv("QT_QPA_PLATFORM")
    monkeypatch.setattr(sys, "platform", "linux")
    assert "no display" in cli.error(status=1)


def test_commands_import_neither_qt_nor_litellm_and_write_utf8(cli):
    environment = os.environ | {"LANG": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for command in ("sessions", "evaluate", "doctor"):
        arguments = [sys.executable, "-X", "importtime", "-m", "codeagent_eval", command, "--json"]
        run = subprocess.run(arguments, env=environment, capture_output=True, encoding="utf-8", check=True)
        assert "codeagent_eval.cli" in run.stderr
        assert not [name for name in ("PySide6", "litellm") if name in run.stderr]
        assert command != "sessions" or "修复登录" in run.stdout


def test_the_wheel_runs_away_from_the_checkout(tmp_path):
    root = Path(__file__).parents[2]
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=root, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    command = [sys.executable, "-m", "codeagent_eval", "sessions", "--demo", "--json"]
    listed = subprocess.run(command, cwd=tmp_path / "site", capture_output=True, encoding="utf-8", check=True).stdout
    assert json.dumps(str(tmp_path / "site" / "codeagent_eval" / "resources" / "demo")).strip('"') in listed
