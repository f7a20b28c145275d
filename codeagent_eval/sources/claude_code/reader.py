"""Finds Claude Code's transcripts, and groups each with its sub-agents' files."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from os.path import basename, dirname, join
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.instructions import SHARED_FILE, InstructionFiles
from codeagent_eval.core.text.lazy_pattern import lazy_pattern
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.claude_code import cowork
from codeagent_eval.sources.reader import (
    GROUP_STAMP,
    AgentTraits,
    GrowingSession,
    Reader,
    Reading,
    SourceEntry,
    file_entry,
)

if TYPE_CHECKING:  # Most logs are recognised, and all are listed, without decoding a record.
    from codeagent_eval.sources.claude_code.records import Record

_PROJECTS = (".claude/projects", ".config/claude/projects")
_RECORDS_SAMPLED = 200
_UUID = lazy_pattern(r"[0-9a-f-]{36}")
_BOOKKEEPING = {"summary", "file-history-snapshot", "queue-operation", "permission-mode", "last-prompt"}
_BOOKKEEPING |= {"custom-title", "ai-title"}
_IN_SUBAGENTS = lazy_pattern(r"[\\/]subagents[\\/](?:agent-|workflows[\\/][^\\/]+[\\/])[^\\/]+$")
# Recognises nearly every log without parsing it.
_USUAL_START = lazy_pattern(
    rb'\{"type":"(?:%s)"|\{"parentUuid":[^\n]*?"message":\{"role":"user","content"' % "|".join(_BOOKKEEPING).encode()
)


class ClaudeCodeReader(Reader):
    agent = "claude-code"
    name = "Claude Code"
    places_in_a_home = (*_PROJECTS, *cowork.PLACES_IN_A_HOME)
    ignored_files = ("history.jsonl", cowork.AUDIT_LOG)
    resume_command = "claude --resume"
    headless_command = "claude -p --permission-mode acceptEdits --allowedTools Bash"
    instruction_files = InstructionFiles(
        names=("CLAUDE.md", ".claude/CLAUDE.md"),
        new_name="CLAUDE.md",
        loads_all=True,
        follows_imports=True,
        fallback=SHARED_FILE,
        also_loads=("CLAUDE.local.md", ".claude/rules/**/*.md"),
    )
    traits = AgentTraits(records_cache=True, shell_keeps_folder=True)

    def locations(self) -> list[Path]:
        named = [Path(root.strip()) for root in os.environ.get("CLAUDE_CONFIG_DIR", "").split(",") if root.strip()]
        projects = [root / "projects" for root in named] or [Path.home() / place for place in _PROJECTS]
        return [*projects, *cowork.locations()]

    def skipped_folders(self, folder: str, names: Collection[str]) -> Collection[str]:
        return cowork.skipped_folders(folder, names)

    def is_own_folder(self, folder: str) -> bool:
        return cowork.ROOT in folder or super().is_own_folder(folder)

    def is_candidate(self, path: str) -> bool:
        return super().is_candidate(path) and not path.endswith(os.sep + cowork.AUDIT_LOG)

    def can_resume(self, native_id: str, path: str) -> bool:
        return cowork.task_folder(path) is None

    def recognises(self, path: Path, *, named: bool) -> bool:
        if _session_folder(str(path)):
            return True
        with path.open("rb", buffering=0) as file:
            start = file.read(4096)
        if _USUAL_START.match(start):
            return True
        if b"{" not in start[:1024] and start.strip():
            return False  # spares reading a large binary file to its end
        return any(_is_ours(record) for record in _first_records(path))

    def entries(self, files: Sequence[Path], problems: dict[str, str]) -> list[SourceEntry]:
        parents = {path: _parent_file(path) for path in map(str, files)}
        mains = [path for path, parent in parents.items() if parent is None]
        unlisted = {path: _parent_file(path) for path in _subagents_beside(mains) if path not in parents}
        companions: dict[str, set[str]] = defaultdict(set)
        for path, parent in (parents | unlisted).items():
            if parent and basename(path).startswith("agent-"):  # workflows keep a journal among their agents' files
                companions[parent].add(path)
        _link_renamed_files(mains, companions, parents)
        groups = [[main, *sorted(companions.pop(main, ())), *cowork.record_of(main)] for main in mains]
        # What a sub-agent spent still counts when its parent's file is gone.
        groups += [sorted(orphans) for orphans in companions.values() if not orphans.isdisjoint(parents)]
        return [entry for main, *others in groups if (entry := file_entry(self.agent, main, others, GROUP_STAMP))]

    def read(self, entries: Sequence[SourceEntry], *, detail: bool) -> Iterator[Reading]:
        from codeagent_eval.sources.claude_code.assembly import read_entry

        for entry in entries:
            if cowork.task_folder(entry.path):
                from codeagent_eval.sources.claude_code.cowork_task import read_task

                yield read_task(entry, detail=detail)
            else:
                yield read_entry(entry, detail=detail)

    def can_follow(self, path: str) -> bool:
        return cowork.task_folder(path) is None

    def follow(self, entry: SourceEntry) -> GrowingSession:
        from codeagent_eval.sources.claude_code.assembly import follow_entry

        return follow_entry(entry)

    def count(self, entry: SourceEntry) -> Reading | None:
        from codeagent_eval.sources.claude_code.counting import count_entry

        return None if cowork.task_folder(entry.path) else count_entry(entry)


def _first_records(path: Path) -> Iterator["Record"]:
    from codeagent_eval.sources.claude_code.records import read_records

    return (record for _, record in islice(read_records(path, jsonl.Damage(path), is_sample=True), _RECORDS_SAMPLED))


def _is_ours(record: "Record") -> bool:
    from codeagent_eval.sources.claude_code.records import Message

    if record.type in _BOOKKEEPING:
        return True
    # Qwen Code's records also have these two ids, but no `message.content`.
    linked = record.session_id is not None and (record.parent_uuid is not msgspec.UNSET or record.uuid is not None)
    return linked and isinstance(record.message, Message) and record.message.content is not None


def _session_folder(path: str) -> str | None:
    """Returns `<id>` for `<id>/subagents/agent-1.jsonl` and `<id>/subagents/workflows/<run>/agent-1.jsonl`."""
    found = _IN_SUBAGENTS.search(path) if "subagents" in path else None
    return path[: found.start()] if found else None


def _parent_file(path: str) -> str | None:
    """Returns the main file that a sub-agent's file belongs to, or `None` if this is a main file."""
    if folder := _session_folder(path):
        return f"{folder}.jsonl"
    record = _first_message(path) if "agent-" in path and basename(path).startswith("agent-") else None
    return join(dirname(path), f"{record.session_id}.jsonl") if record and record.is_sidechain else None


