import os
import sqlite3
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.sources import sqlite
from codeagent_eval.sources.code_agent.locations import database_paths
from codeagent_eval.sources.code_agent.reader import CodeAgentReader
from tests.support.host_db import LAYOUTS, HostDb
from tests.support.platforms import APP_DATA, IS_WINDOWS


@pytest.fixture
def path(home):
    return home / ".code-agent" / "code-agent.db"


def read(path):
    reader = CodeAgentReader()
    return {each.session.native_id: each.session for each in reader.read(reader.entries([path], {}), detail=True)}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_is_found_and_read_without_a_change(cli, path, layout):
    db = HostDb(path, layout).chat("a").message("user", "And the linter").tool("bash", "E501", False, command="ruff")
    db.db.close()
    before = path.read_bytes()
    summary = cli.sessions()["a"]
    assert (summary["userMessages"], summary["toolCalls"], summary["failedToolCalls"]) == (2, 2, 1)
    assert summary["tokens"] == {"input": 2000, "output": 200, "cacheRead": 0, "cacheWrite": 0}
    assert summary["costUsd"] == (None if layout == "documented" else pytest.approx(0.0018))
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "folder", [".code-agent-dev", ".code-agent-dev2", f"{APP_DATA}/code-agent", f"{APP_DATA}/Code Agent"]
)
def test_other_usual_locations(cli, home, path, folder):
    HostDb(path).chat("a")
    HostDb(home / folder / "code-agent.db").chat("b")
    assert set(cli.sessions()) == {"a", "b"}


def test_the_variable_replaces_all_but_electrons_folder(home, monkeypatch):
    monkeypatch.setenv("CODE_AGENT_DATA_DIR", "/elsewhere")
    monkeypatch.setenv("APPDATA", "/roaming")
    for platform, electron in (("darwin", home / "Library/Application Support"), ("win32", Path("/roaming"))):
        folders = [each.parent for each in database_paths(platform)]
        assert folders == [Path("/elsewhere"), electron / "code-agent", electron / "Code Agent"]


def test_a_path_with_uri_characters(cli, tmp_path):
    db = HostDb(tmp_path / ("50% #1 数据" if IS_WINDOWS else "50% #1? 数据") / "copy.sqlite").chat("a")
    assert set(cli.sessions("--source", db.path.parent)) == {"a"}


def test_reads_consistently_while_the_host_writes(cli, path):
    db, stop = HostDb(path).chat("a"), threading.Event()

    def write():
        while not stop.wait(0.002):
            db.db.execute("BEGIN")
            db.message("user", "again").tool("bash", command="ls")
            db.db.execute("COMMIT")

    writer = threading.Thread(target=write)
    writer.start()
    try:
        seen = [cli.sessions()["a"] for _ in range(10)]
    finally:
        stop.set()
        writer.join()
    assert all(each["userMessages"] == each["toolCalls"] for each in seen)
    (prompts,) = db.db.execute("SELECT count(*) FROM messages WHERE role = 'user'").fetchone()
    assert cli.sessions()["a"]["userMessages"] == prompts > 1


def test_a_row_edited_in_place_is_seen(cli, path):
    db = HostDb(path, "latest").chat("a").message("user", "oops", id="last")
    assert cli.sessions()["a"]["userMessages"] == 2
    db.db.execute("UPDATE messages SET visibility = 'rewound' WHERE id = 'last'")
    assert cli.sessions()["a"]["userMessages"] == 1


def test_listing_and_the_current_session(cli, path):
    db = (
        HostDb(path, "latest")
        .chat("old")
        .chat("current")
        .chat("nightly", session_type="schedule", parent_session_id="old")
    )
    db.chat("child", session_type="subagent", parent_session_id="old").chat("shelved", status="archived")
    db.chat("binned", is_deleted=1).session("draft")
    assert list(cli.sessions()) == ["draft", "nightly", "current", "old"]
    every = cli.sessions("--all")
    assert set(every) - set(cli.sessions()) == {"child", "shelved"}
    assert (every["child"]["parentId"], every["nightly"]["parentId"]) == ("code-agent:old", None)
    assert cli.json("analyze")["session"]["nativeId"] == "current"


