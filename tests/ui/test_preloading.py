"""The window loads its pages ahead of the user, builds only what is shown, and says when it is busy."""

import threading

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.library import catalogue
from codeagent_eval.store import usage
from codeagent_eval.ui.app.preloading import Preloader
from codeagent_eval.ui.lab.run_view import RunView
from codeagent_eval.ui.shared import palette
from tests.support.claude_log import START, simple_log


def count_calls(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: calls.append(arguments) or function(*arguments))
    return calls


def test_the_monitor_opens_on_the_listed_summaries_and_catches_up_with_what_came_since(start, projects, monkeypatch):
    simple_log("early").write(projects)
    ui = start()
    spend_reads = count_calls(monkeypatch, usage, "spend_values")
    Preloader(ui.window)
    ui.window.commands.run("refresh")
    ui.wait(lambda: spend_reads)
    simple_log("late", start=START + 60_000).write(projects)
    ui.window.commands.run("refresh")
    ui.wait(lambda: len(ui.session_state.listing.sessions) == 2)
    ui.session_state.scanner.stop()  # or the watcher could have the list read again
    ui.settle()

    spend_reads.clear()
    summary_reads = count_calls(monkeypatch, catalogue, "stored")
    board, notes = ui.window.monitor.board, []
    board.answered.connect(lambda: notes.append(ui.text(board.view.requests)))
    ui.window.commands.run("monitor")
    ui.wait(lambda: notes)
    ui.settle()
    assert "in 2 sessions" in notes[0]
    assert (summary_reads, sum(len(rows) for _, rows in spend_reads)) == ([], 1)


def test_a_new_listing_shares_its_unchanged_rows_with_the_last(start, projects):
    simple_log("still").write(projects)
    growing = simple_log("growing", start=START + 60_000)
    growing.write(projects)
    ui = start()
    before = {row.native_id: row for row in ui.session_state.listing.sessions}
    growing.user("One more thing.")
    growing.write(projects)
    ui.window.commands.run("refresh")
    ui.settle()
    shared = {row.native_id: row is before[row.native_id] for row in ui.session_state.listing.sessions}
    assert shared == {"still": True, "growing": False}


def test_the_palette_finds_older_sessions_after_the_recent_ones(start, projects, monkeypatch):
    monkeypatch.setattr(palette, "_SEARCHED_AT_ONCE", 1)
    for n in range(3):
        simple_log(f"s{n}", f"Feed the quokka {n}", START + n * 60_000).write(projects)
    ui = start()
    ui.window.commands.run("palette")
    found = ui.window.command_palette
    found.query.setText("quokka")
    assert [row.native_id for row in found.model.rows] == ["s2"]
    ui.settle()
    assert [row.native_id for row in found.model.rows] == ["s2", "s1", "s0"]


def test_the_lab_makes_no_view_that_is_not_shown(start):
    ui = start()
    ui.window.commands.run("lab")
    ui.wait(lambda: ui.window.lab.board)
    ui.settle()
    assert ui.window.lab.board.run_list.isVisible()
    assert ui.window.findChildren(RunView) == []


def test_slow_work_shows_a_notice_until_it_ends_or_fails(start):
    ui = start()
    toast, gate, results = ui.window.toast, threading.Event(), []

    def fail(_):
        raise InputError("The disk is full.")

    ui.window.shell.run_with_notice("Exporting…", lambda _: gate.wait(60), results.append)
    ui.wait(toast.isVisible)
    assert toast.message.text() == "Exporting…"
    gate.set()
    ui.settle()
    assert (results, toast.isVisible()) == ([True], False)
    ui.window.shell.run_with_notice("Exporting…", fail, results.append)
    ui.settle()
    assert (toast.message.text(), toast.isVisible()) == ("The disk is full.", True)
