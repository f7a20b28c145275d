"""The sessions of the Lab's own trials: one `Session` a file, as JSON."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from codeagent_eval.core.model.session import Session
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.reader import Reading, SourceEntry

SUFFIX = ".trial"


class TrialReader:
    agent = "lab"
    name = "Lab"

    def locations(self) -> list[Path]:
        return []

    def is_candidate(self, path: str) -> bool:
        return path.endswith(SUFFIX)

    def recognises(self, path: Path, *, named: bool) -> bool:
        return path.suffix == SUFFIX

    def entries(self, files: Sequence[Path], problems: dict[str, str]) -> list[SourceEntry]:
        found = []
        for path in files:
            with suppress(FileNotFoundError):  # its run was deleted meanwhile
                size, modified = (stat := path.stat()).st_size, stat.st_mtime_ns
                stamp = f"{size}:{modified}"
                found.append(
                    SourceEntry(agent=self.agent, path=str(path), stamp=stamp, modified=modified // 10**6, size=size)
                )
        return found

    def read(self, entries: Sequence[SourceEntry], *, detail: bool) -> Iterator[Reading]:
        for entry in entries:
            session = jsonl.read_document(Path(entry.path), msgspec.json.Decoder(Session))
            session.path = entry.path
            yield Reading(entry=entry, session=session)
