"""Divides the requests that one digest cannot hold among further digests."""

from collections.abc import Sequence

from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.grading.digest.fitting import Digest, DigestSize, needed_to_read, shrinking_digests
from codeagent_eval.grading.digest.request_entries import RequestEntries
from codeagent_eval.grading.digest.selection import Selection
from codeagent_eval.grading.digest.source import DigestSource

MAX_PARTS = 20
# The conversation takes the first of these shares that keeps within the limit. The rest is for checks and the diff.
_CONVERSATION_SHARES = (0.65, 0.85)


def further_parts(
    source: DigestSource, main: Digest, budget: DigestSize, concern: Dimension | None
) -> list[list[Digest]]:
    """Returns digests, each at shrinking sizes, that cover in order the requests that `main` does not.

    If more than `MAX_PARTS` would be needed, the earliest requests are in none.
    """
    covered = set(main.requests)
    missing = [request for request in source.requests if request.position + 1 not in covered]
    for share in _CONVERSATION_SHARES:
        groups = _groups(source, missing, budget, round(share * budget.total))
        if len(groups) <= MAX_PARTS:
            break
    return [shrinking_digests(source, budget, concern, group) for group in groups[-MAX_PARTS:]]


def _groups(
    source: DigestSource, requests: Sequence[RequestEntries], budget: DigestSize, room: int
) -> list[list[RequestEntries]]:
    """Packs the requests from the end into groups that fit the room. It stops at one group over the limit."""
    groups: list[list[RequestEntries]] = []
    selection = None
    for request in reversed(requests):
        wanted = needed_to_read(source, request, budget)
        if selection is None or not selection.take(wanted):
            if len(groups) > MAX_PARTS:
                break
            selection = Selection(source, (), "", room)
            selection.take(wanted)
            groups.append([])
        groups[-1].append(request)
    return [group[::-1] for group in reversed(groups)]
