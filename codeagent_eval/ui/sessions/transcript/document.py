"""Lays out passages as a text document. Text is only inserted as text, so none of it is taken for HTML."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextLength,
    QTextOption,
    QTextTableCellFormat,
    QTextTableFormat,
)

from codeagent_eval.core.text.cleaning import utf16_length
from codeagent_eval.core.text.search_terms import SearchTerms
from codeagent_eval.transcript.markdown import has_east_asian_text
from codeagent_eval.transcript.passages import Container, Emphasis, Passage, Run, Shape
from codeagent_eval.transcript.quotes import Style
from codeagent_eval.transcript.shortening import Part
from codeagent_eval.ui.shared.typesetter import CODE_TONES, SIGN_TONES, TAB_WIDTH, Typesetter, code_font
from codeagent_eval.ui.widgets.theme import XS, L, M, S, Theme, font

COPY_BUTTON = 24
_LEADING = 4
_CODE_LINE = 18
_CELL_PADDING = 8
_MOST_MARKS = 1000
_INDENTS = {Container.LIST: 24, Container.QUOTE: 14}
_HEADING_SIZES = {1: 18, 2: 16, 3: 14}
_ALIGNMENTS = {"right": Qt.AlignmentFlag.AlignRight, "center": Qt.AlignmentFlag.AlignHCenter}
_Height = QTextBlockFormat.LineHeightTypes


class Band(NamedTuple):
    """Describes a shape behind the text. Qt's own shading would leave gaps between the lines."""

    area: QRectF
    color: QColor
    radius: int = 0


class TypesetText(QTextDocument):
    def __init__(self) -> None:
        super().__init__(undoRedoEnabled=False, documentMargin=0)
        self.bands: list[Band] = []
        self.code_blocks: list[tuple[QRectF, Passage]] = []
        """It holds where each block of code begins, and the whole of that code."""
        self.captions: list[range] = []
        self.match: tuple[int, int] | None = None
        """This is the range of the match that the user has gone to."""
        self.height = 0.0

    def ranges_of(self, terms: SearchTerms) -> list[tuple[int, int]]:
        """Returns where the terms stand in the session's own text, in the UTF-16 units that Qt counts."""
        text = self.toRawText()
        ranges = []
        counted = position = 0
        for start, end in terms.spans(text)[:_MOST_MARKS]:
            position += utf16_length(text[counted:start])
            counted = start
            if not any(position in caption for caption in self.captions):
                ranges.append((position, position + utf16_length(text[start:end])))
        return ranges

    def top_of(self, position: int) -> int:
        """Returns the y position of the line that holds a character."""
        block = self.findBlock(position)
        top = self.documentLayout().blockBoundingRect(block).top()
        line = block.layout().lineForTextPosition(position - block.position())
        return round(top + (line.y() if line.isValid() else 0))


def typeset(parts: list[Part], width: int, typesetter: Typesetter, theme: Theme, *, is_call: bool) -> TypesetText:
    """Returns the document for a row. A call is already in a box, so its code gets none of its own."""
    return _Writer(width, typesetter, theme, is_call).write(parts)


