"""Finds GitHub Copilot CLI's logs among the other files that it keeps."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from codeagent_eval.core.model.instructions import SHARED_FILE, InstructionFiles
from codeagent_eval.sources.copilot.files import DATABASE_FILE, LOG_FILE, SESSIONS_FOLDER, WORKSPACE_FILE
from codeagent_eval.sources.reader import AgentTraits, Reader, Reading, SourceEntry


class CopilotReader(Reader):
    agent = "copilot"
    name = "GitHub Copilot CLI"
    places_in_a_home = (f".copilot/{SESSIONS_FOLDER}",)
    resume_command = "copilot --resume"
    headless_command = "copilot --allow-all-tools -p {prompt}"
    instruction_files = InstructionFiles(
        names=(SHARED_FILE, ".github/copilot-instructions.md", "CLAUDE.md", "GEMINI.md"),
        loads_all=True,
        follows_imports=True,
    )
    traits = AgentTraits(records_cache=True)

    def locations(self) -> list[Path]:
        home = Path(os.environ.get("COPILOT_HOME", "").strip() or Path.home() / ".copilot")
        return [home / SESSIONS_FOLDER]

    def skipped_folders(self, folder: str, names: Collection[str]) -> Collection[str]:
        """Skips the agent's own files beside a log, and the folders beside `session-state`, which hold credentials."""
        if WORKSPACE_FILE in names and (LOG_FILE in names or os.path.dirname(folder).endswith(SESSIONS_FOLDER)):
            return names
        if SESSIONS_FOLDER in names and (DATABASE_FILE in names or folder.endswith(".copilot")):
            return set(names) - {SESSIONS_FOLDER}
        return ()

    def recognises(self, path: Path, *, named: bool) -> bool:
        from codeagent_eval.sources.copilot.shape import is_log

        return is_log(path)

    def entries(self, files: Sequence[Path], problems: dict[str, str]) -> list[SourceEntry]:
        from codeagent_eval.sources.copilot.listing import list_entries

        return list_entries(self.agent, files)

    def companion_places(self, place: str) -> Sequence[str]:
        return [os.path.join(os.path.dirname(place), DATABASE_FILE)]

    def logs_changed_by(self, path: str) -> Sequence[str]:
        from codeagent_eval.sources.copilot.listing import logs_changed_by

        return [str(log) for log in logs_changed_by(Path(path))]

    def read(self, entries: Sequence[SourceEntry], *, detail: bool) -> Iterator[Reading]:
        from codeagent_eval.sources.copilot.assembly import read_entries

        return read_entries(entries)
