"""Tests what sets Kilo apart from OpenCode."""

import pytest

from tests.support.opencode_store import TOKENS, OpenCodeStore


def agents(cli, *arguments):
    return {key: row["agent"] for key, row in cli.sessions(*arguments).items()}


def test_each_program_keeps_its_own_sessions(cli, home):
    data = home / ".local" / "share"
    OpenCodeStore(data / "opencode", "1.x").chat("ses_open")
    OpenCodeStore(data / "kilo", "1.x", "kilo.db").chat("ses_kilo", version="7.7.9")
    OpenCodeStore(data / "kilo", "1.x", "opencode-dev.db").chat("ses_channel", version="local")
    OpenCodeStore(data / "kilo", "tree").chat("ses_tree", version="1.0.9")
    (home / ".zshrc").touch()
    expected = {"ses_open": "opencode", "ses_kilo": "kilo", "ses_channel": "kilo", "ses_tree": "kilo"}
    assert agents(cli) == agents(cli, "--source", home) == agents(cli, "--source", data) == expected


def test_a_renamed_database_and_an_export_are_told_by_their_version(cli, tmp_path, monkeypatch):
    store = OpenCodeStore(tmp_path / "copies", "1.x", "backup.db").chat("ses_a", version="7.7.9")
    export = store.export(tmp_path / "a.json")
    monkeypatch.setenv("KILO_DB", str(store.path))
    assert agents(cli) == agents(cli, "--source", export) == {"ses_a": "kilo"}


def test_a_subagents_cost_is_not_charged_to_its_parent_too(cli, home):
    store = OpenCodeStore(home / ".local" / "share" / "kilo", "1.x", "kilo.db").session("ses_a").user("Explore")
    finish = {"type": "step-finish", "cost": 0.25}
    store.message("assistant", store.tool("task", prompt="Look"), finish, tokens=TOKENS, modelID="m1", cost=1.25)
    store.session("ses_b", parent="ses_a").user("Look").reply(cost=1.0)
    assert sum(row["costUsd"] for row in cli.sessions("--all").values()) == pytest.approx(1.25)