def test_a_placeholder_title_gives_way_to_the_request(cli, path):
    HostDb(path).chat("a", title="新对话").chat("b", title="Session 2/8/2026, 9:00:00 AM").chat(
        "c", title="Session cookies"
    )
    assert [each["title"] for each in cli.sessions().values()] == ["Session cookies", "Run the tests", "Run the tests"]


def test_hidden_rows_and_repeated_calls(path):
    calls = [{"id": name, "name": "Bash", "arguments": {"command": name}} for name in ("seen", "undone")]
    db = HostDb(path, "latest").session("a").message("user", "go").message("assistant", tool_calls=calls[:1])
    db.message("user", "rewound", visibility="rewound").message("assistant", tool_calls=calls[1:], visibility="rewound")
    db.message("user", "meta", is_meta=1).message("user", "【循环模式 · 第 3 轮】").message(
        "assistant", "[[LOOP_WAIT]] 9"
    )
    db.message("system", "summary", compaction="{}").message("assistant", "merged", tool_calls=calls[:1])
    session = read(path)["a"]
    assert [(step.kind, step.text) for step in session.steps] == [
        ("prompt", "go"), ("reply", ""), ("compaction", "summary"), ("reply", "merged")
    ]  # fmt: skip
    assert ([call.id for call in session.calls], [call.id for call in session.hidden_calls]) == (["seen"], ["undone"])


def test_statuses_and_what_telemetry_adds(path):
    db = HostDb(path, "latest").session("a").message("user", "go").tool("Bash", "Permission denied by user", False)
    db.message("assistant", tool_calls=[{"id": name, "name": "Bash", "arguments": {}} for name in ("late", "lost")])
    db.turn(id="child", agent_id="subagent-1", parent_turn_id="late")
    for call_id, turn, error in (
        ("late", "t", None),
        ("lost", "t", "[incomplete_tool_result]"),
        ("inner", "child", None),
    ):
        row = {"tool_call_id": call_id, "turn_id": turn, "error": error, "success": not error, "timestamp": db.clock}
        db.add("telemetry_tool_calls", name="Read", arguments='{"file_path": "cut sho', **row)
    session = read(path)["a"]
    assert [call.status for call in session.calls] == ["refused", "ok", "unknown"]
    assert [(each.parent_call_id, len(each.calls)) for each in session.subagents] == [("late", 1)]
    assert session.warnings == []


def test_a_session_older_than_the_ledger_counts_each_request_once(cli, path):
    db = HostDb(path, "latest").session("a").message("user", "go").message("assistant", "before").turn(1, 1)
    db.message("assistant", "after").turn(20, 20)
    db.add(
        "usage_ledger",
        model="kimi-k2.5",
        input_tokens=20,
        output_tokens=20,
        cache_read_tokens=300,
        recorded_at=db.clock + 15,
    )
    assert cli.sessions()["a"]["tokens"] == {"input": 21, "output": 21, "cacheRead": 300, "cacheWrite": 0}


def test_zeros_from_an_unrecorded_provider_are_unknown(cli, path):
    HostDb(path).session("a").message("user", "go").message("assistant", "done").turn(0, 0)
    summary = cli.sessions()["a"]
    assert (summary["tokens"], summary["costUsd"]) == (None, None)


def test_run_errors_and_reasoning_come_from_events(cli, path):
    db = HostDb(path).chat("a")
    for kind, data, at in (
        ("stream_reasoning", {"content": "Let me "}, -20),
        ("stream_reasoning", {"content": "think."}, -10),
        ("error", {"message": "Provider down"}, 50),
        ("error", {"message": "Provider down"}, 60),
        ("error", None, 5000),
    ):
        db.add("session_events", event_type=kind, event_data=data, timestamp=db.clock + at)
    events = cli.json("analyze")["events"]
    assert [each["summary"] for each in events["errors"]] == ["Provider down", ""]
    assert [each["summary"] for each in events["timeline"] if each["type"] == "thinking"] == ["Let me think."]


