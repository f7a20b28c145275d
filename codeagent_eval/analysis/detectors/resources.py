"""Detects context pressure, context that was paid for needlessly, and poor use of the prompt cache."""

from collections.abc import Iterator

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.context_waste import CACHE_LIFE_MS, stretches_of
from codeagent_eval.analysis.detector import session_detector
from codeagent_eval.analysis.finding_kind import FindingKind, Params
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.session import StepKind, Tokens
from codeagent_eval.core.text import formatting, provider_errors
from codeagent_eval.core.text.i18n import mark, tr, trn
from codeagent_eval.sources.registry import traits_of

LARGE_CONTEXT = 160_000
FEWEST_CALLS = 5
FEWEST_REUSABLE = 100_000
POOR_SHARE = 0.3
# Detectors know no prices, so tokens are weighed by what they usually cost beside one of input.
_READ_WEIGHT = 0.1
_OUTPUT_WEIGHT = 5
_LEAST_WASTE = 500_000
_LEAST_WASTED_SHARE = 0.1
_POINTS_PER_PERCENT = 2.5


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


def _waste_message(params: Params) -> str:
    values = {"percent": params["percent"], "tokens": formatting.compact(int(params["tokens"]))}
    if params["how"] == "carried":
        return tr(
            "About {percent}% of the spend was needless, mostly from sending finished work again and again. "
            "The context reached {tokens} tokens.",
            **values,
        )
    return tr(
        "About {percent}% of the spend was needless, mostly from caching the conversation again after pauses. "
        "The context reached {tokens} tokens.",
        **values,
    )


CONTEXT_PRESSURE = FindingKind(
    name="context_pressure",
    dimension=Dimension.PERFORMANCE,
    title=mark("Context pressure"),
    message=_context_message,
    suggestion=mark("Start a fresh session for each task, and keep long command output out of it."),
)
POOR_CACHE = FindingKind(
    name="poor_cache",
    dimension=Dimension.PERFORMANCE,
    title=mark("Poor cache use"),
    message=_cache_message,
    suggestion=mark(
        "Check that the provider or gateway has prompt caching on, and that the system prompt stays the same."
    ),
)
WASTED_CONTEXT = FindingKind(
    name="wasted_context",
    dimension=Dimension.PERFORMANCE,
    title=mark("Context paid for again"),
    message=_waste_message,
    suggestion=mark("Compact a long conversation, or start a fresh one, once its work is done and before a break."),
)


@session_detector(order=51)
def find_wasted_context(context: DetectorContext) -> Iterator[Finding]:
    """Reports a session that spent a real part of its money on finished work, or on a cache that had expired."""
    largest, _ = context.shared(_largest_context)
    if largest < LARGE_CONTEXT:
        return
    carried = 0.0
    rewritten = 0.0
    steps = []
    for stretch in context.shared(stretches_of):
        carried += _READ_WEIGHT * sum(part.tokens * (len(stretch.calls) - part.first) for part in stretch.carried)
        rewritten += (1 - _READ_WEIGHT) * sum(rewrite.tokens for rewrite in stretch.rewrites)
        steps += [part.prompt_step for part in stretch.carried] + [rewrite.call.step for rewrite in stretch.rewrites]
    wasted = carried + rewritten
    share = wasted / _weight(Tokens.sum(record.tokens for record in context.session.usage))
    if wasted >= _LEAST_WASTE and share >= _LEAST_WASTED_SHARE:
        percent = min(100, round(100 * share))
        cost = min(100, _POINTS_PER_PERCENT * percent)
        how = "carried" if carried >= rewritten else "expired"
        yield WASTED_CONTEXT.finding(Severity.MINOR, sorted(steps), cost, percent=percent, tokens=largest, how=how)


def _weight(tokens: Tokens) -> float:
    return tokens.input + tokens.cache_write + _READ_WEIGHT * tokens.cache_read + _OUTPUT_WEIGHT * tokens.output


@session_detector(order=50)
def find_wasted_tokens(context: DetectorContext) -> Iterator[Finding]:
    session = context.session
    has_cache = traits_of(session.agent).records_cache or any(record.tokens.cache_read for record in session.usage)
    for request in context.requests:
        yield from _overflows(request)
        if has_cache and len(request.spent) >= FEWEST_CALLS:
            yield from _cache_misses(request)
    largest, step = context.shared(_largest_context)
    if largest >= LARGE_CONTEXT:
        yield CONTEXT_PRESSURE.finding(Severity.INFO, [step], tokens=largest, how="large")


def _largest_context(context: DetectorContext) -> tuple[int, int]:
    """Returns the tokens of the main agent's largest prompt, and its step."""
    sizes = [(tokens.prompt, number) for request in context.requests for number, tokens, _ in request.spent]
    return max(sizes, default=(0, 0))


def _overflows(request: UserRequest) -> Iterator[Finding]:
    """Reports a context that filled up in mid-request. A compaction is routine, so only an error costs points."""
    steps = []
    severity = Severity.INFO
    for number, step in request.other_steps:
        if step.kind is StepKind.COMPACTION and request.first < number < request.last_reply:
            steps.append(number)
        elif step.kind is StepKind.ERROR and provider_errors.says(provider_errors.OVERFLOW, step.text):
            steps.append(number)
            severity = Severity.MINOR
    if steps:
        yield CONTEXT_PRESSURE.finding(severity, steps, count=len(steps), how="full")


def _cache_misses(request: UserRequest) -> Iterator[Finding]:
    """Reports a request whose model calls reused little of the call before, although that was recent."""
    if all(tokens.cache_read >= tokens.input + tokens.cache_write for _, tokens, _ in request.spent[1:]):
        return  # Each call took at least half of its prompt from the cache.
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
