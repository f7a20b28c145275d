import json
import time

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog, QTableWidgetItem

from codeagent_eval.core.model.events import IndexProgress, SourceChanged
from codeagent_eval.ui.app.tray import Tray
from codeagent_eval.ui.settings.dialog import SettingsDialog
from codeagent_eval.ui.widgets.dialogs import MessageDialog
from tests.support.claude_log import START, ClaudeLog, simple_log
from tests.support.host_db import HostDb


@pytest.fixture
def logs(projects):
    for n in range(60):
        simple_log(f"s{n}", f"Task {n}", START + n * 60_000).write(projects)


@pytest.fixture
def host(home):
    return HostDb(home / ".code-agent" / "code-agent.db", "latest").chat("host")


def rows(ui):
    return [each.native_id for each in ui.window.sessions.sidebar.model.rows]


def choose(button, *titles):
    menu = button.menu()
    menu.aboutToShow.emit()
    for title in titles:
        (action,) = [each for each in menu.actions() if each.text() == title]
        menu = action.menu()
    action.trigger()


def test_a_session_in_progress_updates_without_moving_anything(start, logs, projects, cli):
    ui = start()
    view = ui.window.sessions.sidebar.list
    view.verticalScrollBar().setValue(1000)
    ui.open("s35")

    def where():
        return view.visualRect(view.model().index(rows(ui).index("s35"))).top()

    before, now = where(), round(time.time() * 1000)
    simple_log("s0", "Task 0", now).user("and more").write(projects)
    simple_log("brand-new", start=now - 60_000).write(projects.parent / "new-project")
    cli.sessions()  # the command line at the same time
    ui.wait(lambda: rows(ui)[:2] == ["s0", "brand-new"])
    assert (ui.session_state.selected.native_id, view.currentIndex().row(), where()) == (
        "s35",
        rows(ui).index("s35"),
        before,
    )

    simple_log("s35", "Task 35", START + 35 * 60_000).user("again").write(projects)
    ui.wait(lambda: ui.panel.stats.turns.value.text() == "2")
    tray = Tray(ui.window)
    assert [each.text() for each in tray.running] == ["Running in Claude Code: Task 0"]
    tray.running[0].trigger()
    assert ui.session_state.selected.native_id == "s0"


def test_a_live_database_updates_and_reading_it_starts_no_further_scan(start, host):
    ui, changes = start(), []
    host.message("user", "more")
    ui.wait(lambda: ui.panel.stats.turns.value.text() == "2")
    ui.settle()
    ui.app.bus.subscribe(SourceChanged, changes.append)
    ui.press("R", control=True)
    ui.settle()
    ui.qtbot.wait(300)
    assert changes == []


def test_search_shows_snippets(start, logs, projects):
    ClaudeLog("zh").user("Please look").reply("导出的文件有乱码").write(projects)
    ui = start()
    ui.window.sessions.sidebar.search.setText("乱码")
    ui.wait(lambda: rows(ui) == ["zh"])
    ui.wait(lambda: ui.window.session_filter.snippet("claude-code:zh") == "导出的文件有乱码")
    ui.window.sessions.sidebar.search.setText('" OR *')
    ui.wait(lambda: "No session matches" in ui.text(ui.window.sessions.sidebar))


def test_filters_and_sorting(start, logs, host):
    ui = start()
    bar = ui.window.sessions.sidebar.filters
    choose(bar.sort, "Most expensive first")
    assert rows(ui)[0] == "host"
    choose(bar.filter, "Model", "kimi-k2.5")
    assert (rows(ui), bar.active.text(), ui.window.sessions.sidebar.count.text()) == (["host"], "kimi-k2.5", "1 of 61")
    choose(bar.filter, "Date", "Today")
    assert rows(ui) == []
    ui.click(bar.clear)
    choose(bar.filter, "Agent", "Claude Code")
    assert len(rows(ui)) == 60


def test_subagents_sit_under_their_parent(start, host):
    host.chat("later").chat("child", session_type="subagent", parent_session_id="host")
    ui = start()
    ui.open("host")
    ui.click(ui.panel.subagents.expander.button)
    ui.click_row(ui.panel.subagents.table, 0)
    ui.settle()
    assert (ui.panel.header.title.text(), rows(ui)) == ("Title of child", ["later", "host"])
    ui.window.commands.run("all")
    ui.settle()
    assert (rows(ui), ui.window.session_filter.depths["code-agent:child"]) == (["later", "host", "child"], 1)


def test_forget_and_read_again(start, host):
    host.chat("other")
    ui = start()
    ui.window.commands.run("forget")
    ui.click(ui.dialog(MessageDialog).confirm)
    ui.settle()
    assert (rows(ui), ui.panel.header.title.text()) == (["host"], "Title of host")
    ui.window.commands.run("remember")
    ui.settle()
    assert rows(ui) == ["other", "host"]


def test_reading_can_be_stopped_and_resumed(start, projects):
    ui = start()
    for n in range(700):
        simple_log(f"s{n}").write(projects)
    sidebar = ui.window.sessions.sidebar

    def stop_at_first_progress(event):
        if isinstance(event, IndexProgress) and not stopped:
            stopped.append(sidebar.activity.text())
            ui.click(sidebar.stop)

    stopped = []
    ui.desktop.workers.published.connect(stop_at_first_progress)
    ui.press("R", control=True)
    ui.settle()
    assert (stopped, sidebar.activity.text()) == (["Reading 20 of 700"], "Reading is stopped")
    assert len(rows(ui)) < 700
    ui.click(sidebar.stop)
    ui.settle()
    assert (len(rows(ui)), sidebar.stop.isVisible()) == (700, False)


def test_an_atif_export_can_be_dropped_back_in(start, host, tmp_path):
    ui = start()
    ui.window.commands.run("export-atif")
    dialog = ui.dialog(QFileDialog)
    dialog.focusWidget().setText(str(tmp_path / "out"))
    dialog.accept()
    ui.settle()
    assert json.loads((tmp_path / "out.json").read_text())["schema_version"].startswith("ATIF-")
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(tmp_path / "out.json")])
    ui.window.dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    )
    ui.settle()
    assert (ui.session_state.selected.agent, ui.panel.stats.tools.value.text()) == ("atif", "1")


def test_an_unpriced_model_gets_its_price_in_settings(start, projects):
    ClaudeLog().user("go").reply("ok", model="in-house-7b").write(projects)
    ui = start()
    assert ui.panel.stats.cost.value.text() == "Unpriced"
    ui.press("Comma", control=True)
    dialog = ui.dialog(SettingsDialog)
    table = dialog.prices.table
    assert table.item(0, 0).text() == "in-house-7b"
    table.setItem(0, 2, QTableWidgetItem("0"))
    for typed in ("1,5", "$100000"):
        table.setItem(0, 1, QTableWidgetItem(typed))
        ui.click(dialog.save)
        assert "“1,5” is not a valid price (in-house-7b, Input)" in dialog.problem.message.text()
    ui.settle()
    assert ui.panel.stats.cost.value.text() == "$1.00"
