"""Code or output, in a box that is as tall as its text, up to a limit."""

from PySide6.QtCore import QSizeF
from PySide6.QtGui import QSyntaxHighlighter
from PySide6.QtWidgets import QPlainTextEdit
from shiboken6 import isValid

from codeagent_eval.core.i18n import tr
from codeagent_eval.core.text import printable
from codeagent_eval.library.transcript.colouring import Line
from codeagent_eval.library.transcript.passages import Passage, Style
from codeagent_eval.service import transcripts
from codeagent_eval.ui.lab.context import Context
from codeagent_eval.ui.theme import Theme
from codeagent_eval.ui.transcript.typesetter import CODE_TONES, code_font

DIFF = "diff"
_SIGN_TONES = {"+": "green", "-": "red", "@": "muted"}
_MOST_CHARACTERS, _LONGEST_LINE, _PADDING, _TAB_WIDTH = 40_000, 2000, 30, 29


def code_box(name: str, placeholder: str = "", *, wrap: bool = False) -> QPlainTextEdit:
    box = QPlainTextEdit(tabChangesFocus=True, placeholderText=placeholder, tabStopDistance=_TAB_WIDTH)
    box.setObjectName("task")
    box.setAccessibleName(name)
    box.setAcceptDrops(False)
    box.setFont(code_font())
    if not wrap:
        box.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
    return box


def code_view(
    context: Context, name: str, text: str, language: str = "", most_lines: int = 18, *, wrap: bool = False
) -> QPlainTextEdit:
    box, lines = code_box(name, wrap=wrap), shown_lines(text)
    box.setObjectName("code")
    box.setReadOnly(True)
    box.setPlainText("\n".join(lines))

    def fit(size: QSizeF) -> None:
        """A plain document measures its height in lines."""
        box.setFixedHeight(min(int(size.height()), most_lines) * box.fontMetrics().lineSpacing() + _PADDING)

    fit(QSizeF(0, len(lines)))
    if wrap:
        box.document().documentLayout().documentSizeChanged.connect(fit)
    if language == DIFF:
        _DiffColours(box, context.theme)
    elif language:
        sessions, passage = context.window.workspace.sessions, Passage(Style.CODE, tuple(lines), language)

        def show(coloured: list[list[Line] | None]) -> None:
            if coloured[0] and isValid(box):
                _Colours(box, context.theme, coloured[0])

        context.workers.run(lambda cancel: transcripts.colour(sessions, [passage], cancel), show)
    return box


def shown_lines(text: str) -> list[str]:
    """Qt stalls on a megabyte of text, and on a very long line."""
    lines = printable(text[:_MOST_CHARACTERS]).strip("\n").splitlines() or [""]
    lines = [each if len(each) <= _LONGEST_LINE else f"{each[:_LONGEST_LINE]}…" for each in lines]
    if (more := len(text) - _MOST_CHARACTERS) > 0:
        lines.append(tr("… and {n:,} more characters", n=more))
    return lines


class _Colours(QSyntaxHighlighter):
    def __init__(self, box: QPlainTextEdit, theme: Theme, lines: list[Line]) -> None:
        self._theme, self._lines = theme, lines
        super().__init__(box.document())
        theme.changed.connect(self.rehighlight)

    def highlightBlock(self, text: str) -> None:
        start, number = 0, self.currentBlock().blockNumber()
        for piece, kind in self._lines[number] if number < len(self._lines) else ():
            length = len(piece.encode("utf-16-le", "replace")) // 2
            if kind:
                self.setFormat(start, length, self._theme.color(CODE_TONES[kind]))
            start += length


class _DiffColours(QSyntaxHighlighter):
    def __init__(self, box: QPlainTextEdit, theme: Theme) -> None:
        self._theme = theme
        super().__init__(box.document())
        theme.changed.connect(self.rehighlight)

    def highlightBlock(self, text: str) -> None:
        if tone := _SIGN_TONES.get(text[:1]):
            self.setFormat(0, self.currentBlock().length(), self._theme.color(tone))
