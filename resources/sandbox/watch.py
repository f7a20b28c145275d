"""Waiting, while pipes are served and the limits on the whole sandbox are kept."""

from __future__ import annotations

import os
import select
import signal
import time

from .child import MB, MOST_THREADS
from .folders import Folders
from .processes import EVERY_PROGRAM, Processes
from .streams import Streams

_MOST_FILES, _THEIR_MB, _THREADS_A_PROCESS = 20_000, 128, 8
_SECONDS_BETWEEN_LOOKS = 0.01


class Watch:
    def __init__(self, folders: Folders, processes: Processes) -> None:
        self._folders, self._processes = folders, processes
        self.streams: list[Streams] = []
        self.peak = 0
        self._limits: dict[str, int] = {}
        self._used_before = 0, 0
        self._memory_when_new, self._inherited = processes.own_memory(), 0
        self._next_look = 0.0
        self._child_ended, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)

    def begin(self, limits: dict[str, int]) -> None:
        self._limits, self._used_before, self.peak = limits, self._folders.used(), 0
        # A fork shares the supervisor's copy of its input and files, which is not its own doing.
        self._inherited = max(0, self._processes.own_memory() - self._memory_when_new)
        self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS

    def wait(self) -> bool:
        """Until something happens or a look is due. Says whether the app has written, or gone."""
        readers = {descriptor: each for each in self.streams for descriptor in each.reading}
        feeders = {descriptor: each for each in self.streams for descriptor in each.feeding}
        seconds = max(0, self._next_look - time.monotonic())
        readable, writable, _ = select.select([0, self._child_ended, *readers], feeders, [], seconds)
        for descriptor in writable:
            feeders[descriptor].feed()
        for descriptor in readers.keys() & readable:
            readers[descriptor].read(descriptor)
        if self._child_ended in readable:
            os.read(self._child_ended, 4096)
            self._processes.reap()
        return 0 in readable

    def limit_met(self) -> str | None:
        """Background processes of earlier programs count too."""
        if time.monotonic() < self._next_look:
            return None
        began = time.process_time()
        stop = self._look()
        # Looking takes no more than a fifth of a core, however much there is to look at.
        self._next_look = time.monotonic() + max(_SECONDS_BETWEEN_LOOKS, 4 * (time.process_time() - began))
        return stop

    def _look(self) -> str | None:
        found = self._processes.find(EVERY_PROGRAM)
        most_threads = max(MOST_THREADS, _THREADS_A_PROCESS * self._limits["processes"])
        if len(found) > self._limits["processes"] or sum(each.threads - 1 for each in found) > most_threads:
            return "processes"
        return self.too_large(self._processes.memory(found))

    def too_large(self, memory: int) -> str | None:
        self.peak = max(self.peak, memory)
        if memory > self._limits["memory_mb"] * MB + self._inherited:
            return "memory"
        # A program that finds the disk full may still run, to make room.
        (size, files), (size_before, files_before) = self._folders.used(), self._used_before
        most_files = _MOST_FILES * max(1, self._limits["disk_mb"] // _THEIR_MB)
        if size > max(self._limits["disk_mb"] * MB, size_before) or files > max(most_files, files_before):
            return "disk"
        return None

    def close_streams(self) -> None:
        while self.streams:
            self.streams.pop().close()
