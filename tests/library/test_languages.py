"""What is stored in one language is shown in another, and what a machine reads is the same in both."""

import json
import re
import sqlite3
import time
from contextlib import closing

import pytest

from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.text.i18n import tr, use_language
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library.views import inspection
from codeagent_eval.service import alerting
from codeagent_eval.service.app import App
from codeagent_eval.service.scope import Scope
from codeagent_eval.service.sessions import Sessions
from tests.support.claude_log import ClaudeLog, usage
from tests.support.codex_log import CodexLog
from tests.support.collector import Collector
from tests.support.host_db import HostDb
from tests.support.logs import logged
from tests.support.model_server import InTurn, Reply, review, verdict
from tests.support.monitored import overloaded
from tests.support.troubled import failing_log, risky_log

EN, ZH = "en", "zh-CN"
CHINESE = re.compile("[\u4e00-\u9fff]")


@pytest.fixture
def speak(home):
    def change(language):
        path = home / "app" / "settings.json"
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | {"language": language}))
        use_language(language)

    return change


@pytest.fixture
def log(projects):
    made = failing_log().user("Add a helper").tool("Write", file_path="/home/dev/shop/helper.py", content="def f(:\n")
    made.clock += 3_600_000
    made.add("system", subtype="api_error", level="error")
    return made.tool("Bash", command="sudo rm -rf /srv/data").reply("Added.\n```\nf()\n```").write(projects)


def sessions_now():
    sessions = Sessions(App(AppPaths.from_environment()), Scope())
    sessions.refresh(CancelToken())
    return sessions


def lasting(result):
    """Without what differs each time that a session is graded."""
    judging = result["judging"] and result["judging"] | {"promptHash": None}
    return result | {"id": None, "timestamp": None, "judging": judging}


@pytest.mark.parametrize(
    ("options", "reviewers"),
    [
        (["--tier", "rules"], []),
        (["--tier", "rules", "--rubric", "classic"], []),
        (["--again"], [review(), review(40), review(), Reply("No", 403)]),
        (["--again"], [review(), review(), "Not JSON", "Not JSON"]),
    ],
    ids=["evidence", "classic", "panel", "single"],
)
def test_a_saved_result_reads_as_if_it_had_been_made_in_the_present_language(
    cli, judge, log, speak, options, reviewers
):
    judge.script_reviewers(*reviewers or [review()])
    made = {}
    for language in (EN, ZH):
        speak(language)
        made[language] = cli.json("evaluate", *options)
    assert not CHINESE.search(json.dumps(made[EN], ensure_ascii=False))
    assert all(CHINESE.search(each["subMetrics"][0]["name"]) for each in made[ZH]["metrics"])
    for language, other in ((ZH, EN), (EN, ZH)):
        speak(language)
        assert lasting(cli.json("show", made[other]["id"])) == lasting(made[language])


@pytest.mark.parametrize("kind", ["md", "html"])
def test_a_result_saved_in_english_is_exported_in_chinese(cli, log, speak, kind):
    saved = cli.json("evaluate")
    ours = [saved["fallbacks"][0]["reason"], saved["findings"][0]["suggestion"], "Needless repeats", "Largest context"]
    assert all(each[:20] in cli("export", saved["id"], "--format", kind).out for each in ours)
    speak(ZH)
    report = cli("export", saved["id"], "--format", kind).out
    assert not [each for each in ours if each[:20] in report]
    assert tr("Needless repeats") in report
    assert "sudo rm -rf /srv/data" in report
    assert ('<html lang="zh-CN">' in report) == (kind == "html")


