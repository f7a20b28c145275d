"""Colours the rows of the diff as they come on screen."""

from PySide6.QtGui import QTextBlock, QTextCharFormat, QTextLayout

from codeagent_eval.core.text.cleaning import utf16_length
from codeagent_eval.transcript.colouring import Line
from codeagent_eval.transcript.diff_rows import DiffRow, RowKind, changed_span
from codeagent_eval.transcript.passages import Passage
from codeagent_eval.ui.shared.typesetter import CODE_TONES, SIGN_TONES, Typesetter
from codeagent_eval.ui.widgets.theme import Theme, font


class DiffColours:
    """Gives a row the colours of its syntax, and marks the part of it that differs from the line it replaces."""

    def __init__(self, typesetter: Typesetter, theme: Theme) -> None:
        self._typesetter = typesetter
        self._theme = theme
        self._coloured_rows: set[int] = set()
        self._latest: tuple[Passage, list[Line]] | None = None

    def forget(self) -> None:
        """Makes every row take its colours again when it is next on screen."""
        self._coloured_rows = set()
        self._latest = None

    def apply(self, block: QTextBlock, row: DiffRow) -> None:
        if block.blockNumber() in self._coloured_rows:
            return
        self._coloured_rows.add(block.blockNumber())
        block.layout().setFormats(self._ranges(row))
        block.document().markContentsDirty(block.position(), block.length())

    def _ranges(self, row: DiffRow) -> list[QTextLayout.FormatRange]:
        text_format = QTextCharFormat()
        if row.kind is RowKind.NOTE:
            text_format.setFont(font(12))
            link_format = QTextCharFormat()
            link_format.setFont(font(12, bold=True))
            link_format.setForeground(self._theme.color("accent_text"))
            return [_range(0, utf16_length(row.text), text_format), _range(0, utf16_length(row.link), link_format)]
        if row.passage is None:
            return []
        ranges = []
        start = 0
        for piece, name in self._lines_of(row.passage)[row.place_in_passage]:
            text_format.setForeground(self._theme.color(CODE_TONES[name]))
            ranges.append(_range(start, utf16_length(piece), text_format))
            start += utf16_length(piece)
        if span := changed_span(row):
            mark = QTextCharFormat()
            mark.setBackground(self._theme.fill(SIGN_TONES[row.sign], 0.26))
            ranges.append(_range(utf16_length(row.text[: span.start]), utf16_length(row.text[span]), mark))
        return ranges

    def _lines_of(self, passage: Passage) -> list[Line]:
        """Returns the passage's coloured lines. The latest are kept, because a look-up hashes the whole passage."""
        if self._latest is None or self._latest[0] is not passage:
            self._latest = (passage, self._typesetter.coloured_lines(passage))
        return self._latest[1]


def _range(start: int, length: int, text_format: QTextCharFormat) -> QTextLayout.FormatRange:
    format_range = QTextLayout.FormatRange()
    format_range.start = start
    format_range.length = length
    format_range.format = text_format
    return format_range
