"""Finds Claude Code's transcripts, and groups each with its sub-agents' files."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import msgspec

from codeagent_eval.core.i18n import tr
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.claude_code.records import Message, Record, read_records
from codeagent_eval.sources.claude_code.transcript import Transcript
from codeagent_eval.sources.reader import Entry, Reading

_RECORDS_SAMPLED = 200
_UUID = re.compile(r"[0-9a-f-]{36}")
_BOOKKEEPING = {"summary", "file-history-snapshot", "queue-operation", "permission-mode", "last-prompt"}
_BOOKKEEPING |= {"custom-title", "ai-title"}


class ClaudeCodeReader:
    agent = "claude-code"
    name = "Claude Code"

    def locations(self) -> list[Path]:
        named = [Path(root.strip()) for root in os.environ.get("CLAUDE_CONFIG_DIR", "").split(",") if root.strip()]
        roots = named or [Path.home() / ".claude", Path.home() / ".config" / "claude"]
        return [root / "projects" for root in roots]

    def is_candidate(self, path: str) -> bool:
        return path[-6:].lower() == ".jsonl"

    def recognises(self, path: Path, *, named: bool) -> bool:
        if _session_folder(path):
            return True
        with path.open("rb") as file:
            start = file.read(4096)
        if b"{" not in start[:1024] and start.strip():
            return False  # spares reading a large binary file to its end
        return any(_is_ours(record) for record in _first_records(path))

    def entries(self, files: Sequence[Path], problems: dict[str, str]) -> list[Entry]:
        mains = [path for path in files if not _is_subagent(path)]
        companions: dict[Path, set[Path]] = defaultdict(set)
        for path in {*filter(_is_subagent, files), *_unlisted_subagents(mains)}:
            if path.name.startswith("agent-"):  # workflows keep a journal among their agents' files
                companions[_parent_file(path)].add(path)
        listed = set(files)
        _adopt_by_renamed(mains, companions, listed)
        groups = [[main, *sorted(companions.pop(main, ()))] for main in mains]
        # What a sub-agent spent still counts when its parent's file is gone.
        groups += [sorted(orphans) for orphans in companions.values() if orphans & listed]
        return [entry for group in groups if (entry := self._entry(group))]

    def read(self, entries: Sequence[Entry], *, detail: bool) -> Iterator[Reading]:
        for entry in entries:
            transcript = Transcript(entry)
            transcript.add_file(Path(entry.path))
            for companion in entry.companions:
                try:
                    transcript.add_file(Path(companion), is_companion=True)
                except OSError as error:
                    message = tr("Skipped the sub-agent log {path}: {reason}.", path=companion, reason=error.strerror)
                    transcript.warnings.append(message)
            yield transcript.reading()

    def _entry(self, group: list[Path]) -> Entry | None:
        try:
            stats = [path.stat() for path in group]
        except OSError:
            return None  # removed since it was listed
        size, modified = sum(stat.st_size for stat in stats), max(stat.st_mtime_ns for stat in stats)
        return Entry(
            agent=self.agent,
            path=str(group[0]),
            companions=tuple(map(str, group[1:])),
            stamp=f"{len(group)}:{size}:{modified}",
            modified=modified // 1_000_000,
            size=size,
        )


def _first_records(path: Path) -> Iterator[Record]:
    return (record for _, record in islice(read_records(path, jsonl.Damage(path)), _RECORDS_SAMPLED))


def _is_ours(record: Record) -> bool:
    if record.type in _BOOKKEEPING:
        return True
    # Qwen Code's records also have these two ids, but no `message.content`.
    linked = record.session_id is not None and (record.parent_uuid is not msgspec.UNSET or record.uuid is not None)
    return linked and isinstance(record.message, Message) and record.message.content is not None


def _session_folder(path: Path) -> Path | None:
    """`<id>` for `<id>/subagents/agent-1.jsonl` and `<id>/subagents/workflows/<run>/agent-1.jsonl`."""
    parts = path.parts
    if parts[-2:-1] == ("subagents",) and path.name.startswith("agent-"):
        return path.parents[1]
    return path.parents[3] if parts[-4:-2] == ("subagents", "workflows") else None


def _is_subagent(path: Path) -> bool:
    if _session_folder(path):
        return True
    return path.name.startswith("agent-") and (record := _first_message(path)) is not None and bool(record.is_sidechain)


def _first_message(path: Path) -> Record | None:
    with suppress(OSError):
        return next((record for record in _first_records(path) if record.message and record.session_id), None)
    return None


def _parent_file(path: Path) -> Path:
    if folder := _session_folder(path):
        return folder.with_name(f"{folder.name}.jsonl")
    record = _first_message(path)
    return path.parent / f"{record.session_id if record else ''}.jsonl"


def _adopt_by_renamed(mains: Sequence[Path], companions: dict[Path, set[Path]], listed: set[Path]) -> None:
    """A main file that is not named after its session still gets that session's sub-agents."""
    folders = {parent.parent for parent in companions if parent not in listed}
    for main in mains:
        if main.parent in folders and not _UUID.fullmatch(main.stem) and (record := _first_message(main)):
            companions[main] |= companions.pop(main.parent / f"{record.session_id}.jsonl", set())


def _unlisted_subagents(mains: Sequence[Path]) -> Iterator[Path]:
    """The sub-agents beside transcripts, which a user who names only the main file still means."""
    stems_by_folder: dict[Path, set[str]] = defaultdict(set)
    for main in mains:
        stems_by_folder[main.parent].add(main.stem)
    for folder, stems in stems_by_folder.items():
        with suppress(OSError):
            for name in os.listdir(folder):  # noqa: PTH208 (a Path for each name is slow in large folders)
                if name in stems:
                    yield from (folder / name / "subagents").rglob("agent-*.jsonl")
                elif name.startswith("agent-") and name.endswith(".jsonl") and _is_subagent(folder / name):
                    yield folder / name
