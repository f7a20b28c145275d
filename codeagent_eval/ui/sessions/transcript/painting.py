"""Paints one row of the transcript."""

from PySide6.QtCore import QPoint, QRect, QRectF, Qt
from PySide6.QtGui import QAbstractTextDocumentLayout, QColor, QPainter, QTextCursor

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import local_time
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording import request_words
from codeagent_eval.transcript.citations import Citation
from codeagent_eval.transcript.passages import Passage
from codeagent_eval.ui.sessions.transcript.model import Fold
from codeagent_eval.ui.sessions.transcript.row_layout import GUTTER, ICON_WIDTH, LINE, RowLayout, clock
from codeagent_eval.ui.shared.status_icons import VERDICT_ICONS, finding_icon
from codeagent_eval.ui.shared.typesetter import code_font
from codeagent_eval.ui.widgets.eliding import elided
from codeagent_eval.ui.widgets.rows import paint_text
from codeagent_eval.ui.widgets.theme import XS, M, S, Theme, font

_MARK_ALPHA = 0.35


class RowPainter:
    """Paints one row, with the painter's origin at the row's top left corner."""

    def __init__(self, painter: QPainter, theme: Theme, layout: RowLayout) -> None:
        self._painter = painter
        self._theme = theme
        self._layout = layout
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def background(self, *, is_current: bool, has_focus: bool, is_hovered: bool) -> None:
        layout = self._layout
        theme = self._theme
        inset = S if layout.is_prompt else 0
        area = QRect(GUTTER, inset, layout.line.right() + S - GUTTER, layout.height - 2 * inset)
        if is_current:
            self._box(
                area,
                theme.color("selected", 0.6),
                theme.color("accent_text") if has_focus else theme.color("accent", 0.35),
            )
        elif layout.is_prompt:
            self._box(area, theme.color("surface"), theme.color("border_strong"))
        elif is_hovered and layout.can_fold:
            self._box(QRect(area.left(), 0, area.width(), LINE), theme.color("border", 0.6))

    def gutter(self, *, shows_number: bool, shows_time: bool, hidden_height: int) -> None:
        """Paints the step's number, and its time if that is asked for or the minute has changed.

        In a tall row whose top has scrolled away, they stay in sight.
        """
        layout = self._layout
        area = QRect(S, max(layout.line.top(), min(hidden_height, layout.height - LINE)), GUTTER - 2 * S, LINE)
        self._pen("muted", 11)
        if not layout.is_prompt:
            paint_text(self._painter, area, clock(layout.item) if shows_time else layout.time)
        if shows_number:
            paint_text(self._painter, area, str(layout.item.step), right=True)

    def copy_buttons(self, pointer: QPoint | None, copied: Passage | None) -> None:
        for area, code in self._layout.copy_buttons:
            if pointer is not None and area.contains(pointer):
                self._box(area, self._theme.fill("muted", 0.18))
            icon, tone = ("check", "green") if code == copied else ("copy", "faint")
            self._icon(area.adjusted(5, 0, 0, 0), icon, tone, 14)

    def content(self, selection: tuple[int, int] | None, visible: QRect) -> None:
        layout = self._layout
        self._icon(layout.line, layout.heading.icon, layout.heading.tone)
        if layout.is_prompt:
            self._prompt_heading(layout.line.adjusted(ICON_WIDTH, 0, 0, 0))
        elif not layout.item.is_message:
            self._heading(layout.line.adjusted(ICON_WIDTH, 0, 0, 0))
        for area, citation in layout.notes:
            self._note(area, citation)
        if layout.document and layout.text_area:
            if not layout.item.is_message:
                frame = layout.text_area.united(layout.footer or layout.text_area).adjusted(-M, -S, M, S)
                self._box(frame, self._theme.color("surface"), self._theme.color("border"))
            self._text(selection, visible)
        if layout.footer:
            self._pen("accent_text", 12, bold=True)
            paint_text(self._painter, layout.footer, layout.footer_text)

    def _prompt_heading(self, line: QRect) -> None:
        layout = self._layout
        request = layout.request
        painter = self._painter
        cost = request.cost.text if request and request.cost.usd is not None else ""
        time = local_time(layout.item.time) if layout.item.time else ""
        self._pen("muted", 11)
        line.setRight(line.right() - paint_text(painter, line, " · ".join(filter(None, [cost, time])), right=True) - M)
        self._pen("text", 12, bold=True)
        name = tr("Request {n}", n=request.number) if request else layout.heading.name
        line.setLeft(line.left() + paint_text(painter, line, name) + M)
        if request is None:
            return
        icon, tone = VERDICT_ICONS[request.verdict]
        self._icon(line, icon, tone, 14)
        line.setLeft(line.left() + 14 + XS)
        self._pen(tone, 12, bold=True)
        paint_text(painter, line, request_words.verdict_label(request.verdict))
        if layout.reason:
            self._pen(tone, 12)
            paint_text(painter, layout.reason, one_line(request_words.explanation(request)))

    def _heading(self, line: QRect) -> None:
        layout = self._layout
        heading = self._layout.heading
        painter = self._painter
        if layout.can_fold:
            chevron = "chevron-right" if layout.fold is Fold.LINE else "chevron-down"
            self._icon(QRect(line.right() - 14, line.top(), 14, LINE), chevron, "faint", 14)
        line.setRight(line.right() - 14 - S)
        hidden_matches = layout.match_count if layout.fold is Fold.LINE else 0
        for text, tone, bold in (
            (heading.aside, "muted", False),
            (heading.status, heading.status_tone, True),
            (trn("{n} match", "{n} matches", hidden_matches) if hidden_matches else "", "accent_text", True),
        ):
            if text:
                self._pen(tone, 12, bold)
                line.setRight(line.right() - paint_text(painter, line, text, right=True) - M)
        self._pen("text" if layout.item.call else heading.tone, 13, bold=not layout.item.is_thought)
        line.setLeft(line.left() + paint_text(painter, line, heading.name) + S)
        self._pen("muted", 13)
        if layout.item.call:
            painter.setFont(code_font())
        if layout.item.call or layout.fold is Fold.LINE:  # Unfolded text would only repeat its first words.
            self._mark_terms(line, heading.subject)
            paint_text(painter, line, heading.subject)

    def _mark_terms(self, line: QRect, text: str) -> None:
        """Shades the search terms in a line of text that is about to be painted."""
        if not (terms := self._layout.terms):
            return
        metrics = self._painter.fontMetrics()
        for start, end in terms.spans(elided(metrics, text, line.width())):
            left = line.left() + metrics.horizontalAdvance(text[:start])
            area = QRect(left, line.top() + 6, metrics.horizontalAdvance(text[start:end]), LINE - 12)
            self._painter.fillRect(area, self._theme.color("accent", _MARK_ALPHA))

    def _note(self, area: QRect, citation: Citation) -> None:
        assert citation.finding is not None
        icon, tone, word = finding_icon(citation.finding)
        self._box(area, self._theme.fill(tone, 0.13))
        line = area.adjusted(S, 0, -S, 0)
        self._icon(line, icon, tone, 14)
        line.setLeft(line.left() + 16 + XS)
        self._pen(tone, 12, bold=True)
        line.setLeft(line.left() + paint_text(self._painter, line, f"{word} · {citation.title}") + S)
        # A finding's detail is shown once, at its first step.
        is_first_step = self._layout.item.step == citation.steps[0] or self._layout.item.step not in citation.steps
        self._pen("text" if is_first_step else "muted", 12)
        paint_text(
            self._painter,
            line,
            one_line(citation.detail) if is_first_step else tr("with step {n}", n=citation.steps[0]),
        )

    def _text(self, selection: tuple[int, int] | None, visible: QRect) -> None:
        document = self._layout.document
        area = self._layout.text_area
        painter = self._painter
        assert document is not None
        assert area is not None
        context = QAbstractTextDocumentLayout.PaintContext()
        context.clip = QRectF(visible.translated(-area.topLeft()))
        current_match = document.match if self._layout.terms else None
        context.selections = [
            *(self._highlight(span, is_strong=False) for span in self._layout.marks),
            *(self._highlight(span, is_strong=True) for span in (current_match, selection) if span),
        ]
        painter.save()
        painter.translate(area.topLeft())
        painter.setPen(Qt.PenStyle.NoPen)
        for band in document.bands:
            painter.setBrush(band.color)
            painter.drawRoundedRect(band.area, band.radius, band.radius)
        document.documentLayout().draw(painter, context)
        painter.restore()

    def _highlight(self, span: tuple[int, int], *, is_strong: bool) -> QAbstractTextDocumentLayout.Selection:
        highlight = QAbstractTextDocumentLayout.Selection()
        highlight.cursor = cursor_over(self._layout, span)
        highlight.format.setBackground(self._theme.color("accent", 1 if is_strong else _MARK_ALPHA))
        highlight.format.setForeground(self._theme.color("on_accent" if is_strong else "text"))
        return highlight

    def _icon(self, line: QRect, name: str, tone: str, size: int = 16) -> None:
        self._painter.drawPixmap(
            line.left(), line.top() + (line.height() - size) // 2, self._theme.pixmap(name, tone, size)
        )

    def _box(self, area: QRect, fill: QColor, border: QColor | None = None) -> None:
        self._painter.setPen(border or Qt.PenStyle.NoPen)
        self._painter.setBrush(fill)
        self._painter.drawRoundedRect(QRectF(area).adjusted(0.5, 0.5, -0.5, -0.5), 7, 7)

    def _pen(self, tone: str, size: int, bold: bool = False) -> None:
        self._painter.setPen(self._theme.color(tone))
        self._painter.setFont(font(size, bold))


def cursor_over(layout: RowLayout, selection: tuple[int, int]) -> QTextCursor:
    assert layout.document is not None
    cursor = QTextCursor(layout.document)
    last = layout.document.characterCount() - 1
    cursor.setPosition(min(selection[0], last))
    cursor.setPosition(min(selection[1], last), QTextCursor.MoveMode.KeepAnchor)
    return cursor
