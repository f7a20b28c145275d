"""Finds where a fork's own records begin. The history that it copied is restamped, and bears no mark."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.codex import files
from codeagent_eval.sources.codex.records import Payload, Record, read_records
from codeagent_eval.sources.codex.usage import Total, total_of

_TIME_ORDERED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}(?=-7[0-9a-f]{3}-[0-9a-f-]{17}\Z)")
_BURST_GAP_MS = 200  # longer than writing a line takes, and shorter than a request
_EVERYTHING = sys.maxsize


class CopiedHistory(NamedTuple):
    """Says how much of a fork's file was copied from its parent."""

    end: int = 0
    """This is the number of the first line that is the fork's own."""
    is_estimate: bool = False


def is_subagent(header: Payload) -> bool:
    return bool(header.parent_thread_id) or (isinstance(header.source, dict) and "subagent" in header.source)


def parent_of(header: Payload) -> str | None:
    spawner = header.source
    for key in ("subagent", "thread_spawn", "parent_thread_id"):
        spawner = spawner.get(key) if isinstance(spawner, dict) else None
    return header.parent_thread_id or (spawner if isinstance(spawner, str) else None) or header.forked_from_id


def find_copy(path: Path, header: Payload) -> CopiedHistory:
    """Finds the end of the copied history, by the most reliable evidence that the file's version gives."""
    parent = header.forked_from_id or parent_of(header)
    if not parent or header.history_base:
        return CopiedHistory()
    if start := header.subagent_history_start_ordinal:
        return CopiedHistory(
            next((record.line for record in _records(path) if (record.ordinal or 0) >= start), _EVERYTHING)
        )
    if (end := _by_turn_times(path, header)) is not None:
        return CopiedHistory(end)
    if marks := _marks_of(parent, path):
        return CopiedHistory(_end_of_copy(path, lambda _, mark: mark in marks))
    burst_end = _end_of_burst(path)
    # A turn's own opening lines also come in a burst, so only a finished request proves a copy.
    end = _end_of_copy(path, lambda record, mark: record.line < burst_end, turns=False)
    return CopiedHistory(end, is_estimate=end > 0)


def _by_turn_times(path: Path, header: Payload) -> int | None:
    """Finds the copy's end by turn ids, or returns `None` if they cannot tell.

    Ids hold the time when they were made, and copying keeps them, so a turn older than its thread is a copy.
    """
    if not (thread_time := _TIME_ORDERED_ID.match(header.id or "")):
        return None
    has_copy = has_undated_requests = has_undated_replies = False
    for record in _records(path):
        if record.type in ("task_started", "turn_started", "turn_context") and record.payload.turn_id:
            if turn_time := _TIME_ORDERED_ID.match(record.payload.turn_id):
                if turn_time[0] >= thread_time[0]:
                    if has_undated_requests and not has_copy:
                        return None  # a version with no turn ids wrote those, perhaps after the fork
                    return record.line if has_copy or has_undated_replies else 0
                has_copy = True
            elif not has_copy:
                return None
        elif record.payload.info:
            has_undated_requests = True
        elif record.payload.role == "assistant":
            has_undated_replies = True
    return _EVERYTHING if has_copy else None


def _end_of_copy(path: Path, is_copied: Callable[[Record, str | Total], bool], *, turns: bool = True) -> int:
    """Returns the first line after the copy.

    The copy covers the leading turn ids and totals that pass `is_copied`, and runs on to the next turn.
    """
    seen: set[str | Total] = set()
    last = 0
    next_turn = None
    for record in _records(path):
        if last and next_turn is None and _opens_turn(record):
            next_turn = record.line
        mark = _mark(record)
        if isinstance(mark, str) and not turns:
            continue
        if mark is None or mark in seen:
            if isinstance(mark, str):  # a prompt came, but the copied turn goes on
                last = record.line
                next_turn = None
            continue
        if not is_copied(record, mark):
            return next_turn or (last and last + 1)
        seen.add(mark)
        last = record.line
        next_turn = None
    return next_turn or (last and _EVERYTHING)


def _end_of_burst(path: Path) -> int:
    """Returns the first line that was not written in one burst with the start of the file."""
    previous = None
    for record in _records(path):
        if record.at is None or (previous is not None and abs(record.at - previous) > _BURST_GAP_MS):
            return record.line
        previous = record.at
    return _EVERYTHING


def _marks_of(thread: str, beside: Path) -> set[str | Total]:
    marks: set[str | Total] = set()
    for path in files.in_order(files.rollouts_of(thread, str(beside.parent))):
        with suppress(OSError, InputError):  # the parent's own reading reports it
            marks.update(filter(None, map(_mark, _records(Path(path)))))
    return marks


def _mark(record: Record) -> str | Total | None:
    """Returns the running total or the turn id that a record shares with its copies."""
    if (info := record.payload.info) and info.total_token_usage:
        return total_of(info.total_token_usage)
    turn = record.payload.turn_id
    return turn if turn and not turn.isdigit() else None  # counters restart in every process


def _opens_turn(record: Record) -> bool:
    return record.type in ("task_started", "turn_started", "user_message") or record.payload.role == "user"


def _records(path: Path) -> Iterator[Record]:
    return read_records(path, jsonl.Damage(path))
