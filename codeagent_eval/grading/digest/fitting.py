"""Fits a session into a digest of a given size, by dividing the characters among its entries."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, takewhile
from operator import ge
from typing import NamedTuple

from msgspec import Struct

from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.grading.digest.entries import DigestEntry
from codeagent_eval.grading.digest.source import DigestSource

SMALLEST_BUDGET = 1000
_GAP = "[… {n} left out …]"
_GAP_COST = len(_GAP) + 6
_STEPS = "STEPS"
_FILES = "NET CODE CHANGE"
_PREVIEW_SIZE = 150
_EVIDENCE_SIZE = 320
# A few files that can be read are of more use than the ends of many.
_MIN_FILE_SIZE = 1300
_FILES_PREVIEWED = 6
# These shares of the budget go to the request, the ending, the last checks and the net change.
_SHARES = {
    None: (0.16, 0.14, 0.14, 0.22),
    Dimension.TASK: (0.28, 0.18, 0.14, 0.16),
    Dimension.CODE: (0.13, 0.07, 0.16, 0.50),
    Dimension.SECURITY: (0.09, 0.06, 0.06, 0.18),
    Dimension.DIALOG: (0.18, 0.20, 0.06, 0.06),
}


class DigestSize(NamedTuple):
    """Limits a digest, in characters."""

    total: int
    per_message: int


class Digest(Struct, frozen=True):
    """Holds the text that a judge is shown."""

    text: str
    steps: dict[int, str]
    """It maps the number of each step that is shown to the step's id."""
    requests: tuple[int, ...] = ()
    """These are the numbers of the requests whose prompt, last reply and next prompt are all shown."""


def digest(source: DigestSource, budget: DigestSize, concern: Dimension | None = None) -> Digest:
    """Returns one digest that fits the budget, and prefers the entries that matter most to the `concern`."""
    return _fitted(source, budget, concern, source.preferred(concern))


