"""A row cut down for a report: both ends of each passage, and the lines that a finding is about."""

from collections.abc import Iterator, Sequence

from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.redaction import MASK
from codeagent_eval.core.text.cleaning import clip_middle
from codeagent_eval.core.text.i18n import trn
from codeagent_eval.transcript.outline import Item
from codeagent_eval.transcript.passages import Passage, passages
from codeagent_eval.transcript.quotes import QuoteBlock, Style

_END_LINES, _END_PASSAGES, _CHARACTERS = 6, 3, 2400
_SHORTEST_CLUE, _LONGEST_CLUE = 8, 40


def excerpt_of(item: Item, findings: Sequence[Finding]) -> list[QuoteBlock]:
    clues, found = set(_clues(findings)), passages(item)
    numbered = {line - 1 for each in findings if isinstance(line := each.params.get("line"), int)}
    kept = _ends(len(found), _END_PASSAGES) | _holding([each.text for each in found], clues)
    blocks = []
    for position, passage in enumerate(found):
        if position in kept:
            is_file = position == 0 and item.call is not None and item.call.content is not None
            blocks.append(_block(passage, clues, numbered if is_file else set()))
        elif position - 1 in kept:
            blocks.append(QuoteBlock(Style.CAPTION, "…"))
    return blocks


def _clues(findings: Sequence[Finding]) -> Iterator[str]:
    """The start of whatever a finding quotes."""
    for value in (value for each in findings for value in each.params.values() if isinstance(value, str)):
        clue = value.partition(MASK)[0].partition(" ↵ ")[0].strip("… ")[:_LONGEST_CLUE]
        if len(clue) >= _SHORTEST_CLUE:
            yield clue


def _block(passage: Passage, clues: set[str], meant: set[int]) -> QuoteBlock:
    lines = passage.text.split("\n")
    # Of a diff, it is the first and last changes that matter, and not the lines around them.
    telling = [at for at, sign in enumerate(passage.signs) if sign != " "] or range(len(lines))
    ends = {telling[at] for at in _ends(len(telling), _END_LINES)}
    near = {at + offset for at in meant | _holding(lines, clues) for offset in (-1, 0, 1)}
    kept = sorted({0, len(lines) - 1} | ends | {at for at in near if 0 <= at < len(lines)})
    shown: list[str] = []
    for before, at in zip([-1, *kept], kept, strict=False):
        if gap := at - before - 1:
            shown.append(lines[at - 1] if gap == 1 else trn("[… {n} line …]", "[… {n} lines …]", gap))
        shown.append(lines[at])
    if sum(map(len, shown)) > _CHARACTERS:
        shown = [clip_middle(line, max(_LONGEST_CLUE, _CHARACTERS // len(shown))) for line in shown]
    return QuoteBlock(Style.DIFF if passage.signs else passage.style, "\n".join(shown))


def _ends(total: int, count: int) -> set[int]:
    return {*range(min(count, total)), *range(max(0, total - count), total)}


def _holding(texts: list[str], clues: set[str]) -> set[int]:
    """The first that holds each clue."""
    firsts = (next((at for at, text in enumerate(texts) if clue in " ".join(text.split())), None) for clue in clues)
    return {at for at in firsts if at is not None}
