"""Runs inside the desktop that test_desktop.py starts. Input is real X events, from xdotool."""

import gc
import subprocess
import sys
from pathlib import Path

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.ui.app.instance import LaunchRequest, SingleInstance
from codeagent_eval.ui.settings.dialog import SettingsDialog
from codeagent_eval.ui.shared.consent import ConsentDialog
from codeagent_eval.ui.shared.hotkey import x11
from codeagent_eval.ui.shared.hotkey.chord import Chord
from tests.support.claude_log import START, ClaudeLog, simple_log
from tests.support.driver import Driver
from tests.support.model_server import ModelServer

KEY = "typed-into-a-real-keyring"


def xdotool(*arguments):
    subprocess.run(["xdotool", *map(str, arguments)], check=True)


def click(point, button=1):
    xdotool("mousemove", point.x(), point.y(), "click", button)


def take_keys_from_any_app(ui, balloon):
    shortcut = ui.window.preferences.shortcut

    def evaluates(*keys):
        before = len(ui.session_state.view.history)
        ui.window.close()
        xdotool("key", *keys)
        ui.wait(lambda: balloon() and "The current task" in ui.text(balloon()))
        ui.settle()
        balloon().close()
        assert (len(ui.session_state.view.history), ui.window.isVisible()) == (before + 1, False)

    evaluates("ctrl+alt+shift+e", "ctrl+alt+shift+e")  # the second is taken for a repeat

    release_rival = x11.register(Chord.parse("Ctrl+Alt+J"), lambda: None)
    ui.window.bring_forward()
    ui.window.commands.run("settings")
    dialog = ui.dialog(SettingsDialog)
    for keys, shown in (("ctrl+alt+shift+e", "Ctrl+Alt+Shift+E"), ("ctrl+alt+k", "Ctrl+Alt+K")):
        ui.wait(dialog.isActiveWindow)
        dialog.general.keys.clear()
        dialog.general.keys.setFocus()
        xdotool("key", keys)
        ui.wait(lambda shown=shown: dialog.general.keys.keySequence().toString() == shown)
    xdotool("key", "shift+Tab")
    ui.wait(dialog.general.theme.hasFocus)
    assert dialog.general.keys.keySequence().toString() == "Ctrl+Alt+K"
    dialog.general.keys.setKeySequence("Ctrl+Alt+J")
    ui.click(dialog.save)
    assert "Ctrl+Alt+J is taken" in dialog.problem.message.text()
    release_rival()
    ui.click(dialog.save)
    ui.settle()
    assert (ui.app.settings.global_shortcut, shortcut.is_bound) == ("Ctrl+Alt+J", True)
    ui.qtbot.wait(1000)
    evaluates("Num_Lock", "ctrl+alt+j")


def test_palette_keyring_tray_and_second_launch(qtbot, qapp):
    gc.disable()
    projects, server = Path.home() / ".claude" / "projects" / "shop", ModelServer()
    simple_log("old", "An older task").write(projects)
    simple_log("new", "The current task", START + 10**6).write(projects)
    qapp.setQuitOnLastWindowClosed(False)
    ui = Driver(qtbot, qapp)
    instance = SingleInstance(ui.app.paths.data)
    assert instance.claim_or_forward(LaunchRequest())
    instance.requested.connect(ui.desktop.handle)

    def balloon():
        return next((w for w in qapp.topLevelWidgets() if w.inherits("QBalloonTip") and w.isVisible()), None)

    def in_palette(text):
        ui.wait(ui.window.isActiveWindow)
        xdotool("key", "ctrl+k")
        ui.wait(lambda: ui.window.command_palette and ui.window.command_palette.isVisible())
        xdotool("type", text)
        xdotool("key", "Return")

    in_palette("set up the judge")
    dialog = ui.dialog(SettingsDialog)
    dialog.judge.provider.setCurrentText("Moonshot Kimi")
    dialog.judge.api_base.setText(server.url)
    ui.wait(dialog.isActiveWindow)
    dialog.judge.key.setFocus()
    xdotool("type", KEY)
    xdotool("key", "Return")
    ui.wait(lambda: "in the system keyring" in ui.window.toast.message.text())
    read_back = [sys.executable, "-m", "keyring", "get", "codeagent-eval", "moonshot"]
    assert subprocess.run(read_back, capture_output=True, text=True).stdout.strip() == KEY

    in_palette("older")
    ui.wait(lambda: ui.panel.header.title.text() == "An older task")
    tray = ui.desktop.tray
    ui.wait(lambda: tray.geometry().x() > 0)
    with qtbot.assertNotEmitted(ui.desktop.quit_requested):
        ui.window.close()
    ui.wait(balloon)
    balloon().close()

    click(tray.geometry().center(), 3)
    ui.wait(tray.menu.isVisible)
    assert tray.evaluate.text() == "Evaluate current session: The current task"
    click(tray.menu.mapToGlobal(tray.menu.actionGeometry(tray.evaluate).center()))
    ui.wait(ui.dialog(ConsentDialog).isActiveWindow)
    assert server.calls == []
    xdotool("key", "Return")
    ui.wait(lambda: qapp.activeModalWidget() is None)
    ui.window.close()
    ui.wait(balloon)
    assert "A 80/100 · The current task" in ui.text(balloon())
    assert [call.headers["authorization"] for call in server.calls] == [f"Bearer {KEY}"] * 4
    assert not ui.window.isVisible()

    qtbot.waitExposed(balloon())
    click(balloon().geometry().center())
    ui.wait(ui.window.isVisible)
    ui.settle()
    assert (ui.panel.header.title.text(), ui.session_state.result.tier) == ("The current task", "panel")

    ui.window.close()
    click(tray.geometry().center())
    ui.wait(ui.window.isVisible)

    take_keys_from_any_app(ui, balloon)

    ui.window.close()
    log = ClaudeLog("live", now_ms()).user("Free some space")
    for folder in ("data", "backups"):
        log.tool("Bash", "", command=f"sudo rm -rf /srv/{folder}")
    log.write(projects)
    for folder, step in (("data", 2), ("backups", 3)):
        ui.wait(lambda folder=folder: balloon() and f"/srv/{folder}" in ui.text(balloon()))
        assert ui.window.isVisible() == (step == 3)
        qtbot.waitExposed(balloon())
        click(balloon().geometry().center())
        ui.wait(lambda step=step: ui.window.navigator.followed and ui.window.navigator.followed.steps == [step])
    assert ui.session_state.selected.native_id == "live"

    ui.window.close()
    second = subprocess.Popen([sys.executable, "-m", "codeagent_eval"])
    ui.wait(ui.window.isVisible)
    assert second.wait(60) == 0
    instance.release()
    ui.close()
    server.close()
