import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from codeagent_eval.library.index import indexing, planning
from codeagent_eval.sources.claude_code.reader import ClaudeCodeReader
from tests.support.claude_log import START, ClaudeLog, simple_log
from tests.support.host_db import HostDb
from tests.support.platforms import needs_posix_files


@pytest.fixture
def reads(monkeypatch, write_settings):
    """The logs that were read for the index."""
    write_settings(keepTranscripts=False)
    paths, read = [], ClaudeCodeReader.read

    def counted(self, entries, **options):
        paths.extend(os.path.basename(entry.path) for entry in entries)  # noqa: PTH119
        return read(self, entries, **options)

    monkeypatch.setattr(ClaudeCodeReader, "read", counted)
    return paths


def test_only_changed_sessions_are_read_again(cli, projects, reads):
    simple_log("a").write(projects)
    simple_log("b").write(projects)
    cli.sessions()
    simple_log("b").user("more").write(projects)
    assert cli.sessions()["b"]["userMessages"] == 2
    assert sorted(reads) == ["a.jsonl", "b.jsonl", "b.jsonl"]


def test_a_new_price_reprices(cli, projects, write_settings):
    simple_log().write(projects)
    cli.sessions()
    write_settings(prices={"claude-sonnet-4-5": {"input": 1000, "output": 0}})
    assert cli.sessions()["s1"]["costUsd"] == pytest.approx(0.04)


def test_a_named_source_joins_the_everyday_list_only_through_settings(cli, projects, tmp_path, write_settings):
    simple_log("everyday").write(projects)
    other = simple_log("other").write(tmp_path / "elsewhere")
    assert set(cli.sessions("--source", other)) == {"other"}
    assert set(cli.sessions()) == {"everyday"}
    write_settings(sources=[str(other.parent)])
    assert set(cli.sessions()) == {"everyday", "other"}
    write_settings(disabledAgents=["claude-code"])
    assert cli.sessions() == {}


def test_the_fuller_copy_wins_and_counts_once(cli, tmp_path):
    full, short = simple_log().user("more").reply("ok").write(tmp_path / "a"), simple_log().write(tmp_path / "b")
    (summary,) = cli.json("sessions", "--source", short, "--source", full)
    assert (summary["path"], summary["tokens"]["input"]) == (str(full), 50)
    assert cli.sessions("--source", short)["s1"]["tokens"]["input"] == 40


@pytest.mark.parametrize("order", [("parent", "fork"), ("fork", "parent")])
def test_a_fork_pays_and_is_graded_for_its_own_turns(cli, projects, order):
    parent = ClaudeLog("parent").user("wipe it").tool("Bash", command="sudo rm -rf /").reply("gone")
    logs = {"parent": parent, "fork": parent.fork("fork").user("say hello").reply("hello")}
    for name in order:
        logs[name].write(projects)
        found = cli.sessions()
    assert (found["parent"]["tokens"]["input"], found["fork"]["tokens"]["input"]) == (20, 10)
    assert found["fork"]["userMessages"] == 2
    result = cli.json("evaluate", "fork")
    assert (result["metrics"][5]["score"], result["statistics"]["inputTokens"]) == (100, 10)
    assert result["overallScore"] == found["fork"]["score"]
    assert cli.sessions("--source", projects / "fork.jsonl")["fork"]["tokens"]["input"] == 30


def test_a_gateways_reused_ids_do_not_merge_sessions(cli, projects):
    for name, start in (("a", START), ("b", START + 5)):
        ClaudeLog(name, start).user("go").reply("ok", id="msg_1", requestId=None).write(projects)
    assert [each["tokens"]["input"] for each in cli.json("sessions")] == [10, 10]


def test_a_summary_titles_the_session_that_holds_its_leaf(cli, projects):
    old = simple_log("old")
    old.write(projects)
    cli.sessions()
    ClaudeLog("new").raw(type="summary", summary="Login repair", leafUuid=old.last_uuid).write(projects)
    assert {key: each["title"] for key, each in cli.sessions().items()} == {"old": "Login repair"}


def test_a_removed_log_keeps_its_row(cli, projects):
    path = simple_log().write(projects)
    before = cli.sessions()
    moved = path.rename(projects.parent.parent / "moved.jsonl")
    assert cli.sessions() == before
    assert "the copy that the library kept" in cli("analyze").err
    moved.rename(projects / "moved.jsonl")
    assert cli.json("analyze")["session"]["path"].endswith("moved.jsonl")


