"""Times the model's requests, and finds those that failed. No table ties a request to its reply, except by time."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from codeagent_eval.core.model.session import RequestFailure, Step, StepKind, Usage
from codeagent_eval.sources.code_agent.conversation import Conversation, subagent_of
from codeagent_eval.sources.code_agent.tables import SessionRows
from codeagent_eval.sources.code_agent.usage import turn_request
from codeagent_eval.sources.requests import Failures, step_before, with_code
from codeagent_eval.sources.sqlite import Row
from codeagent_eval.sources.values import count, moment, text

_SLACK_MS = 2000  # between the rows that one moment writes to different tables
_NOT_OF_REQUESTS = ("CIRCUIT_BREAKER_TRIPPED", "MAX_ITERATIONS", "BUDGET_EXCEEDED")


class _Request(Struct, gc=False):
    turn: Row
    counts: tuple[int, int]
    started_at: int
    ended_at: int | None
    is_start_inferred: bool
    reply: Step | None = None

    @property
    def latest(self) -> int:
        """Returns the time by which it had surely ended."""
        return self.ended_at or moment(self.turn["end_time"]) or self.started_at


class _Replies:
    """Hands out each reply once."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps = [step for step in steps if step.kind is StepKind.REPLY and step.timestamp]
        self._times = [step.timestamp or 0 for step in self._steps]
        self._taken: set[int] = set()

    def take(self, earliest: int, latest: int) -> Step | None:
        index = bisect_left(self._times, earliest)
        while index in self._taken:
            index += 1
        if index == len(self._steps) or self._times[index] > latest:
            return None
        self._taken.add(index)
        return self._steps[index]


def time_requests(rows: SessionRows, usage: Sequence[Usage], steps: Sequence[Step]) -> None:
    """Sets the times of the usage records and the replies, and links each record to its reply."""
    replies = _Replies(steps)
    by_turn: dict[str, _Request] = {}
    by_counts: dict[tuple[int, int], list[_Request]] = defaultdict(list)
    for request in _requests(rows):
        by_turn[turn_request(rows, request.turn)] = request
        by_counts[request.counts].append(request)
        if subagent_of(request.turn) is None:
            turn_end = moment(request.turn["end_time"]) or request.latest + _SLACK_MS
            if reply := replies.take(request.started_at, max(turn_end, request.latest)):
                request.reply = reply
                request.ended_at = request.ended_at or reply.timestamp
                reply.started_at = request.started_at
                reply.ended_at = request.ended_at
    for record in usage:
        at = record.timestamp or 0
        turn = by_turn.get(record.request)
        if found := turn or _running_at(by_counts.get((record.tokens.input, record.tokens.output), []), at):
            record.started_at = found.started_at
            record.is_start_inferred = found.is_start_inferred
            record.ended_at = found.ended_at or (None if turn else record.timestamp)
            record.subagent = subagent_of(found.turn)
            record.step_id = found.reply.id if found.reply else None
        elif reply := replies.take(at - _SLACK_MS, at + _SLACK_MS):  # a crash loses a turn, but not its ledger row
            record.step_id = reply.id


def read_failures(rows: SessionRows, conversation: Conversation) -> list[RequestFailure]:
    found = list(_failed_calls(rows, conversation.steps))
    unanswered = sorted((failure for failure in found if not failure.recovered), key=_time)
    shown = {step.id for step in conversation.steps} if conversation.errors else set()
    for error, code in conversation.errors:
        if code in _NOT_OF_REQUESTS:
            continue
        failures = Failures()
        at = error.timestamp
        step_id = error.id if error.id in shown else step_before(conversation.steps, at)
        index = bisect_left(unanswered, (at or 0) - _SLACK_MS, key=_time)
        if index < len(unanswered) and _time(unanswered[index]) <= (at or 0) + _SLACK_MS:
            unanswered.pop(index).step_id = step_id  # the run ended with that call's error
        else:
            failures.gave_up(RequestFailure(text=with_code(code, error.text), timestamp=at, step_id=step_id))
            found += failures.records
    return sorted(found, key=_time)


def _requests(rows: SessionRows) -> Iterator[_Request]:
    """Yields the timed requests.

    Model calls are purged after 14 days, which leaves the turn that began with the request.
    """
    calls = _calls_by_turn(rows)
    for turn in rows.tables["telemetry_turns"]:
        timed = [call for call in calls[turn["id"]] if count(call["latency_ms"]) and moment(call["timestamp"])]
        for call in timed:
            if not call["error"] and (ended := moment(call["timestamp"])):
                counts = (count(call["input_tokens"]), count(call["output_tokens"]))
                yield _Request(turn, counts, ended - count(call["latency_ms"]), ended, False)
        if not timed and (began := moment(turn["start_time"])):
            counts = (count(turn["total_input_tokens"]), count(turn["total_output_tokens"]))
            yield _Request(turn, counts, began, None, True)


def _running_at(requests: Sequence[_Request], at: int) -> _Request | None:
    index = bisect_right(requests, at, key=lambda request: request.started_at)
    return requests[index - 1] if index and at <= requests[index - 1].latest + _SLACK_MS else None


def _failed_calls(rows: SessionRows, steps: Sequence[Step]) -> Iterator[RequestFailure]:
    """Yields the failed requests. The model calls of one turn are attempts at one request."""
    if not any(call["error"] for call in rows.tables["telemetry_model_calls"]):
        return
    turns = {turn["id"]: turn for turn in rows.tables["telemetry_turns"]}
    for turn_id, calls in _calls_by_turn(rows).items():
        failures = Failures()
        subagent = subagent_of(turns.get(turn_id, {}))
        for call in calls:
            if not call["error"]:
                failures.answered()
                continue
            at = moment(call["timestamp"])
            attempt = RequestFailure(text=text(call["error"]), timestamp=at, model=text(call["model"]) or None)
            attempt.step_id = step_before(steps, at)
            attempt.subagent = subagent
            failures.retrying(attempt)
        yield from failures.records


def _calls_by_turn(rows: SessionRows) -> dict[object, list[Row]]:
    calls: dict[object, list[Row]] = defaultdict(list)
    for call in rows.tables["telemetry_model_calls"]:
        calls[call["turn_id"]].append(call)
    return calls


def _time(failure: RequestFailure) -> int:
    return failure.timestamp or 0
