"""Finds Qwen Code's chats, and groups each with its sub-agents' files."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from codeagent_eval.core.model.instructions import SHARED_FILE, InstructionFiles
from codeagent_eval.sources.reader import GROUP_STAMP, AgentTraits, Reader, Reading, SourceEntry, file_entry

_LEDGER = ".ledger.jsonl"


class QwenReader(Reader):
    agent = "qwen"
    name = "Qwen Code"
    places_in_a_home = (".qwen/projects",)
    ignored_files = ("usage_record.jsonl",)
    resume_command = "qwen --resume"
    headless_command = "qwen --approval-mode yolo -p {prompt}"
    instruction_files = InstructionFiles(
        names=("QWEN.md", SHARED_FILE),
        loads_all=True,
        follows_imports=True,
        also_loads=(".qwen/QWEN.local.md",),
        names_setting=(".qwen/settings.json", "context", "fileName"),
    )
    traits = AgentTraits(may_number_lines=False)

    def locations(self) -> list[Path]:
        roots = (os.environ.get("QWEN_RUNTIME_DIR"), os.environ.get("QWEN_HOME") or Path.home() / ".qwen")
        return [Path(os.path.expanduser(root), "projects") for root in roots if root]

    def skipped_folders(self, folder: str, names: Collection[str]) -> Collection[str]:
        """Passes over the journals of workflows, which hold no conversation."""
        is_project = "chats" in names and os.path.basename(os.path.dirname(folder)) == "projects"
        return ("workflows",) if is_project else ()

    def recognises(self, path: Path, *, named: bool) -> bool:
        from codeagent_eval.sources.qwen.records import is_recording

        # A chat's ledger is claimed and then left out, or it would be reported as a log that nobody can read.
        return (not named and path.name.endswith(_LEDGER) and "chats" in path.parts[-3:]) or is_recording(path)

    def entries(self, files: Sequence[Path], problems: dict[str, str]) -> list[SourceEntry]:
        from codeagent_eval.sources.qwen.files import subagent_files

        groups = {str(path): subagent_files(path) for path in files if not path.name.endswith(_LEDGER)}
        grouped = {companion for companions in groups.values() for companion in companions}
        mains = (path for path in groups if path not in grouped)
        return [entry for path in mains if (entry := file_entry(self.agent, path, groups[path], GROUP_STAMP))]

    def logs_changed_by(self, path: str) -> Sequence[str]:
        is_among_chats = not {"chats", "subagents"}.isdisjoint(Path(path).parts[-3:-1])
        return [path] if is_among_chats and path.endswith(".jsonl") and not path.endswith(_LEDGER) else []

    def read(self, entries: Sequence[SourceEntry], *, detail: bool) -> Iterator[Reading]:
        from codeagent_eval.sources.qwen.assembly import read_entry

        return (read_entry(entry, detail=detail) for entry in entries)
