"""Lays out the parts of a transcript row for a given width."""

import math
from dataclasses import dataclass, field

from PySide6.QtCore import QPoint, QPointF, QRect

from codeagent_eval.core.model.requests import RequestVerdict
from codeagent_eval.core.text.formatting import local_time
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.search_terms import SearchTerms
from codeagent_eval.transcript.citations import Citation
from codeagent_eval.transcript.markdown import rendered
from codeagent_eval.transcript.outline import PREVIEW_LINES, Item, RowOrigin
from codeagent_eval.transcript.passages import Passage, caption
from codeagent_eval.transcript.shortening import Part, Place, opening, shortened
from codeagent_eval.ui.sessions.transcript.document import COPY_BUTTON, TypesetText, typeset
from codeagent_eval.ui.sessions.transcript.headings import RowHeading, heading_of
from codeagent_eval.ui.sessions.transcript.model import Fold, TranscriptModel
from codeagent_eval.ui.shared.typesetter import Typesetter
from codeagent_eval.ui.widgets.theme import XS, L, M, S, Theme

LINE = 28
NOTE = 24
GUTTER = 84
ICON_WIDTH = 24
_MAX_LINES = 2000  # more would stall the window while they are laid out
_PROMPT_LINES = 14
_REPLY_LINES = 40
_NOTES_SHOWN = 4


@dataclass
class RowLayout:
    """Holds the positions of a row's parts, measured from its top left corner."""

    item: Item
    fold: Fold
    heading: RowHeading
    line: QRect
    """This is the first line, which holds a reply's icon or another row's heading."""
    notes: list[tuple[QRect, Citation]] = field(default_factory=list)
    height: int = 0
    document: TypesetText | None = None
    text_area: QRect | None = None
    footer: QRect | None = None
    footer_text: str = ""
    copy_buttons: list[tuple[QRect, Passage]] = field(default_factory=list)
    request: RequestVerdict | None = None
    reason: QRect | None = None
    """This line, under a prompt's heading, says why its request went wrong."""
    time: str = ""
    """This is the time of day, if it is not the same minute as in the row above."""
    match_count: int = 0
    terms: SearchTerms | None = None
    """These are the terms to mark, if the row is among the matches of a search."""
    marks: list[tuple[int, int]] = field(default_factory=list)

    @property
    def is_prompt(self) -> bool:
        return self.item.is_prompt

    @property
    def can_fold(self) -> bool:
        return not self.item.is_message and bool(self.item.call or self.item.text.strip())

    def note_at(self, point: QPoint) -> Citation | None:
        return next((citation for area, citation in self.notes if area.contains(point)), None)

    def code_at(self, point: QPoint) -> Passage | None:
        """Returns the code whose copy button is at the point."""
        return next((code for area, code in self.copy_buttons if area.contains(point)), None)

    def link_at(self, point: QPoint) -> str:
        if not (self.document and self.text_area and self.text_area.contains(point)):
            return ""
        return self.document.documentLayout().anchorAt(QPointF(point - self.text_area.topLeft()))


def lay_out(model: TranscriptModel, row: int, width: int, typesetter: Typesetter, theme: Theme) -> RowLayout:
    item = model.item(row)
    project = model.transcript.project if model.transcript else None
    left = GUTTER + S + (0 if item.origin is RowOrigin.MAIN else ICON_WIDTH)
    margin = M if item.is_prompt else 0
    line = QRect(left, margin, width - left - L - S, LINE)
    layout = RowLayout(item, model.fold(row), heading_of(item, project), line)
    layout.request = model.requests.get(item.step) if item.is_prompt else None
    if not item.is_prompt and (row == 0 or clock(item) != clock(model.item(row - 1))):
        layout.time = clock(item)
    if model.matches and row in model.matches.counts:
        layout.match_count = model.matches.counts[row]
        layout.terms = model.matches.query.marked_in(item)

    def add_text(column: QRect, top: int) -> int:
        parts = _choose_parts(layout, model.match_in(row))
        layout.document = typeset(parts, column.width(), typesetter, theme, is_call=item.call is not None)
        return _place_text(layout, column, top)

    inner = line.adjusted(ICON_WIDTH, 0, 0, 0)
    y = LINE
    if layout.request and layout.request.verdict.went_wrong:
        layout.reason = QRect(inner.left(), inner.top() + LINE - XS, inner.width(), NOTE - XS)
    if item.is_prompt:
        y = add_text(inner, layout.reason.bottom() + S if layout.reason else inner.top() + LINE) + XS
    elif item.is_message:
        y = add_text(inner, inner.top() + 6) + XS
    for citation in model.citations(row)[:_NOTES_SHOWN]:
        layout.notes.append((QRect(inner.left(), y, inner.width(), NOTE), citation))
        y += NOTE + XS
    if layout.can_fold and layout.fold is not Fold.LINE:
        y = add_text(inner.adjusted(M, 0, -M, 0), y + S + 2) + L
    layout.height = y + margin
    return layout


def clock(item: Item) -> str:
    return local_time(item.time, "%H:%M") if item.time else ""


def _choose_parts(layout: RowLayout, match: Place | None) -> list[Part]:
    """Returns the text that the row's fold shows, and words the footer that changes the fold."""
    item = layout.item
    whole = rendered(item) or [caption(tr("No text"))]
    everything, is_too_long = shortened(whole, _MAX_LINES, match)
    preview: list[Part] | None
    if item.is_message:
        preview = opening(whole, _PROMPT_LINES if item.is_prompt else _REPLY_LINES)
    else:
        parts, is_cut = shortened(whole, PREVIEW_LINES, match)
        preview = parts if is_cut else None
    if preview is None:
        return everything
    if layout.fold is Fold.WHOLE:
        layout.footer_text = tr("Show less. Copying the row gives all of it.") if is_too_long else tr("Show less")
        return everything
    layout.footer_text = tr("Show more") if is_too_long else tr("Show all")
    return preview


def _place_text(layout: RowLayout, column: QRect, top: int) -> int:
    """Places the row's document, its buttons and its footer, and returns the y position at which they end."""
    document = layout.document
    assert document is not None
    layout.text_area = QRect(column.left(), top, column.width(), math.ceil(document.height))
    layout.marks = document.ranges_of(layout.terms) if layout.terms else []
    inset = -XS if layout.item.call else XS
    for area, code in document.code_blocks:
        corner = QPoint(column.right() - COPY_BUTTON - inset, top + round(area.top()) + inset)
        layout.copy_buttons.append((QRect(corner.x(), corner.y(), COPY_BUTTON, COPY_BUTTON), code))
    bottom = top + layout.text_area.height()
    if not layout.footer_text:
        return bottom
    layout.footer = QRect(column.left(), bottom + XS, column.width(), NOTE - XS)
    return bottom + NOTE
