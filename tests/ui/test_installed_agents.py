"""An installed agent as the judge, in the window."""

from PySide6.QtWidgets import QLabel

from codeagent_eval.core.base import programs
from codeagent_eval.ui.settings.dialog import SettingsDialog
from codeagent_eval.ui.shared.consent import ConsentDialog
from tests.support.claude_log import simple_log
from tests.support.stand_in_agent import StandIn


def test_an_installed_agent_is_offered_tested_and_explained_before_it_is_sent_a_session(
    start, home, projects, monkeypatch
):
    monkeypatch.setattr(programs, "SYSTEM_FOLDERS", ())
    monkeypatch.setenv("PATH", str(home / "nothing"))
    agent = StandIn(home / ".local" / "bin")
    (agent.folder / "claude").unlink()
    simple_log().write(projects)
    ui = start()
    ui.press("E", control=True)
    dialog = ui.dialog(SettingsDialog)
    page = dialog.judge
    assert page.provider.findData("cli/claude") == -1
    page.provider.setCurrentIndex(page.provider.findData("cli/codex"))
    assert (page.model.text(), page.key.isEnabled(), page.api_base.isEnabled()) == ("cli/codex", False, False)
    assert "under OpenAI's terms" in page.key_note.text()
    assert agent.calls == []
    ui.click(page.test)
    ui.wait(lambda: "Calling" not in page.outcome.text())
    assert "plan use worth" in page.outcome.text()
    tested = len(agent.calls)
    ui.click(dialog.save)
    ui.settle()
    ui.window.activateWindow()
    ui.wait(ui.window.isActiveWindow)
    ui.press("E", control=True)
    consent = ui.dialog(ConsentDialog)
    shown = " ".join(label.text() for label in consent.findChildren(QLabel))
    assert all(words in shown for words in ("Codex → OpenAI", "global AGENTS.md", "plan use worth"))
    assert len(agent.calls) == tested
    ui.click(consent.send)
    ui.wait(lambda: len(agent.calls) >= tested + 4)
    ui.settle()
