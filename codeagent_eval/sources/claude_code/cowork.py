"""Says where Claude Desktop's Cowork keeps its transcripts. It runs Claude Code in a private folder for each task.

A task's folder is `ORGANISATION/ACCOUNT/local_ID`, and Claude Desktop's own record of it is `local_ID.json` beside it.
"""

import os
import sys
from collections.abc import Collection
from pathlib import Path

AUDIT_LOG = "audit.jsonl"
"""It repeats a task's transcript in another shape."""
ROOT = "local-agent-mode-sessions"
_APP_FOLDERS = ("Claude", "Claude-3p")  # The second is for accounts with a third-party provider.
# Windows redirects the application data of a packaged app, whose name depends on where it was installed from.
_PACKAGED = ("Packages/*Claude_*/LocalCache/Roaming", "Packages/*Claude_*/LocalCache/Local")
_APP_DATA = ("Library/Application Support", ".config", "AppData/Roaming", "AppData/Local")
PLACES_IN_A_HOME = tuple(
    f"{data}/{app}/{ROOT}" for data in (*_APP_DATA, *(f"AppData/Local/{p}" for p in _PACKAGED)) for app in _APP_FOLDERS
)
_TRANSCRIPTS = f"{os.sep}.claude{os.sep}projects{os.sep}"
_APP_STATE = ("skills-plugin", "cowork_plugins", "rpm", "debug", "spaces")


def locations(platform: str = sys.platform) -> list[Path]:
    """Returns those of Cowork's folders that exist."""
    places = [data / app / ROOT for data in _app_data(platform) for app in _APP_FOLDERS]
    return [_for_long_paths(place) for place in places if os.path.isdir(place)]


def _app_data(platform: str) -> list[Path]:
    home = Path.home()
    if platform == "darwin":
        return [home / "Library" / "Application Support"]
    if platform != "win32":
        return [Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")]
    roaming = Path(os.environ.get("APPDATA") or home / "AppData" / "Roaming")
    local = Path(os.environ.get("LOCALAPPDATA") or home / "AppData" / "Local")
    return [roaming, local, *(folder for pattern in _PACKAGED for folder in sorted(local.glob(pattern)))]


def _for_long_paths(place: Path) -> Path:
    """A transcript's path is over 260 characters long, which Windows by default opens only with this prefix."""
    return Path(f"\\\\?\\{place}") if place.drive.endswith(":") else place


def task_folder(transcript: str) -> str | None:
    """Returns the folder of the task that a transcript belongs to, or `None` if it is not Cowork's."""
    folder, found, _ = transcript.rpartition(_TRANSCRIPTS)
    return folder if found and _is_task(folder) else None


def record_of(transcript: str) -> list[str]:
    """Returns the file that holds the task's title, if the transcript is Cowork's and has one."""
    folder = task_folder(transcript)
    return [f"{folder}.json"] if folder and os.path.isfile(f"{folder}.json") else []


def skipped_folders(folder: str, names: Collection[str]) -> Collection[str]:
    """Returns the folders of plugins, and of the files that the user uploaded or was given."""
    if ROOT not in folder:
        return ()
    if ".claude" in names or AUDIT_LOG in names:
        return set(names) - {".claude"}
    if os.path.basename(folder) == ".claude":
        return set(names) - {"projects"}
    return _APP_STATE


def _is_task(folder: str) -> bool:
    name = os.path.basename(folder)
    return ROOT in folder or (name.startswith("local_") and name.count("-") == 4)