class _Writer:
    """Writes one document, and then works out the shapes behind its text."""

    def __init__(self, width: int, typesetter: Typesetter, theme: Theme, is_call: bool) -> None:
        self._width = width
        self._typesetter = typesetter
        self._theme = theme
        self._is_call = is_call
        self._document = TypesetText()
        self._cursor = QTextCursor(self._document)
        self._has_empty_block = True
        """A document begins with an empty block, and so does the text after a table."""

    def write(self, parts: list[Part]) -> TypesetText:
        document = self._document
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        option.setTabStopDistance(TAB_WIDTH)
        document.setDefaultTextOption(option)
        first_blocks = []
        self._cursor.beginEditBlock()
        gaps = [0, *(self._gap(before.passage, part.passage) for before, part in pairwise(parts)), 0]
        for part, (gap, gap_below) in zip(parts, pairwise(gaps), strict=True):
            first_blocks.append(document.blockCount() - self._has_empty_block)
            if part.passage.shape.columns:
                self._table(part, gap, gap_below)  # Qt ignores the top margin of a block after a table.
            else:
                self._lines(part, gap)
        self._cursor.endEditBlock()
        document.setTextWidth(self._width)
        document.height = document.size().height() + (S if self._is_boxed(parts[-1].passage) else 0)
        if self._is_boxed(parts[0].passage):  # Qt ignores the top margin of the first block.
            frame = document.rootFrame().frameFormat()
            frame.setTopMargin(S)
            document.rootFrame().setFrameFormat(frame)
            document.height += S
        for position, (part, first) in enumerate(zip(parts, first_blocks, strict=True)):
            if not part.passage.shape.columns:
                self._decorate(part, first, parts[position - 1] if position else None)
        return document

    def _is_boxed(self, passage: Passage) -> bool:
        return passage.style is Style.CODE and not self._is_call

    def _gap(self, before: Passage, passage: Passage) -> int:
        gap = L if passage.shape.heading_level else S
        if passage.shape.is_tight or (before.shape.heading_level and passage.style is Style.PROSE):
            gap = XS // 2 if passage.shape.is_tight else XS
        return gap + S * (self._is_boxed(before) + self._is_boxed(passage))

    def _lines(self, part: Part, gap: int) -> None:
        passage = part.passage
        cursor = self._cursor
        coloured = self._typesetter.coloured_lines(passage) if passage.style is Style.CODE else []
        block = self._block_format(passage)
        for number, line in enumerate(passage.lines):
            self._begin_block(self._first_block_format(block, passage.shape, gap) if number == 0 else block)
            sign = passage.signs[number : number + 1]
            if passage.shape.is_rule:
                cursor.insertText(" ")  # Qt gives no room to an empty block before a table.
            elif number == 0 and passage.shape.marker:
                cursor.insertText(f"{passage.shape.marker}\t", self._format("muted"))
            elif sign not in ("", "@"):
                cursor.insertText(f"{sign} ", self._code_format(SIGN_TONES.get(sign, "text")))
            if part.match and part.match.line == number:
                self._note_match(part, cursor.position(), 0)
            if passage.style is Style.CODE:
                for text, name in coloured[number]:
                    cursor.insertText(text, self._code_format("muted" if sign == "@" else CODE_TONES[name]))
            elif passage.style is Style.CAPTION:
                self._document.captions.append(range(cursor.position(), cursor.position() + utf16_length(line)))
                cursor.insertText(line, self._format("muted", 11, Emphasis.BOLD))
            else:
                self._runs(cursor, passage.runs_of(number), passage.shape, is_bold=passage.shape.heading_level > 0)

    def _runs(self, cursor: QTextCursor, runs: Sequence[Run], shape: Shape, *, is_bold: bool) -> None:
        size = _HEADING_SIZES.get(shape.heading_level, 13)
        tone = "muted" if Container.QUOTE in shape.containers else "text"
        for run in runs:
            emphasis = run.emphasis | Emphasis.BOLD if is_bold else run.emphasis
            text_format = self._format("blue" if run.link else tone, size, emphasis)
            if emphasis & Emphasis.BOLD and has_east_asian_text(run.text):
                text_format = QTextCharFormat(text_format)
                text_format.setFontWeight(QFont.Weight.Bold)  # Some of its fonts are thickened only at this weight.
            if run.link:
                text_format = QTextCharFormat(text_format)
                text_format.setAnchor(True)
                text_format.setAnchorHref(run.link)
            cursor.insertText(run.text, text_format)

    def _note_match(self, part: Part, position: int, column: int) -> None:
        """Records the match's range, given the document position of one column of its line."""
        assert part.match is not None
        text = "\n".join(part.passage.lines[part.match.line :])
        start = position + utf16_length(text[column : part.match.column])
        length = utf16_length(text[part.match.column : part.match.column + part.match.length])
        self._document.match = (start, start + length)

    def _table(self, part: Part, gap: int, gap_below: int) -> None:
        passage = part.passage
        shape = passage.shape
        rows = [passage.cells_of(number) for number in range(len(passage.lines))]
        table_format = QTextTableFormat()
        table_format.setCellSpacing(0)
        table_format.setBorder(0)
        table_format.setTopMargin(gap)
        table_format.setBottomMargin(gap_below)
        table_format.setLeftMargin(_indent(shape.containers))
        widths = _column_widths(rows, self._width - _indent(shape.containers) - 2)
        table_format.setColumnWidthConstraints([QTextLength(QTextLength.Type.FixedLength, width) for width in widths])
        table = self._cursor.insertTable(len(rows), len(shape.columns), table_format)
        for number, cells in enumerate(rows):
            cell_format = self._cell_format(is_header=number == 0)
            column = 0
            for place, (runs, alignment) in enumerate(zip(cells, shape.columns, strict=True)):
                cell = table.cellAt(number, place)
                cell.setFormat(cell_format)
                cursor = cell.firstCursorPosition()
                block = QTextBlockFormat()
                block.setAlignment(_ALIGNMENTS.get(alignment, Qt.AlignmentFlag.AlignLeft))
                cursor.setBlockFormat(block)
                if part.match and part.match.line == number and part.match.column >= column:
                    self._note_match(part, cursor.position(), column)
                self._runs(cursor, runs, shape, is_bold=number == 0)
                column += sum(len(run.text) for run in runs) + 1
        self._cursor.movePosition(QTextCursor.MoveOperation.End)
        self._cursor.setBlockFormat(QTextBlockFormat())
        self._has_empty_block = True

    def _cell_format(self, *, is_header: bool) -> QTextTableCellFormat:
        cell = QTextTableCellFormat()
        cell.setPadding(XS + 1)
        cell.setLeftPadding(_CELL_PADDING)
        cell.setRightPadding(_CELL_PADDING)
        cell.setBottomBorder(1)
        cell.setBottomBorderStyle(QTextTableFormat.BorderStyle.BorderStyle_Solid)
        cell.setBottomBorderBrush(self._theme.color("border_strong" if is_header else "border"))
        if is_header:
            cell.setBackground(self._theme.fill("muted", 0.1))
        return cell

    def _begin_block(self, block: QTextBlockFormat) -> None:
        if self._has_empty_block:
            self._cursor.setBlockFormat(block)
        else:
            self._cursor.insertBlock(block, self._format("text"))
        self._has_empty_block = False

    def _block_format(self, passage: Passage) -> QTextBlockFormat:
        block = QTextBlockFormat()
        if passage.style is Style.PROSE:
            block.setLineHeight(_LEADING, _Height.LineDistanceHeight.value)
        else:
            block.setLineHeight(_CODE_LINE, _Height.FixedHeight.value)
        block.setLeftMargin(_indent(passage.shape.containers) + (M if self._is_boxed(passage) else 0))
        if passage.style is Style.CODE:
            block.setRightMargin(COPY_BUTTON + XS)
        return block

    def _first_block_format(self, usual: QTextBlockFormat, shape: Shape, gap: int) -> QTextBlockFormat:
        block = QTextBlockFormat(usual)
        block.setTopMargin(gap)
        if shape.marker:  # The marker hangs in the margin, and a tab leads from it to the text.
            hang = _INDENTS[Container.LIST] - (0 if shape.marker[0].isdigit() else S)
            block.setTextIndent(-hang)
            block.setTabPositions([QTextOption.Tab(hang, QTextOption.TabType.LeftTab)])
        return block

    def _decorate(self, part: Part, first: int, before: Part | None) -> None:
        """Adds the shapes behind a part, whose lines are the blocks from `first` on."""
        passage = part.passage
        containers = passage.shape.containers
        if not (passage.style is Style.CODE or passage.shape.is_rule or Container.QUOTE in containers):
            return
        bands = self._document.bands
        theme = self._theme
        area = self._area(first, len(passage.lines), _indent(containers))
        if self._is_boxed(passage):
            area.adjust(0, -S, 0, S - 2)
            bands.append(Band(area, theme.fill("muted", 0.1), 6))
        if passage.style is Style.CODE and not any(whole is part.whole for _, whole in self._document.code_blocks):
            self._document.code_blocks.append((area, part.whole))
        if passage.shape.is_rule:
            bands.append(Band(QRectF(area.left(), area.center().y(), area.width(), 1), theme.color("border_strong")))
        for depth, container in enumerate(containers):
            if container is Container.QUOTE:
                is_continued = before and before.passage.shape.containers[: depth + 1] == containers[: depth + 1]
                top = area.top() - (M if is_continued else 1)
                bar = QRectF(_indent(containers[:depth]), top, 3, area.bottom() - top - 2)
                bands.append(Band(bar, theme.color("border_strong")))
        for sign, run in groupby(passage.signs):
            count = len(list(run))
            if sign in SIGN_TONES:
                bands.append(Band(self._area(first, count, area.left()), theme.fill(SIGN_TONES[sign], 0.14)))
            first += count

    def _area(self, first: int, count: int, left: float) -> QRectF:
        """Returns the area of `count` blocks, out to the document's right edge."""
        top = self._bounds(self._document.findBlockByNumber(first)).top()
        bottom = self._bounds(self._document.findBlockByNumber(first + count - 1)).bottom()
        return QRectF(left, top + 1, self._width - left, bottom - top + 4)

    def _bounds(self, block: QTextBlock) -> QRectF:
        return self._document.documentLayout().blockBoundingRect(block)

    def _format(self, tone: str, size: int = 13, emphasis: Emphasis = Emphasis.NONE) -> QTextCharFormat:
        return _text_format(self._theme.color(tone).rgb(), size, emphasis)

    def _code_format(self, tone: str) -> QTextCharFormat:
        return _code_format(self._theme.color(tone).rgb())


