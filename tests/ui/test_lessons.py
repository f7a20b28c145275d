import json
import sqlite3
from contextlib import closing

import pytest
from msgspec import structs

from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.ui.overview.apply_dialog import ApplyDialog
from codeagent_eval.ui.overview.lesson_row import LessonRow
from codeagent_eval.ui.overview.mark_date_dialog import MarkDateDialog
from codeagent_eval.ui.shared.consent import ConsentDialog
from codeagent_eval.ui.state.navigator import Tab
from tests.support.model_server import Reply
from tests.support.taught import INSTRUCTION, Taught


@pytest.fixture
def shop(tmp_path, projects):
    return Taught(tmp_path, projects).add(6, INSTRUCTION).add(3)


def open_overview(start):
    ui = start(on_first_page=True)
    ui.wait(lambda: ui.window.overview.board and ui.window.overview.board.view.lessons.rows)
    ui.settle()
    return ui, ui.window.overview.board.view


def wait_for_state(ui, view, state):
    ui.wait(lambda: [row.lesson.state for row in view.lessons.rows] == [state])
    ui.settle()
    return view.lessons.rows[0]


def test_the_window_stores_sightings_in_the_background_without_the_overview(start, shop):
    ui = start()
    ui.wait(lambda: ui.session_state.scanner.has_looked_for_lessons)
    with closing(sqlite3.connect(AppPaths.from_environment().library)) as library:
        stored = {session_id for (session_id,) in library.execute("SELECT session_id FROM sightings")}
    assert stored == {f"claude-code:shop-{number}" for number in range(1, 10)}
    assert ui.window.overview.board is None


def test_only_the_diff_on_screen_is_written_and_it_can_be_undone(start, shop):
    ui, view = open_overview(start)
    assert view.lessons.rows[0].add.text() == "Add to CLAUDE.md"
    ui.click(view.lessons.rows[0].add)
    dialog = ui.dialog(ApplyDialog)
    assert dialog.reword.isHidden()
    dialog.editor.setPlainText(" ")
    assert not dialog.add.isEnabled()
    dialog.editor.setPlainText("Use <b>pnpm</b>.\nSee @.env")
    assert dialog.diff.toPlainText().endswith('+- Use <b>pnpm</b>. See "@.env"')

    shop.file.write_text("# Written meanwhile\n")
    ui.click(dialog.add)
    ui.settle()
    assert "has changed since the diff was shown" in dialog.notice.message.text()
    assert " # Written meanwhile" in dialog.diff.toPlainText()
    assert shop.file.read_text() == "# Written meanwhile\n"

    ui.click(dialog.add)
    row = wait_for_state(ui, view, "applied")
    assert shop.file.read_text().endswith('\n- Use <b>pnpm</b>. See "@.env"\n')
    assert "Too early to tell\n6 of 9 sessions made the mistake before. No later session counts yet." in ui.text(row)
    filters = ui.window.overview.board.filters
    filters.period.choose("Today")
    ui.wait(lambda: view.nothing.isVisible())
    ui.settle()
    ui.click(view.lessons.rows[0].undo)
    filters.show_everything()
    wait_for_state(ui, view, "open")
    assert shop.file.read_text() == "# Written meanwhile\n"


def test_a_problem_quotes_its_commands_without_backticks(start, shop):
    ui, view = open_overview(start)
    lesson = structs.replace(view.lessons.rows[0].lesson, problem="`make` failed, and `make all` worked.")
    assert LessonRow(ui.theme, lesson, {}).problem.text() == "“make” failed, and “make all” worked."


def test_a_lesson_is_copied_dismissed_restored_and_followed_to_its_step(start, shop):
    ui, view = open_overview(start)
    row = view.lessons.rows[0]
    ui.click(row.copy)
    assert ui.qapp.clipboard().text() == row.lesson.rule
    ui.click(row.dismiss)
    ui.wait(lambda: not view.lessons.rows)
    ui.click(view.lessons.more)
    ui.click(wait_for_state(ui, view, "dismissed").dismiss)
    row = wait_for_state(ui, view, "open")

    ui.click(row.examples)
    ui.click(row.step_buttons[0])
    navigator, example = ui.window.shell.navigator, row.lesson.examples[0]
    ui.wait(lambda: navigator.stop)
    citation, position = navigator.stop
    assert (navigator.tab, citation.steps[position]) == (Tab.TRANSCRIPT, example.step)
    assert ui.session_state.selected.id == example.session_id


def test_the_judge_is_asked_only_after_consent_and_only_fills_the_editor(start, shop, server, write_settings):
    write_settings(judge={"provider": "local", "model": "openai/local", "apiBase": server.url})
    server.script["other"] = Reply(json.dumps({"wording": "Install with `pnpm`."}))
    ui, view = open_overview(start)
    ui.click(view.lessons.rows[0].add)
    dialog = ui.dialog(ApplyDialog)
    ui.click(dialog.reword)
    ui.dialog(ConsentDialog).reject()
    ui.settle()
    assert server.calls == []
    ui.click(dialog.reword)
    ui.click(ui.dialog(ConsentDialog).send)
    ui.wait(lambda: dialog.editor.toPlainText() == "Install with `pnpm`.")
    assert dialog.diff.toPlainText().endswith("+- Install with `pnpm`.")
    dialog.reject()
    assert not shop.file.exists()


def test_a_date_is_marked_removed_and_put_back(start, shop):
    shop.add(2, hours=30)
    ui, view = open_overview(start)
    ui.click(view.dates.mark)
    dialog = ui.dialog(MarkDateDialog)
    ui.click(dialog.save)
    ui.wait(lambda: "note is empty" in dialog.problem.message.text())
    dialog.note.setText("New <i>model</i>")
    ui.click(dialog.save)
    ui.wait(lambda: view.dates.rows)
    ui.settle()
    row = view.dates.rows[0]
    assert (row.before.text(), row.since.text()) == ("Before: 9 sessions", "Since: 2 sessions")
    assert ui.text(row).count("Too early to tell") == 3
    ui.click(row.remove)
    ui.wait(lambda: not view.dates.rows)
    ui.click(ui.window.shell.toast.details)
    ui.wait(lambda: view.dates.rows)
    assert view.dates.rows[0].comparison.date.note == "New <i>model</i>"
