"""The window keeps copies in the background, shows their space, and says when a transcript is lost."""

from codeagent_eval.library.retention import forgetting
from codeagent_eval.ui.sessions.sidebar.session_model import state
from codeagent_eval.ui.settings.dialog import SettingsDialog
from codeagent_eval.ui.widgets.dialogs import MessageDialog
from tests.support.claude_log import simple_log
from tests.support.stored import held_by_another_program, words_stored

TOKEN = "ghp_" + "Zq7Lm2Xw9Rt4Vb8Nc3Hj6Kd1Fs5Gp0Ya7Ue2"


def rescan(ui):
    ui.session_state.scanner.restart()
    ui.settle()


def test_an_expired_log_is_read_from_its_redacted_copy_until_the_copies_are_deleted(start, projects, home):
    path = simple_log(prompt=f"Use {TOKEN}").write(projects)
    ui = start()
    path.unlink()
    rescan(ui)
    ui.session_state.reload_view()
    ui.settle()
    assert "the copy that the library kept" in ui.text()
    assert "no transcript" not in state(ui.window.sessions.sidebar.model.rows[0])
    assert words_stored(home / "app", TOKEN) == []

    ui.window.commands.run("settings")
    dialog = ui.dialog(SettingsDialog)
    dialog.tabs.setCurrentWidget(dialog.sources)
    ui.settle()
    assert "1 copy takes 0.1 MB." in ui.text(dialog)
    assert not dialog.sources.delete_copies.isVisible()
    dialog.sources.keep.click()
    dialog.sources.delete_copies.click()
    ui.click(dialog.save)
    ui.settle()
    assert not ui.app.settings.keep_transcripts
    assert state(ui.window.sessions.sidebar.model.rows[0]).startswith("no transcript")


def test_forgetting_says_when_it_could_not_erase(start, projects, home, monkeypatch):
    monkeypatch.setattr(forgetting, "FIRST_PATIENCE", 0.05)
    simple_log(prompt="Xylophone").write(projects)
    ui = start()
    with held_by_another_program(home / "app" / "library.db", "BEGIN"):
        ui.window.commands.run("forget")
        ui.click(ui.dialog(MessageDialog).confirm)
        ui.settle()
        assert "not yet erased" in ui.text()
    rescan(ui)
    assert words_stored(home / "app", "xylophone") == []
