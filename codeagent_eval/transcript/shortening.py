"""Chooses which lines of a long row are shown. A match that the user has gone to is always among them."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import structs

from codeagent_eval.core.text.cleaning import clip_middle
from codeagent_eval.core.text.i18n import trn
from codeagent_eval.transcript.passages import Passage, caption

_CHARACTERS_PER_LINE = 100
_MOST_CHARACTERS = 120_000
_AROUND_MATCH = 6
_BEFORE_MATCH = 200
_GAP = "[…] "


class Place(NamedTuple):
    """Says where a match is among a row's passages."""

    passage: int
    line: int
    column: int
    length: int


class Part(NamedTuple):
    """Holds the lines of a passage that are shown together."""

    passage: Passage
    whole: Passage
    match: Place | None = None
    """Its line and column count within this part."""


def opening(found: Sequence[Passage], limit: int) -> list[Part] | None:
    """Returns about the first `limit` lines of a message, or `None` if the whole is not much longer."""
    if sum(_height(line) for passage in found for line in passage.lines) <= limit * 3 // 2:
        return None
    parts: list[Part] = []
    room = limit
    for passage in found:
        count = 0
        while count < len(passage.lines) and room > 0:
            room -= _height(passage.lines[count])
            count += 1
        if count and passage.shape.columns:  # A short table is not cut.
            count = min(limit, len(passage.lines))
        if count:
            parts.append(_part(passage, range(count), limit, None))
    if len(parts) > 1 and parts[-1].passage.shape.heading_level:
        parts.pop()
    return None if [part.passage for part in parts] == list(found) else parts


def shortened(found: Sequence[Passage], limit: int, match: Place | None = None) -> tuple[list[Part], bool]:
    """Cuts each passage to `limit` lines, and all of them to twice that. It also says whether anything was left out."""
    kept: list[Part] = []
    room = 2 * limit
    is_cut = False
    ellipsis = _note("…")
    for position, passage in enumerate(found):
        own_match = match if match and match.passage == position else None
        # The last two stay whatever came before: they are a call's output, or a reply's conclusion.
        if room <= 0 and position < len(found) - 2 and not own_match:
            if kept[-1] is not ellipsis:
                kept.append(ellipsis)
            is_cut = True
            continue
        parts = _both_ends(passage, limit, own_match)
        kept += parts
        room -= min(limit, len(passage.lines))
        is_cut |= [part.passage for part in parts] != [passage]
    return kept, is_cut


def _both_ends(passage: Passage, limit: int, match: Place | None) -> list[Part]:
    """Shortens a passage by cutting its middle, because errors and conclusions come last."""
    half = limit // 2
    total = len(passage.lines)
    if total <= limit + 2:
        return [_part(passage, range(total), limit, match)]
    spans = [range(half), range(total - half, total)]
    if match:
        spans.append(range(max(0, match.line - _AROUND_MATCH), min(total, match.line + _AROUND_MATCH + 1)))
    parts = []
    shown_until = 0
    for span in _joined(spans):
        if hidden := span.start - shown_until:
            parts.append(_note(trn("… {n} line not shown", "… {n} lines not shown", hidden)))
        parts.append(_part(passage, span, half, match))
        shown_until = span.stop
    return parts


def _joined(spans: list[range]) -> list[range]:
    joined: list[range] = []
    for span in sorted(spans, key=lambda span: span.start):
        if joined and span.start <= joined[-1].stop:
            joined[-1] = range(joined[-1].start, max(span.stop, joined[-1].stop))
        else:
            joined.append(span)
    return joined


def _part(passage: Passage, span: range, limit: int, match: Place | None) -> Part:
    """Returns some lines of a passage. If together they are very long, the middle of each long one is cut."""
    cut = slice(span.start, span.stop)
    lines = passage.lines[cut]
    shown = structs.replace(passage, lines=lines, signs=passage.signs[cut], runs=passage.runs[cut])
    match = match._replace(line=match.line - span.start) if match and match.line in span else None
    room = min(2 * limit * _CHARACTERS_PER_LINE, _MOST_CHARACTERS)
    if sum(map(len, lines)) <= room or passage.shape.columns:
        return Part(shown, passage, match)
    width = max(room // len(lines), _CHARACTERS_PER_LINE)
    clipped = [clip_middle(line, width) for line in lines]
    if match and len(line := lines[match.line]) > width:
        start = max(0, match.column - _BEFORE_MATCH)
        end = match.column + match.length + width
        lead = _GAP if start else ""
        clipped[match.line] = lead + line[start:end] + (" […]" if end < len(line) else "")
        match = match._replace(column=match.column - start + len(lead))
    return Part(structs.replace(shown, lines=tuple(clipped), runs=()), passage, match)


def _note(text: str) -> Part:
    return Part(caption(text), caption(text))


def _height(line: str) -> int:
    return 1 + len(line) // _CHARACTERS_PER_LINE
