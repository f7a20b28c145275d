"""Reading a transcript: Markdown, finding, copying, moving between prompts, and following a live one."""

import time

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QFont

from codeagent_eval.ui.sessions.transcript.model import Fold
from codeagent_eval.ui.sessions.transcript.painting import cursor_over
from codeagent_eval.ui.sessions.transcript.prompt_jumper import RequestPopup
from tests.support.claude_log import ClaudeLog

OUTPUT = "\n".join("🎉 error E1234 here" if n == 2500 else f"line {n}" for n in range(5000))
REPLY = "## Result\n\n| Code | Meaning |\n|---|---|\n| 🎉 | **E1234** |\n\n```sh\nmake all\n```\n" + "\n- item" * 80


def conversation():
    log = ClaudeLog("talk").user("Build it").tool("Bash", OUTPUT, command="make").reply(f"{REPLY}\n- last E1234")
    log.user("Add a cart").tool("Write", file_path="/home/dev/shop/cart.py", content="x = 1\n").reply("Added.")
    return log.user("That is broken, it crashes with a NameError. Fix it.").reply("Looking.")


def opened(start, projects, log):
    log.write(projects)
    ui = start()
    ui.press("2", control=True)
    ui.wait(lambda: ui.panel.transcript and ui.panel.transcript.rows.rowCount())
    ui.settle()
    return ui


@pytest.fixture
def ui(start, projects):
    return opened(start, projects, conversation())


def current_match(ui):
    """Returns the row and the text of the highlighted match, which must be on screen."""
    ui.wait(lambda: not ui.panel.transcript.finder.is_waiting_to_jump)
    view = ui.panel.transcript.view
    row = view.currentIndex().row()
    layout = view.row_layout(row)
    y = view.top_of(row) + layout.text_area.top() + layout.document.top_of(layout.document.match[0])
    assert 0 <= y < view.viewport().height() - 18
    assert layout.document.match in layout.marks
    return row, cursor_over(layout, layout.document.match).selectedText()


def click_in_row(ui, row, area):
    view = ui.panel.transcript.view
    view.update_heights((row, 100 - area.top()))
    ui.click(view.viewport(), area.center() + QPoint(0, view.top_of(row)))


def test_find_goes_through_shortened_output_tables_and_long_replies(ui):
    page = ui.panel.transcript
    ui.press("F", control=True)
    ui.type("e1234")
    visited = [(*current_match(ui), page.finder.count.text())]
    for key in ("Return", "F3", "F3"):
        ui.press(key)
        visited.append((*current_match(ui), page.finder.count.text()))
    assert visited == [(1, "E1234", "1 of 3"), (2, "E1234", "2 of 3"), (2, "E1234", "3 of 3"), (1, "E1234", "1 of 3")]
    assert page.rows.fold(2) is Fold.PREVIEW
    ui.press("Escape")
    assert (page.view.hasFocus(), page.view.row_layout(1).marks) == (True, [])
    assert "E1234" in page.view.row_layout(1).document.toPlainText()


def test_the_list_keeps_its_search(ui):
    sidebar = ui.window.sessions.sidebar
    ui.press("P", control=True)
    assert sidebar.search.hasFocus()
    sidebar.list.setFocus()
    ui.press("F", control=True)
    assert sidebar.search.hasFocus()


def test_the_navigator_opens_an_unopened_transcript_at_a_match(start, projects):
    conversation().write(projects)
    ui = start()
    ui.window.navigator.find_in_transcript("error e1234")
    ui.wait(lambda: ui.panel.transcript)
    assert current_match(ui) == (1, "error E1234")


def test_a_long_reply_is_rendered_copied_from_and_shown_whole(ui, qapp):
    view = ui.panel.transcript.view
    layout = view.row_layout(2)
    assert layout.document.find("Result").charFormat().fontWeight() == QFont.Weight.DemiBold
    assert layout.document.find("Meaning").currentTable().columns() == 2
    click_in_row(ui, 2, layout.copy_buttons[0][0])
    assert (qapp.clipboard().text(), layout.footer_text) == ("make all", "Show all")
    click_in_row(ui, 2, layout.footer)
    assert view.row_layout(2).document.toPlainText().count("item") == 80


def test_the_button_copies_all_of_a_shortened_output(ui, qapp):
    view = ui.panel.transcript.view
    view.reveal(1)
    click_in_row(ui, 1, view.row_layout(1).copy_buttons[1][0])
    assert qapp.clipboard().text() == OUTPUT


def test_prompts_carry_their_verdicts_and_are_a_key_or_a_click_apart(ui):
    page = ui.panel.transcript
    ui.press("N")
    assert (page.view.currentIndex().data()).endswith("Add a cart · Needed a fix")
    assert page.prompts.place.text().strip() == "Request 2 of 3"
    ui.click(page.prompts.next)
    assert (page.view.currentIndex().row(), page.prompts.next.isEnabled()) == (6, False)
    ui.click(page.prompts.place)
    listed = page.prompts.findChild(RequestPopup).list
    assert [listed.topLevelItem(1).text(column) for column in range(3)] == ["2", "Add a cart", "Needed a fix"]
    ui.press("Home")
    ui.press("Return")
    assert page.view.currentIndex().row() == 0


def test_a_live_transcript_follows_its_end_until_the_user_scrolls_away(start, projects):
    log = ClaudeLog("live", int(time.time() * 1000) - 200_000).user("Keep going")

    def work(calls):
        for _ in range(calls):
            log.tool("Bash", command=f"echo {len(log.records)}")
        return log

    ui = opened(start, projects, work(60))
    view, button = ui.panel.transcript.view, ui.panel.transcript.follower.button

    def grow():
        before = view.rows.rowCount()
        work(5).write(projects)
        ui.wait(lambda: view.rows.rowCount() == before + 5)
        return view.rows.rowCount() - 1 in view.rows_on_screen(), button.isVisible()

    assert grow() == (True, False)
    view.verticalScrollBar().setValue(100)
    assert (grow(), view.verticalOffset()) == ((False, True), 100)
    ui.click(button)
    assert grow() == (True, False)