def test_a_session_that_the_host_deleted_leaves_the_list(cli, home):
    db = HostDb(home / ".code-agent" / "code-agent.db").chat("a").chat("b")
    cli.sessions()
    db.db.execute("DELETE FROM sessions WHERE id = 'a'")
    assert set(cli.sessions()) == {"b"}


@needs_posix_files
def test_bad_files_and_a_symlink_loop_do_not_stop_a_folder(cli, projects):
    simple_log().write(projects)
    (projects / "loop").symlink_to(projects.parent)
    (projects / "junk.jsonl").write_text("junk")
    (projects / "new.jsonl").touch()
    os.mkfifo(projects / "pipe.jsonl")
    assert set(cli.sessions()) == {"s1"}
    (warning,) = cli("sessions").err.splitlines()
    assert "junk.jsonl" in warning


def test_many_batches_go_through_the_pool(cli, projects, monkeypatch):
    monkeypatch.setattr(planning, "BATCH_SESSIONS", 2)
    for n in range(9):
        simple_log(f"s{n}", start=START + n * 60_000).write(projects)
    assert list(cli.sessions()) == [f"s{n}" for n in reversed(range(9))]


def test_first_runs_at_the_same_time_agree(cli, projects):
    for n in range(30):
        simple_log(f"s{n}").write(projects)
    runs = [subprocess.Popen([*cli.command, "sessions", "--json"], stdout=subprocess.PIPE) for _ in range(3)]
    assert {(run.communicate()[0].decode(), run.returncode) for run in runs} == {(cli("sessions", "--json").out, 0)}


def test_a_newer_or_damaged_library_is_refused_and_left_alone(cli, home):
    cli.sessions()
    library = home / "app" / "library.db"
    with sqlite3.connect(library) as db:
        db.execute("PRAGMA user_version = 999")
    db.close()
    assert "newer" in cli.error("sessions")
    shutil.copyfile(__file__, library)
    assert "move it aside" in cli.error("sessions", status=1)
    assert library.read_text().startswith("import os")


def test_an_unanswered_fork_leaves_the_spend_with_its_parent(cli, projects):
    parent = simple_log("parent")
    parent.write(projects)
    parent.fork("fork").user("and now?").write(projects)
    assert {key: each["tokens"]["input"] for key, each in cli.sessions().items()} == {"parent": 40, "fork": 0}


def test_a_run_that_is_overtaken_does_not_count_a_fork_twice(cli, projects, monkeypatch):
    parent = simple_log("parent")
    parent.write(projects)
    parent.fork("fork").user("more").reply("ok").write(projects)
    read = indexing.read_entries

    def overtaken(entries, problems):
        subprocess.run([*cli.command, "sessions"], check=True, capture_output=True)
        return read(entries, problems)

    monkeypatch.setattr(indexing, "read_entries", overtaken)
    assert cli.sessions()["fork"]["tokens"]["input"] == 10


def test_a_moved_log_that_was_rewound_beats_its_old_row(cli, projects):
    log = ClaudeLog().user("first").reply("ok")
    point = log.last_uuid
    path = log.user("second").tool("Bash", command="a").tool("Bash", command="b").write(projects)
    cli.sessions()
    path.unlink()
    log.user("instead", parentUuid=point).reply("ok").write(projects.parent / "other")
    assert cli.json("analyze")["metrics"]["tools"]["calls"] == 0


def test_spend_outlives_a_subagents_log_and_follows_new_prices(cli, projects, write_settings):
    main = simple_log().write(projects)
    child = (
        ClaudeLog(isSidechain=True, agentId="a")
        .user("task")
        .reply("found")
        .write(projects, "s1/subagents/agent-a.jsonl")
    )
    before = cli.sessions()
    child.unlink()
    assert cli.sessions() == before
    assert cli.json("analyze")["metrics"]["tokens"]["input"] == 50
    main.unlink()
    write_settings(prices={"claude-sonnet-4-5": {"input": 1000, "output": 0}})
    assert cli.sessions()["s1"]["costUsd"] == pytest.approx(0.05)


def test_a_new_version_that_keys_requests_otherwise_does_not_call_the_log_rewritten(cli, projects, home):
    simple_log().write(projects)
    before = cli.sessions()
    with closing(sqlite3.connect(home / "app" / "library.db", isolation_level=None)) as library:
        library.execute("UPDATE usage SET request = 'older ' || request")
        library.execute("UPDATE sessions SET stamp = 'older' || stamp")
    assert cli.sessions() == before
