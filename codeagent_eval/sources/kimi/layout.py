"""Knows where each file of a session lies, and tells a log's format by its start.

A Kimi Code session's folder holds `state.json` and one log for each agent, at `agents/<agent>/wire.jsonl`. The older
CLI kept `wire.jsonl` beside `state.json`, and its sub-agents' logs at `subagents/<agent>/wire.jsonl`.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from codeagent_eval.sources.log_files import open_log

LOG_NAME = "wire.jsonl"
STATE_NAME = "state.json"
MAIN_AGENT = "main"
_START_BYTES = 4096
_CURRENT_START = (
    rb'(?m)\A\W{0,8}(?=.*"type": ?"metadata")(?=.*"protocol_version").*"created_at"'
    rb'|^\{"type": ?"(?:turn\.prompt|context\.append_(?:message|loop_event)|profile\.bind)"'
)
_OLDER_START = (
    rb'(?m)\A\W{0,8}\{"type": ?"metadata", ?"protocol_version": ?"[^"]*"\}'
    rb'|^\W{0,8}\{"timestamp": ?[\d.]+, ?"message": ?\{"type": ?"\w+", ?"payload"'
)


def session_folder(log: Path) -> Path | None:
    """Returns the folder of the Kimi Code session that a log belongs to, or `None` if it lies elsewhere."""
    return log.parents[2] if log.name == LOG_NAME and log.parent.parent.name == "agents" else None


def companions(log: Path) -> list[str]:
    """Returns the state file and the sub-agents' logs that go with a main agent's log."""
    folder = session_folder(log)
    if log.name != LOG_NAME or (folder and log.parent.name != MAIN_AGENT):
        return []
    files = [(folder or log.parent) / STATE_NAME]
    agents = folder / "agents" if folder else log.parent / "subagents"
    with suppress(OSError):
        files += [agents / name / LOG_NAME for name in sorted(os.listdir(agents)) if name != MAIN_AGENT]
    return [str(file) for file in files if os.path.isfile(file)]


def logs_changed_by(path: Path) -> list[Path]:
    """Returns the log that a changed file is, or that a state file describes."""
    if path.name != STATE_NAME:
        return [path] if path.name == LOG_NAME else []
    logs = (path.parent / "agents" / MAIN_AGENT / LOG_NAME, path.with_name(LOG_NAME))
    return [log for log in logs if os.path.isfile(log)]


def is_log(path: Path) -> bool:
    start = _start(path)
    return any(re.search(pattern, start) for pattern in (_CURRENT_START, _OLDER_START))


def is_older_log(path: Path) -> bool:
    return re.search(_OLDER_START, _start(path)) is not None


def is_context_file(path: Path) -> bool:
    """Tells whether the file is the older CLI's record of what the model was sent, which only repeats its log."""
    if not (path.name.startswith("context") and re.fullmatch(r"context(_\w+)?\.jsonl", path.name)):
        return False
    # It writes the system prompt there before the log exists.
    return os.path.exists(path.with_name(LOG_NAME)) or _has_only_system_prompt(path)


def _has_only_system_prompt(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return b'"_system_prompt"' in file.readline(2**20)[:40] and not file.read(1)
    return False


def _start(path: Path) -> bytes:
    with open_log(path) as file:
        return file.read(_START_BYTES)
