"""A record or version that a reader does not know is counted and shown, and one that it knowingly ignores is not."""

import pytest

from tests.support import atif_file, claude_log, gemini_log
from tests.support.codex_log import CodexLog
from tests.support.host_db import HostDb
from tests.support.reading import read


def only_warning(path):
    (warning,) = read(path).warnings
    return str(warning)


def test_claude_code(tmp_path):
    log = claude_log.simple_log()
    log.raw(type="file-history-snapshot")
    log.raw(type="frame-link", cwd=5)
    assert read(log.write(tmp_path)).warnings == []
    log.raw(type="hologram")
    log.raw(type="hologram", cwd=5)
    assert "2 records of unknown types in s1.jsonl (hologram)" in only_warning(log.write(tmp_path))


def test_codex(tmp_path):
    log = CodexLog()
    log.turn("Go")
    log.add("world_state", cwd=5)
    log.event("plan_update", message=5)
    log.item("ghost_snapshot")
    log.completed("Plan")
    assert read(log.write(tmp_path)).warnings == []
    log.add("new_line", text="a")
    log.event("new_event")
    log.event("new_event", message=5)
    log.item("new_item")
    log.completed("NewItem")
    warning = only_warning(log.write(tmp_path))
    assert "5 records of unknown types" in warning
    assert "(new_event, new_line, new_item, NewItem)" in warning


@pytest.mark.parametrize("suffix", [".jsonl", ".json"])
def test_gemini_counts_a_repeated_message_once(tmp_path, suffix):
    log = gemini_log.simple_log()
    log.add("warning", "Low on disk")
    assert read(log.write(tmp_path, suffix=suffix)).warnings == []
    log.add("hologram", "a", id="h")
    log.add("hologram", "ab", id="h")
    warning = only_warning(log.write(tmp_path, suffix=suffix))
    assert "1 record of an unknown type" in warning
    assert "(hologram)" in warning


def test_gemini_counts_an_unknown_operation(tmp_path):
    log = gemini_log.simple_log()
    log.operation("$shuffle", {})
    assert "1 record of an unknown type" in only_warning(log.write(tmp_path))


def test_code_agent(tmp_path):
    database = HostDb(tmp_path / "code-agent.db")
    database.chat("s1")
    database.message("system", "Be brief")
    assert read(database.path).warnings == []
    database.message("hologram", "Hello")
    assert "1 record of an unknown type in code-agent.db (hologram)" in only_warning(database.path)


@pytest.mark.parametrize(("version", "is_known"), [("1.0", True), ("1.8", True), ("1.10", False), ("2.0", False)])
def test_atif_versions(tmp_path, version, is_known):
    document = atif_file.trajectory(atif_file.user(), atif_file.agent()) | {"schema_version": f"ATIF-v{version}"}
    session = read(atif_file.write(tmp_path / "trajectory.json", document))
    assert len(session.steps) == 2
    assert [f"version ATIF-v{version}." in str(warning) for warning in session.warnings] == [True] * (not is_known)


def test_atif_steps(tmp_path):
    document = atif_file.trajectory(atif_file.user(), atif_file.user() | {"source": "oracle"}, atif_file.agent())
    assert "(oracle)" in only_warning(atif_file.write(tmp_path / "trajectory.json", document))
