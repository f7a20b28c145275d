"""Context pressure, and poor use of the prompt cache."""

from collections.abc import Iterator

from codeagent_eval.analysis.context import DetectorContext, finding
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.session import StepKind
from codeagent_eval.core.text import provider_errors

LARGE_CONTEXT = 160_000
FEWEST_CALLS, FEWEST_REUSABLE, POOR_SHARE = 5, 100_000, 0.3
CACHE_LIFE_MS = 300_000
# In other logs a count of 0 may only mean that the cache is not recorded.
_ALWAYS_RECORD_CACHE = ("claude-code", "codex", "gemini", "opencode")


def strains(context: DetectorContext) -> Iterator[Finding]:
    session = context.session
    has_cache = session.agent in _ALWAYS_RECORD_CACHE or any(each.tokens.cache_read for each in session.usage)
    largest = (0, 0)
    for request in context.requests:
        yield from _overflows(request)
        if request.spent:
            largest = max(largest, max((tokens.prompt, number) for number, tokens, _ in request.spent))
        if has_cache and len(request.spent) >= FEWEST_CALLS:
            yield from _cache_misses(request)
    if largest[0] >= LARGE_CONTEXT:
        yield finding("context_pressure", Severity.INFO, [largest[1]], tokens=largest[0], how="large")


def _overflows(request: UserRequest) -> Iterator[Finding]:
    """A compaction between requests, or one that the user asked for, disturbs nothing."""
    steps = [
        number
        for number, step in request.numbered()
        if (step.kind is StepKind.COMPACTION and request.first < number < request.last_reply)
        or (step.kind is StepKind.ERROR and provider_errors.says(provider_errors.OVERFLOW, step.text))
    ]
    if steps:
        yield finding("context_pressure", Severity.MINOR, steps, count=len(steps), how="full")


def _cache_misses(request: UserRequest) -> Iterator[Finding]:
    """Each call could have reused the one before it, if that was recent."""
    reusable, reused, misses = 0, 0, []
    for (_, before, then), (number, tokens, now) in zip(request.spent, request.spent[1:], strict=False):
        if not (now and then) or now - then < CACHE_LIFE_MS:
            shared = min(before.prompt, tokens.prompt)
            reusable, reused = reusable + shared, reused + min(shared, tokens.cache_read)
            if tokens.cache_read < POOR_SHARE * shared:
                misses.append(number)
    if reusable >= FEWEST_REUSABLE and reused < POOR_SHARE * reusable:
        yield finding("poor_cache", Severity.MINOR, misses, tokens=reusable, percent=round(100 * reused / reusable))
