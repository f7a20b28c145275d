"""Prepares the task and the candidates for the judge: redacted, without names, and with one size limit for all."""

import hashlib
from bisect import bisect
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

from msgspec import Struct

from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.analysis.session_analysis import analyse
from codeagent_eval.core.config.settings import Depth
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.text.cleaning import clip_middle
from codeagent_eval.grading.digest import DigestSize, DigestSource, digest
from codeagent_eval.grading.digest.fitting import SMALLEST_BUDGET
from codeagent_eval.grading.judge_input import SINGLE_BUDGET, THOROUGH_BUDGET

LETTERS = "ABCDEF"
_MIN_CONTEXT_LINES = 2
_SHARED = "[… lines that every candidate has …]"


class CandidateTexts(Struct, frozen=True):
    """Holds the task and the candidates at one size. Its lists are indexed by candidate."""

    task: str
    texts: list[str]
    clipped: list[bool]

    @property
    def longest(self) -> int:
        return max(map(len, (self.task, *self.texts)))

    def written(self, order: Sequence[int]) -> str:
        """Returns the text that the judge is sent, with the candidates in this order."""
        # No text can hold its own hash, so none can forge a heading and speak for another candidate.
        code = hashlib.sha256(repr((self.task, sorted(self.texts))).encode()).hexdigest()[:12]
        parts = {"TASK": self.task} | {f"CANDIDATE [{LETTERS[at]}]": self.texts[n] for at, n in enumerate(order)}
        return "\n\n".join(f"=== {heading} {code}\n{text}" for heading, text in parts.items())


def shrinking_texts(task: str, candidates: Sequence[str | Session], depth: Depth) -> list[CandidateTexts]:
    """Returns the texts at full size, and then at half the size in turn, for a model whose context overflows."""
    scrubber = Scrubber(*(candidate for candidate in candidates if isinstance(candidate, Session)))
    task = scrubber.text(task)
    sources = [
        scrubber.text(candidate) if isinstance(candidate, str) else _digest_source(candidate, scrubber)
        for candidate in candidates
    ]
    size = THOROUGH_BUDGET.total // len(sources) if depth is Depth.THOROUGH else SINGLE_BUDGET.total
    versions = [_fitted(task, sources, size)]
    while (size := min(size, versions[-1].longest) // 2) >= SMALLEST_BUDGET:
        versions.append(_fitted(task, sources, size))
    return versions


def preview(session: Session) -> str:
    """Returns a session's text as the judge would be shown it."""
    return _fitted("", [_digest_source(session, Scrubber(session))], SINGLE_BUDGET.total).texts[0]


def _digest_source(session: Session, scrubber: Scrubber) -> DigestSource:
    return DigestSource(analyse(session, Conditions()), scrubber)


def _fitted(task: str, sources: Sequence[str | DigestSource], size: int) -> CandidateTexts:
    budget = DigestSize(size, size * SINGLE_BUDGET.per_message // SINGLE_BUDGET.total)
    texts = [source for source in sources if isinstance(source, str)]
    shared = set.intersection(*(set(text.split("\n")) for text in texts)) if len(texts) > 1 else set()

    def fit(source: str | DigestSource) -> str:
        if not isinstance(source, str):
            return digest(source, budget).text
        # Cutting versions of one file in the middle could leave the judge nothing to tell them apart by.
        return clip_middle(_around_differences(source, shared, size), size)

    return CandidateTexts(
        task=clip_middle(task, size),
        texts=list(map(fit, sources)),
        clipped=[isinstance(source, str) and len(source) > size for source in sources],
    )


def _around_differences(text: str, shared: set[str], size: int) -> str:
    """Shortens a text by dropping lines that every candidate has, starting with those furthest from its own lines."""
    if len(text) <= size:
        return text
    lines = text.split("\n")
    own = [n for n, line in enumerate(lines) if line not in shared]
    if not own:
        return text
    distances = [
        min(abs(n - at) for at in own[max(0, bisect(own, n) - 1) : bisect(own, n) + 1]) for n in range(len(lines))
    ]
    context_lines = max(distances)
    while len(text) > size and context_lines > _MIN_CONTEXT_LINES:
        context_lines = context_lines * 3 // 4
        runs = groupby(zip(lines, [distance <= context_lines for distance in distances], strict=True), itemgetter(1))
        text = "\n".join("\n".join(line for line, _ in run) if is_near else _SHARED for is_near, run in runs)
    return text