def test_what_machines_read_is_the_same_in_both_languages(cli, judge, log, home, speak, monkeypatch):
    CodexLog().turn("Go").user("Stop").event("turn_aborted", reason="interrupted").write(home / ".codex")
    settings, seen = (home / "app" / "settings.json").read_text(), {}
    for language in (EN, ZH):
        (home / language).mkdir()
        (home / language / "settings.json").write_text(json.dumps(json.loads(settings) | {"language": language}))
        monkeypatch.setenv("CODEAGENT_EVAL_HOME", str(home / language))
        judge.calls.clear()
        judge.script["single"] = InTurn("Not JSON", verdict())
        findings = cli.json("evaluate", "failing", "--tier", "single", "--yes")["findings"]
        with Collector() as collector:
            cli.json("trace", "failing", "--otlp", collector.url, "--content")
        seen[language] = {
            "sessions": cli.json("sessions"),
            "findings": [(each["id"], each["params"], each["points"]) for each in findings],
            "events": cli.json("analyze", "failing")["events"],
            "atif": [cli("export", each, "--format", "atif").out for each in ("failing", "t1")],
            "metrics": cli("metrics").out,
            "otlp": collector.spans,
            "prompts": [call.body["messages"][1:] for call in judge.calls],
        }
    assert seen[EN] == seen[ZH]
    assert "Chinese" in judge.calls[0].body["messages"][0]["content"]


def test_the_write_back_is_the_same_in_both_languages(cli, home, speak, write_settings):
    path = home / "code-agent.db"
    HostDb(path).chat("s1")
    write_settings(writeBack=True, sources=[str(path)])
    for language in (EN, ZH):
        speak(language)
        cli.json("evaluate", "--tier", "rules", "--rubric", "classic")
    with closing(sqlite3.connect(path)) as host:
        first, second = (json.loads(data)["metrics"] for (data,) in host.execute("SELECT data FROM evaluations"))
    assert first == second


def test_one_index_serves_both_languages(cli, projects, speak, monkeypatch):
    long = failing_log("long")
    for n in range(300):
        long.tool("Read", file_path=f"/home/dev/shop/{n}.py")
    for made in (long, ClaudeLog("bad").raw(type="summary", summary="Title", leafUuid="x")):
        made.write(projects).write_text(made.text + "{damaged\n")
    english = cli("sessions", "--json")
    monkeypatch.setattr("codeagent_eval.library.index.indexing.index_batch", lambda _: pytest.fail("read again"))
    speak(ZH)
    warnings = cli("sessions").err.splitlines()
    assert [bool(CHINESE.search(each)) and "Skipped" not in each for each in warnings] == [True, True]
    preview = inspection.preview(sessions_now().library_ref, "claude-code:long")
    assert all(map(CHINESE.search, [preview.warnings[0], preview.rules.findings[0].message]))
    speak(EN)
    assert cli("sessions", "--json") == english


def test_alerts_follow_the_language(projects, speak, write_settings):
    def check():
        sessions = sessions_now()
        alerting.Alerter(sessions.app).check(CancelToken())
        return alerting.recent(sessions)

    write_settings(budgets={"perMonthUsd": 0.1})
    check()
    now = round(time.time() * 1000)
    risky_log(start=now).write(projects)
    overloaded(ClaudeLog("down", now).user("Go").reply("On it", tokens=usage(100_000)), 20).write(projects)
    english = check()
    speak(ZH)
    chinese = check()
    assert sorted(each.kind for each in english) == ["budget", "critical", "error_rate"]
    assert [each.key for each in chinese] == [each.key for each in english]
    assert all(CHINESE.search(each.title) and CHINESE.search(each.text) for each in chinese)


def test_a_notice_is_shown_in_chinese_and_logged_in_english(cli, log, home, speak):
    saved = cli.json("evaluate")["id"]
    with closing(sqlite3.connect(home / "app" / "library.db", isolation_level=None)) as library:
        library.execute("UPDATE evaluations SET data = '{}'")
    speak(ZH)
    assert CHINESE.search(next(line for line in cli("history").err.splitlines() if saved in line).partition(saved)[2])
    assert [each["data"] for each in logged("notice")] == [
        {"message": f"The saved result {saved} is damaged, and was left out."}
    ]