def shrinking_digests(source: DigestSource, budget: DigestSize, concern: Dimension | None = None) -> list[Digest]:
    """Returns the digest, and then ones of half the size in turn, for a model whose context overflows."""
    preferred = source.preferred(concern)
    digests = [_fitted(source, budget, concern, preferred)]
    while (total := len(digests[-1].text) // 2) >= SMALLEST_BUDGET * 0.9:
        digests.append(_fitted(source, DigestSize(total, min(budget.per_message, total // 4)), concern, preferred))
    return digests


def _fitted(
    source: DigestSource, budget: DigestSize, concern: Dimension | None, preferred: list[DigestEntry]
) -> Digest:
    facts = source.facts[: budget.total // 8]
    allocation = _Allocation(source, budget.total - len(facts) - len(_STEPS) - len(_FILES) - 2 * _GAP_COST - 4)
    evidence = source.serious_evidence()
    _allocate_essentials(allocation, source, budget, concern, evidence)
    _allocate_remainder(allocation, source, budget, evidence, preferred)

    parts = [facts, "\n".join([_STEPS, *allocation.lines(source.timeline)])]
    if source.files:
        parts.append("\n".join([_FILES, *allocation.lines(source.files)]))
    shown = sorted({number for entry in allocation.sizes for number in entry.steps})
    ids = {number: source.step_id(number) for number in shown}
    return Digest("\n\n".join(filter(None, parts)), ids, source.requests_among(ids.keys()))


def _allocate_essentials(
    allocation: "_Allocation",
    source: DigestSource,
    budget: DigestSize,
    concern: Dimension | None,
    evidence: list[DigestEntry],
) -> None:
    """Gives space to the request, the ending, the last checks, the evidence and the changed files."""
    per_message = budget.per_message
    # Each first gets a short preview, so that a long one cannot push another out.
    allocation.grant(
        [*source.request[:1], *source.ending[:1], *source.request, *source.ending], min(_PREVIEW_SIZE, per_message)
    )
    allocation.grant(source.last_checks + source.files[:1], _PREVIEW_SIZE)
    allocation.grant(evidence, _EVIDENCE_SIZE, allocation.left * 3 // 5)

    groups = (
        (source.request, 2 * _PREVIEW_SIZE, per_message),
        (source.ending, 2 * _PREVIEW_SIZE, per_message),
        (source.last_checks, 2 * _PREVIEW_SIZE, per_message),
        (source.files, _MIN_FILE_SIZE, budget.total),
    )
    for (entries, shortest, longest), share in zip(groups, _SHARES[concern], strict=True):
        allowance = min(allocation.left, round(share * budget.total))
        allocation.share(list(dict.fromkeys(entries)), allowance, shortest, longest)


def _allocate_remainder(
    allocation: "_Allocation",
    source: DigestSource,
    budget: DigestSize,
    evidence: list[DigestEntry],
    preferred: list[DigestEntry],
) -> None:
    """Spends what is left, first on more entries and then on making them longer."""
    per_message = budget.per_message
    allocation.grant(evidence[:6], per_message // 2, allocation.left // 2)
    allocation.grant(source.requests, per_message // 3, allocation.left // 3)
    allocation.grant(preferred, per_message // 4, allocation.left * 4 // 5)
    allocation.grant(source.files[:_FILES_PREVIEWED] + source.rest, _PREVIEW_SIZE * 3 // 2)
    for size in (per_message // 4, per_message):
        allocation.grant(
            [*source.request, *source.ending, *source.last_checks, *evidence, *preferred, *source.rest], size
        )
    allocation.grant(source.files, budget.total)


class _Allocation:
    """Tracks how many characters each entry has been given, and how many are left."""

    def __init__(self, source: DigestSource, room: int) -> None:
        self.left = room
        self.sizes: dict[DigestEntry, int] = {}
        self._neighbours: dict[DigestEntry, list[DigestEntry]] = {}
        for entries in (source.timeline, source.files):
            for position, entry in enumerate(entries):
                self._neighbours[entry] = (
                    entries[max(0, position - 1) : position] + entries[position + 1 : position + 2]
                )

    def grant(self, entries: Sequence[DigestEntry], max_size: int, allowance: int | None = None) -> None:
        """Lets each entry in turn grow to `max_size`, until the `allowance` is spent."""
        floor = 0 if allowance is None else self.left - allowance
        for entry in entries:
            overhead = 0 if entry in self.sizes else self._overhead(entry)
            current = self.sizes.get(entry, 0)
            affordable = current + self.left - floor - overhead
            if self.left <= floor or (not current and affordable < min(max_size, _PREVIEW_SIZE)):
                continue
            # A long path or name leaves no room for the text.
            size = min(max(max_size, len(entry.head) + _PREVIEW_SIZE // 2), affordable, entry.length())
            if size > current:
                self.sizes[entry] = size
                self.left -= size - current + overhead

    def share(self, entries: Sequence[DigestEntry], allowance: int, min_size: int, max_size: int) -> None:
        """Divides the allowance evenly among as many entries as can each get `min_size`.

        What a short entry does not need goes to the others.
        """
        needs = accumulate(min(min_size, entry.length()) for entry in entries)
        count = sum(1 for _ in takewhile(partial(ge, allowance), needs))
        chosen = sorted(entries[: max(1, count)], key=DigestEntry.length)
        for position, entry in enumerate(chosen):
            self.grant([entry], max(_PREVIEW_SIZE, min(max_size, allowance // (len(chosen) - position))))
            allowance -= self.sizes.get(entry, 0)

    def lines(self, entries: Sequence[DigestEntry]) -> Iterator[str]:
        """Yields the text of the entries that were given space, with a marker for each gap."""
        skipped = 0
        for entry in entries:
            if entry not in self.sizes:
                skipped += 1
                continue
            if skipped:
                yield _GAP.format(n=skipped)
            yield entry.written(self.sizes[entry])
            skipped = 0
        if skipped:
            yield _GAP.format(n=skipped)

    def _overhead(self, entry: DigestEntry) -> int:
        """Returns the cost of adding an entry: its line break, and the gap marker that it adds or removes."""
        return 1 + _GAP_COST * (sum(neighbour not in self.sizes for neighbour in self._neighbours[entry]) - 1)
