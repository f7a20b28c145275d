"""Says where VS Code and the editors forked from it keep their `User` folder.

That folder holds `globalStorage`, with a folder for each extension, and `workspaceStorage`, with one for each project.
"""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

WORKSPACE_STORAGE = "workspaceStorage"
WORKSPACE_CHATS = "chatSessions"
_APP_DATA_IN_A_HOME = {"win32": "AppData/Roaming", "darwin": "Library/Application Support", "linux": ".config"}


class Editor(NamedTuple):
    """Names the two folders of one editor."""

    desktop_folder: str
    """This is its folder among the platform's application data."""
    server_folder: str
    """This is its folder in the home of a machine that it reaches through SSH, WSL or a container."""


VS_CODE = Editor("Code", ".vscode-server")
INSIDERS = Editor("Code - Insiders", ".vscode-server-insiders")
VSCODIUM = Editor("VSCodium", ".vscodium-server")
CURSOR = Editor("Cursor", ".cursor-server")
WINDSURF = Editor("Windsurf", ".windsurf-server")
EDITORS = (VS_CODE, INSIDERS, VSCODIUM, CURSOR, WINDSURF)


def user_folders_in_a_home(editors: Sequence[Editor] = EDITORS) -> list[str]:
    """Returns the editors' `User` folders on all three platforms, relative to a home folder."""
    desktops = [f"{data}/{editor.desktop_folder}/User" for editor in editors for data in _APP_DATA_IN_A_HOME.values()]
    return desktops + [f"{editor.server_folder}/data/User" for editor in editors]


def user_folders(editors: Sequence[Editor] = EDITORS, platform: str = sys.platform) -> list[Path]:
    """Returns the editors' `User` folders on this computer, whether or not they exist."""
    home = Path.home()
    app_data = [_app_data(home, platform)]
    # An editor that was started without these variables still uses the platform's folder, so that is kept as well.
    if moved := os.environ.get("VSCODE_APPDATA"):
        app_data.append(Path(moved))
    folders = [data / editor.desktop_folder / "User" for data in app_data for editor in editors]
    if portable := os.environ.get("VSCODE_PORTABLE"):
        folders.append(Path(portable, "user-data", "User"))
    return folders + [home / editor.server_folder / "data" / "User" for editor in editors]


def is_in_workspace_storage(path: str) -> bool:
    """Tells whether the path is, or is in, the folder where all extensions keep their files for each project."""
    return f"{os.sep}{WORKSPACE_STORAGE}{os.sep}" in path + os.sep


def _app_data(home: Path, platform: str) -> Path:
    if platform == "darwin":
        return home / _APP_DATA_IN_A_HOME[platform]
    if platform == "win32":
        return Path(os.environ.get("APPDATA") or home / _APP_DATA_IN_A_HOME[platform])
    return Path(os.environ.get("XDG_CONFIG_HOME") or home / _APP_DATA_IN_A_HOME["linux"])
