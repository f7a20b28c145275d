"""Says where OpenCode and its fork Kilo keep their sessions, and which of the two wrote a file.

Each program names its folder, its database and its variables after itself, as our id for it does.
"""

import os
from collections.abc import Collection
from pathlib import Path

from codeagent_eval.core.text.lazy_pattern import lazy_pattern

OPENCODE = "opencode"
KILO = "kilo"
# Kilo went from version 1.0 to 7.0, to match its editor extension. OpenCode is at 2.
_FIRST_MAJOR_VERSION_OF_KILO = 7
_SESSION_FILE = lazy_pattern(r"(.*[/\\]storage)[/\\]session[/\\](?:.*[/\\])?ses_[^/\\]*\.json")
_IN_BULK = lazy_pattern(r"[/\\]storage[/\\](?:session[/\\])?(?:message|part|session_diff)[/\\]")


def usual_places(agent: str) -> list[Path]:
    """Returns the databases and the session tree. The data folder itself also holds credentials and whole checkouts."""
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / agent
    chosen = os.environ.get(f"{agent.upper()}_DB")
    if chosen and chosen != ":memory:":
        databases = [data / chosen]  # an absolute path replaces the folder
    else:
        # Each release channel has its own database, and Kilo once gave those OpenCode's name.
        channels = [name for name in names_in(str(data)) if name.startswith((f"{agent}-", f"{OPENCODE}-"))]
        databases = [data / f"{agent}.db", *(data / name for name in channels if name.endswith(".db"))]
    return [*databases, data / "storage" / "session"]


def names_in(folder: str) -> list[str]:
    """Returns a folder's sorted names, or none if it cannot be listed. Reading the session then says why."""
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def has_database_name(path: Path) -> bool:
    name = path.name.lower()
    return name.startswith((OPENCODE, KILO)) and name.endswith(".db")


def writer_of_store(path: Path, version: str = "") -> str:
    """Returns the agent that a database, or the folder `storage`, belongs to. `version` is of a session in it."""
    if path.parent.name == KILO or path.name.lower().startswith(KILO):
        return KILO
    return OPENCODE if path.parent.name == OPENCODE else writer_of_version(version)


def writer_of_version(version: str) -> str:
    major = version.partition(".")[0]
    is_kilos = major.isdecimal() and len(major) < 4 and int(major) >= _FIRST_MAJOR_VERSION_OF_KILO
    return KILO if is_kilos else OPENCODE


def storage_of(path: Path | str) -> str | None:
    """Returns the JSON tree that this is a session file of, if it is one."""
    text = str(path)
    match = _SESSION_FILE.fullmatch(text) if "ses_" in text else None
    return match[1] if match else None


def is_in_bulk(path: str) -> bool:
    """Tells whether the file is one message or part of a JSON tree. There are far too many of those to open."""
    return "storage" in path and _IN_BULK.search(path) is not None


def is_own_folder(agent: str, folder: str) -> bool:
    """Tells whether this is the agent's data folder or its JSON tree, wherever they have been copied to."""
    signs = {agent: (f"{agent}.db", "storage"), "storage": ("session", "session_diff")}
    return any(os.path.exists(os.path.join(folder, sign)) for sign in signs.get(os.path.basename(folder), ()))


def bulk_folders(agent: str, folder: str, names: Collection[str]) -> set[str]:
    """Returns those of a folder's children that are the agent's, hold no session to list, and are slow to walk."""
    if ("session" in names or "session_diff" in names) and os.path.basename(folder) == "storage":
        return {"message", "part", "session_diff", "session_share", "project", "todo"}
    if f"{agent}.db" in names or ("storage" in names and os.path.isdir(os.path.join(folder, "storage", "session"))):
        return {"snapshot", "worktree", "repos", "tool-output", "bin", "log"}
    return set()
