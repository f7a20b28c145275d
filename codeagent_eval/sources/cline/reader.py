"""Finds Cline's sessions and tasks, and the files that belong to each."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from codeagent_eval.core.model.instructions import SHARED_FILE, InstructionFiles
from codeagent_eval.sources import editors
from codeagent_eval.sources.cline.layout import (
    CHAT_FILE,
    EXTENSION,
    HISTORY_FILE,
    MESSAGES_SUFFIX,
    METADATA_FILE,
    TASK_SUFFIX,
    companions_of,
    is_manifest_in_its_place,
    lead_file,
)
from codeagent_eval.sources.credentials import may_hold_credentials
from codeagent_eval.sources.reader import GROUP_STAMP, AgentTraits, Reader, Reading, SourceEntry, file_entry

_TASKS_IN_AN_EDITOR = f"globalStorage/{EXTENSION}/tasks"
_SIDE_FILES = (HISTORY_FILE, METADATA_FILE, "context_history.json", "taskHistory.json", ".compaction.json")
_SETTINGS_FILES = ("providers.json", "cline_mcp_settings.json")
_FOLDERS_WITHOUT_SESSIONS = ("settings", "db", "locks", "logs", "cache", "checkpoints", "connectors", "state")


class ClineReader(Reader):
    agent = "cline"
    name = "Cline"
    suffixes = (".json",)
    places_in_a_home = (
        ".cline/data/sessions",
        ".cline/data/tasks",
        *(f"{folder}/{_TASKS_IN_AN_EDITOR}" for folder in editors.user_folders_in_a_home()),
    )
    ignored_files = ("hooks.jsonl",)
    resume_command = "cline --id"
    headless_command = "cline --yolo"
    instruction_files = InstructionFiles(
        names=(SHARED_FILE,), also_loads=(".clinerules", ".clinerules/*.md", ".cline/rules/*.md")
    )
    traits = AgentTraits(records_cache=True)

    def locations(self) -> list[Path]:
        own_folder = _folder_from("CLINE_DIR") or Path.home() / ".cline"
        data = _folder_from("CLINE_DATA_DIR") or own_folder / "data"
        sessions = _folder_from("CLINE_SESSION_DATA_DIR") or data / "sessions"
        return [sessions, data / "tasks", *(folder / _TASKS_IN_AN_EDITOR for folder in editors.user_folders())]

    def can_resume(self, native_id: str, path: str) -> bool:
        return not native_id.endswith(TASK_SUFFIX)

    def skipped_folders(self, folder: str, names: Collection[str]) -> Collection[str]:
        if CHAT_FILE in names:
            return ("checkpoints",)  # This is a copy of the project.
        if "settings" in names and any(os.path.exists(Path(folder, "settings", name)) for name in _SETTINGS_FILES):
            return _FOLDERS_WITHOUT_SESSIONS if "sessions" in names or "tasks" in names else ()
        return ()

    def is_candidate(self, path: str) -> bool:
        is_side_file = path.endswith(_SIDE_FILES) or is_manifest_in_its_place(path)
        return super().is_candidate(path) and not is_side_file and not may_hold_credentials(path)

    def recognises(self, path: Path, *, named: bool) -> bool:
        from codeagent_eval.sources.cline import shape

        if may_hold_credentials(str(path)):
            return False
        if path.name == HISTORY_FILE:
            return path.with_name(CHAT_FILE).is_file() and shape.is_task(path.with_name(CHAT_FILE))
        return shape.is_session(path) or shape.is_task(path)

    def entries(self, files: Sequence[Path], problems: dict[str, str]) -> list[SourceEntry]:
        paths = dict.fromkeys(path.with_name(CHAT_FILE) if path.name == HISTORY_FILE else path for path in files)
        found = []
        for path in paths:
            lead = lead_file(path.parent)
            if path != lead and lead in paths and path.name.endswith(MESSAGES_SUFFIX):
                continue  # It is a sub-agent's, and is read with the session that started it.
            companions = [str(file) for file in companions_of(path) if file.is_file()]
            if entry := file_entry(self.agent, str(path), companions, GROUP_STAMP):
                found.append(entry)
        return found

    def logs_changed_by(self, path: str) -> Sequence[str]:
        if not path.endswith(self.suffixes):
            return []
        folder = Path(path).parent
        main_files = [str(file) for file in (lead_file(folder), folder / CHAT_FILE) if os.path.isfile(file)]
        return main_files or ([path] if path.endswith((MESSAGES_SUFFIX, CHAT_FILE)) else [])

    def read(self, entries: Sequence[SourceEntry], *, detail: bool) -> Iterator[Reading]:
        from codeagent_eval.sources.cline import sessions, shape, tasks

        for entry in entries:
            yield tasks.read_task(entry) if shape.is_list(Path(entry.path)) else sessions.read_session(entry)


def _folder_from(variable: str) -> Path | None:
    value = os.environ.get(variable, "").strip()
    return Path(value) if value else None
