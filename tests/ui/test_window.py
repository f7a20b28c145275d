import json

import pytest
from PySide6.QtWidgets import QFileDialog

from codeagent_eval.ui.app.instance import LaunchRequest
from codeagent_eval.ui.app.tray import Tray
from codeagent_eval.ui.settings.dialog import SettingsDialog
from codeagent_eval.ui.shared.consent import ConsentDialog
from codeagent_eval.ui.widgets.dialogs import MessageDialog
from codeagent_eval.ui.widgets.theme import COLORS, GRADE_TONES, bar_tone
from tests.support.claude_log import START, simple_log
from tests.support.model_server import Reply, verdict


@pytest.fixture
def logs(projects):
    simple_log("old", "Migrate the billing database").write(projects)
    simple_log("new", "R&D <b>notes", START + 10**6).write(projects)


def choose_file(ui, path):
    dialog = ui.dialog(QFileDialog)
    dialog.focusWidget().setText(str(path))
    dialog.accept()
    ui.settle()


def test_with_no_sessions_it_says_where_it_looked_and_offers_the_demo(start):
    ui = start()
    welcome = ui.window.sessions.welcome
    assert ["Code Agent", "~/.code-agent/code-agent.db", "not found"] in [
        [cell.text for cell in row] for row in welcome.places.rows
    ]
    ui.click(welcome.demo)
    ui.settle()
    assert "Demo: these sessions are invented" in ui.text(ui.window.scope_banner)
    assert ui.panel.verdict.isVisible()
    ui.click(ui.window.scope_banner.action)
    ui.settle()
    assert (welcome.isVisible(), ui.window.scope_banner.isVisible()) == (True, False)


def test_open_adds_a_source_only_if_it_holds_sessions(start, tmp_path, cli):
    (tmp_path / "notes.jsonl").write_text("notes")
    ui = start()
    ui.click(ui.window.sessions.welcome.open)
    choose_file(ui, tmp_path / "notes.jsonl")
    assert "not a session file" in ui.window.toast.message.text()
    assert ui.app.settings.sources == ()
    ui.click(ui.window.sessions.welcome.open)
    choose_file(ui, simple_log().write(tmp_path))
    assert ui.panel.header.title.text() == "Fix the login test"
    assert set(cli.sessions()) == {"s1"}


def test_a_bad_source_is_shown_beside_the_good_ones(start, logs, home):
    (home / ".code-agent").mkdir()
    (home / ".code-agent" / "code-agent.db").write_text("not a database, though long enough to have a header")
    ui = start()
    assert len(ui.window.sessions.sidebar.model.rows) == 2
    ui.click(ui.window.sessions.sidebar.problems.action)
    assert "corrupt" in ui.dialog(MessageDialog).text.text()


def test_a_damaged_library_is_explained(start, home):
    (home / "app").mkdir()
    (home / "app" / "library.db").write_text("not a database, though long enough to have a header")
    assert "move it aside" in start().text()


def test_the_palette_finds_sessions_and_commands(start, logs, home):
    ui = start()
    ui.press("K", control=True)
    palette = ui.window.command_palette
    offered = {each.id for each in palette.model.rows}
    enabled = {key for key, action in ui.window.commands.actions.items() if action.isEnabled()}
    assert offered == enabled - {"palette", "cut", "copy", "paste", "select-all"} | {
        "claude-code:old",
        "claude-code:new",
    }
    ui.type("bill MIGR")
    ui.press("Return")
    ui.settle()
    assert (palette.isVisible(), ui.panel.header.title.text()) == (False, "Migrate the billing database")
    assert ui.window.sessions.sidebar.list.currentIndex().row() == 1

    ui.press("K", control=True)
    ui.type("dark")
    ui.press("Return")
    ui.settle()
    assert ui.window.grab().toImage().pixelColor(20, 400).name().upper() == COLORS["rail"][1]
    assert json.loads((home / "app" / "settings.json").read_text())["theme"] == "dark"

    ui.press("K", control=True)
    ui.type("(.*[")
    ui.press("Return")
    assert "Nothing matches" in ui.text(palette)
    ui.press("Escape")
    assert not palette.isVisible()


