import json
import sqlite3

import pytest

from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.library import history
from codeagent_eval.service.app import App
from codeagent_eval.service.scope import Scope
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.sources import sqlite
from tests.support.claude_log import simple_log
from tests.support.host_db import HostDb


@pytest.fixture
def host(home):
    return HostDb(home / ".code-agent" / "code-agent.db", wal=False).chat("a")


def host_rows(db):
    return db.db.execute("SELECT id, session_id, timestamp, score, grade, data FROM evaluations").fetchall()


def test_save_list_reopen_delete(cli, projects, home):
    simple_log().write(projects)
    first, second, _ = cli.json("evaluate"), cli.json("evaluate"), cli.json("evaluate", "--no-save")
    assert cli.json("history") == [second, first]
    assert cli.json("show", first["id"][:8].upper()) == first
    library = sqlite3.connect(home / "app" / "library.db")
    *columns, data = library.execute(
        "SELECT id, session_id, timestamp, score, grade, data FROM evaluations WHERE id = ?", (first["id"],)
    ).fetchone()
    assert columns == [first["id"], "claude-code:s1", first["timestamp"], first["overallScore"], first["grade"]]
    assert json.loads(data) == first
    assert cli.json("delete", first["id"]) == {"deleted": first["id"]}
    assert cli.json("history") == [second]
    assert "No saved result" in cli.error("show", first["id"])
    assert "No saved result" in cli.error("delete", "%")
    assert "No saved result" in cli.error("delete", "")


def test_results_of_a_named_source_are_found_without_it(cli, tmp_path):
    result = cli.json("evaluate", "--source", simple_log().write(tmp_path))
    assert cli.json("history", "s1") == [result]


def test_a_damaged_result_does_not_hide_the_others(cli, projects, home):
    simple_log().write(projects)
    bad, good = cli.json("evaluate"), cli.json("evaluate")
    with sqlite3.connect(home / "app" / "library.db") as library:
        library.execute("UPDATE evaluations SET data = '{' WHERE id = ?", (bad["id"],))
    assert cli.json("history") == [good]
    assert bad["id"] in cli("history").err
    assert set(cli.sessions()) == {"s1"}
    assert cli.json("delete", bad["id"]) == {"deleted": bad["id"]}


def test_the_hosts_results_outlive_its_table(cli, host):
    metrics = [{"dimension": "self_repair", "score": 70, "weight": 0.05, "details": {"reason": "原因"}}]
    host.add("evaluations", id="eval_1", timestamp=1, score=43, grade="F", data={"metrics": metrics})
    host.add("evaluations", id="eval_2", timestamp=2, score=88, grade="A", data="{damaged")
    assert cli.json("show", "eval_1")["metrics"][6]["reasons"] == ["原因"]
    host.db.execute("DROP TABLE evaluations")
    assert [(each["overallScore"], each["tier"]) for each in cli.json("history")] == [(88, "host"), (43, "host")]


def test_the_host_is_not_written_by_default(cli, host):
    before = host.path.read_bytes()
    cli.json("evaluate")
    assert host.path.read_bytes() == before


def test_write_back_adds_one_row_in_the_hosts_format(cli, host, write_settings):
    write_settings(writeBack=True)
    host.db.execute("ALTER TABLE evaluations ADD COLUMN judge_model")
    before = host.dump()
    result = cli.json("evaluate", "--rubric", "classic")
    cli.json("evaluate", "--no-save")
    ((*columns, data),) = host_rows(host)
    assert columns == [result["id"], "a", result["timestamp"], result["overallScore"], result["grade"]]
    stored = json.loads(data)
    assert (stored["sessionId"], stored["topSuggestions"]) == ("a", result["topSuggestions"])
    assert stored["metrics"][5]["subMetrics"][0] == {"name": "危险命令", "value": 0, "unit": "个"}
    assert all(isinstance(value, int | float) for value in stored["statistics"].values())
    assert host.dump(without=result["id"]) == before
    assert cli.json("history") == [result]

    cli.json("delete", result["id"])
    assert (cli.json("history"), len(host_rows(host))) == ([], 1)


def test_write_back_never_creates_the_table(cli, home, write_settings):
    write_settings(writeBack=True)
    latest = HostDb(home / ".code-agent" / "code-agent.db", "latest").chat("a")
    before = latest.dump()
    assert cli.json("evaluate")["grade"]
    assert latest.dump() == before


def test_a_failed_write_back_keeps_our_copy(cli, host, write_settings, monkeypatch):
    monkeypatch.setattr(sqlite, "BUSY_TIMEOUT_SECONDS", 0.05)
    write_settings(writeBack=True)
    host.db.execute("BEGIN IMMEDIATE")
    outcome = cli("evaluate")
    assert outcome.status == 0
    assert "not copied to Code Agent" in outcome.err
    assert len(cli.json("history")) == 1


@pytest.mark.parametrize("tier", ["rules", "host"])
def test_a_deleted_result_can_be_restored_as_it_was(cli, home, tier):
    host = HostDb(home / "code-agent.db").chat("s1")
    host.insert("evaluations", id="theirs", session_id="s1", timestamp=1, score=70, grade="B", data="{}")
    scope = Scope.of([str(home / "code-agent.db")])
    cli.json("evaluate", "--tier", "rules", "--source", home / "code-agent.db")
    sessions = Sessions(App(AppPaths.from_environment()), scope)
    before = history.of_session(sessions.library_ref, "code-agent:s1", sessions.app.bus)
    (result,) = (each for each in before if each.tier == tier)
    history.delete(sessions.library_ref, result.id)
    for _ in range(2):
        history.restore(sessions.library_ref, result)
    assert history.of_session(sessions.library_ref, "code-agent:s1", sessions.app.bus) == before
