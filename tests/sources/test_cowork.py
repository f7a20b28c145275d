"""Tests Claude Desktop's Cowork, whose transcripts are Claude Code's."""

import json
import sys

import pytest

from codeagent_eval.sources.claude_code import cowork
from codeagent_eval.sources.claude_code.reader import ClaudeCodeReader
from codeagent_eval.sources.scan import Location, scan
from tests.support.claude_log import ClaudeLog, simple_log

PLACES = [
    ("darwin", "Library/Application Support/Claude"),
    ("linux", ".config/Claude"),
    ("win32", "AppData/Roaming/Claude"),
    ("win32", "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude"),
    ("win32", "AppData/Local/Packages/Maker.Claude_abc/LocalCache/Local/Claude-3p"),
]
HERE = next(place for platform, place in PLACES if platform == sys.platform)


@pytest.fixture(autouse=True)
def _no_variables(monkeypatch):
    for name in ("APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)


def write_task(app_folder, log=None, **record):
    task = app_folder / "local-agent-mode-sessions" / "org" / "me" / "local_1"
    (log or simple_log()).write(task / ".claude" / "projects" / "p")
    simple_log("uploaded").write(task / "uploads")
    audited = {"type": "user", "session_id": "s1", "message": {"role": "user", "content": "Fix the login test"}}
    (task / "audit.jsonl").write_text(json.dumps(audited) + "\n")
    task.with_suffix(".json").write_text(json.dumps({"cliSessionId": "s1"} | record))
    return task


@pytest.mark.parametrize(("platform", "place"), PLACES)
def test_it_is_found_on_each_platform_and_in_a_named_home(cli, home, platform, place):
    write_task(home / place)
    (home / ".zshrc").touch()
    simple_log("elsewhere").write(home / "Downloads")
    (found,) = cowork.locations(platform)
    assert found.samefile(home / place / "local-agent-mode-sessions")
    assert list(cli.sessions("--source", home)) == ["s1"]
    assert cli("sessions", "--source", home).err == ""


def test_claude_desktops_title_and_archive_are_followed(cli, home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "other"))
    task = write_task(home / HERE, title="Tidy the receipts", userSelectedFolders=["/home/dev/receipts"])
    (row,) = cli.json("sessions")
    assert (row["title"], row["project"], row["warnings"]) == ("Tidy the receipts", "/home/dev/receipts", [])
    assert not ClaudeCodeReader().can_resume("s1", row["path"])
    task.with_suffix(".json").write_text('{"title": "Done", "isArchived": true}')
    assert (cli.sessions(), cli.sessions("--all")["s1"]["title"]) == ({}, "Done")
    task.with_suffix(".json").write_text('{"title": ')
    assert cli.sessions()["s1"]["title"] == "Fix the login test"


def test_its_own_shell_and_its_list_of_uploads(home):
    log = ClaudeLog().user("<uploaded_files>\n<file><file_path>/a.pdf</file_path></file>\n</uploaded_files>\n\nSum it")
    log.tool("mcp__workspace__bash", "Exit code 2\nNo such file", command="pytest")
    log.tool("mcp__workspace__bash", "1 passed", command="pytest")
    entries = scan([Location(str(write_task(home / HERE, log)))], {}).entries
    (session,) = [reading.session for reading in ClaudeCodeReader().read(entries, detail=True)]
    assert session.steps[0].text == "Sum it"
    assert [(call.command, call.status) for call in session.calls] == [("pytest", "failed"), ("pytest", "ok")]
