"""Tests where the `User` folders of VS Code and its forks are looked for."""

from pathlib import Path

import pytest

from codeagent_eval.sources.editors import CURSOR, VS_CODE, user_folders, user_folders_in_a_home


@pytest.fixture(autouse=True)
def _no_variables(monkeypatch):
    for name in ("APPDATA", "XDG_CONFIG_HOME", "VSCODE_APPDATA", "VSCODE_PORTABLE"):
        monkeypatch.delenv(name, raising=False)


def test_a_home_has_the_folders_of_every_platform():
    here = {folder for platform in ("win32", "darwin", "linux") for folder in user_folders(platform=platform)}
    assert {Path.home() / place for place in user_folders_in_a_home()} == here
    assert user_folders_in_a_home([CURSOR]) == [
        "AppData/Roaming/Cursor/User",
        "Library/Application Support/Cursor/User",
        ".config/Cursor/User",
        ".cursor-server/data/User",
    ]


@pytest.mark.parametrize(
    ("platform", "variable", "inside"),
    [
        ("win32", "APPDATA", "Code/User"),
        ("linux", "XDG_CONFIG_HOME", "Code/User"),
        ("darwin", "VSCODE_APPDATA", "Code/User"),
        ("linux", "VSCODE_PORTABLE", "user-data/User"),
    ],
)
def test_a_variable_moves_the_folder(monkeypatch, tmp_path, platform, variable, inside):
    monkeypatch.setenv(variable, str(tmp_path))
    assert tmp_path / inside in user_folders([VS_CODE], platform)
