"""Finds ATIF trajectories, and groups each with its continuations and its sub-agents' files."""

import codecs
import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import msgspec

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.lazy_pattern import lazy_pattern
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.atif.files import AGENT, may_open
from codeagent_eval.sources.log_files import open_log
from codeagent_eval.sources.reader import Reader, Reading, SourceEntry

_BYTES_SAMPLED = 2**20
_VERSION_FIELD = rb'"schema_version"\s*:\s*"ATIF-'
_VERSION = lazy_pattern(_VERSION_FIELD)
_VERSION_FIRST = lazy_pattern(rb"\{\s*" + _VERSION_FIELD)


class _Header(msgspec.Struct):
    schema_version: object = None


class AtifReader(Reader):
    agent = AGENT
    name = "ATIF"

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
        from codeagent_eval.sources.atif import listing

        return listing.run_entries(files)

    def without_duplicates(self, entries: list[SourceEntry], named: Collection[str]) -> list[SourceEntry]:
        """Drops the conversion in a Harbor trial's `agent` folder if the agent's own, richer log is there too."""
        marker = f"{os.sep}agent{os.sep}"
        native_paths = (entry.path for entry in entries if entry.agent != self.agent and marker in entry.path)
        conversions = {f"{path.rpartition(marker)[0]}{marker}trajectory.json" for path in native_paths}
        return [entry for entry in entries if entry.path not in conversions or entry.path in named]

    def read(self, entries: Sequence[SourceEntry], *, detail: bool) -> Iterator[Reading]:
        from codeagent_eval.sources.atif.assembly import assemble

        for entry in entries:
            yield Reading(entry=entry, session=assemble(entry))
