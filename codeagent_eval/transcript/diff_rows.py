"""Turns a net diff into the rows that the Changes tab shows: headings, lines of code and notes."""

import os
from bisect import bisect_right
from collections.abc import Sequence
from enum import Enum, auto
from itertools import groupby

from msgspec import Struct

from codeagent_eval.core.model.changes import DiffHunk, FileChange
from codeagent_eval.core.model.requests import RequestVerdict
from codeagent_eval.core.text.cleaning import clip_middle, one_line, printable
from codeagent_eval.core.text.formatting import labelled, listed
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording import change_words
from codeagent_eval.transcript.passages import Passage
from codeagent_eval.transcript.quotes import Style

_LONGEST_LINE = 2000
_LINES_COLOURED_TOGETHER = 1000
_REQUESTS_NAMED = 8
# Qt would start another block of text at each of these, and a row must stay one block.
_BREAKS = str.maketrans(dict.fromkeys("\n\ufdd0\ufdd1", " "))


class RowKind(Enum):
    FILE = auto()
    HUNK = auto()
    """It heads a hunk, and links to its steps."""
    LINE = auto()
    NOTE = auto()
    """It says what the log does not show, after a link to its steps."""
    SPACE = auto()


class DiffRow(Struct, gc=False):
    kind: RowKind
    text: str
    file: int
    """This is the file's position in the diff."""
    steps: Sequence[int] = ()
    sign: str = ""
    old_number: int | None = None
    new_number: int | None = None
    passage: Passage | None = None
    """This holds the line with its neighbours, which are coloured together."""
    place_in_passage: int = 0
    counterpart: str | None = None
    """This is the line that it replaced, or that replaced it."""
    request: str = ""
    """In a hunk's heading, this names the request that led to it."""
    link: str = ""
    """In a note, this is the start of the text, which names the steps."""


class DiffRows(Struct):
    files: list[FileChange] = []
    rows: list[DiffRow] = []
    file_starts: list[int] = []
    hunk_starts: list[int] = []
    highest_number: int = 0
    """This is the highest line number, or 0 if the log gives none."""


def diff_rows(files: list[FileChange], requests: Sequence[RequestVerdict]) -> DiffRows:
    """Returns the rows of the files. Each hunk's heading names its request, if that is among `requests`."""
    first_steps = [request.step for request in requests]
    rows: list[DiffRow] = []

    for position, file in enumerate(files):
        rows.append(DiffRow(RowKind.FILE, one_line(file.path, _LONGEST_LINE).translate(_BREAKS), position, file.steps))
        rows += [_note_row(sentence, steps, position) for sentence, steps in change_words.file_notes(file)]
        previous: list[RequestVerdict] = []
        for hunk in file.hunks:
            indexes = dict.fromkeys(bisect_right(first_steps, step) - 1 for step in hunk.steps)
            causes = [requests[index] for index in indexes if index >= 0]
            named = _request_names(causes, with_prompt=causes != previous)
            previous = causes
            rows.append(DiffRow(RowKind.HUNK, change_words.steps(hunk.steps), position, hunk.steps, request=named))
            rows += _line_rows(hunk, position, file.path)
        rows.append(DiffRow(RowKind.SPACE, "", position))
    return DiffRows(
        files,
        rows,
        file_starts=[number for number, row in enumerate(rows) if row.kind is RowKind.FILE],
        hunk_starts=[number for number, row in enumerate(rows) if row.kind is RowKind.HUNK],
        highest_number=max((max(row.old_number or 0, row.new_number or 0) for row in rows), default=0),
    )


def changed_span(row: DiffRow) -> slice | None:
    """Returns the part of a line that differs from its counterpart, unless the two have little in common."""
    if row.counterpart is None:
        return None
    text = row.text
    start = len(os.path.commonprefix([text, row.counterpart]))  # noqa: RUF071
    end = len(text) - len(os.path.commonprefix([text[start:][::-1], row.counterpart[start:][::-1]]))  # noqa: RUF071
    shared = len(text[:start].strip()) + len(text[end:].strip())
    is_similar = 3 * shared >= min(len(text.strip()), len(row.counterpart.strip()))
    return slice(start, end) if is_similar and start < end else None


def _note_row(sentence: str, steps: list[int], position: int) -> DiffRow:
    link = tr("Step {n}", n=steps[0]) if len(steps) == 1 else trn("{n} step", "{n} steps", len(steps))
    link = link if steps else ""
    return DiffRow(RowKind.NOTE, _shown(f"{link}   {sentence}".lstrip()), position, steps, link=link)


def _request_names(requests: list[RequestVerdict], *, with_prompt: bool) -> str:
    if len(requests) == 1:
        name = tr("Request {n}", n=requests[0].number)
        return labelled(name, requests[0].prompt) if with_prompt and requests[0].prompt else name
    numbers = [str(request.number) for request in requests[:_REQUESTS_NAMED]]
    ending = ["…"] if len(requests) > _REQUESTS_NAMED else []
    return tr("Requests {numbers}", numbers=listed([*numbers, *ending])) if requests else ""


def _line_rows(hunk: DiffHunk, position: int, path: str) -> list[DiffRow]:
    rows = []
    old_number = hunk.old_start
    new_number = hunk.new_start
    for line in hunk.text.removesuffix("\n").split("\n")[1:]:
        sign = line[:1] or " "
        if sign == "\\":  # This marks the lack of a last line break.
            continue
        row = DiffRow(RowKind.LINE, _shown(line[1:]), position, hunk.steps, sign)
        if sign != "+" and old_number is not None:
            row.old_number = old_number
            old_number += 1
        if sign != "-" and new_number is not None:
            row.new_number = new_number
            new_number += 1
        rows.append(row)
    _pair_replacements(rows)
    _group_into_passages(rows, path)
    return rows


def _pair_replacements(rows: list[DiffRow]) -> None:
    """Pairs each run of removed lines with the added lines that follow it, if there are as many."""
    removed: list[DiffRow] = []
    for sign, run in groupby(rows, key=lambda row: row.sign):
        lines = list(run)
        if sign == "+" and len(lines) == len(removed):
            for old, new in zip(removed, lines, strict=True):
                old.counterpart = new.text
                new.counterpart = old.text
        removed = lines if sign == "-" else []


def _group_into_passages(rows: list[DiffRow], path: str) -> None:
    """Groups the old and the new side apart, so that a quote which only one side opens does not colour the other."""
    for other_sign in ("+", "-"):
        side = [row for row in rows if row.sign != other_sign]
        for start in range(0, len(side), _LINES_COLOURED_TOGETHER):
            group = side[start : start + _LINES_COLOURED_TOGETHER]
            passage = Passage(Style.CODE, tuple(row.text for row in group), path)
            for place, row in enumerate(group):
                row.passage = passage
                row.place_in_passage = place


def _shown(text: str) -> str:
    shown = text if text.isascii() and text.isprintable() else printable(text).translate(_BREAKS)
    return clip_middle(shown, _LONGEST_LINE)
