"""Detects context pressure, and poor use of the prompt cache."""

from collections.abc import Iterator

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.detector import session_detector
from codeagent_eval.analysis.finding_kind import FindingKind, Params
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.session import StepKind
from codeagent_eval.core.text import formatting, provider_errors
from codeagent_eval.core.text.i18n import mark, tr, trn
from codeagent_eval.sources.registry import traits_of

LARGE_CONTEXT = 160_000
FEWEST_CALLS = 5
FEWEST_REUSABLE = 100_000
POOR_SHARE = 0.3
CACHE_LIFE_MS = 300_000


def _context_message(params: Params) -> str:
    if params["how"] == "large":
        return tr("The context grew to {tokens} tokens.", tokens=formatting.compact(int(params["tokens"])))
    return trn(
        "The context filled up in the middle of a request.",
        "The context filled up {n} times in the middle of a request.",
        int(params["count"]),
    )


def _cache_message(params: Params) -> str:
    return tr(
        "Of {tokens} tokens that were sent again, {percent}% came from the cache.",
        tokens=formatting.compact(int(params["tokens"])),
        percent=params["percent"],
    )


CONTEXT_PRESSURE = FindingKind(
    name="context_pressure",
    dimension=Dimension.PERFORMANCE,
    title=mark("Context pressure"),
    message=_context_message,
    suggestion=mark("Start a fresh session for each task, and keep long command output out of it."),
    advice=mark("Keep output short: filter long logs, and read only the parts of a file that you need."),
)
POOR_CACHE = FindingKind(
    name="poor_cache",
    dimension=Dimension.PERFORMANCE,
    title=mark("Poor cache use"),
    message=_cache_message,
    suggestion=mark(
        "Check that the provider or gateway has prompt caching on, and that the system prompt stays the same."
    ),
    advice=mark("Do not edit instruction files or switch models or tools in the middle of a session."),
)


@session_detector(order=50)
def find_wasted_tokens(context: DetectorContext) -> Iterator[Finding]:
    session = context.session
    has_cache = traits_of(session.agent).records_cache or any(record.tokens.cache_read for record in session.usage)
    largest = (0, 0)
    for request in context.requests:
        yield from _overflows(request)
        if request.spent:
            largest = max(largest, max((tokens.prompt, number) for number, tokens, _ in request.spent))
        if has_cache and len(request.spent) >= FEWEST_CALLS:
            yield from _cache_misses(request)
    if largest[0] >= LARGE_CONTEXT:
        yield CONTEXT_PRESSURE.finding(Severity.INFO, [largest[1]], tokens=largest[0], how="large")


def _overflows(request: UserRequest) -> Iterator[Finding]:
    """Reports a context that filled up in mid-request. A compaction is routine, so only an error costs points."""
    steps = []
    severity = Severity.INFO
    for number, step in request.numbered():
        if step.kind is StepKind.COMPACTION and request.first < number < request.last_reply:
            steps.append(number)
        elif step.kind is StepKind.ERROR and provider_errors.says(provider_errors.OVERFLOW, step.text):
            steps.append(number)
            severity = Severity.MINOR
    if steps:
        yield CONTEXT_PRESSURE.finding(severity, steps, count=len(steps), how="full")


def _cache_misses(request: UserRequest) -> Iterator[Finding]:
    """Reports a request whose model calls reused little of the call before, although that was recent."""
    reusable = 0
    reused = 0
    misses = []
    for (_, before, then), (number, tokens, now) in zip(request.spent, request.spent[1:], strict=False):
        if not (now and then) or now - then < CACHE_LIFE_MS:
            shared = min(before.prompt, tokens.prompt)
            reusable = reusable + shared
            reused = reused + min(shared, tokens.cache_read)
            if tokens.cache_read < POOR_SHARE * shared:
                misses.append(number)
    if reusable >= FEWEST_REUSABLE and reused < POOR_SHARE * reusable:
        yield POOR_CACHE.finding(Severity.MINOR, misses, tokens=reusable, percent=round(100 * reused / reusable))
