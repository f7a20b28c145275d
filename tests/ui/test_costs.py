import json

from codeagent_eval.ui.settings.dialog import SettingsDialog
from tests.support.claude_log import ClaudeLog, usage


def test_marked_costs_are_shown_until_the_prices_are_updated_from_settings(start, projects, tmp_path):
    log = ClaudeLog().user("Explain it").reply("Done", model="claude-opus-4-99", tokens=usage(100_000, 10_000))
    log.reply("And", model="in-house-7b", tokens=usage(1000, 0)).write(projects / "p")
    ui = start()
    card = ui.panel.stats.cost
    ui.wait(lambda: "~$0.75+" in ui.text(card) and "estimated" in ui.text(card))
    assert "claude-opus-4-8" in card.toolTip()
    assert "in-house-7b" in card.toolTip()

    ui.window.commands.run("settings")
    dialog = ui.dialog(SettingsDialog)
    dialog.tabs.setCurrentWidget(dialog.prices)
    updater, table = dialog.price_updater, tmp_path / "prices.json"
    updater.source.setText(str(table))
    updater.source.setFocus()
    ui.wait(updater.source.hasFocus)
    ui.press("Return")
    ui.wait(lambda: "Cannot read" in updater.status.text())
    row = {"input_cost_per_token": 1e-05, "output_cost_per_token": 0.0001}
    table.write_text(json.dumps(dict.fromkeys(("claude-opus-4-99", "in-house-7b"), row)))
    ui.click(updater.fetch)
    ui.wait(lambda: "$2.01" in ui.text(card) and "API list price" in ui.text(card))
    assert "2 models" in updater.status.text()
    ui.click(updater.reset)
    ui.wait(lambda: "~$0.75+" in ui.text(card))
    dialog.reject()
