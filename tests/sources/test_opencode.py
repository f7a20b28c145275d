import json
import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.core.model.session import Tokens
from codeagent_eval.sources import sqlite
from codeagent_eval.sources.opencode.reader import OpenCodeReader
from codeagent_eval.sources.scan import Location, scan
from tests.support.host_db import HostDb
from tests.support.opencode_store import GENERATIONS, START, TOKENS, OpenCodeStore, said

PLACEHOLDER = "New session - 2026-09-21T14:13:20.000Z"
TWO_REQUESTS = {"input": 200, "output": 20, "cacheRead": 100, "cacheWrite": 10}
ONLY_1X = pytest.mark.parametrize("store", ["tree", "1.x"], indirect=True)
ONLY_2X = pytest.mark.parametrize("store", ["2.x"], indirect=True)


@pytest.fixture
def folder(home):
    return home / ".local" / "share" / "opencode"


@pytest.fixture(params=GENERATIONS)
def store(request, folder):
    return OpenCodeStore(folder, request.param)


def entries(store):
    return scan([Location(str(store.path.parent))], {}).entries


def read(store, id="ses_a"):
    sessions = [each.session for entry in entries(store) for each in OpenCodeReader().read([entry], detail=True)]
    (session,) = [each for each in sessions if each.native_id == id]
    return session


def steps(session):
    return [(step.kind, step.text) for step in session.steps]


def test_every_generation_is_found_and_read(cli, store):
    store.chat("ses_a")
    summary = cli.sessions()["ses_a"]
    assert (summary["agent"], summary["title"], summary["project"]) == ("opencode", "A title", "/shop")
    assert (summary["userMessages"], summary["toolCalls"], summary["tokens"]) == (1, 1, TWO_REQUESTS)
    session = read(store)
    assert [(c.kind, c.command, c.output, c.duration_ms) for c in session.calls] == [("shell", "pytest", "ok", 7)]
    assert [(u.model, u.provider, u.timestamp - START) for u in session.usage] == [("m1", "p", 2000), ("m1", "p", 3000)]
    assert session.updated_at == START + 3000


def test_variables_and_channels(cli, folder, tmp_path, monkeypatch):
    OpenCodeStore(folder, "1.x", "opencode-beta.db").chat("ses_beta")
    assert set(cli.sessions()) == {"ses_beta"}
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    OpenCodeStore(tmp_path / "opencode", "tree").chat("ses_tree")
    OpenCodeStore(tmp_path / "opencode", "2.x", "relative.db").chat("ses_relative")
    absolute = OpenCodeStore(tmp_path / "other", "2.x", "any").chat("ses_absolute").path
    for value, found in (("relative.db", {"ses_relative"}), (absolute, {"ses_absolute"}), (":memory:", set())):
        monkeypatch.setenv("OPENCODE_DB", str(value))
        assert set(cli.sessions()) == {"ses_tree"} | found


@pytest.mark.parametrize("source", ["", "storage", "storage/session/global/ses_a.json"])
def test_a_tree_as_a_source(cli, tmp_path, source):
    store = OpenCodeStore(tmp_path / "copy", "tree").chat("ses_a")
    store.write("session_diff/ses_a", [])
    assert cli.sessions("--source", tmp_path / "copy" / source)["ses_a"]["tokens"] == TWO_REQUESTS
    assert not cli("sessions", "--source", tmp_path / "copy" / source).err


def test_the_rest_of_the_data_folder_is_left_alone(cli, store, folder):
    store.chat("ses_a")
    HostDb(folder / "worktree" / "shop" / "code-agent.db").chat("other")
    assert set(cli.sessions()) == {"ses_a"}
    for name in ("auth.json", "mcp-auth.json", "storage/session_diff/ses_a.json", "storage/part/m/prt_1.json"):
        assert not OpenCodeReader().is_candidate(str(folder / name))


def test_credential_tables_are_not_read_and_nothing_is_written(cli, folder, monkeypatch):
    store, seen, connect = OpenCodeStore(folder, "2.x").chat("ses_a"), [], sqlite.connect
    store.db.executescript("CREATE TABLE account (token); CREATE TABLE credential (value)")
    store.db.close()
    before = store.path.read_bytes()

    def traced(*arguments):
        connection = connect(*arguments)
        connection.set_trace_callback(seen.append)
        return connection

    monkeypatch.setattr(sqlite, "connect", traced)
    assert read(store).usage
    assert seen
    assert not [query for query in seen if "account" in query or "credential" in query]
    assert store.path.read_bytes() == before


