"""Shortens a row for a report, keeping both ends of each passage and the lines that a finding is about."""

from collections.abc import Iterator, Sequence

from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.redaction import MASK
from codeagent_eval.core.text.cleaning import clip_middle
from codeagent_eval.core.text.i18n import trn
from codeagent_eval.transcript.outline import Item
from codeagent_eval.transcript.passages import Passage, passages
from codeagent_eval.transcript.quotes import QuoteBlock, Style

_END_LINES = 6
_END_PASSAGES = 3
_CHARACTERS = 2400
_SHORTEST_SNIPPET = 8
_LONGEST_SNIPPET = 40


def excerpt_of(item: Item, findings: Sequence[Finding]) -> list[QuoteBlock]:
    snippets = set(_snippets(findings))
    found = passages(item)
    numbered = {line - 1 for finding in findings if isinstance(line := finding.params.get("line"), int)}
    kept = _ends(len(found), _END_PASSAGES) | _first_matches([passage.text for passage in found], snippets)
    blocks = []
    for position, passage in enumerate(found):
        if position in kept:
            is_file = position == 0 and item.call is not None and item.call.content is not None
            blocks.append(_block(passage, snippets, numbered if is_file else set()))
        elif position - 1 in kept:
            blocks.append(QuoteBlock(Style.CAPTION, "…"))
    return blocks


def _snippets(findings: Sequence[Finding]) -> Iterator[str]:
    """Yields the start of each text that a finding quotes."""
    for value in (value for finding in findings for value in finding.params.values() if isinstance(value, str)):
        snippet = value.partition(MASK)[0].partition(" ↵ ")[0].strip("… ")[:_LONGEST_SNIPPET]
        if len(snippet) >= _SHORTEST_SNIPPET:
            yield snippet


def _block(passage: Passage, snippets: set[str], cited_lines: set[int]) -> QuoteBlock:
    lines = passage.text.split("\n")
    # Of a diff, it is the first and last changes that matter, and not the lines around them.
    changed = [at for at, sign in enumerate(passage.signs) if sign != " "] or range(len(lines))
    ends = {changed[at] for at in _ends(len(changed), _END_LINES)}
    near = {at + offset for at in cited_lines | _first_matches(lines, snippets) for offset in (-1, 0, 1)}
    kept = sorted({0, len(lines) - 1} | ends | {at for at in near if 0 <= at < len(lines)})
    shown: list[str] = []
    for before, at in zip([-1, *kept], kept, strict=False):
        if gap := at - before - 1:
            shown.append(lines[at - 1] if gap == 1 else trn("[… {n} line …]", "[… {n} lines …]", gap))
        shown.append(lines[at])
    if sum(map(len, shown)) > _CHARACTERS:
        shown = [clip_middle(line, max(_LONGEST_SNIPPET, _CHARACTERS // len(shown))) for line in shown]
    return QuoteBlock(Style.DIFF if passage.signs else passage.style, "\n".join(shown))


def _ends(total: int, count: int) -> set[int]:
    return {*range(min(count, total)), *range(max(0, total - count), total)}


def _first_matches(texts: list[str], snippets: set[str]) -> set[int]:
    """Returns the position of the first text that holds each of the snippets."""
    firsts = (
        next((at for at, text in enumerate(texts) if snippet in " ".join(text.split())), None) for snippet in snippets
    )
    return {at for at in firsts if at is not None}
