"""A large live session's row is updated from its new lines at once, and its grade follows."""

import os
import sqlite3
from contextlib import closing

import pytest

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.model.findings import Status
from codeagent_eval.jobs import paged
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library.index import following, indexing, planning
from codeagent_eval.library.index.kept_grade import with_grade
from codeagent_eval.service.app import App
from codeagent_eval.service.following import Following
from codeagent_eval.service.scope import Scope
from codeagent_eval.service.sessions import Sessions
from tests.support.claude_log import simple_log


class Live:
    def __init__(self, folder):
        self.log = simple_log(start=now_ms() - 300_000)
        self.folder = folder
        self.path = str(self.log.write(folder))
        self.sessions = Sessions(App(AppPaths.from_environment()), Scope())
        self.scan()

    def scan(self, **options):
        return self.sessions.refresh(CancelToken(), **options)

    def follow(self):
        self.log.write(self.folder)
        return following.update(self.sessions.library_ref, [self.path], [self.path])

    @property
    def row(self):
        return self.sessions.find("s1")

    def sql(self, script):
        with closing(sqlite3.connect(self.sessions.library_ref.path)) as database, database:
            return database.execute(script).fetchall()


@pytest.fixture
def live(projects, monkeypatch):
    monkeypatch.setattr(planning, "_BYTES_WORTH_FOLLOWING", 1)
    monkeypatch.setattr(following, "_followed", {})
    live = Live(projects)
    yield live
    live.sessions.app.close()


def run_command(log, command):
    log.reply([{"type": "tool_use", "id": f"call-{len(log.records)}", "name": "Bash", "input": {"command": command}}])


def break_the_tests(log):
    log.user("Now the logout").tool("Write", file_path="/home/dev/shop/logout.py", content="x = 1\n")
    log.tool("Bash", "1 failed", True, command="pytest -q").reply("All tests pass.")


def test_a_scan_leaves_only_indexed_sessions_that_were_written_lately(live):
    live.log.user("More").write(live.folder)
    simple_log("new").write(live.folder)
    assert [entry.path for entry in live.scan(leave_live=True).live] == [live.path]
    assert live.row.user_messages == 1
    os.utime(live.path, (1, 1))
    assert live.path not in [entry.path for entry in live.scan(leave_live=True).live]
    assert live.row.user_messages == 2


def test_the_state_is_that_of_a_whole_reading(live):
    run_command(live.log.user("Now the logout"), "make logout")
    assert live.follow() == [following.Change(live.path, is_mid_turn=True)]
    followed, spend = live.row, live.sessions.usage("model")
    assert (followed.status, followed.current_action) == (Status.IN_PROGRESS, "make logout")
    live.scan()
    graded = live.row
    assert (followed.requests, graded.requests) == (1, 2)
    assert with_grade(followed, graded) == graded
    assert live.sessions.usage("model") == spend


def test_any_scan_replaces_the_old_grade(live, cli):
    score = live.row.score
    break_the_tests(live.log)
    live.follow()
    assert (live.row.user_messages, live.row.score) == (2, score)
    (listed,) = cli.json("sessions")
    assert listed["score"] < score
    assert following.update(live.sessions.library_ref, [live.path], [live.path]) == []


def test_a_grade_that_comes_late_does_not_put_the_row_back(live, monkeypatch):
    score = live.row.score
    break_the_tests(live.log)
    live.follow()
    save = indexing._save

    def grow_and_save(*arguments):
        live.log.user("Try again").reply("I will not.")
        live.follow()
        save(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(indexing, "_save", grow_and_save)
        live.scan()
    assert (live.row.user_messages, live.row.requests) == (3, 2)
    assert live.row.score < score
    assert len(live.sql("SELECT * FROM usage")) == 8
    live.scan()
    assert live.row.requests == 3


def test_only_the_new_requests_are_written(live):
    live.sql("CREATE TABLE written (request)")
    live.sql("CREATE TRIGGER noting AFTER INSERT ON usage BEGIN INSERT INTO written VALUES (new.request); END")
    live.log.user("More").reply("Done", id="the-new-one")
    live.follow()
    live.scan()
    assert live.sql("SELECT * FROM written") == [("the-new-one",)]


def test_a_log_that_was_cut_short_is_left_to_a_scan_which_says_so(live):
    live.follow()
    del live.log.records[3:]
    assert live.follow()
    live.scan()
    assert live.row.tool_calls == 1
    assert "cut short" in live.row.warnings[0]


@pytest.mark.parametrize("fate", ["removed", "replaced", "forgotten"])
def test_a_session_that_is_gone_is_let_go(live, fate):
    live.follow()
    if fate == "removed":
        (live.folder / "s1.jsonl").unlink()
    elif fate == "replaced":
        simple_log("other").write(live.folder, "s1.jsonl")
    else:
        live.sessions.forget(live.row.id)
        live.log.user("More").write(live.folder)
    assert following.update(live.sessions.library_ref, [live.path], [live.path]) == [following.Change(live.path)]
    assert following.transcript(live.path) is None


def test_a_transcript_compresses_only_the_pages_that_changed(live, monkeypatch):
    for number in range(200):
        live.log.tool("Bash", command=f"make {number}")
    run_command(live.log, "make last")
    live.follow()
    following.transcript(live.path)
    live.log.result(live.log.records[-1]["message"]["content"][0]["id"], "made")
    live.follow()
    whole = list(live.sessions.read_transcript(live.row.id, CancelToken()))
    pages = []
    compress = paged._compressed
    monkeypatch.setattr(paged, "_compressed", lambda items: pages.append(items) or compress(items))
    followed = list(following.transcript(live.path))
    assert len(pages) == 1
    assert followed[-1].call.output == "made"
    assert [(item.step, item.text) for item in followed] == [(item.step, item.text) for item in whole]


def test_a_session_is_kept_in_the_foreground_process_only_until_it_is_slow_to_read(live):
    cancel = CancelToken()
    with closing(App(AppPaths.from_environment(), has_window=True)) as app:
        with closing(Following(Sessions(app, Scope()))) as followed:

            def follow(size):
                followed.choose_process(size)
                followed.update([live.path], [live.path], cancel)
                assert followed.read_transcript(live.row.id, live.path, cancel).session_id == live.row.id
                is_in_foreground = app.foreground.call(cancel, following.transcript, live.path) is not None
                return is_in_foreground, app.background.processes

            assert follow(8_000_000) == (True, 1)
            assert follow(200_000_000) == (False, 2)
            assert follow(8_000_000) == (False, 2)

        with closing(Following(Sessions(app, Scope()))) as followed:
            assert follow(8_000_000) == (True, 1)
        assert app.foreground.call(cancel, following.transcript, live.path) is None
        assert app.background.processes == 2