def test_only_opencode_databases_are_claimed(cli, tmp_path):
    ours = OpenCodeStore(tmp_path, "1.x", "copy.sqlite").chat("ses_a").path
    theirs = HostDb(tmp_path / "opencode-like.db").chat("b").path
    assert [cli.json("sessions", "--source", path)[0]["agent"] for path in (ours, theirs)] == ["opencode", "code-agent"]
    for name in ("opencode.db", "other.db"):
        (tmp_path / name).write_bytes(b"SQLite format 3\x00" + b"?" * 200)
        assert OpenCodeReader().recognises(tmp_path / name, named=True) == (name == "opencode.db")
    assert "corrupt" in cli.error("sessions", "--source", tmp_path / "opencode.db")


def test_a_lock_loses_nothing_already_indexed(cli, folder, monkeypatch):
    monkeypatch.setattr(sqlite, "BUSY_TIMEOUT_SECONDS", 0.05)
    store = OpenCodeStore(folder, "1.x").chat("ses_a")
    store.db.execute("PRAGMA journal_mode = DELETE")
    before = cli.sessions()
    store.db.execute("BEGIN EXCLUSIVE")
    assert cli.sessions() == before
    assert "locked" in cli("sessions").err


@pytest.mark.parametrize(
    ("call", "status"),
    [
        ({"metadata": {"exit": 1}}, "failed"),  # report 9
        ({"name": "invalid"}, "failed"),  # report 9
        ({"metadata": {"exit": -1}}, "failed"),
        ({"metadata": {"exit": None}}, "failed"),
        ({"metadata": {"timeout": True}}, "failed"),
        ({"output": "bash tool terminated command after exceeding timeout 5 ms"}, "failed"),
        ({"status": "error", "error": "File not found"}, "failed"),
        ({"status": "error", "error": "EACCES: permission denied"}, "failed"),
        (
            {"status": "error", "error": "Error: The user rejected permission to use this specific tool call."},
            "refused",
        ),
        ({"status": "error", "error": "The user has specified a rule which prevents you"}, "blocked"),
        ({"status": "error", "error": "Tool execution aborted"}, "refused"),
        (
            {"output": "<bash_metadata>\nUser aborted the command\n</bash_metadata>", "metadata": {"exit": None}},
            "refused",
        ),
        ({"output": "User aborted the command", "metadata": {"exit": 0}}, "ok"),
        ({"name": "read", "output": "User aborted the command"}, "ok"),
        ({"status": "running"}, "unknown"),
    ],
)
def test_how_a_call_ended(store, call, status):
    store.session("ses_a").reply(store.tool(**call))
    assert [each.status for each in read(store).calls] == [status]


@pytest.mark.parametrize(("old", "new"), [("tree", "1.x"), ("tree", "2.x"), ("1.x", "2.x")])
def test_report_10_generations_are_merged_by_message(cli, folder, old, new):
    older = OpenCodeStore(folder, old).chat("ses_a").reply(said("Only old"), id="msg_old").chat("ses_old")
    assert set(cli.sessions()) == {"ses_a", "ses_old"}
    newer = OpenCodeStore(folder, new).chat("ses_a", title="Renamed")
    newer.clock, newer.count = older.clock, older.count
    newer.reply(said("Only new")).chat("ses_new")
    found = cli.sessions()
    assert {id: each["tokens"]["input"] for id, each in found.items()} == {"ses_a": 400, "ses_old": 200, "ses_new": 200}
    assert found["ses_a"]["title"] == "Renamed"
    assert [step.text for step in read(newer).steps] == ["Fix the cart", "", "Done.", "Only old", "Only new"]


def test_an_upgrade_does_not_count_reasoning_twice(folder):
    OpenCodeStore(folder, "tree").session("ses_a").reply(tokens=TOKENS | {"reasoning": 4, "total": 165})
    newer = OpenCodeStore(folder, "2.x").session("ses_a").reply(tokens=TOKENS | {"reasoning": 4})
    assert [each.tokens.output for each in read(newer).usage] == [10]


@pytest.mark.parametrize(
    ("version", "logged", "output"),
    [
        ("1.1.65", {"reasoning": 4, "total": 165}, 10),
        ("1.19.6", {"reasoning": 4, "total": 169}, 14),
        ("1.19.6", {"reasoning": 4}, 14),
        ("1.0.9", {"reasoning": 4}, 10),
        ("1.0.9", {"reasoning": 40}, 50),
    ],
)
@ONLY_1X
def test_reasoning_is_counted_once(store, version, logged, output):
    store.session("ses_a", version=version).reply(tokens=TOKENS | logged)
    assert [each.tokens for each in read(store).usage] == [Tokens(100, output, 50, 5)]


