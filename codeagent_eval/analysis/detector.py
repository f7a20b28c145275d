"""Defines the decorators that register a function in `analysis/detectors` as a detector.

Detectors of one type run by their `order`, lowest first. The order only decides which of two findings with the same
severity and step is listed first, so a new detector can leave it out and run last.
"""

from collections.abc import Callable, Iterable
from functools import cache
from operator import attrgetter

from msgspec import Struct

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.registry import declared
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.core.model.findings import Finding

LAST = 1000
_FindInSession = Callable[[DetectorContext], Iterable[Finding]]
_FindInRequest = Callable[[DetectorContext, UserRequest], Iterable[Finding]]


class SessionDetector(Struct, frozen=True):
    """Holds a function that is called once for a session."""

    find: _FindInSession
    order: int
    reads_code: bool = False


class RequestDetector(Struct, frozen=True):
    """Holds a function that is called for each of the user's requests."""

    find: _FindInRequest
    order: int


def session_detector(*, order: int = LAST) -> Callable[[_FindInSession], SessionDetector]:
    """Registers a function that yields the findings of a whole session."""
    return lambda find: SessionDetector(find, order)


def request_detector(*, order: int = LAST) -> Callable[[_FindInRequest], RequestDetector]:
    """Registers a function that yields the findings of one request."""
    return lambda find: RequestDetector(find, order)


def code_detector(*, order: int = LAST) -> Callable[[_FindInSession], SessionDetector]:
    """Registers a session detector that reads the written code. That is slow, so bulk imports do it in a later pass."""
    return lambda find: SessionDetector(find, order, reads_code=True)


def run_detectors(context: DetectorContext, *, read_code: bool) -> list[Finding]:
    """Runs the session detectors, then the request detectors on each request, and then any code detectors."""
    session_detectors, request_detectors = _detectors()
    findings: list[Finding] = []
    for detector in session_detectors:
        if not detector.reads_code:
            findings += detector.find(context)
    for request in context.requests:
        for per_request in request_detectors:
            findings += per_request.find(context, request)
    for detector in session_detectors:
        if detector.reads_code and read_code:
            findings += detector.find(context)
    return findings


@cache
def _detectors() -> tuple[list[SessionDetector], list[RequestDetector]]:
    by_order = attrgetter("order")
    return sorted(declared(SessionDetector), key=by_order), sorted(declared(RequestDetector), key=by_order)