def test_a_bad_json_cell_is_named_and_its_call_comes_from_telemetry(cli, path):
    db = (
        HostDb(path)
        .chat("good")
        .session("bad")
        .message("user", "go")
        .message("assistant", id="m1", tool_calls="[{oops")
    )
    db.add("telemetry_tool_calls", tool_call_id="c", name="bash", arguments="{}", success=1, timestamp=db.clock + 5)
    assert "invalid JSON: messages.tool_calls [m1]" in cli("sessions").err
    assert {key: (each["toolCalls"], len(each["warnings"])) for key, each in cli.sessions().items()} == {
        "good": (1, 0),
        "bad": (1, 1),
    }


def locked(path):
    db = HostDb(path, wal=False).chat("a")
    db.db.execute("BEGIN EXCLUSIVE")
    return db


def truncated(path):
    HostDb(path, wal=False).chat("a").db.close()
    os.truncate(path, 5000)


def foreign(path):
    sqlite3.connect(path).execute("CREATE TABLE messages (subject, body)")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: None, "does not exist"),
        (locked, "locked"),
        (truncated, "corrupt"),
        (lambda path: path.write_bytes(os.urandom(9000)), "corrupt"),
        (foreign, "not a Code Agent database"),
        (lambda path: path.touch(), "empty"),
    ],
)
@pytest.mark.parametrize("name", ["code-agent.db", "copy.db"])
def test_an_unreadable_database_is_explained_and_the_rest_load(cli, tmp_path, monkeypatch, spoil, cause, name):
    monkeypatch.setattr(sqlite, "BUSY_TIMEOUT_SECONDS", 0.05)
    bad, good = tmp_path / name, HostDb(tmp_path / "good.db").chat("good").path
    _holder = spoil(bad)
    message = cli.error("sessions", "--source", bad)
    assert str(bad) in message
    assert cause in message
    both = ("--source", bad, "--source", good)
    assert set(cli.sessions(*both)) == {"good"}
    assert cause in cli("sessions", *both).err


def test_a_lock_loses_nothing_already_indexed(cli, path, monkeypatch):
    monkeypatch.setattr(sqlite, "BUSY_TIMEOUT_SECONDS", 0.05)
    db = HostDb(path, wal=False).chat("a")
    before = cli.sessions()
    db.db.execute("BEGIN EXCLUSIVE")
    assert cli.sessions() == before
    assert "locked" in cli.error("analyze")


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**62), 2**62) | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["id", "name", "arguments", "result", "toolCallId", "success", "error", "duration"]), inner
        )
    ),
    max_leaves=8,
)


@given(
    st.lists(st.tuples(st.sampled_from(["user", "assistant", "tool", "system", None]), JSON, JSON, JSON), max_size=5)
)
def test_any_cell_contents_can_be_read(tmp_path_factory, rows):
    db = HostDb(tmp_path_factory.mktemp("db") / "a.db", wal=False).session("a")
    for role, content, calls, results in rows:
        db.message(role, content, tool_calls=calls, tool_results=results)
    session = read(db.path)["a"]
    assert len(session.messages) == sum(row[0] in ("user", "assistant") for row in rows)
    assert len({call.id for call in session.calls}) == len(session.calls)


def test_bad_cells_in_the_documented_layout(cli, path):
    db = HostDb(path, "documented").chat("good").chat("bad")
    db.db.execute("""UPDATE tool_uses SET args = '{"command": "py' WHERE session_id = 'bad'""")
    db.add("session_events", event_type="error", event_data='{"mess', timestamp=db.clock)
    assert [(each["toolCalls"], len(each["warnings"])) for each in cli.json("sessions")] == [(1, 1), (1, 0)]
    assert "2 cells with invalid JSON" in cli("analyze", "bad").err


def test_a_damaged_page_costs_only_its_session(cli, tmp_path):
    db = HostDb(tmp_path / "copy.db", wal=False)
    db.db.execute("CREATE INDEX by_session ON messages (session_id)")
    db.chat("a").chat("b").message("user", "x" * 40_000).chat("c").db.close()
    data = bytearray(db.path.read_bytes())
    page = data.index(b"x" * 4000) // 4096 * 4096
    data[page : page + 4] = b"\xff" * 4  # the link to the text's next page
    db.path.write_bytes(data)
    assert set(cli.sessions("--source", db.path)) == {"a", "c"}
    assert "corrupt" in cli("sessions", "--source", db.path).err
