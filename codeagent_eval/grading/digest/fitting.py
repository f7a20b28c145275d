"""Shares a budget out among a story's entries."""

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
_STEPS, _FILES = "STEPS", "NET CODE CHANGE"
_GLIMPSE, _EVIDENCE = 150, 320
_OF_A_FILE, _FILES_GLIMPSED = 1300, 6  # a few files that can be read tell more than the ends of many
# The shares of the budget that go to the request, the ending, the last checks and the net change.
_SHARES = {
    None: (0.16, 0.14, 0.14, 0.22),
    Dimension.TASK: (0.28, 0.18, 0.14, 0.16),
    Dimension.CODE: (0.13, 0.07, 0.16, 0.50),
    Dimension.SECURITY: (0.09, 0.06, 0.06, 0.18),
    Dimension.DIALOG: (0.18, 0.20, 0.06, 0.06),
}


class DigestSize(NamedTuple):
    """In characters."""

    total: int
    per_message: int


class Digest(Struct, frozen=True):
    text: str
    steps: dict[int, str]
    """The id of each step that it shows, by number."""


def digest(story: DigestSource, budget: DigestSize, concern: Dimension | None = None) -> Digest:
    return _fitted(story, budget, concern, story.favoured(concern))


def ladder(story: DigestSource, budget: DigestSize, concern: Dimension | None = None) -> list[Digest]:
    """The digest, then ones of half the size in turn, for a model whose context overflows."""
    favoured = story.favoured(concern)
    digests = [_fitted(story, budget, concern, favoured)]
    while (total := len(digests[-1].text) // 2) >= SMALLEST_BUDGET * 0.9:
        digests.append(_fitted(story, DigestSize(total, min(budget.per_message, total // 4)), concern, favoured))
    return digests


def _fitted(story: DigestSource, budget: DigestSize, concern: Dimension | None, favoured: list[DigestEntry]) -> Digest:
    facts = story.facts[: budget.total // 8]
    page = _Page(story, budget.total - len(facts) - len(_STEPS) - len(_FILES) - 2 * _GAP_COST - 4)
    cores = [list(dict.fromkeys(each)) for each in (story.request, story.ending, story.last_checks, story.files)]
    evidence, most = story.grave_evidence(), budget.per_message
    # First a glimpse of all that must be there, so that a long one cannot push another out.
    page.grant([*story.request[:1], *story.ending[:1], *story.request, *story.ending], min(_GLIMPSE, most))
    page.grant(story.last_checks + story.files[:1], _GLIMPSE)
    page.grant(evidence, _EVIDENCE, page.left * 3 // 5)
    for entries, share in zip(cores, _SHARES[concern], strict=True):
        least, longest = (_OF_A_FILE, budget.total) if entries is cores[3] else (2 * _GLIMPSE, most)
        page.share(entries, min(page.left, round(share * budget.total)), least, longest)
    page.grant(evidence[:6], most // 2, page.left // 2)
    page.grant(story.requests, most // 3, page.left // 3)
    page.grant(favoured, most // 4, page.left * 4 // 5)
    page.grant(story.files[:_FILES_GLIMPSED] + story.rest, _GLIMPSE * 3 // 2)
    for room in (most // 4, most):
        page.grant([*story.request, *story.ending, *story.last_checks, *evidence, *favoured, *story.rest], room)
    page.grant(story.files, budget.total)
    parts = [facts, "\n".join([_STEPS, *page.lines(story.timeline)])]
    parts += ["\n".join([_FILES, *page.lines(story.files)])] if story.files else []
    shown = sorted({number for entry in page.sizes for number in entry.steps})
    return Digest("\n\n".join(filter(None, parts)), {number: story.step_id(number) for number in shown})


class _Page:
    def __init__(self, story: DigestSource, room: int) -> None:
        self.left = room
        self.sizes: dict[DigestEntry, int] = {}
        self._beside: dict[DigestEntry, list[DigestEntry]] = {}
        for entries in (story.timeline, story.files):
            for position, entry in enumerate(entries):
                self._beside[entry] = entries[max(0, position - 1) : position] + entries[position + 1 : position + 2]

    def grant(self, entries: Sequence[DigestEntry], room: int, allowance: int | None = None) -> None:
        """Lets each in turn grow to `room`, until the `allowance` is spent."""
        floor = 0 if allowance is None else self.left - allowance
        for entry in entries:
            overhead = 0 if entry in self.sizes else self._overhead(entry)
            has = self.sizes.get(entry, 0)
            affordable = has + self.left - floor - overhead
            if self.left <= floor or (not has and affordable < min(room, _GLIMPSE)):
                continue
            # A long path or name leaves no room for the text.
            size = min(max(room, len(entry.head) + _GLIMPSE // 2), affordable, entry.length())
            if size > has:
                self.sizes[entry] = size
                self.left -= size - has + overhead

    def share(self, entries: Sequence[DigestEntry], allowance: int, least: int, most: int) -> None:
        """Evenly among as many as can each have the `least`. What a short one does not need goes to the others."""
        needs = accumulate(min(least, each.length()) for each in entries)
        count = sum(1 for _ in takewhile(partial(ge, allowance), needs))
        chosen = sorted(entries[: max(1, count)], key=DigestEntry.length)
        for position, entry in enumerate(chosen):
            self.grant([entry], max(_GLIMPSE, min(most, allowance // (len(chosen) - position))))
            allowance -= self.sizes.get(entry, 0)

    def lines(self, entries: Sequence[DigestEntry]) -> Iterator[str]:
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
        """An entry splits a gap in two, shortens one, or closes one."""
        return 1 + _GAP_COST * (sum(each not in self.sizes for each in self._beside[entry]) - 1)
