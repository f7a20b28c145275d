"""Defines what passes from the process that encodes a trace to the one that sends it."""

from typing import NamedTuple


class SpanBatch(NamedTuple):
    spans: int
    body: bytes


class TracePayload(NamedTuple):
    trace_id: str
    batches: list[SpanBatch]

    @property
    def spans(self) -> int:
        return sum(batch.spans for batch in self.batches)
