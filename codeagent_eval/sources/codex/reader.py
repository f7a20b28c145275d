"""Finds Codex's rollouts, and groups those of one thread."""

import os
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.instructions import SHARED_FILE, InstructionFiles
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.codex import files as rollouts
from codeagent_eval.sources.log_files import OverLimitError, open_log
from codeagent_eval.sources.reader import (
    GROUP_STAMP,
    AgentTraits,
    GrowingSession,
    Reader,
    Reading,
    SourceEntry,
    file_entry,
)

_LINES_SAMPLED = 5
_LONGEST_HEADER = 4 * 2**20
_ENVELOPES = ("session_meta", "turn_context", "response_item", "event_msg")
_INDEX_KEYS = {"history.jsonl": {"session_id", "ts"}, "session_index.jsonl": {"id", "thread_name"}}
_KEYS = msgspec.json.Decoder(dict[str, msgspec.Raw])


class CodexReader(Reader):
    agent = "codex"
    name = "Codex"
    suffixes = (".jsonl", ".jsonl.zst")
    places_in_a_home = (f".codex/{rollouts.ACTIVE}", f".codex/{rollouts.ARCHIVED}")
    ignored_files = tuple(_INDEX_KEYS)
    resume_command = "codex resume"
    headless_command = "codex exec --skip-git-repo-check --sandbox workspace-write"
    instruction_files = InstructionFiles(names=("AGENTS.override.md", SHARED_FILE), max_bytes=32 * 1024)
    traits = AgentTraits(records_cache=True)

    def locations(self) -> list[Path]:
        home = Path(os.environ.get("CODEX_HOME", "").strip() or Path.home() / ".codex")
        return [home / rollouts.ACTIVE, home / rollouts.ARCHIVED]

    def recognises(self, path: Path, *, named: bool) -> bool:
        decoded = False
        for record in _first_records(path):
            if _is_rollout(record):
                return True
            decoded = True
        if decoded:
            # Claiming a home's indexes, which hold no session, keeps them from being reported as damaged.
            return not named and _is_index(path)
        # Only Codex compresses its logs. `read` says what is wrong, and the library remembers that.
        is_ours_by_name = rollouts.thread_of(path.name) is not None or path.name.lower().endswith(".jsonl.zst")
        return is_ours_by_name and path.stat().st_size > 0

    def entries(self, files: Sequence[Path], problems: dict[str, str]) -> list[SourceEntry]:
        from codeagent_eval.sources.codex import indexes

        # A thread's key is its Codex home and its id. A renamed file is a thread by itself, with no id.
        threads: dict[tuple[str, str], list[str]] = defaultdict(list)
        homes: dict[str, str] = {}
        reverted: dict[tuple[str, str], str] = {}
        for file in files:
            path = str(file)
            folder, _, name = path.rpartition(os.sep)
            if ids := rollouts.thread_of(name):
                thread_id, revert_id = ids
                if folder not in homes:
                    homes[folder] = rollouts.home_of(folder)
                key = (homes[folder], thread_id)
                threads[key].append(path)
                if revert_id:
                    reverted[key] = folder
            elif name not in _INDEX_KEYS or not _is_index(file):
                threads[path.removesuffix(".zst"), ""].append(path)
        _add_earlier_rollouts(threads, reverted)
        indexed = {home: indexes.of_home(home) for home in homes.values()}
        found = []
        for (home, thread), paths in threads.items():
            # The stamp covers what the indexes say of the thread, so that a rename is read on the next scan.
            notes = "\n".join(index.get(thread, "") for index in indexed[home]) if thread else ""
            stamp_format = f"{GROUP_STAMP}:{zlib.crc32(notes.strip().encode())}"
            *earlier, latest = paths if len(paths) == 1 else rollouts.in_order(paths)
            if entry := file_entry(self.agent, latest, earlier, stamp_format):
                found.append(entry)
        return found

    def read(self, entries: Sequence[SourceEntry], *, detail: bool) -> Iterator[Reading]:
        from codeagent_eval.sources.codex.assembly import ThreadBuilder

        return (ThreadBuilder(entry, detail=detail).reading() for entry in entries)

    def can_follow(self, path: str) -> bool:
        return not path.endswith(".zst")

    def follow(self, entry: SourceEntry) -> GrowingSession:
        from codeagent_eval.sources.codex.assembly import ThreadBuilder

        return ThreadBuilder(entry, detail=False)


def _add_earlier_rollouts(threads: dict[tuple[str, str], list[str]], reverted: dict[tuple[str, str], str]) -> None:
    """Adds the files that hold a reverted thread's earlier turns, which may be in another day's folder."""
    by_home: dict[str, dict[str, list[str]]] = {}
    for (home, thread), folder in reverted.items():
        if home not in by_home:
            by_home[home] = rollouts.rollouts_near(folder)
        threads[home, thread] += by_home[home].get(thread, ())


def _first_records(path: Path) -> Iterator[dict[str, msgspec.Raw]]:
    """Yields the records among a file's first lines. It reads little, since a named file can be anything."""
    try:
        with open_log(path) as file:
            for _ in range(_LINES_SAMPLED):
                with suppress(ValueError):
                    yield jsonl.decode(file.readline(_LONGEST_HEADER), _KEYS)
    except OverLimitError:
        raise
    except InputError:
        return


def _is_rollout(record: dict[str, msgspec.Raw]) -> bool:
    if "type" in record:
        return "payload" in record and bytes(record["type"]).decode(errors="replace").strip('"') in _ENVELOPES
    return record.keys() >= {"id", "timestamp", "instructions"} or record.keys() == {"record_type"}


def _is_index(path: Path) -> bool:
    keys = _INDEX_KEYS.get(path.name)
    with suppress(OSError, OverLimitError):
        return keys is not None and any(record.keys() >= keys for record in _first_records(path))
    return False