def test_the_filter_and_a_rescan_keep_the_selection(start, logs, projects):
    ui = start()
    ui.press("F", control=True)
    ui.type("BILLING")
    ui.settle()
    ui.press("Return")
    ui.settle()
    assert [each.native_id for each in ui.window.sessions.sidebar.model.rows] == ["old"]
    ui.window.sessions.sidebar.search.clear()
    simple_log("newest", start=START + 10**7).write(projects)
    ui.press("R", control=True)
    ui.settle()
    assert (ui.session_state.selected.native_id, ui.window.sessions.sidebar.list.currentIndex().row()) == ("old", 2)


def test_setting_up_a_judge_with_a_wrong_key_first(start, logs, server, home):
    ui = start()
    ui.click(ui.panel.verdict.set_up)
    dialog = ui.dialog(SettingsDialog)
    page = dialog.judge
    page.provider.setCurrentText("Moonshot Kimi")
    assert page.model.text().startswith("moonshot/kimi")
    page.api_base.setText("nonsense")
    ui.click(dialog.save)
    ui.settle()
    assert "not a web address" in ui.text(dialog)
    page.api_base.setText(server.url)
    for key, reply, outcome in (
        ("wrong-key", Reply(status=401), "rejected the API key"),
        ("right-key", Reply(verdict(), input_tokens=7000), "7,100 tokens"),
    ):
        server.script["single"] = reply
        page.key.setText(key)
        ui.click(page.test)
        ui.settle()
        assert outcome in page.outcome.text()
    ui.click(dialog.save)
    ui.settle()
    assert "no keyring" in ui.window.toast.message.text()
    ui.evaluate()
    ui.click(ui.dialog(ConsentDialog).send)
    ui.settle()
    assert (ui.session_state.result.tier, server.calls[-1].headers["authorization"]) == ("panel", "Bearer right-key")
    assert not [path for path in home.rglob("*") if path.is_file() and b"right-key" in path.read_bytes()]


def test_source_settings(start, logs, tmp_path):
    ui = start()
    ui.press("Comma", control=True)
    dialog = ui.dialog(SettingsDialog)
    dialog.tabs.setCurrentWidget(dialog.sources)
    dialog.sources.add([str(simple_log("extra").write(tmp_path)), str(tmp_path / "mistake")])
    ui.click(dialog.sources.remove)
    dialog.sources.agents["claude-code"].click()
    dialog.sources.write_back.click()
    ui.click(dialog.save)
    ui.settle()
    assert [each.native_id for each in ui.window.sessions.sidebar.model.rows] == ["extra"]
    assert (ui.app.settings.write_back, ui.session_state.scanner.last.problems) == (True, {})


def test_without_a_tray_closing_quits(start, logs, qtbot):
    ui = start()
    with qtbot.waitSignal(ui.desktop.quit_requested):
        ui.window.close()
    assert ui.desktop.tray is None


def test_without_a_tray_evaluate_current_opens_its_result(start, logs, judge):
    ui = start()
    ui.open("old")
    ui.desktop.handle(LaunchRequest(evaluate_current=True))
    ui.settle()
    assert (ui.session_state.selected.native_id, ui.session_state.result.tier) == ("new", "panel")


def test_the_tray_names_the_current_session_as_text(start, logs):
    assert Tray(start().window).evaluate.text() == "Evaluate current session: R&&D <b>notes"


def test_colours_follow_the_scale():
    assert list(GRADE_TONES.values()) == ["purple", "green", "blue", "yellow", "orange", "red"]
    assert [bar_tone(score) for score in (80, 79, 60, 59, 40, 39)] == [
        "green",
        "blue",
        "blue",
        "yellow",
        "yellow",
        "red",
    ]
