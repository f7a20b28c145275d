"""Reads a growing log from where the last reading stopped, for any reader that has a `GrowingSession`."""

import os
from collections.abc import Iterable
from copy import copy
from typing import NamedTuple

from msgspec import structs

from codeagent_eval.core.model.session import Session, ToolCall
from codeagent_eval.sources.reader import GrowingSession, Reader, Reading, SourceEntry, StartOver

_COMPARED_BYTES = 2**16


class _FileState(NamedTuple):
    identity: tuple[int, int]
    size: int
    modified: int


class _Sample(NamedTuple):
    """Holds the start and the end of the bytes that were read, which a rewriting is all but sure to change."""

    start: bytes
    end: bytes
    offset: int


class Follower:
    """Keeps one session's builder between readings, and gives it only the lines that are new."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._growing: GrowingSession | None = None
        self._states: dict[str, _FileState] = {}
        self._samples: dict[str, _Sample] = {}
        self.whole_readings = 0

    def read(self, entry: SourceEntry) -> Reading:
        """Returns what a whole reading without `detail` would. Raises `InputError` or `OSError`, as that does.

        The caller may change the session, and later lines will not.
        """
        states = {path: _state(path) for path in (entry.path, *entry.companions)}
        growing, self._growing = self._growing, None  # An error leaves nothing half-fed to go on with.
        changed = [path for path, state in states.items() if state != self._states.get(path)]
        if not (growing and self._has_only_grown(states, changed) and _goes_on(growing, entry, changed)):
            growing = None  # This frees the old session before the new one is built.
            growing = self._reader.follow(entry)
            self.whole_readings += 1
            self._samples = {}
            changed = list(states)
        for path in changed:
            self._samples.pop(path, None)
            if (offset := growing.offset_in(path)) is not None:
                self._samples[path] = _sample(path, offset)
        self._states = states
        reading = growing.reading()
        self._growing = growing
        if reading.session:
            reading.session = _detached(reading.session)
        return reading

    def _has_only_grown(self, states: dict[str, _FileState], changed: list[str]) -> bool:
        if not self._states.keys() <= states.keys():
            return False
        return all(self._was_appended_to(path, states[path]) for path in changed if path in self._states)

    def _was_appended_to(self, path: str, now: _FileState) -> bool:
        before = self._states[path]
        sample = self._samples.get(path)
        if sample is None or now.identity != before.identity or now.size <= before.size:
            return False
        if _sample(path, sample.offset) != sample:
            return False
        # A record that lacked only its line break has been read, so nothing else may follow on its line.
        return sample.end[-1:] in (b"", b"\n") or _bytes_at(path, sample.offset, 1) in (b"", b"\n")


def _goes_on(growing: GrowingSession, entry: SourceEntry, changed: list[str]) -> bool:
    try:
        growing.add_new_lines(entry, changed)
    except StartOver:
        return False
    return True


def _state(path: str) -> _FileState:
    stat = os.stat(path)
    return _FileState((stat.st_dev, stat.st_ino), stat.st_size, stat.st_mtime_ns)


def _sample(path: str, offset: int) -> _Sample:
    size = min(offset, _COMPARED_BYTES)
    return _Sample(_bytes_at(path, 0, size), _bytes_at(path, offset - size, size), offset)


def _bytes_at(path: str, offset: int, size: int) -> bytes:
    with open(path, "rb") as file:
        file.seek(offset)
        return file.read(size)


def _detached(session: Session) -> Session:
    """Returns a copy whose steps and calls the builder does not hold. The texts, which are its bulk, are shared."""
    replace = structs.replace
    return replace(
        session,
        steps=[replace(step, calls=_copied(step.calls)) for step in session.steps],
        hidden_calls=_copied(session.hidden_calls),
        subagents=[replace(subagent, calls=_copied(subagent.calls)) for subagent in session.subagents],
        failures=list(map(copy, session.failures)),
    )


def _copied(calls: Iterable[ToolCall]) -> list[ToolCall]:
    return list(map(structs.replace, calls))
