"""Finds Cursor's sessions. A chat may be in the database and have a transcript too; the library lists one of them."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from codeagent_eval.core.model.instructions import SHARED_FILE, InstructionFiles
from codeagent_eval.sources import editors
from codeagent_eval.sources.reader import AgentTraits, Reader, Reading, SourceEntry

_TRANSCRIPTS = "agent-transcripts"
_DATABASE_SUFFIX = ".vscdb"
_DATABASE = f"globalStorage/state{_DATABASE_SUFFIX}"


class CursorReader(Reader):
    agent = "cursor"
    name = "Cursor"
    suffixes = (".jsonl", _DATABASE_SUFFIX, ".txt")
    places_in_a_home = (
        ".cursor/projects",
        *(f"{folder}/{_DATABASE}" for folder in editors.user_folders_in_a_home([editors.CURSOR])),
        ".cursor/chats",
    )
    resume_command = "cursor-agent --resume"
    headless_command = "cursor-agent --print --force"
    instruction_files = InstructionFiles(
        names=(SHARED_FILE, "CLAUDE.md"), loads_all=True, also_loads=("CLAUDE.local.md", ".cursorrules")
    )
    traits = AgentTraits(may_number_lines=False)

    def locations(self) -> list[Path]:
        data = Path(os.environ.get("CURSOR_DATA_DIR", "").strip() or Path.home() / ".cursor")
        databases = [folder / _DATABASE for folder in editors.user_folders([editors.CURSOR])]
        return [data / "projects", *databases, data / "chats"]

    def skipped_folders(self, folder: str, names: Collection[str]) -> Collection[str]:
        # A project's other folders hold terminal output, caches and the settings of MCP servers.
        if os.path.dirname(folder).endswith(f"{os.sep}.cursor{os.sep}projects"):
            return [name for name in names if name != _TRANSCRIPTS]
        return ()

    def is_candidate(self, path: str) -> bool:
        if _is_database(path):
            return f"{os.sep}workspaceStorage{os.sep}" not in path  # Each workspace has one, with no chats in it.
        return path.lower().endswith(".jsonl")

    def recognises(self, path: Path, *, named: bool) -> bool:
        from codeagent_eval.sources.cursor import database, transcript_files

        return database.is_ours(path) if _is_database(str(path)) else transcript_files.is_transcript(path)

    def unsupported_session(self, path: str) -> str | None:
        match path.rsplit(os.sep, 4)[1:]:
            case ["chats", _, chat, "store.db"]:
                return chat
            case [*folders, name] if name.endswith(".txt") and _TRANSCRIPTS in folders:
                return name.removesuffix(".txt")
        return None

    def can_resume(self, native_id: str, path: str) -> bool:
        return not _is_database(path)  # The command line does not know the editor's chats.

    def entries(self, files: Sequence[Path], problems: dict[str, str]) -> list[SourceEntry]:
        from codeagent_eval.sources.cursor import database, transcript_files

        found = transcript_files.entries(self.agent, [path for path in files if not _is_database(str(path))])
        for path in files:
            if _is_database(str(path)):
                found += database.entries(self.agent, path, problems)
        return found

    def logs_changed_by(self, path: str) -> Sequence[str]:
        is_transcript = path.endswith(".jsonl") and f"{os.sep}{_TRANSCRIPTS}{os.sep}" in path
        return [path] if is_transcript or _is_database(path.removesuffix("-wal")) else []

    def read(self, entries: Sequence[SourceEntry], *, detail: bool) -> Iterator[Reading]:
        from codeagent_eval.sources.cursor.chats import read_chats
        from codeagent_eval.sources.cursor.transcripts import read_transcript

        return read_chats(entries, detail=detail) if entries[0].key else map(read_transcript, entries)


def _is_database(path: str) -> bool:
    return path.lower().endswith(_DATABASE_SUFFIX)
