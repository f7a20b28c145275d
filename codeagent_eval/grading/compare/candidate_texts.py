"""The task and the candidates as the judge is shown them: redacted, nameless, and each in the same room."""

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
_LEAST_REACH = 2
_SHARED = "[… lines that every candidate has …]"


class CandidateTexts(Struct, frozen=True):
    """Its lists go by candidate."""

    task: str
    texts: list[str]
    clipped: list[bool]

    @property
    def longest(self) -> int:
        return max(map(len, (self.task, *self.texts)))

    def written(self, order: Sequence[int]) -> str:
        # No text can hold its own hash, so none can forge a heading and speak for another candidate.
        code = hashlib.sha256(repr((self.task, sorted(self.texts))).encode()).hexdigest()[:12]
        parts = {"TASK": self.task} | {f"CANDIDATE [{LETTERS[at]}]": self.texts[n] for at, n in enumerate(order)}
        return "\n\n".join(f"=== {heading} {code}\n{text}" for heading, text in parts.items())


def shrinking_exhibits(task: str, candidates: Sequence[str | Session], depth: Depth) -> list[CandidateTexts]:
    """At full size, then in half the room in turn, for a model whose context overflows."""
    scrubber = Scrubber(*(each for each in candidates if isinstance(each, Session)))
    task = scrubber.text(task)
    sources = [scrubber.text(each) if isinstance(each, str) else _story(each, scrubber) for each in candidates]
    room = THOROUGH_BUDGET.total // len(sources) if depth is Depth.THOROUGH else SINGLE_BUDGET.total
    ladder = [_fitted(task, sources, room)]
    while (room := min(room, ladder[-1].longest) // 2) >= SMALLEST_BUDGET:
        ladder.append(_fitted(task, sources, room))
    return ladder


def preview(session: Session) -> str:
    return _fitted("", [_story(session, Scrubber(session))], SINGLE_BUDGET.total).texts[0]


def _story(session: Session, scrubber: Scrubber) -> DigestSource:
    return DigestSource(analyse(session, Conditions()), scrubber)


def _fitted(task: str, sources: Sequence[str | DigestSource], room: int) -> CandidateTexts:
    budget = DigestSize(room, room * SINGLE_BUDGET.per_message // SINGLE_BUDGET.total)
    texts = [each for each in sources if isinstance(each, str)]
    shared = set.intersection(*(set(each.split("\n")) for each in texts)) if len(texts) > 1 else set()
    is_tight = any(len(each) > room for each in texts)
    # Cutting versions of one file in the middle could leave the judge nothing to tell them apart by.
    kept = [_around_differences(each, shared, room) if isinstance(each, str) and is_tight else each for each in sources]
    return CandidateTexts(
        task=clip_middle(task, room),
        texts=[clip_middle(each, room) if isinstance(each, str) else digest(each, budget).text for each in kept],
        clipped=[isinstance(each, str) and len(each) > room for each in sources],
    )


def _around_differences(text: str, shared: set[str], room: int) -> str:
    """Without the lines that every candidate has, but for as many as fit around those that are its own."""
    lines = text.split("\n")
    own = [n for n, line in enumerate(lines) if line not in shared]
    if len(text) <= room or not own:
        return text
    distances = [
        min(abs(n - at) for at in own[max(0, bisect(own, n) - 1) : bisect(own, n) + 1]) for n in range(len(lines))
    ]
    reach = max(distances)
    while len(text) > room and reach > _LEAST_REACH:
        reach = reach * 3 // 4
        runs = groupby(zip(lines, [each <= reach for each in distances], strict=True), itemgetter(1))
        text = "\n".join("\n".join(line for line, _ in run) if is_near else _SHARED for is_near, run in runs)
    return text
