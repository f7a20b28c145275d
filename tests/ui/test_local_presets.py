"""The presets for local servers, which list their models in Settings."""

import pytest

from codeagent_eval.ui.settings.dialog import SettingsDialog


@pytest.mark.parametrize("provider", ["local_ollama", "local_lm_studio"])
def test_a_local_preset_lists_its_servers_models(start, server, write_settings, provider):
    write_settings(judge={"provider": provider, "model": "openai/gone", "apiBase": server.url})
    ui = start()
    ui.press("Comma", control=True)
    page = ui.dialog(SettingsDialog).judge
    ui.settle()
    assert "no chat model" in page.models_note.text()
    server.models = ["qwen3:8b", "gemma4:12b"]
    page.model.clear()
    page.api_base.editingFinished.emit()
    ui.settle()
    assert (page.server_models.count(), page.chosen().model) == (2, "openai/qwen3:8b")
    page.server_models.textActivated.emit("openai/gemma4:12b")
    assert page.chosen().model == "openai/gemma4:12b"
