"""Says where OpenCode keeps its sessions, and what it calls the files."""

import os
import re
from collections.abc import Collection
from pathlib import Path

_SESSION_FILE = re.compile(r"(.*[/\\]storage)[/\\]session[/\\](?:.*[/\\])?ses_[^/\\]*\.json")


def usual_places() -> list[Path]:
    """Returns the databases and the session tree. The data folder itself also holds credentials and whole checkouts."""
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "opencode"
    chosen = os.environ.get("OPENCODE_DB")
    if chosen and chosen != ":memory:":
        databases = [data / chosen]  # an absolute path replaces the folder
    else:
        databases = [data / "opencode.db", *sorted(data.glob("opencode-*.db"))]
    return [*databases, data / "storage" / "session"]


def has_database_name(path: Path) -> bool:
    name = path.name.lower()
    return name.startswith("opencode") and name.endswith(".db")


def storage_of(path: Path | str) -> str | None:
    """Returns the JSON tree that this is a session file of, if it is one."""
    match = _SESSION_FILE.fullmatch(str(path))
    return match[1] if match else None


def bulk_folders(folder: str, names: Collection[str]) -> set[str]:
    """Returns those of a folder's children that are OpenCode's, hold no session to list, and are slow to walk."""
    if "session" in names and os.path.basename(folder) == "storage":
        return {"message", "part", "session_diff", "project"}
    if "opencode.db" in names or ("storage" in names and os.path.isdir(os.path.join(folder, "storage", "session"))):
        return {"snapshot", "worktree", "bin", "log"}
    return set()
