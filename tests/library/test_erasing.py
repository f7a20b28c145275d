"""Forgetting erases the text from the files, or says that it has not and finishes later."""

import sqlite3
from contextlib import closing

import pytest

from codeagent_eval.library.retention import forgetting
from tests.support.claude_log import simple_log
from tests.support.host_db import HostDb
from tests.support.stored import held_by_another_program, words_stored

WORDS = ("xylophone", "quartz", "xyl")


@pytest.fixture
def logs(cli, tmp_path, write_settings):
    folder = tmp_path / "logs"
    simple_log("private", "Xylophone quartz plan").write(folder)
    simple_log("other").write(folder)
    write_settings(sources=[str(folder)])
    assert list(cli.sessions("--search", "quartz")) == ["private"]
    return folder


@pytest.mark.parametrize("is_searched_since", [False, True])
@pytest.mark.parametrize("removal", ["setting", "log"])
def test_a_session_whose_source_was_removed_is_erased(cli, logs, home, write_settings, removal, is_searched_since):
    if removal == "setting":
        write_settings()
    else:
        (logs / "private.jsonl").unlink()
    if is_searched_since:
        cli.sessions("--search", "quartz")
    assert cli("forget", "private").out == "Forgot claude-code:private\n"
    assert words_stored(home / "app", *WORDS) == []


def test_its_subagents_go_too_though_their_source_is_not_in_use(cli, home, write_settings):
    db = HostDb(home / ".code-agent" / "code-agent.db", "latest").chat("a")
    db.chat("child", session_type="subagent", parent_session_id="a")
    cli.sessions()
    write_settings(disabledAgents=["code-agent"])
    assert cli.json("forget", "a")["forgotten"] == ["code-agent:a", "code-agent:child"]


@pytest.mark.parametrize(
    ("file", "statement"), [("library.db", "BEGIN"), ("search/*.db", "BEGIN"), ("search/*.db", "BEGIN IMMEDIATE")]
)
def test_what_cannot_be_erased_yet_is_said_so_and_finished_later(cli, logs, home, monkeypatch, file, statement):
    monkeypatch.setattr(forgetting, "FIRST_PATIENCE", 0.05)
    with held_by_another_program(next((home / "app").glob(file)), statement):
        outcome = cli("forget", "private")
        assert (outcome.status, outcome.out) == (0, "Took claude-code:private off the list.\n")
        assert "not yet erased" in outcome.err
        assert list(cli.sessions()) == ["other"]
    cli.json("usage")
    assert words_stored(home / "app", *WORDS) == []
    with closing(sqlite3.connect(home / "app" / "library.db")) as library:
        assert library.execute("SELECT * FROM erasures").fetchall() == []