def test_a_fork_pays_only_for_its_own_turns(cli, store):
    store.chat("ses_parent").clock = START
    store.chat("ses_a", title=f"{PLACEHOLDER} (fork #1)", created=START + 3500).user("Try again").reply(said("Yes"))
    found = cli.sessions()
    assert (found["ses_parent"]["tokens"]["input"], found["ses_a"]["tokens"]["input"]) == (200, 100)
    fork = read(store)
    assert (fork.copied_steps, len(fork.steps), fork.parent_id, fork.title) == (3, 5, None, "Try again")


def test_unrelated_sessions_with_the_same_message_ids_both_pay(cli, folder):
    OpenCodeStore(folder, "1.x").chat("ses_a")
    OpenCodeStore(folder, "1.x", "opencode-dev.db").chat("ses_b")
    assert [each["tokens"] for each in cli.json("sessions")] == [TWO_REQUESTS] * 2


def test_subagents_and_archived_sessions(cli, store):
    store.chat("ses_a").chat("ses_old", archived=START)
    store.session("ses_sub", title="", parent="ses_a").user("You are a subagent spawned by another session.\nLook")
    store.reply(said("Found"))
    found = cli.sessions("--all")
    assert {id: each["listing"] for id, each in found.items()} == {
        "ses_a": "listed",
        "ses_old": "archived",
        "ses_sub": "subagent",
    }
    assert (found["ses_sub"]["parentId"], found["ses_sub"]["title"]) == ("opencode:ses_a", "Look")
    assert found["ses_a"]["tokens"] == TWO_REQUESTS


@ONLY_1X
def test_injected_text_commands_and_compaction(store):
    image = {"type": "file", "filename": "cart.png"}
    store.session("ses_a", title=PLACEHOLDER).message("user", said("Attached images", synthetic=True), image)
    store.message("user", said("The following tool was executed by the user", synthetic=True))
    store.reply(store.tool(command="ls", metadata={"exit": 2}), tokens={}, parentID=store.last)
    store.user("<system-reminder>Task done</system-reminder>").message("user", said("A notice", ignored=True))
    store.message("user", said("Called the Read tool", synthetic=True), said("Fix it"), image)
    store.message("user", {"type": "compaction"}).reply(said("So far"), summary=True)
    store.message("user", image).message("user", {"type": "subtask", "prompt": "Review"})
    session = read(store)
    assert steps(session) == [
        ("command", "!ls"),
        ("harness", "<system-reminder>Task done</system-reminder>"),
        ("prompt", "Fix it"),
        ("compaction", "So far"),
        ("prompt", "[cart.png]"),
        ("prompt", "Review"),
    ]
    assert (session.title, len(session.usage), session.calls) == ("Fix it", 1, [])


@ONLY_2X
def test_the_other_message_types_of_2x(store):
    store.session("ses_a", title=None).message("synthetic", text="Injected").message("system", text="Rules")
    store.message("shell", command="ls").message("model-switched").user("Fix it").message("idle", outcome="interrupted")
    store.message("compaction", summary="So far", tokens=TOKENS).message("idle", outcome="succeeded")
    session = read(store)
    assert steps(session) == [
        ("harness", "Injected"),
        ("command", "!ls"),
        ("prompt", "Fix it"),
        ("interrupt", ""),
        ("compaction", "So far"),
    ]
    assert (session.title, len(session.usage)) == ("Fix it", 1)


@ONLY_2X
def test_2x_is_in_sequence_and_may_keep_parts_apart(store):
    store.session("ses_a").reply(said("Inline"))
    store.insert("session_part", store.last, "ses_a", 0, "text", None, 0, 0, {"text": "Repeated"})
    store.clock -= 5000  # neither a fork nor a reason to reorder
    store.reply().insert("session_part", store.last, "ses_a", 0, "text", None, 0, 0, {"text": "Apart"})
    assert (steps(read(store)), len(read(store).usage)) == ([("reply", "Inline"), ("reply", "Apart")], 2)


def test_errors_and_aborts(store):
    failure, abort = {"name": "APIError", "data": {"message": "Overloaded"}}, {"name": "MessageAbortedError"}
    if store.generation == "2.x":
        failure, abort = {"type": "provider", "message": "Overloaded"}, {"type": "aborted"}
    store.session("ses_a").reply(error=failure, tokens={})
    store.reply({"type": "reasoning", "text": "Hm"}, store.tool(status="running"), error=abort)
    store.message("idle", outcome="interrupted")
    error, reply, interrupt = read(store).steps
    assert (error.kind, error.text, interrupt.kind) == ("error", "Overloaded", "interrupt")
    assert (reply.thinking, reply.calls[0].status) == ("Hm", "refused")


def test_undone_turns_were_still_paid_for(store):
    session = read(store.chat("ses_a", revert={"messageID": "msg_0002"}))
    assert (len(session.steps), len(session.hidden_calls), len(session.usage)) == (1, 1, 2)


