"""Says where each version of Code Agent keeps its database."""

import os
import sys
from pathlib import Path

AGENT = "code-agent"
FILE_NAME = "code-agent.db"


def database_paths(platform: str = sys.platform) -> list[Path]:
    home = Path.home()
    if chosen := os.environ.get("CODE_AGENT_DATA_DIR"):
        folders = [Path(chosen)]
    else:
        folders = [home / ".code-agent", *sorted(home.glob(".code-agent-dev*"))]
    # The February desktop app used Electron's folder, and ignored the variable.
    if platform == "darwin":
        electron = home / "Library" / "Application Support"
    elif platform == "win32":
        electron = Path(os.environ.get("APPDATA") or home / "AppData" / "Roaming")
    else:
        electron = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    return [folder / FILE_NAME for folder in (*folders, electron / "code-agent", electron / "Code Agent")]
