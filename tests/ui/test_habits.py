"""What any desktop app is expected to do."""

import json
import sqlite3
from contextlib import closing

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QSplitter

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.text.i18n import use_language
from codeagent_eval.service import launcher
from codeagent_eval.service.app import App
from codeagent_eval.service.scope import Scope
from codeagent_eval.ui.app.host import AppHost
from codeagent_eval.ui.app.instance import LaunchRequest
from codeagent_eval.ui.app.shortcut_sheet import ShortcutSheet
from codeagent_eval.ui.settings.dialog import SettingsDialog
from codeagent_eval.ui.shared.hotkey.chord import Chord
from codeagent_eval.ui.widgets.dialogs import MessageDialog
from tests.support.claude_log import simple_log


def list_width(ui):
    return ui.window.findChild(QSplitter).sizes()[0]


def test_the_window_comes_back_as_it_was_left(start, projects):
    simple_log().write(projects)
    first = start()
    first.window.setMinimumSize(100, 100)
    first.window.resize(1200, 610)
    first.qapp.processEvents()
    first.window.findChild(QSplitter).setSizes([280, 860])
    left = list_width(first)
    first.click(first.window.pages.buttons["compare"])
    first.window.close()
    second = start()
    second.wait(lambda: second.window.pages.current == "compare")
    second.window.shell.show_sessions()
    second.settle()
    assert (second.window.height(), list_width(second)) == (610, pytest.approx(left, abs=20))


@pytest.mark.parametrize("content", [b"\x00\xff[", b"[General]\ngeometry=7\nsplitter=@ByteArray(x)\npage=a, b\n"])
def test_a_damaged_window_file_is_as_good_as_none(start, home, content):
    (home / "app").mkdir()
    (home / "app" / "window.ini").write_bytes(content)
    window = start(on_first_page=True).window
    (home / "app" / "window.ini").unlink()
    assert (window.pages.current, window.size()) == ("overview", start().window.size())


@pytest.mark.parametrize("language", ["en", "zh-CN"])
def test_no_two_commands_or_menus_share_keys(start, language):
    use_language(language)
    window = start().window
    keys = [each.shortcut_text for each in window.commands.commands.values() if each.shortcut]
    keys += [QKeySequence.mnemonic(each.text()).toString() for each in window.menuBar().actions()]
    assert all(keys)
    assert sorted(keys) == sorted(set(keys))


def test_the_sheet_lists_every_shortcut(start):
    ui = start()
    ui.press("F1")
    lines = ui.text(ui.dialog(ShortcutSheet)).splitlines()
    commands = [each for each in ui.window.commands.commands.values() if each.shortcut and not each.is_for_focus]
    assert len(commands) > 20
    keys = [line.replace("←", "Left").replace("↑", "Up").replace("↓", "Down") for line in lines]
    assert [each.id for each in commands if each.shortcut_text not in keys] == []
    assert lines[lines.index("Ctrl+K") - 1] == "Command palette"


def test_the_edit_menu_acts_on_what_has_the_focus_and_takes_no_keys_from_it(start):
    ui = start(scope=Scope(demo=True))
    search, sessions, actions = (
        ui.window.sessions.sidebar.search,
        ui.window.sessions.sidebar.list,
        ui.window.commands.actions,
    )
    search.setFocus()
    ui.type("ab")
    for name in ("select-all", "cut", "paste", "paste"):
        actions[name].trigger()
    assert search.text() == "abab"
    search.clear()
    ui.settle()
    sessions.setFocus()
    ui.press("A", control=True)
    assert len(sessions.picked()) == 8


def test_the_worst_session_and_its_evidence_by_keyboard_alone(start):
    ui = start(scope=Scope(demo=True))
    ui.press("K", control=True)
    ui.type("worst")
    ui.press("Return")
    ui.settle()
    assert ui.session_state.selected.score == min(each.score for each in ui.session_state.listing.sessions)
    ui.press("F8")
    ui.wait(lambda: ui.panel.transcript and ui.panel.transcript.isVisible())
    assert ui.window.navigator.finding_to_dismiss in ui.session_state.findings


def test_an_undo_that_fails_can_be_tried_again_and_forgetting_is_final(start, projects, cli, home):
    simple_log().write(projects)
    saved = cli.json("evaluate")["id"]
    ui = start()

    def run(*names):
        for name in names:
            ui.window.commands.run(name)
        ui.settle()

    run("delete", "delete")
    assert ui.window.toast.message.text().startswith("Deleted")
    with closing(sqlite3.connect(home / "app" / "library.db")) as library:
        library.execute("CREATE TRIGGER full BEFORE INSERT ON evaluations BEGIN SELECT RAISE(FAIL, 'no room'); END")
        run("undo")
        assert "no room" in ui.window.toast.message.text()
        library.execute("DROP TRIGGER full")
    run("undo")
    assert [each["id"] for each in cli.json("history")] == [saved]
    run("delete")
    run("forget")
    ui.click(ui.dialog(MessageDialog).confirm)
    ui.settle()
    assert not ui.window.commands.commands["undo"].enabled()


