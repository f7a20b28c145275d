"""A first `usage` counts without grading, and must agree with a whole reading."""

import json
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from codeagent_eval.jobs import turns
from codeagent_eval.library.index import indexing, planning
from codeagent_eval.service import copies
from codeagent_eval.sources.registry import READERS
from codeagent_eval.sources.scan import Location, scan
from tests.support.claude_log import ClaudeLog, simple_log, usage
from tests.support.codex_log import CodexLog


@pytest.fixture
def started(monkeypatch):
    """Makes any amount worth counting, and records the processes that would be left to grade."""
    commands = []
    monkeypatch.setattr(planning, "_BYTES_WORTH_COUNTING", 1)
    monkeypatch.setattr(copies, "_leave_to_another_process", lambda *_: commands.append("copies") or True)
    return commands


def spent(reading):
    untimed = {"started_at": None, "ended_at": None, "is_start_inferred": False}
    session = reading.session
    return session.id, session.project, [structs.replace(record, **untimed) for record in session.usage]


def counted_and_read(folder):
    for entry in scan([Location(str(folder))], {}).entries:
        reader = READERS[entry.agent]
        if counted := reader.count(entry):
            yield spent(counted), spent(next(reader.read([entry], detail=False)))


def as_released(record):
    """Writes a line with Claude Code's own spacing and order of keys, by which inputs are told from replies."""
    flat = {key: record[key] for key in ("parentUuid", "isSidechain", "cwd", "sessionId", "type") if key in record}
    nested = {key: value for key, value in record.items() if key in ("message", "attachment")}
    return json.dumps(flat | nested | record, separators=(",", ":")) + "\n"


EVENTS = st.tuples(
    st.sampled_from(["prompt", "reminder", "reply", "reply", "reply", "result", "search", "attachment", "repeat"]),
    st.sampled_from(["a", "b", "c"]),
    st.sampled_from([None, "r1", "r1", "r1", "r2"]),
    st.integers(1, 3),
    st.booleans(),
)


@given(st.lists(EVENTS, max_size=14))
def test_counting_agrees_with_reading_or_leaves_the_log_to_it(tmp_path_factory, events):
    log = ClaudeLog().user("Go" * 3000)
    for kind, name, request, size, is_side in events:
        side = {"isSidechain": is_side} | ({"agentId": "side"} if is_side and size > 1 else {})
        if kind == "reply":
            log.reply("Yes.", id=name, tokens=usage(size, len(log.records)), requestId=request, **side)
        elif kind == "search":
            log.reply([{"type": "tool_use", "id": name, "name": "WebSearch", "input": {}}], **side)
        elif kind == "result":
            log.result(name, toolUseResult={"searchCount": size}, **side)
        elif kind == "attachment":
            log.add("attachment", attachment={"type": "queued_command", "prompt": "More" * (size - 1)}, **side)
        elif kind == "repeat":
            log.raw(**log.records[-1])
        else:
            log.user("More" if kind == "prompt" else "<system-reminder>Hm</system-reminder>", **side)
    path = tmp_path_factory.mktemp("logs") / "s1.jsonl"
    path.write_text("".join(map(as_released, log.records)))
    for counted, read in counted_and_read(path):
        assert counted == read


def test_real_logs_are_counted_as_they_are_read(shared, tmp_path):
    shutil.unpack_archive(shared / "interactive" / "logs.tar.xz", tmp_path / "sample", filter="data")
    pairs = [*counted_and_read(shared / "agent-logs"), *counted_and_read(tmp_path / "sample")]
    assert len(pairs) > 100
    assert [counted for counted, _ in pairs] == [read for _, read in pairs]


def test_a_first_usage_grades_nothing_and_has_the_same_totals(cli, projects, home, started, monkeypatch):
    parent = simple_log("parent")
    parent.write(projects)
    parent.fork("fork").user("And the logout test").reply("Done.").write(projects)
    damaged = simple_log("damaged").write(projects)
    damaged.write_text(damaged.read_text() + "not a record\n")
    CodexLog().turn("Go").write(home / ".codex" / "sessions")
    with monkeypatch.context() as patch:
        patch.setattr("codeagent_eval.library.index.row_grade.grade_row", None)
        first = [cli.json("usage", "--by", by) for by in ("day", "project")]
        patch.setattr(indexing, "count_entries", None)
        assert cli.json("usage") == first[0]
    assert started

    listed = cli.sessions()
    assert all(listed[name]["grade"] and listed[name]["title"] for name in ("parent", "fork", "damaged"))
    assert [cli.json("usage", "--by", by) for by in ("day", "project")] == first
    shutil.rmtree(home / "app")
    assert cli.sessions() == listed


def test_usage_never_takes_a_grade_away(cli, projects, started):
    log = simple_log()
    log.write(projects)
    cli.sessions()
    log.user("More").reply("Done.").write(projects)
    cli.json("usage")
    assert started == []
    (projects / "s1.jsonl").unlink()
    assert cli.sessions()["s1"]["userMessages"] == 2


def test_another_process_grades_and_copies_what_was_counted(cli, projects, home, monkeypatch):
    monkeypatch.setattr(planning, "_BYTES_WORTH_COUNTING", 1)
    children, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: children.append(start(*a, **k)) or children[-1])
    cli("copies")
    (waiting_lock,) = (home / "app").glob("library.db-waiting-*")
    path = simple_log().write(projects)
    with turns.turn(waiting_lock):
        cli.json("usage")
    assert children == []
    with turns.turn(home / "app" / "library.db-copying"):  # One that is at work may have scanned already.
        cli.json("usage")
    assert [child.wait(60) for child in children] == [0]
    path.unlink()
    session = cli.sessions()["s1"]
    assert (session["title"], session["transcriptLost"]) == ("Fix the login test", False)
    assert session["grade"]


def test_counting_does_not_replace_what_was_graded_meanwhile(cli, projects, started, monkeypatch):
    path = simple_log().write(projects)
    count_entries, listed = indexing.count_entries, {}

    def count_after_a_listing(*arguments):
        listed.update(cli.sessions())
        return count_entries(*arguments)

    monkeypatch.setattr(indexing, "count_entries", count_after_a_listing)
    cli("usage")
    path.unlink()
    session = cli.sessions()["s1"]
    assert (session["title"], session["grade"]) == ("Fix the login test", listed["s1"]["grade"])


def test_a_counted_session_whose_log_is_gone_is_completed_from_its_copy(cli, projects, home, started, monkeypatch):
    parent = simple_log("parent")
    logs = [parent, parent.fork("fork").user("And the logout test").reply("Done.")]

    def state_after(command):
        paths = [log.write(projects) for log in logs]
        cli.json(command)
        for path in paths:
            path.unlink()
        return cli.sessions(), cli.json("usage"), cli.json("metrics")

    monkeypatch.setattr(copies, "_leave_to_another_process", lambda *_: False)  # The copies are then made at once.
    counted = state_after("usage")
    shutil.rmtree(home / "app")
    assert counted == state_after("sessions")


def test_a_copies_command_that_fails_starts_no_other(cli, projects, started, monkeypatch):
    monkeypatch.setattr(copies, "_BYTES_WORTH_DETACHING", 1)
    path = simple_log().write(projects)
    cli.sessions("--source", path)
    assert started == ["copies"]
    path.write_text(path.read_text() + "\n")

    def refuse(*_arguments, **_options):
        raise PermissionError

    monkeypatch.setattr(type(READERS["claude-code"]), "read", refuse)
    cli.error("copies", "--source", path)
    assert started == ["copies"]
