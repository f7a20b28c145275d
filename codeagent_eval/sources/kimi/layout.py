"""Knows where each file of a Kimi Code session lies, and tells a log by its start.

A session's folder holds `state.json` and one log for each agent, at `agents/<agent>/wire.jsonl`.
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
_HEADER = rb'\W*(?=[^\n]*"type": ?"metadata")(?=[^\n]*"protocol_version")[^\n]*"created_at"'
_OWN_RECORD = rb'(?m)^\{"type": ?"(?:turn\.prompt|context\.append_(?:message|loop_event)|profile\.bind)"'


def session_folder(log: Path) -> Path | None:
    """Returns the folder of the session that a log belongs to, or `None` if the log was copied out of it."""
    return log.parents[2] if log.name == LOG_NAME and log.parent.parent.name == "agents" else None


def agent_log(folder: Path, agent_id: str) -> Path:
    return folder / "agents" / agent_id / LOG_NAME


def companions(log: Path) -> list[str]:
    """Returns the state file and the sub-agents' logs that go with a main agent's log."""
    folder = session_folder(log)
    if folder is None or log.parent.name != MAIN_AGENT:
        return []
    files = [folder / STATE_NAME]
    with suppress(OSError):
        files += [agent_log(folder, name) for name in sorted(os.listdir(folder / "agents")) if name != MAIN_AGENT]
    return [str(file) for file in files if os.path.isfile(file)]


def is_log(path: Path) -> bool:
    with open_log(path) as file:
        start = file.read(_START_BYTES)
    if b'"protocol_version"' in start and re.match(_HEADER, start):
        return True
    return re.search(_OWN_RECORD, start) is not None
