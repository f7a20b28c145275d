"""The window follows a large live session line by line, and grades it behind that."""

import os

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.library import searching
from codeagent_eval.ui.state import live_updater
from tests.support.claude_log import simple_log


def test_new_lines_show_everywhere_and_the_grade_follows(start, projects, monkeypatch):
    log = simple_log(start=now_ms() - 400_000)
    for number in range(300):
        log.reply(f"Thought {number}")
    log.raw(type="file-history-snapshot", snapshot="x" * 5_000_000)
    path = log.write(projects)
    ui = start()
    state, live = ui.session_state, ui.session_state.scanner.live
    ui.wait(lambda: live.following)
    ui.settle()
    ui.window.commands.run("transcript")
    ui.wait(lambda: ui.panel.transcript and ui.panel.transcript.rows.rowCount())
    rows, score = ui.panel.transcript.rows.rowCount(), state.selected.score
    seen = []
    state.row_changed.connect(lambda: seen.append((state.selected.user_messages, state.selected.score)))

    written = len(log.text)
    log.user("Now the logout").tool("Write", file_path="/home/dev/shop/logout.py", content="x = 1\n")
    log.tool("Bash", "1 failed", True, command="pytest -q").reply("All tests pass.")
    with path.open("a") as file:
        file.write(log.text[written:])
    ui.wait(lambda: state.result.overall_score < score and not live.owes_grade(str(path)))
    ui.settle()
    assert seen[0] == (2, score)
    assert seen[-1] == (2, state.result.overall_score)
    assert ui.panel.transcript.rows.rowCount() == rows + 4

    state.scanner.scan_if_idle()
    ui.settle()
    assert searching.find(state.sessions.library_ref, "logout") == set()
    monkeypatch.setattr(live_updater, "_BUSY_SECONDS", 0)
    state.scanner.scan_if_idle()
    ui.wait(lambda: searching.find(state.sessions.library_ref, "logout"))

    state.toggle_classic()
    ui.wait(lambda: state.shows_classic)

    os.utime(path, (1, 1))  # as if it had gone quiet
    ui.settle()
    state.scanner.scan_if_idle()
    ui.wait(lambda: live.following is None)
