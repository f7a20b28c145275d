"""Reads the sessions of the Lab's own trials. Each file holds one `Session` as JSON."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from codeagent_eval.core.model.session import Session
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.reader import Reader, Reading, SourceEntry

SUFFIX = ".trial"


class TrialReader(Reader):
    agent = "lab"
    name = "Lab"
    suffixes = (SUFFIX,)
    is_internal = True

    def recognises(self, path: Path, *, named: bool) -> bool:
        return path.suffix == SUFFIX

    def read(self, entries: Sequence[SourceEntry], *, detail: bool) -> Iterator[Reading]:
        for entry in entries:
            session = jsonl.read_document(Path(entry.path), msgspec.json.Decoder(Session))
            session.path = entry.path
            yield Reading(entry=entry, session=session)
