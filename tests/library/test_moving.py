"""History follows its folder when that moves, and leaves the list only when its source is no longer used."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.claude_log import simple_log
from tests.support.environment import scratch_environment
from tests.support.host_db import HostDb
from tests.support.platforms import make_link


def history(cli, *arguments):
    return set(cli.sessions(*arguments)), cli.json("usage", *arguments)["totals"]


def index_and_expire(cli, folder, *arguments, expired=("old",)):
    for name in ("old", "live"):
        simple_log(name).write(folder)
    before = history(cli, *arguments)
    assert before[0] == {"old", "live"}
    for name in expired:
        (folder / f"{name}.jsonl").unlink()
    return before


def move_and_link_back(folder, target):
    folder.rename(target)
    make_link(folder, target)


def use_home(monkeypatch, home):
    for name, value in scratch_environment(home).items():
        monkeypatch.setenv(name, value)


def forget_sources(home):
    """Format 1 did not record them."""
    with closing(sqlite3.connect(home / "app" / "library.db", isolation_level=None)) as library:
        library.execute("UPDATE sessions SET source = NULL")


@pytest.mark.parametrize("expired", [("old",), ("old", "live")])
@pytest.mark.parametrize("scanned_since", [False, True])
@pytest.mark.parametrize("is_format_1", [False, True])
@pytest.mark.parametrize("move", ["link back", "link twice", "rename the home", "name another folder"])
def test_an_agents_history_survives(
    cli, projects, home, tmp_path, monkeypatch, move, is_format_1, scanned_since, expired
):
    before = index_and_expire(cli, projects, expired=expired)
    if scanned_since:
        cli.sessions()
    if is_format_1:
        forget_sources(home)
    if move == "rename the home":
        use_home(monkeypatch, home.rename(tmp_path / "renamed"))
    elif move == "name another folder":
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str((home / ".claude").rename(tmp_path / "claude")))
    else:
        move_and_link_back(home / ".claude", tmp_path / "disk")
    if move == "link twice":
        cli.sessions()
        (home / ".claude").unlink()
        (home / ".claude").symlink_to((tmp_path / "disk").rename(tmp_path / "larger disk"))
    assert history(cli) == history(cli) == before
    assert cli.json("analyze", "old")["metrics"]["tools"]["calls"] == 3


def test_a_copied_home_keeps_the_expired_sessions(cli, projects, home, tmp_path, monkeypatch):
    before = index_and_expire(cli, projects)
    use_home(monkeypatch, shutil.copytree(home, tmp_path / "copy"))
    assert history(cli) == before


def test_what_format_1_lost_in_a_move_comes_back(cli, projects, home, tmp_path, monkeypatch):
    before = index_and_expire(cli, projects)
    forget_sources(home)
    with closing(sqlite3.connect(home / "app" / "library.db", isolation_level=None)) as library:
        library.execute("UPDATE sessions SET presence = 3")
    use_home(monkeypatch, home.rename(tmp_path / "renamed"))
    assert history(cli) == before


@pytest.mark.parametrize("is_linked_back", [False, True])
def test_an_added_folders_history_survives(cli, tmp_path, write_settings, is_linked_back):
    logs, moved = tmp_path / "logs", tmp_path / "moved"
    write_settings(sources=[str(logs)])
    before = index_and_expire(cli, logs)
    if is_linked_back:
        move_and_link_back(logs, moved)
    else:
        write_settings(sources=[str(logs.rename(moved))])
    assert history(cli) == history(cli) == before


def test_a_named_folders_history_survives(cli, tmp_path):
    logs = tmp_path / "logs"
    before = index_and_expire(cli, logs, "--source", logs)
    move_and_link_back(logs, tmp_path / "moved")
    assert history(cli, "--source", logs) == before


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_removed_source_leaves_with_its_history_and_returns_with_it(cli, tmp_path, write_settings, is_deleted):
    logs = tmp_path / "logs"
    write_settings(sources=[str(logs)])
    before = index_and_expire(cli, logs)
    if is_deleted:
        shutil.rmtree(logs)
    write_settings()
    assert cli.sessions() == {}
    write_settings(sources=[str(logs)])
    assert history(cli) == before


def test_a_disabled_agent_leaves_even_after_a_move(cli, projects, home, tmp_path, write_settings):
    before = index_and_expire(cli, projects)
    move_and_link_back(home / ".claude", tmp_path / "disk")
    cli.sessions()
    write_settings(disabledAgents=["claude-code"])
    assert cli.sessions() == {}
    write_settings()
    assert history(cli) == before


def test_another_profiles_logs_are_not_listed(cli, projects, tmp_path, monkeypatch):
    simple_log("personal").write(projects)
    cli.sessions()
    simple_log("work").write(tmp_path / "work" / "projects" / "p")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "work"))
    assert list(cli.sessions()) == ["work"]


def test_a_session_deleted_after_its_database_moved_stays_deleted(cli, home, tmp_path):
    db = HostDb(home / ".code-agent" / "code-agent.db", wal=False).chat("a").chat("b")
    cli.sessions()
    move_and_link_back(home / ".code-agent", tmp_path / "disk")
    assert set(cli.sessions()) == {"a", "b"}
    db.db.execute("DELETE FROM sessions WHERE id = 'b'")
    db.db.commit()
    assert set(cli.sessions()) == {"a"}


@pytest.mark.parametrize("is_named", [False, True])
def test_a_folder_within_a_renamed_home_keeps_its_history(cli, home, tmp_path, monkeypatch, write_settings, is_named):
    write_settings(sources=["~/logs"])
    source = ("--source", "~/logs") if is_named else ()
    before = index_and_expire(cli, home / "logs", *source, expired=("old", "live"))
    use_home(monkeypatch, home.rename(tmp_path / "renamed"))
    assert history(cli, *source) == before


def test_an_unused_source_is_dropped_unless_it_holds_the_last_copy_of_a_log(cli, home, tmp_path):
    before = index_and_expire(cli, tmp_path / "expired", "--source", tmp_path / "expired")
    cli.sessions("--source", simple_log("whole").write(tmp_path / "whole"))
    with closing(sqlite3.connect(home / "app" / "library.db", isolation_level=None)) as library:
        library.execute("UPDATE collections SET used_at = 0")
    assert cli.json("copies")["copies"] == 2
    assert history(cli, "--source", tmp_path / "expired") == before
