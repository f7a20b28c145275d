"""The pipes between the supervisor and one program."""

from __future__ import annotations

import os
from contextlib import suppress

_LEAST_REPORT_BYTES = 8 * 2**20


class Streams:
    def __init__(self, stdin: str, output_bytes: int) -> None:
        (program_reads, feed), *outputs = (os.pipe() for _ in range(4))
        self.program_ends = [program_reads, *(write for _, write in outputs)]
        self.reading = {read: number for number, (read, _) in enumerate(outputs, 1)}
        self.feeding = [feed]
        self.overflowed = False
        self._unfed = memoryview(stdin.encode(errors="replace"))
        self._received = {number: bytearray() for number in self.reading.values()}
        self._room = {"output": output_bytes, "report": max(output_bytes, _LEAST_REPORT_BYTES)}
        for own in (feed, *self.reading):
            os.set_blocking(own, False)

    def hand_over(self) -> None:
        for descriptor in self.program_ends:
            os.close(descriptor)
        self.feed()

    def feed(self) -> None:
        try:
            self._unfed = self._unfed[os.write(self.feeding[0], self._unfed[: 2**16]) :]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._unfed = self._unfed[:0]
        if not self._unfed:
            os.close(self.feeding.pop())

    def read(self, descriptor: int) -> None:
        with suppress(BlockingIOError):
            number, data = self.reading[descriptor], os.read(descriptor, 2**20)
            if not data:
                del self.reading[descriptor]
                os.close(descriptor)
            kind = "report" if number == 3 else "output"
            kept = data[: self._room[kind]]
            self._received[number] += kept
            self._room[kind] -= len(kept)
            self.overflowed |= len(kept) < len(data)

    def finish(self) -> list[str]:
        """Stdout, stderr and the report. Whatever background processes write later is thrown away."""
        for descriptor in list(self.reading):
            self.read(descriptor)
        if self.feeding:
            os.close(self.feeding.pop())
        texts = [data.decode(errors="replace") for data in self._received.values()]
        self._unfed = memoryview(b"")
        self._room = dict.fromkeys(self._room, 0)
        for data in self._received.values():
            data.clear()
        return texts

    def close(self) -> None:
        while self.reading:
            os.close(self.reading.popitem()[0])
