"""Lists a session's model requests, from its log and from the database, so that each is there once."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from codeagent_eval.core.model.session import Step, Tokens
from codeagent_eval.sources.copilot.records import CacheCounts, Counts, Event, ModelCall, ResponseUsage
from codeagent_eval.sources.sqlite import Row
from codeagent_eval.sources.values import integer, moment, text

_LONGEST_DELAY_MS = 60_000  # A row is written within milliseconds of its reply, unless the computer goes to sleep.


class Request(Struct, kw_only=True):
    """Holds what is known of one model request."""

    id: str
    at: int | None
    api_id: str | None = None
    model: str | None = None
    tokens: Tokens = Tokens()
    duration_ms: int | None = None
    parent_call_id: str | None = None
    """This is the call that started the sub-agent which made the request."""
    reply: Step | None = None
    is_compaction: bool = False
    is_side_job: bool = False
    """It is true if it was made outside the conversation, as for a side question."""
    is_several: bool = False
    """It is true if a compaction took several requests, of which the log has only the sum."""
    is_copied: bool = False
    """It is true if a fork copied it from the session that paid for it."""

    @property
    def is_complete(self) -> bool:
        """Tells whether all of its tokens are known. Many versions log only a reply's output."""
        return self.tokens.prompt > 0

    def set_counts(self, counts: Counts) -> None:
        self.tokens = counts.tokens
        self.api_id = counts.api_call_id
        self.model = counts.model or self.model
        self.duration_ms = integer(counts.duration)
        self.is_compaction = self.is_compaction or counts.is_compaction


def from_row(row: Row) -> Request:
    request = Request(
        id=f"row-{row['id']}",
        at=moment(row["created_at"]),
        parent_call_id=text(row["parent_tool_call_id"]) or None,
    )
    counts = Counts(
        input_tokens=row["input_tokens"],
        output_tokens=row["output_tokens"],
        cache_read_tokens=row["cache_read_tokens"],
        cache_write_tokens=row["cache_write_tokens"],
        model=text(row["model"]),
        duration=row["duration_ms"],
        initiator=text(row["initiator"]),
    )
    request.set_counts(counts)
    return request


def from_trace(event: Event, at: int | None) -> Request:
    call = event.data.model_call or ModelCall()
    usage = event.data.response_usage or ResponseUsage()
    cache = usage.prompt_tokens_details or CacheCounts()
    written = cache.cache_creation_tokens or cache.cache_write_tokens
    counts = Counts(usage.prompt_tokens, usage.completion_tokens, cache.cached_tokens, written)
    return Request(id=event.id, at=at, api_id=call.api_id, model=call.model, tokens=counts.tokens, is_side_job=True)


def with_side_jobs(logged: Sequence[Request], traced: Sequence[Request]) -> list[Request]:
    """Adds the traced requests that the conversation does not hold. One that it does hold completes its request."""
    partial = {request.api_id: request for request in logged if request.api_id and not request.is_complete}
    side_jobs = []
    for trace in _without_repeats(traced, [request for request in logged if request.is_complete]):
        if not trace.is_complete:
            continue
        if request := partial.pop(trace.api_id or "", None):
            request.tokens = trace.tokens
        else:
            side_jobs.append(trace)
    return [*logged, *side_jobs]


def merge(logged: Sequence[Request], stored: Sequence[Request], unanswered: Sequence[Request]) -> list[Request]:
    """Returns the logged requests, completed from their rows, and then the requests that only the database has.

    The two share no id. A request is matched by all its tokens if the log has them, and else by its output and time.
    """
    if any(row.is_compaction for row in stored):
        logged = [request for request in logged if not request.is_several]
    own = [request for request in logged if not request.is_copied]
    unmatched = _without_repeats(stored, [request for request in own if request.is_complete])
    partial = [request for request in own if not request.is_complete]
    unmatched = _complete([request for request in partial if request.tokens.output], unmatched, by_output=True)
    unmatched = _complete([request for request in partial if not request.tokens.output], unmatched, by_output=False)
    _lend_ids(unanswered, unmatched)
    return [*logged, *unmatched]


def _lend_ids(unanswered: Sequence[Request], rows: Sequence[Request]) -> None:
    """Gives a row that is ahead of the log the id that its request will have, so that no id vanishes later."""
    waiting = {(request.parent_call_id, request.is_compaction): request for request in unanswered}
    for row in rows:
        key = row.parent_call_id, row.is_compaction
        if key in waiting and time_of(row) >= time_of(waiting[key]):
            row.id = waiting.pop(key).id


def _without_repeats(rows: Sequence[Request], complete: Sequence[Request]) -> list[Request]:
    """Returns the rows that are left when each logged request has taken one row with the same tokens."""
    waiting: dict[Tokens, list[Request]] = defaultdict(list)
    for request in complete:
        waiting[request.tokens].append(request)
    left = []
    for row in reversed(rows):  # Of two equal rows, the earlier is the one that was rewound.
        if same := waiting.get(row.tokens):
            request = same.pop()
            request.model = request.model or row.model
        else:
            left.append(row)
    return left[::-1]


def _complete(requests: Sequence[Request], rows: Sequence[Request], *, by_output: bool) -> list[Request]:
    """Gives each request the tokens of the same agent's nearest row, and returns the rows that are left."""

    def group_of(request: Request) -> tuple[str | None, bool, int]:
        return request.parent_call_id, request.is_compaction, request.tokens.output if by_output else 0

    groups: dict[tuple[str | None, bool, int], list[Request]] = defaultdict(list)
    for row in sorted(rows, key=time_of):
        groups[group_of(row)].append(row)
    taken = set()
    for request in requests:
        if nearest := _take_nearest(groups[group_of(request)], time_of(request)):
            taken.add(nearest.id)
            request.tokens = nearest.tokens
            request.model = nearest.model or request.model
            request.duration_ms = nearest.duration_ms
    return [row for row in rows if row.id not in taken]


def _take_nearest(rows: list[Request], at: int) -> Request | None:
    after = bisect_left(rows, at, key=time_of)
    delays = {index: abs(time_of(rows[index]) - at) for index in (after - 1, after) if 0 <= index < len(rows)}
    nearest = min(delays, key=delays.__getitem__, default=None)
    return rows.pop(nearest) if nearest is not None and delays[nearest] <= _LONGEST_DELAY_MS else None


def time_of(request: Request) -> int:
    return request.at or 0
