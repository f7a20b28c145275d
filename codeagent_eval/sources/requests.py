"""Helps readers to time model requests, and to merge the failed attempts at a request into one record."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence

from msgspec import structs

from codeagent_eval.core.model.session import RequestFailure, Step, Tokens, Usage
from codeagent_eval.sources.values import integer

_LONGEST_ERROR = 2000
_SHORT_PROMPT = 128_000
_MAX_SHARES = 10_000
_STATUS = re.compile(
    r"""(?:^|(?:API Error|status(?:[ _]?code)?|HTTP|code)\W{1,5})([45]\d\d)(?![\w.,]\d|\w| (?:tokens|ms|sec))""", re.I
)


class Failures:
    """Collects one agent's failed requests. A reader calls its methods in the order of the log."""

    def __init__(self) -> None:
        self.records: list[RequestFailure] = []
        self._is_retrying = False

    def retrying(self, attempt: RequestFailure, number: int | None = None) -> None:
        """Notes a failed attempt that the agent will retry. `number` counts a request's attempts from 1."""
        if number and self._is_retrying and number <= self.records[-1].retries + 1:
            self.abandon()  # the count began again, so this is another request
        self._add(attempt)
        attempt.retries = max(attempt.retries, (number or 1) - 1)
        self._is_retrying = True

    def gave_up(self, attempt: RequestFailure) -> None:
        """Notes a failed attempt that the agent will not retry."""
        self._add(attempt)
        self._is_retrying = False

    def answered(self, model: str | None = None) -> None:
        """Notes a successful request, which marks any request that was being retried as recovered."""
        if self._is_retrying:
            failure = self.records[-1]
            failure.retries = failure.retries + 1
            failure.recovered = True
            failure.model = failure.model or model
            self._is_retrying = False

    def abandon(self) -> None:
        """Notes that the user or the agent moved on, so that the next failure is of another request."""
        self._is_retrying = False

    def _add(self, attempt: RequestFailure) -> None:
        attempt.text = attempt.text[:_LONGEST_ERROR]
        if attempt.status is None and (stated := _STATUS.search(attempt.text)):
            attempt.status = int(stated[1])
        if self._is_retrying:
            earlier = self.records.pop()
            attempt.retries = earlier.retries + 1
            attempt.model = attempt.model or earlier.model
            attempt.status = attempt.status or earlier.status
        self.records.append(attempt)


def http_status(value: object) -> int | None:
    status = integer(value)
    return status if status and 400 <= status < 600 else None


def with_code(code: object, message: str) -> str:
    """Returns an error's message, after the provider's type or code if that adds anything."""
    if not isinstance(code, str) or code.lower() in ("", "error", "unknown", "other") or code in message:
        return message
    return f"{code}: {message}" if message else code


def step_before(steps: Sequence[Step], at: int | None) -> str | None:
    """Returns the id of the last step at or before a time, or of the last of all if the time is unknown."""
    index = bisect_right(steps, at, key=lambda step: step.timestamp or 0) if at else len(steps)
    return steps[index - 1].id if index else None


def time_by_steps(usage: Iterable[Usage], steps: Iterable[Step], *, is_start_inferred: bool) -> None:
    """Gives each request the times of the first reply that it wrote."""
    untimed = {record.request: record for record in usage}
    for step in steps:
        if step.request and (record := untimed.pop(step.request, None)):
            record.started_at = step.started_at
            record.ended_at = step.ended_at
            record.is_start_inferred = is_start_inferred


def even_shares(total: Tokens) -> list[Tokens]:
    """Splits the sum of many requests into even parts, so that it is not priced as one very long prompt."""
    shares = min(total.prompt // (_SHORT_PROMPT - 3) + 1, _MAX_SHARES)  # each of three buckets may round up
    return [Tokens(*((bucket + number) // shares for bucket in structs.astuple(total))) for number in range(shares)]