@ONLY_1X
def test_undoing_part_of_a_reply(store):
    store.session("ses_a", revert={"messageID": "msg_0001", "partID": "prt_msg_0001_1"})
    session = read(store.reply(said("Kept"), store.tool()))
    assert (steps(session), session.calls, len(session.hidden_calls)) == ([("reply", "Kept")], [], 1)


def test_a_change_in_place_restamps_only_its_session(cli, store):
    store.chat("ses_b").session("ses_a").reply(store.tool(status="running"))
    assert cli.sessions()["ses_a"]["failedToolCalls"] == 0
    before, failed = entries(store), store.tool(metadata={"exit": 1})
    if store.generation == "tree":
        store.write(f"part/{store.last}/prt_{store.last}_0", failed)
    else:
        table, data = ("part", failed) if store.generation == "1.x" else ("session_message", {"content": [failed]})
        change = (
            f"UPDATE {table} SET data = ?, time_updated = time_updated + 1 WHERE session_id = 'ses_a' AND data LIKE ?"
        )
        store.db.execute(change, (json.dumps(data), "%running%"))
    assert len(set(entries(store)) - set(before)) == 1
    assert cli.sessions()["ses_a"]["failedToolCalls"] == 1


def test_a_session_long_over_is_seen_to_resume(cli, store):
    store.chat("ses_a")
    for path in store.storage.rglob("*"):
        os.utime(path, (1, 1))
    for n in range(25):
        store.chat(f"ses_{n}")
    cli.sessions()
    store.id = "ses_a"
    store.user("More")
    assert cli.sessions()["ses_a"]["userMessages"] == 2


def test_an_unfinished_write_is_not_seen(cli, folder):
    store = OpenCodeStore(folder, "1.x").chat("ses_a")
    store.db.execute("BEGIN")
    store.user("More")
    assert cli.sessions()["ses_a"]["userMessages"] == 1
    store.db.execute("COMMIT")
    assert cli.sessions()["ses_a"]["userMessages"] == 2


@pytest.mark.parametrize("bad", ['{"role": "assi', "[]", '{"a":' * 200 + "1" + "}" * 200], ids=["cut", "list", "deep"])
def test_a_bad_record_is_skipped_and_named(store, bad):
    store.chat("ses_a").user("Half an emoji \ud83d")
    if store.generation == "tree":
        (store.storage / "message" / "ses_a" / "msg_0002.json").write_text(bad)
    else:
        table = "message" if store.generation == "1.x" else "session_message"
        store.db.execute(f"UPDATE {table} SET data = ? WHERE id = 'msg_0002'", (bad,))
    session = read(store)
    assert (len(session.steps), len(session.usage), len(session.warnings)) == (3, 1, 1)
    assert "msg_0002" in str(session.warnings[0])


KEYS = "type text state status input metadata exit time created tokens cache output total error name model summary"
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["", "tool", "text", "error", "completed"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
    max_leaves=8,
)
OBJECT = st.dictionaries(st.sampled_from(KEYS.split()), JSON, max_size=4)
ROLE = st.sampled_from(["user", "assistant", "compaction", "idle", "shell"])


@given(st.sampled_from(GENERATIONS), st.lists(st.tuples(ROLE, OBJECT, OBJECT), max_size=4))
def test_any_record_contents_can_be_read(tmp_path_factory, generation, messages):
    store = OpenCodeStore(tmp_path_factory.mktemp("data"), generation).session("ses_a")
    for role, data, part in messages:
        store.message(role, part, {"type": "tool", "state": part}, **data)
    session = read(store)
    assert all("unknown type" in str(warning) for warning in session.warnings)
    assert len({step.id for step in session.steps}) == len(session.steps)
    assert len({each.request for each in session.usage}) == len(session.usage)


@pytest.mark.parametrize(
    "sample", ["real/opencode", "generated/opencode-1.1.65", "generated/opencode-1.19.6", "generated/opencode-2.2.5"]
)
def test_the_samples_meet_their_expected_tokens(cli, shared, tmp_path, sample):
    source = shared / "agent-logs" / sample
    expected = json.loads((source.parent / "expected-tokens.json").read_text())["sessions"][source.name]
    shutil.copytree(source, tmp_path / "copy", copy_function=shutil.copyfile)
    found = cli.sessions("--all", "--source", tmp_path / "copy")
    assert {id: Tokens(*(each["tokens"][key] for key in TWO_REQUESTS)) for id, each in found.items()} == {
        id: Tokens(**each["expected"]) for id, each in expected.items()
    }
    assert not any(each["warnings"] for each in found.values())
    if sample.startswith("generated"):  # a failed command, a missing file and an unknown tool
        assert max(each["failedToolCalls"] for each in found.values()) == 3
        assert sorted(each["listing"] for each in found.values()) == ["listed", "listed", "subagent"]
