"""Shows code or output in a box that is as tall as its text, up to a limit."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QResizeEvent, QSyntaxHighlighter
from PySide6.QtWidgets import QPlainTextEdit
from shiboken6 import isValid

from codeagent_eval.core.text.cleaning import printable
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.transcript.colouring import Line
from codeagent_eval.transcript.passages import Passage
from codeagent_eval.transcript.quotes import Style
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.shared.typesetter import CODE_TONES, code_font
from codeagent_eval.ui.widgets.theme import Theme

DIFF = "diff"
_SIGN_TONES = {"+": "green", "-": "red", "@": "muted"}
_MAX_CHARACTERS = 40_000
_LONGEST_LINE = 2000
_PADDING = 30
_TAB_WIDTH = 29


def code_box(name: str, placeholder: str = "", *, wrap: bool = False) -> QPlainTextEdit:
    return _Box(name, placeholder, wrap)


def code_view(
    context: LabContext, name: str, text: str, language: str = "", most_lines: int = 18, *, wrap: bool = False
) -> QPlainTextEdit:
    lines = shown_lines(text)
    box = _FittedBox(name, lines, most_lines, wrap)
    if language == DIFF:
        _DiffColours(box, context.theme)
    elif language:
        sessions = context.shell.session_state.sessions
        passage = Passage(Style.CODE, tuple(lines), language)

        def show(coloured: list[list[Line] | None]) -> None:
            if coloured[0] and isValid(box):
                _Colours(box, context.theme, coloured[0])

        context.workers.run(lambda cancel: sessions.colour([passage], cancel), show)
    return box


def shown_lines(text: str) -> list[str]:
    """Returns the text's lines, shortened, since Qt stalls on a megabyte of text or a very long line."""
    lines = printable(text[:_MAX_CHARACTERS]).strip("\n").splitlines() or [""]
    lines = [line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…" for line in lines]
    if (more := len(text) - _MAX_CHARACTERS) > 0:
        lines.append(tr("… and {n:,} more characters", n=more))
    return lines


class _Box(QPlainTextEdit):
    def __init__(self, name: str, placeholder: str, wrap: bool) -> None:
        super().__init__(tabChangesFocus=True, placeholderText=placeholder, tabStopDistance=_TAB_WIDTH)
        self.setObjectName("task")
        self.setAccessibleName(name)
        self.setAcceptDrops(False)
        self.setFont(code_font())
        if not wrap:
            self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)


class _FittedBox(_Box):
    def __init__(self, name: str, lines: list[str], most_lines: int, wrap: bool) -> None:
        super().__init__(name, "", wrap)
        self._most_lines = most_lines
        self.setObjectName("code")
        self.setReadOnly(True)
        self.setPlainText("\n".join(lines))
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        QTimer.singleShot(0, self, self._fit)  # a layout takes no notice of a change while it is being applied

    def _fit(self) -> None:
        blocks = map(self.document().findBlockByNumber, range(min(self.blockCount(), self._most_lines)))
        height = sum(self.blockBoundingRect(block).height() for block in blocks)
        self.setFixedHeight(min(round(height), self._most_lines * self.fontMetrics().lineSpacing()) + _PADDING)


class _Colours(QSyntaxHighlighter):
    def __init__(self, box: QPlainTextEdit, theme: Theme, lines: list[Line]) -> None:
        self._theme = theme
        self._lines = lines
        super().__init__(box.document())
        theme.changed.connect(self.rehighlight)

    def highlightBlock(self, text: str) -> None:
        start = 0
        number = self.currentBlock().blockNumber()
        if number >= len(self._lines):
            return
        for piece, kind in self._lines[number]:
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
