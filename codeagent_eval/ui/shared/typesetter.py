"""Lays out passages as a text document. Text is only inserted as text, so none of it is taken for markup."""

import re
from collections.abc import Callable
from functools import cache
from itertools import groupby

from PySide6.QtCore import QObject, QRectF, QTimer, Signal
from PySide6.QtGui import QColor, QFont, QTextBlockFormat, QTextCharFormat, QTextCursor, QTextDocument, QTextOption

from codeagent_eval.transcript.colouring import Line
from codeagent_eval.transcript.passages import Passage
from codeagent_eval.transcript.quotes import Style
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.theme import S, Theme, font
from codeagent_eval.ui.widgets.workers import Workers

CODE_TONES = {
    "keyword": "purple",
    "string": "green",
    "number": "orange",
    "name": "blue",
    "comment": "muted",
    "": "text",
}
SIGN_TONES = {"+": "green", "-": "red"}
_INLINE_CODE = re.compile(r"(`[^`]+`)")
_MONOSPACED = ["SF Mono", "Menlo", "Cascadia Mono", "Consolas", "DejaVu Sans Mono", "Liberation Mono", "monospace"]
_COLOURINGS_KEPT = 500
TAB_WIDTH = 29
_LEADING = 3
_CODE_LINE = 18


@cache
def code_font() -> QFont:
    chosen = font(12)
    chosen.setFamilies(_MONOSPACED)
    chosen.setStyleHint(QFont.StyleHint.Monospace)
    return chosen


class TypesetText(QTextDocument):
    def __init__(self) -> None:
        super().__init__(undoRedoEnabled=False, documentMargin=0)
        self.bands: list[tuple[QRectF, QColor]] = []
        """These shade runs of lines. Qt's own shading would leave gaps between the lines."""

    def shade(self, first: int, last: int, color: QColor) -> None:
        top, bottom = (self.documentLayout().blockBoundingRect(self.findBlockByNumber(n)) for n in (first, last))
        self.bands.append((QRectF(0, top.top() + 1, self.textWidth(), bottom.bottom() - top.top() + 4), color))


class Typesetter(QObject):
    """Turns passages into documents. Code is plain at first, until a worker thread has coloured it."""

    coloured = Signal()
    """It is emitted when code that was laid out plain can be laid out in colour, at the same size."""

    def __init__(self, session_state: SessionState, workers: Workers, theme: Theme) -> None:
        super().__init__()
        self._session_state = session_state
        self._workers = workers
        self._theme = theme
        self._colours: dict[Passage, list[Line] | None] = {}
        self._uncoloured: list[Passage] = []
        self._is_colouring = False

    def document(self, passages: list[Passage], width: int, *, shade_code: bool) -> TypesetText:
        document = TypesetText()
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        option.setTabStopDistance(TAB_WIDTH)
        document.setDefaultTextOption(option)
        tones = self._insert(document, passages, shade_code)
        document.setTextWidth(width)
        for tone, run in groupby(range(len(tones)), tones.__getitem__):
            if tone:
                numbers = list(run)
                document.shade(numbers[0], numbers[-1], self._theme.fill(tone, 0.1 if tone == "muted" else 0.14))
        return document

    def _insert(self, document: TypesetText, passages: list[Passage], shade_code: bool) -> list[str]:
        """Inserts the passages, and returns the tone to shade each line with, which is empty for no shading."""
        cursor = QTextCursor(document)
        formats = self._formats()
        is_first = True
        tones: list[str] = []
        cursor.beginEditBlock()
        for passage in passages:
            for number, (sign, pieces) in enumerate(self._lines(passage)):
                is_shaded = shade_code and passage.style is Style.CODE
                tones.append(SIGN_TONES.get(sign, "muted" if is_shaded else ""))
                block = _block(passage.style, is_shaded)
                block.setTopMargin(S if number == 0 and not is_first else 0)
                if is_first:
                    cursor.setBlockFormat(block)
                else:
                    cursor.insertBlock(block, formats(passage.style, "text"))
                is_first = False
                for text, style, tone in pieces:
                    cursor.insertText(text, formats(style, tone))
        cursor.endEditBlock()
        return tones

    def _lines(self, passage: Passage) -> list[tuple[str, list[tuple[str, Style, str]]]]:
        """Returns each line's diff sign, and its pieces with their styles and tones."""
        if passage.style is Style.CAPTION:
            return [("", [(line, Style.CAPTION, "muted")]) for line in passage.lines]
        if passage.style is Style.PROSE:
            styles = (Style.PROSE, Style.CODE)
            split = (enumerate(_INLINE_CODE.split(line)) for line in passage.lines)
            return [("", [(text, styles[n % 2], "text") for n, text in parts]) for parts in split]
        lines = []
        for number, line in enumerate(self.coloured_lines(passage)):
            sign = passage.signs[number : number + 1]
            pieces = [(text, Style.CODE, "muted" if sign == "@" else CODE_TONES[name]) for text, name in line]
            prefix = [(f"{sign} ", Style.CODE, SIGN_TONES.get(sign, "text"))] if sign not in ("", "@") else []
            lines.append((sign, prefix + pieces))
        return lines

    def _formats(self) -> Callable[[Style, str], QTextCharFormat]:
        fonts = {Style.PROSE: font(13), Style.CODE: code_font(), Style.CAPTION: font(11, bold=True)}

        @cache
        def char_format(style: Style, tone: str) -> QTextCharFormat:
            text_format = QTextCharFormat()
            text_format.setFont(fonts[style])
            text_format.setForeground(self._theme.color(tone))
            return text_format

        return char_format

    def coloured_lines(self, passage: Passage) -> list[Line]:
        """Returns the passage's lines. They are plain at first, and `coloured` is emitted once that has changed."""
        if passage.language and passage not in self._colours:
            if len(self._colours) >= _COLOURINGS_KEPT:
                del self._colours[next(iter(self._colours))]
            self._colours[passage] = None
            self._uncoloured.append(passage)
            QTimer.singleShot(0, self, self._request_colours)
        return self._colours.get(passage) or [[(line, "")] for line in passage.lines]

    def _request_colours(self) -> None:
        """Colours the waiting passages. One request runs at a time, so that scrolling starts few threads."""
        if self._is_colouring or not self._uncoloured:
            return
        sessions = self._session_state.sessions
        wanted = self._uncoloured
        self._is_colouring = True
        self._uncoloured = []

        def answered(colourings: list[list[Line] | None]) -> None:
            self._is_colouring = False
            self._colours.update(zip(wanted, colourings, strict=False))
            if any(colourings):
                self.coloured.emit()
            self._request_colours()

        # Code that cannot be coloured is still readable, so a failure is not reported.
        self._workers.run(lambda cancel: sessions.colour(wanted, cancel), answered, lambda _: answered([]))


def _block(style: Style, is_inset: bool) -> QTextBlockFormat:
    block = QTextBlockFormat()
    if style is Style.PROSE:
        block.setLineHeight(_LEADING, QTextBlockFormat.LineHeightTypes.LineDistanceHeight.value)
    else:
        block.setLineHeight(_CODE_LINE, QTextBlockFormat.LineHeightTypes.FixedHeight.value)
    block.setLeftMargin(S if is_inset else 0)
    return block
