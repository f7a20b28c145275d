"""What is read from beside a log, and from less usual places."""

import json
import os
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest

from codeagent_eval.core.base.errors import LockedError
from codeagent_eval.sources import sqlite
from tests.support import gemini_log
from tests.support.claude_log import ClaudeLog
from tests.support.codex_log import CodexLog
from tests.support.host_db import HostDb


def test_renaming_a_codex_thread_is_noticed_by_the_next_scan(cli, home):
    for thread in ("t1", "t2"):
        CodexLog(thread).turn("Explain it").write(home / ".codex")
    assert cli.sessions()["t1"]["title"] == "Explain it"
    for name, title in (("A tour", "A tour"), ("购物车", "购物车"), ("", "Explain it")):
        with (home / ".codex" / "session_index.jsonl").open("a") as index:
            index.write("damaged\n" + json.dumps({"id": "t1", "thread_name": name}) + "\n")
        assert {key: row["title"] for key, row in cli.sessions().items()} == {"t1": title, "t2": "Explain it"}


def test_a_damaged_list_of_imports_costs_nothing(cli, home):
    CodexLog().turn("go").write(home / ".codex")
    (home / ".codex" / "external_agent_session_imports.json").write_text('{"records": 3')
    assert list(cli.sessions()) == ["t1"]


def test_gemini_under_the_macos_sandbox(cli, home):
    gemini_log.simple_log().write(home / ".cache" / ".gemini" / "tmp" / "shop" / "chats")
    (home / ".zshrc").touch()
    assert list(cli.sessions()) == list(cli.sessions("--source", home)) == ["s1"]


def test_a_session_of_local_commands_is_listed_once_it_asks_something(cli, projects):
    log = ClaudeLog().user("<command-name>/usage</command-name>")
    log.write(projects)
    assert (cli.sessions(), cli.sessions("--all")["s1"]["listing"]) == ({}, "empty")
    log.user("Fix it").write(projects)
    assert list(cli.sessions()) == ["s1"]


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\wsl.localhost\Ubuntu\home\a b.db"), "file:////wsl.localhost/Ubuntu/home/a%20b.db"),
        (PureWindowsPath(r"\\?\UNC\nas\share\a.db"), "file:////nas/share/a.db"),
        (PureWindowsPath(r"\\?\C:\a.db"), "file:///C:/a.db"),
        (PureWindowsPath(r"C:\Users\a#1.db"), "file:///C:/Users/a%231.db"),
        (PurePosixPath("/home/a?%.db"), "file:///home/a%3F%25.db"),
    ],
)
def test_a_database_uri_never_names_a_host(path, uri):
    assert sqlite.file_uri(path) == uri


@pytest.mark.skipif(os.name == "nt", reason="Only POSIX lets a local path begin with two slashes.")
def test_a_share_that_cannot_lock_is_read_from_a_copy(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "BUSY_TIMEOUT_SECONDS", 0.01)
    host = HostDb(tmp_path / "code-agent.db")
    host.db.execute("PRAGMA locking_mode = EXCLUSIVE")
    host.chat("a")
    with pytest.raises(LockedError), sqlite.snapshot(host.path):
        pass
    with sqlite.snapshot(Path(f"/{host.path}")) as database:
        assert database.rows("sessions", "id") == [{"id": "a"}]
