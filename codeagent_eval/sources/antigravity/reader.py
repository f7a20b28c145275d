"""Finds Antigravity CLI's transcripts, and the files that belong to each."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.instructions import SHARED_FILE, InstructionFiles
from codeagent_eval.sources.antigravity import files as layout
from codeagent_eval.sources.log_files import open_log
from codeagent_eval.sources.reader import GROUP_STAMP, AgentTraits, Reader, Reading, SourceEntry, file_entry

_START_BYTES = 2**14
_LOGS_FOLDER = os.path.join(layout.GENERATED, layout.LOGS)


class AntigravityReader(Reader):
    agent = "antigravity"
    name = "Antigravity CLI"
    suffixes = (".jsonl", ".pb")
    places_in_a_home = tuple(f".gemini/antigravity-cli/{name}" for name in (layout.BRAIN, layout.DATABASES))
    ignored_files = (layout.HISTORY,)
    resume_command = "agy --conversation"
    instruction_files = InstructionFiles(names=(SHARED_FILE, "GEMINI.md"), loads_all=True)
    traits = AgentTraits(records_cache=True)

    def skipped_folders(self, folder: str, names: Collection[str]) -> Collection[str]:
        """Skips the agent's scratch files and task output, and `logs/chunks`, which repeats the transcripts."""
        if layout.GENERATED in names and os.path.basename(os.path.dirname(folder)) == layout.BRAIN:
            return [name for name in names if name != layout.GENERATED]
        if folder.endswith(layout.GENERATED):
            return [name for name in names if name != layout.LOGS]
        return ("chunks",) if folder.endswith(_LOGS_FOLDER) else ()

    def is_candidate(self, path: str) -> bool:
        return path.lower().endswith(".jsonl")

    def unsupported_session(self, path: str) -> str | None:
        folder, name = os.path.split(path)
        conversation_id, suffix = os.path.splitext(name)
        is_ours = folder.endswith(os.path.join("antigravity-cli", layout.DATABASES))
        return conversation_id if is_ours and suffix in (".pb", ".db") else None

    def recognises(self, path: Path, *, named: bool) -> bool:
        try:
            with open_log(path) as file:
                start = file.read(_START_BYTES)
        except InputError:
            return False
        if b'"step_index"' not in start:
            return False
        from codeagent_eval.sources.antigravity.transcript import is_transcript

        return is_transcript(path)

    def entries(self, files: Sequence[Path], problems: dict[str, str]) -> list[SourceEntry]:
        paths = dict.fromkeys(map(str, files))
        copies = set(map(layout.full_transcript_of, paths))
        found = (file_entry(self.agent, path, _companions(path), GROUP_STAMP) for path in paths if path not in copies)
        return [entry for entry in found if entry]

    def companion_places(self, place: str) -> Sequence[str]:
        return [os.path.join(os.path.dirname(place), layout.ANNOTATIONS)]

    def logs_changed_by(self, path: str) -> Sequence[str]:
        return layout.transcripts_changed_by(path)

    def read(self, entries: Sequence[SourceEntry], *, detail: bool) -> Iterator[Reading]:
        from codeagent_eval.sources.antigravity.assembly import read_entry

        return map(read_entry, entries)


def _companions(transcript: str) -> list[str]:
    files = layout.files_of(transcript)
    wanted = [layout.full_transcript_of(transcript), files.database, files.annotations]
    if files.database:
        wanted.append(f"{files.database}-wal")
    return [path for path in wanted if path and _has_content(path)]


def _has_content(path: str) -> bool:
    """Tells whether this is a file with something in it. Reading a database leaves an empty write-ahead log behind."""
    try:
        return os.path.isfile(path) and os.path.getsize(path) > 0
    except OSError:
        return False
