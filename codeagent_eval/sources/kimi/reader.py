"""Finds the sessions of Kimi Code and of the older Kimi CLI."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from codeagent_eval.core.model.instructions import SHARED_FILE, InstructionFiles
from codeagent_eval.sources.reader import GROUP_STAMP, AgentTraits, Reader, Reading, SourceEntry, file_entry


class KimiReader(Reader):
    agent = "kimi"
    name = "Kimi Code"
    places_in_a_home = (".kimi-code/sessions", ".kimi/sessions")
    ignored_files = ("session_index.jsonl",)
    resume_command = "kimi --session"
    headless_command = "kimi -p {prompt}"
    instruction_files = InstructionFiles(names=(SHARED_FILE, "agents.md"), also_loads=(".kimi-code/AGENTS.md",))
    traits = AgentTraits(records_cache=True)

    def locations(self) -> list[Path]:
        homes = (os.environ.get("KIMI_CODE_HOME"), os.environ.get("KIMI_SHARE_DIR"))
        return [
            Path(home, "sessions") if home else Path.home() / place
            for home, place in zip(homes, self.places_in_a_home, strict=True)
        ]

    def skipped_folders(self, folder: str, names: Collection[str]) -> Collection[str]:
        """Leaves out credentials, telemetry, backups of edited files, and copies of imported sessions."""
        is_moved_home = "kimi.json" in names or ("device_id" in names and "session_index.jsonl" in names)
        if os.path.basename(folder) in (".kimi-code", ".kimi") or (is_moved_home and "sessions" in names):
            return set(names) - {"sessions"}
        if "agents" in names and "state.json" in names and Path(folder).parent.parent.name == "sessions":
            return set(names) - {"agents"}
        if "wire.jsonl" not in names:
            return ()
        return ("tasks", "file-history", "blobs", "notifications", "uploads")

    def recognises(self, path: Path, *, named: bool) -> bool:
        from codeagent_eval.sources.kimi import layout

        # A context file is claimed and then left out, or it would be reported as a log that nobody can read.
        if layout.session_folder(path) or (not named and layout.is_context_file(path)):
            return True
        return path.suffix.lower() != ".json" and layout.is_log(path)

    def entries(self, files: Sequence[Path], problems: dict[str, str]) -> list[SourceEntry]:
        from codeagent_eval.sources.kimi import layout

        companions = {str(path): layout.companions(path) for path in files if not layout.is_context_file(path)}
        subagent_logs = {file for group in companions.values() for file in group}
        return [
            entry
            for path, group in companions.items()
            if path not in subagent_logs and (entry := file_entry(self.agent, path, group, GROUP_STAMP))
        ]

    def logs_changed_by(self, path: str) -> Sequence[str]:
        from codeagent_eval.sources.kimi import layout

        return [str(log) for log in layout.logs_changed_by(Path(path))]

    def read(self, entries: Sequence[SourceEntry], *, detail: bool) -> Iterator[Reading]:
        from codeagent_eval.sources.kimi import assembly, layout
        from codeagent_eval.sources.kimi.older_cli import assembly as older_assembly

        for entry in entries:
            is_older = layout.is_older_log(Path(entry.path))
            yield older_assembly.read_entry(entry) if is_older else assembly.read_entry(entry, detail=detail)