def _first_message(path: str) -> "Record | None":
    with suppress(OSError, InputError):
        return next((record for record in _first_records(Path(path)) if record.message and record.session_id), None)
    return None


def _link_renamed_files(mains: Sequence[str], companions: dict[str, set[str]], listed: Collection[str]) -> None:
    """Gives a renamed main file the sub-agents of the session that it holds."""
    folders = {dirname(parent) for parent in companions if parent not in listed}
    if not folders:
        return
    for main in mains:
        if dirname(main) in folders and not _UUID.match(basename(main)) and (record := _first_message(main)):
            companions[main] |= companions.pop(join(dirname(main), f"{record.session_id}.jsonl"), set())


def _subagents_beside(mains: Sequence[str]) -> Iterator[str]:
    """Yields the sub-agent files near the main files, since a user who names only a main file still means those too."""
    names_by_folder: dict[str, set[str]] = defaultdict(set)
    for main in mains:
        folder, _, name = main.rpartition(os.sep)
        names_by_folder[folder].add(name)
    for folder, names in names_by_folder.items():
        with suppress(OSError):
            for name in os.listdir(folder):
                if f"{name}.jsonl" in names:
                    for inner, _, files in os.walk(join(folder, name, "subagents")):
                        yield from (join(inner, file) for file in files if file.endswith(".jsonl"))
                elif name.startswith("agent-") and name.endswith(".jsonl"):
                    yield join(folder, name)
