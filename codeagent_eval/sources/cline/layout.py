"""Names the files of a session and of a task."""

import os
from contextlib import suppress
from pathlib import Path

from codeagent_eval.sources.credentials import may_hold_credentials

EXTENSION = "saoudrizwan.claude-dev"
MESSAGES_SUFFIX = ".messages.json"
CHAT_FILE = "ui_messages.json"
HISTORY_FILE = "api_conversation_history.json"
METADATA_FILE = "task_metadata.json"
TASK_SUFFIX = "-task"
"""It ends the id of a task. Cline continues a task in a session of the same id, and we list both."""


def manifest_of(messages: Path) -> Path:
    return messages.with_name(messages.name.removesuffix(MESSAGES_SUFFIX) + ".json")


def compaction_of(messages: Path) -> Path:
    return messages.with_name(messages.name.removesuffix(MESSAGES_SUFFIX) + ".compaction.json")


def lead_file(folder: Path) -> Path:
    return folder / f"{folder.name}{MESSAGES_SUFFIX}"


def is_manifest_in_its_place(path: str) -> bool:
    """Tells whether the path is `sessions/<id>/<id>.json`."""
    parts = path.rsplit(os.sep, 3)
    return len(parts) == 4 and parts[1] == "sessions" and parts[3] == f"{parts[2]}.json"


def companions_of(path: Path) -> list[Path]:
    if path.name == CHAT_FILE:
        return [path.with_name(HISTORY_FILE), path.with_name(METADATA_FILE)]
    if not path.name.endswith(MESSAGES_SUFFIX):
        return []
    files = [manifest_of(path), compaction_of(path)]
    if path == lead_file(path.parent):
        with suppress(OSError):
            names = [name for name in os.listdir(path.parent) if name.endswith(MESSAGES_SUFFIX) and name != path.name]
            files += sorted(map(path.with_name, names))
    return [file for file in files if not may_hold_credentials(str(file))]