@lru_cache(maxsize=256)
def _text_format(rgb: int, size: int, emphasis: Emphasis) -> QTextCharFormat:
    text_format = QTextCharFormat()
    text_format.setFont(_font(size, emphasis))
    text_format.setForeground(QColor(rgb))
    if emphasis & Emphasis.CODE:
        shade = QColor(rgb)
        shade.setAlphaF(0.08)
        text_format.setBackground(shade)
    return text_format


@lru_cache(maxsize=32)
def _code_format(rgb: int) -> QTextCharFormat:
    text_format = QTextCharFormat()
    text_format.setFont(code_font())
    text_format.setForeground(QColor(rgb))
    return text_format


def _font(size: int, emphasis: Emphasis) -> QFont:
    chosen = font(size)
    if emphasis & Emphasis.CODE:
        chosen = QFont(code_font())
        chosen.setPixelSize(size - 1)
    chosen.setWeight(QFont.Weight.DemiBold if emphasis & Emphasis.BOLD else QFont.Weight.Normal)
    chosen.setItalic(bool(emphasis & Emphasis.ITALIC))
    chosen.setStrikeOut(bool(emphasis & Emphasis.STRUCK))
    return chosen


def _indent(containers: Sequence[Container]) -> int:
    return sum(_INDENTS[container] for container in containers)


def _column_widths(rows: list[list[list[Run]]], room: float) -> list[float]:
    """Gives each column the width that its text needs. If they do not all fit, the widest share what is left."""
    metrics = {emphasis: QFontMetricsF(_font(13, emphasis)) for emphasis in (Emphasis.BOLD, Emphasis.CODE)}

    def needed(cell: list[Run]) -> float:
        texts = (metrics[run.emphasis & Emphasis.CODE or Emphasis.BOLD].horizontalAdvance(run.text) for run in cell)
        return sum(texts) + 2 * _CELL_PADDING + XS

    widths = [max(map(needed, column)) for column in zip(*rows, strict=True)]
    for done, column in enumerate(sorted(range(len(widths)), key=widths.__getitem__)):
        widths[column] = int(min(widths[column], room / (len(widths) - done)))
        room -= widths[column]
    return widths
