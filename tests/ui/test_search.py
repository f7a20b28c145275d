"""Searching from the list and the palette, and keeping the open session in view."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics

from codeagent_eval.core.text.i18n import use_language
from codeagent_eval.ui.shared import command_matching
from codeagent_eval.ui.state.navigator import Tab
from codeagent_eval.ui.widgets.eliding import elided
from tests.support.claude_log import START, ClaudeLog, simple_log


@pytest.fixture
def logs(projects):
    for n in range(30):
        simple_log(f"s{n}", f"Task {n}", START + n * 60_000).write(projects)


def is_selection_on_screen(ui):
    view = ui.window.sessions.sidebar.list
    return view.currentIndex().isValid() and view.viewport().rect().contains(view.visualRect(view.currentIndex()))


def test_the_open_session_stays_on_screen(start, logs):
    ui = start()
    session_filter = ui.window.session_filter
    ui.open("s0")
    for change in (
        ui.session_state.reload_list,
        lambda: session_filter.refine(order="oldest"),
        lambda: session_filter.refine(order="newest"),
        lambda: ui.window.resize(1024, 640),
        lambda: session_filter.sort("cost"),
    ):
        change()
        ui.settle()
        assert is_selection_on_screen(ui)


def test_enter_opens_the_first_hit_at_its_match(start, logs, projects):
    ClaudeLog("built").user("Build it").tool("Bash", "error TS2345", True, command="tsc").reply("No.").write(projects)
    ui = start()
    navigator, asked = ui.window.shell.navigator, []
    navigator.find_requested.connect(lambda: asked.append(ui.session_state.selected.native_id))
    ui.window.sessions.sidebar.focus_search()
    ui.type("ts2345 ERROR")
    ui.press("Return")
    ui.settle()
    assert (asked, navigator.tab) == (["built"], Tab.TRANSCRIPT)
    assert ui.window.sessions.sidebar.list.hasFocus()


def test_a_line_is_elided_after_a_whole_word(qapp):
    metrics, text = QFontMetrics(qapp.font()), "Migrate the billing database today"
    widths = range(metrics.horizontalAdvance("Migrate…") + 2, metrics.horizontalAdvance(text) + 3)
    shown = {elided(metrics, text, width) for width in widths}
    assert shown == {"Migrate…", "Migrate the…", "Migrate the billing…", "Migrate the billing database…", text}


@pytest.mark.parametrize("language", ["en", "zh-CN"])
def test_the_palette_offers_only_what_was_meant(start, logs, write_settings, language):
    write_settings(language=language)
    use_language(language)
    ui = start()
    commands = list(ui.window.commands.commands.values())
    for command in commands:
        assert command_matching.matching(command.title, commands)[0].title == command.title
    ui.press("K", control=True)
    palette = ui.window.command_palette

    def offered(query):
        palette.query.setText(query)
        return palette.model.rows

    assert all("commit" in f"{each.title} {each.keywords} {each.id}".lower() for each in offered("commit"))
    (dark,) = offered("dark")
    assert offered("drak") == offered("darkk") == [dark]
    assert offered("ark") == offered("dxxk") == []
    assert [each.title for each in offered('"task 17"')] == ["Task 17"]
    assert offered("swf" if language == "en" else "最差")[0].id == "sort-worst"


def test_a_row_names_its_project_agent_and_cost(start, logs):
    model = start().window.sessions.sidebar.model
    described = model.index(0).data(Qt.ItemDataRole.AccessibleTextRole)
    assert f"shop · Claude Code · {model.rows[0].cost_text}" in described
