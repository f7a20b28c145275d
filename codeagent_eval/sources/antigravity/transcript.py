"""Reads a transcript's steps, and puts them in order. They are written as they finish, and not as they start."""

import heapq
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.antigravity.records import KNOWN_TYPES, PROMPT, Record

_RECORD = msgspec.json.Decoder(Record)
_RECORDS_SAMPLED = 5
_SOURCES = ("USER_EXPLICIT", "USER_IMPLICIT", "MODEL", "SYSTEM", "SYSTEM_SDK")


def is_transcript(path: Path) -> bool:
    with suppress(InputError):
        sample = jsonl.records(path, _RECORD, KNOWN_TYPES, jsonl.Damage(path), is_sample=True)
        return any(record.source in _SOURCES for _, record in islice(sample, _RECORDS_SAMPLED))
    return False


class Run(NamedTuple):
    """Holds steps in the order of their numbers, of which none is used twice."""

    records: list[Record]
    is_rewound: bool


class Transcript:
    """Holds the steps of one file. `runs` lists those that were rewound before those that replaced them."""

    def __init__(self, path: Path, full_copy: Path | None) -> None:
        self.damage = jsonl.Damage(path)
        self.runs: list[Run] = []
        self._current: dict[int, Record] = {}
        self._highest_first: list[int] = []
        records = [record for _, record in jsonl.records(path, _RECORD, KNOWN_TYPES, self.damage, ignored=())]
        if full_copy and any(record.truncated_fields for record in records):
            records = _made_whole(records, full_copy)
        for record in records:
            if record.type not in KNOWN_TYPES:
                self.damage.unknown(record.type)
            self._add(record)
        self.runs.append(Run(self._take_from(None), is_rewound=False))

    def _add(self, record: Record) -> None:
        index = record.step_index
        earlier = self._current.get(index)
        if earlier is None or _identity(earlier) != _identity(record):
            if earlier:
                # Starting again at 0 is how files that were joined look, and none of their turns should be hidden.
                is_rewound = record.type == PROMPT and index > 0
                self.runs.append(Run(self._take_from(index if is_rewound else None), is_rewound=is_rewound))
            heapq.heappush(self._highest_first, -index)
        self._current[index] = record

    def _take_from(self, first: int | None) -> list[Record]:
        """Removes and returns the steps from this number on, or all of them."""
        taken = []
        while self._highest_first and (first is None or -self._highest_first[0] >= first):
            taken.append(self._current.pop(-heapq.heappop(self._highest_first)))
        return taken[::-1]


def _identity(record: Record) -> tuple[int, str, object]:
    """Returns what stays the same when a step is written again with a later status."""
    return record.step_index, record.source, record.created_at


def _made_whole(records: list[Record], full_copy: Path) -> list[Record]:
    """Replaces the steps whose long texts were cut with their copies from the full transcript."""
    cut = {(_identity(record), record.status) for record in records if record.truncated_fields}
    whole = {}
    with suppress(OSError, InputError):  # The cut texts are marked as such, so they can stand.
        for _, record in jsonl.records(full_copy, _RECORD, KNOWN_TYPES, jsonl.Damage(full_copy)):
            if (key := (_identity(record), record.status)) in cut:
                whole[key] = record
    return [whole.get((_identity(record), record.status), record) for record in records]
