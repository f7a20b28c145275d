"""Finds ATIF trajectories, and groups each with its continuations and its helpers' files."""

import codecs
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.atif.files import in_run_order, main_name, may_open
from codeagent_eval.sources.log_files import open_log
from codeagent_eval.sources.reader import Reading, SourceEntry

_BYTES_SAMPLED = 2**20
_VERSION = re.compile(rb'"schema_version"\s*:\s*"ATIF-')
_VERSION_FIRST = re.compile(rb"\{\s*" + _VERSION.pattern)


class _Header(msgspec.Struct):
    schema_version: object = None


class AtifReader:
    agent = "atif"
    name = "ATIF"

    def locations(self) -> list[Path]:
        return []

    def is_candidate(self, path: str) -> bool:
        return may_open(path)

    def recognises(self, path: Path, *, named: bool) -> bool:
        try:
            with open_log(path) as file:
                start = file.read(_BYTES_SAMPLED).removeprefix(codecs.BOM_UTF8).lstrip()
        except InputError:
            return False
        if _VERSION_FIRST.match(start):
            return True
        has_version = bool(_VERSION.search(start))
        if not start.startswith(b"{") or not (has_version or b'"steps"' in start):
            return False
        try:  # the version may come after the steps, or belong to a trajectory that another document quotes
            return str(jsonl.read_document(path, msgspec.json.Decoder(_Header)).schema_version).startswith("ATIF-")
        except InputError:
            return has_version and path.suffix.lower() == ".json"  # reading it then says what is wrong

    def entries(self, files: Sequence[Path], problems: dict[str, str]) -> list[SourceEntry]:
        listed: dict[Path, set[str]] = defaultdict(set)
        for path in files:
            listed[path.parent].add(path.name)
        groups = (group for folder, names in listed.items() for group in _runs(folder, names))
        return [entry for group in groups if (entry := self._entry(group))]

    def read(self, entries: Sequence[SourceEntry], *, detail: bool) -> Iterator[Reading]:
        from codeagent_eval.sources.atif.assembly import session_of

        for entry in entries:
            yield Reading(entry=entry, session=session_of(entry))

    def _entry(self, group: list[Path]) -> SourceEntry | None:
        stats = {}
        for path in group:
            with suppress(OSError):  # removed since it was listed
                stats[str(path)] = path.stat()
        if not stats:
            return None
        main, *companions = stats
        size, modified = sum(each.st_size for each in stats.values()), max(each.st_mtime_ns for each in stats.values())
        return SourceEntry(
            agent=self.agent,
            path=main,
            companions=tuple(companions),
            stamp=f"{len(stats)}:{size}:{modified}",
            modified=modified // 1_000_000,
            size=size,
        )


def _runs(folder: Path, listed: set[str]) -> Iterator[list[Path]]:
    """A user who names one file of a run still means all of it."""
    names = set(listed)
    with suppress(OSError):
        names.update(os.listdir(folder))
    runs: dict[str, list[str]] = {main_name(name): [] for name in sorted(listed)}
    for name in names:
        if (run := runs.get(main_name(name))) is not None:
            run.append(name)
    return ([folder / name for name in in_run_order(run)] for run in runs.values())
