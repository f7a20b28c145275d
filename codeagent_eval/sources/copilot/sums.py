"""Finds what the sums that Copilot CLI logs at shutdown add to the requests that are already known.

A sum carries on from the previous shutdown, or from the parent of a fork. But a rewind, a crash and some compactions
restart it, and it usually leaves out compactions and side jobs. So it covers only the latest requests, as many as it
counts.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import structs

from codeagent_eval.core.model.session import Tokens
from codeagent_eval.sources.copilot.records import ModelSum
from codeagent_eval.sources.copilot.requests import Request, time_of
from codeagent_eval.sources.requests import even_shares
from codeagent_eval.sources.values import count


class Shutdown(NamedTuple):
    id: str
    at: int
    sums: dict[str, ModelSum]
    is_copied: bool


class _Sum(NamedTuple):
    requests: int
    tokens: Tokens


class Remainder(NamedTuple):
    """Holds the tokens that only the sums record, and the ids of the requests that they account for."""

    shares: list[Request]
    covered: set[str]


def apply_sums(requests: Sequence[Request], shutdowns: Sequence[Shutdown]) -> Remainder:
    """Returns what the sums add. If that belongs to a single request, the request is completed instead."""
    remainder = Remainder([], set())
    shutdowns = sorted(shutdowns, key=lambda shutdown: shutdown.at)
    runs: dict[int, list[Request]] = defaultdict(list)
    for request in sorted(requests, key=time_of):
        runs[bisect_left(shutdowns, time_of(request), key=lambda shutdown: shutdown.at)].append(request)
    previous: dict[str, _Sum] = {}
    for index, shutdown in enumerate(shutdowns):
        for model, logged in shutdown.sums.items():
            total = _Sum(count(logged.requests.count), logged.usage.tokens)
            run = _of_model(runs[index], model, shutdown)
            added = _added_by_run(total, previous.get(model), run)
            previous[model] = total
            if not shutdown.is_copied:
                _apply(added, run, model, shutdown, remainder)
    return remainder


def _of_model(run: list[Request], model: str, shutdown: Shutdown) -> list[Request]:
    """Returns a model's requests. With one sum, those under another name are its too, if none has its name."""
    named = [request for request in run if request.model == model]
    return named if named or len(shutdown.sums) > 1 else run


def _added_by_run(total: _Sum, previous: _Sum | None, run: list[Request]) -> _Sum:
    """Returns what a sum has gained since the previous shutdown, which is all of it if it was restarted."""
    if previous is None:
        return total
    gain = _Sum(total.requests - previous.requests, _beyond(total.tokens, previous.tokens))
    has_fallen = gain.requests < 0 or _beyond(previous.tokens, total.tokens).total > 0
    latest = _latest(run, total)
    is_this_run_alone = len(latest) == total.requests and _output(latest) in (0, total.tokens.output)
    return total if has_fallen or (latest and is_this_run_alone) else gain


def _latest(run: list[Request], added: _Sum) -> list[Request]:
    """Returns the requests that a sum covers. Their number and output show whether it has more than replies."""
    if not added.requests:
        return run if added.tokens.total else []
    replies = [request for request in run if not (request.is_compaction or request.is_side_job)][-added.requests :]
    of_any_kind = run[-added.requests :]
    if _output(replies) == added.tokens.output:
        return replies
    is_counted = len(of_any_kind) > len(replies) or _output(of_any_kind) == added.tokens.output
    return of_any_kind if is_counted else replies


def _apply(added: _Sum, run: list[Request], model: str, shutdown: Shutdown, remainder: Remainder) -> None:
    covered = _latest(run, added)
    partial = [request for request in covered if not request.is_complete]
    has_unlogged = added.requests > len(covered)
    if not (partial or has_unlogged) or any(request.is_copied for request in partial):
        return
    rest = _beyond(added.tokens, Tokens.sum(request.tokens for request in covered))
    for request in partial:
        request.model = model
    if len(partial) == 1 and not has_unlogged:
        partial[0].tokens = Tokens.sum([partial[0].tokens, rest])
        return
    if rest.prompt:
        remainder.covered.update(request.id for request in partial)
    at = covered[-1].at if covered else shutdown.at
    for number, share in enumerate(even_shares(rest)):
        remainder.shares.append(Request(id=f"{shutdown.id}/{model}/{number}", at=at, model=model, tokens=share))


def _beyond(whole: Tokens, part: Tokens) -> Tokens:
    pairs = zip(structs.astuple(whole), structs.astuple(part), strict=True)
    return Tokens(*(max(0, more - less) for more, less in pairs))


def _output(requests: Sequence[Request]) -> int:
    return sum(request.tokens.output for request in requests)
