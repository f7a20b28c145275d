"""What passes from the process that encodes a trace to the one that sends it."""

from typing import NamedTuple


class Batch(NamedTuple):
    spans: int
    body: bytes


class Payload(NamedTuple):
    trace_id: str
    batches: list[Batch]

    @property
    def spans(self) -> int:
        return sum(each.spans for each in self.batches)
