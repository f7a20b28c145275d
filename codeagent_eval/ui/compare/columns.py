"""Shows the candidates side by side, each in a column."""

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtWidgets import QPlainTextEdit, QScrollArea

from codeagent_eval.core.model.comparison import Candidate, free_name
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.ui.shared.typesetter import code_font
from codeagent_eval.ui.widgets.basics import ElidedLabel, Frame, Icon, IconButton, column, row
from codeagent_eval.ui.widgets.theme import XS, M, S, Theme

_NARROWEST = 200
_HEIGHT = 264
_TAB_WIDTH = 29
LONGEST_SHOWN = 50_000
"""No more characters than this are shown, because laying them out would stall the window."""


class TextBox(QPlainTextEdit):
    """Edits plain text, and passes the Tab key and dropped files on to the page."""

    overflowed = Signal(str)
    """This carries pasted text that is too long to show."""

    def __init__(self, style: str, name: str, placeholder: str) -> None:
        super().__init__(tabChangesFocus=True, placeholderText=placeholder)
        self.setObjectName(style)
        self.setAccessibleName(name)
        self.setAcceptDrops(False)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if len(source.text()) > LONGEST_SHOWN:
            self.overflowed.emit(source.text())
        else:
            super().insertFromMimeData(source)


class CandidateColumn(Frame):
    """Shows one candidate's name and text. Only typed or pasted text can be edited."""

    def __init__(self, theme: Theme, candidate: Candidate, icon: str, *, path: str = "", editable: bool) -> None:
        super().__init__("card")
        self.path = path
        self._candidate = candidate
        self._icon_name = icon
        self._icon = Icon(theme, icon)
        self.title = ElidedLabel(one_line(candidate.name), "strong")
        self.size_note = ElidedLabel(role="caption")
        self.remove = IconButton(theme, "x", tr("Remove"), 14)
        self.remove.setAccessibleName(tr("Remove {name}", name=candidate.name))
        self.editor = TextBox("code", candidate.name, tr("Paste or type a solution"))
        self.editor.setFont(code_font())
        self.editor.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.editor.setTabStopDistance(_TAB_WIDTH)
        heading = row(self._icon, self.title, self.remove, margins=(XS, 0, 0, 0))
        self.size_note.setContentsMargins(XS, 0, 0, 0)
        self.setLayout(column(heading, self.editor, self.size_note, spacing=XS, margins=S))
        self.setMinimumWidth(_NARROWEST)
        self.editor.setReadOnly(not editable)
        self.set_text(candidate.text)
        self.editor.textChanged.connect(self._show_size)

    @property
    def candidate(self) -> Candidate:
        held = self._candidate
        return held if self.editor.isReadOnly() else Candidate(held.name, self.editor.toPlainText())

    def set_text(self, text: str) -> None:
        self._candidate = Candidate(self._candidate.name, text, self._candidate.session_id)
        if self.editor.isReadOnly() or len(text) > LONGEST_SHOWN:
            flags = Qt.TextInteractionFlag
            self.editor.setTextInteractionFlags(flags.TextSelectableByMouse | flags.TextSelectableByKeyboard)
        self.editor.setPlainText(text[:LONGEST_SHOWN])
        self._show_size()

    def set_winner(self, is_winner: bool) -> None:
        self._icon.set_icon(*(("trophy", "accent_text") if is_winner else (self._icon_name, "muted")))

    def _show_size(self) -> None:
        text = self.candidate.text
        size = trn("{n} line", "{n} lines", text.count("\n") + bool(text))
        if self._candidate.session_id:
            size = tr("The session's digest")
        elif len(text) > LONGEST_SHOWN:
            size = tr("{lines}, shown in part", lines=size)
        self.size_note.setText(size)


class Columns(QScrollArea):
    """Holds the candidates' columns, and scrolls sideways once they no longer fit."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setObjectName("strip")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(_HEIGHT)
        self.all: list[CandidateColumn] = []
        self._row = row(spacing=M)
        self.setWidget(Frame("page", self._row))

    def add(self, candidate_column: CandidateColumn) -> None:
        self.all.append(candidate_column)
        self._row.addWidget(candidate_column, 1)
        candidate_column.show()

    def remove(self, candidate_column: CandidateColumn) -> None:
        self.all.remove(candidate_column)
        self._row.removeWidget(candidate_column)
        candidate_column.hide()
        candidate_column.deleteLater()

    def free_name(self, wanted: str) -> str:
        return free_name(wanted, [shown.candidate.name for shown in self.all])