@pytest.mark.parametrize(("typed", "code"), [("English", "en"), ("Chinese", "zh-CN"), ("中文", "zh-CN")])
def test_the_palette_finds_a_language_that_is_not_the_present_one(start, typed, code):
    use_language("zh-CN" if code == "en" else "en")
    window = start().window
    window.open_palette()
    window.command_palette.query.setText(typed)
    assert window.command_palette.model.rows[0].id == f"language-{code}"


def test_the_report_can_be_copied(start):
    ui = start(scope=Scope(demo=True))
    ui.window.commands.run("export-copy")
    ui.settle()
    assert ui.qapp.clipboard().text().startswith("# ")
    assert ui.session_state.selected.title in ui.qapp.clipboard().text()


def test_general_settings_take_effect_and_give_directions_where_no_key_can_be_taken(start, home):
    ui = start()
    for is_wanted in (True, False):
        ui.window.commands.run("settings")
        dialog = ui.dialog(SettingsDialog)
        assert dialog.general.command.text().endswith(" gui --evaluate-current")
        assert dialog.general.at_login.isChecked() != is_wanted
        dialog.general.at_login.setChecked(is_wanted)
        dialog.general.theme.setCurrentText("Dark")
        ui.click(dialog.save)
        ui.settle()
        assert (launcher.starts_at_login(), ui.theme.is_dark) == (is_wanted, True)
    assert json.loads((home / "app" / "settings.json").read_text())["globalShortcut"] == "Ctrl+Alt+Shift+E"


@pytest.mark.parametrize("keys", ["Ctrl+Alt+E", "ctrl + alt + e", "ALT+CTRL+E"])
def test_keys_are_read_as_people_type_them(keys):
    assert Chord.parse(keys) == Chord("E", frozenset({"Ctrl", "Alt"}))


@pytest.mark.parametrize(
    "keys", ["E", "Ctrl+C", "Ctrl+Shift+C", "Ctrl+", "Ctrl+Alt+E, F", "Ctrl+Alt+F13", "Ctrl+Alt+é"]
)
def test_keys_that_would_take_typing_away_or_cannot_be_taken_are_refused(keys):
    with pytest.raises(InputError, match="cannot be a global shortcut"):
        Chord.parse(keys)


def test_with_no_tray_a_start_at_login_still_leads_to_the_window(qtbot, qapp, monkeypatch):
    monkeypatch.setattr("codeagent_eval.ui.app.desktop._TRAY_PAUSE_MS", 1)
    host = AppHost(qapp, App(AppPaths.from_environment(), has_window=True), LaunchRequest(in_tray=True))
    host.desktop.open()
    assert not host.desktop.window.isVisible()
    qtbot.waitUntil(host.desktop.window.isMinimized, timeout=60_000)
    assert host.close()
    host.desktop.window.deleteLater()


def test_switching_the_language_reopens_the_window_on_the_same_session_with_its_key(qtbot, qapp, home):
    app = App(AppPaths.from_environment(), has_window=True)
    app.keys.save("moonshot", "held-in-memory")
    host = AppHost(qapp, app, LaunchRequest(Scope(demo=True)))
    host.desktop.open()

    def wait(condition):
        qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)

    def switch(code):
        before = host.desktop
        before.window.commands.run(f"language-{code}")
        wait(lambda: isinstance(qapp.activeModalWidget(), MessageDialog))
        qtbot.mouseClick(qapp.activeModalWidget().confirm, Qt.MouseButton.LeftButton)
        wait(
            lambda: host.desktop is not before and host.desktop.window.sessions.bulk and host.desktop.session_state.view
        )
        window = host.desktop.window
        return (
            window.menuBar().actions()[0].text(),
            qapp.translate("QLineEdit", "&Copy"),
            window.session_state.findings[0],
        )

    wait(lambda: len(host.desktop.session_state.listing.sessions) == 8)
    chosen = min(host.desktop.session_state.listing.sessions, key=lambda each: each.score)
    host.desktop.window.commands.run("sort-worst")
    menu, qt_word, finding = switch("zh-CN")
    assert (menu, qt_word, any("一" <= each <= "鿿" for each in finding.message)) == ("文件(&F)", "复制(&C)", True)
    assert (host.desktop.session_state.selected.id, host.desktop.session_state.app.keys) == (chosen.id, app.keys)
    assert json.loads((home / "app" / "settings.json").read_text())["language"] == "zh-CN"
    menu, qt_word, again = switch("en")
    assert host.desktop.window.session_filter.query.order == "worst"
    assert (menu, qt_word, again.id, again.message != finding.message) == ("&File", "&Copy", finding.id, True)
    assert host.close()
    host.desktop.window.deleteLater()
