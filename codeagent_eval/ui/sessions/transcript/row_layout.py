"""Lays out the parts of a transcript row for a given width."""

import math
from dataclasses import dataclass

from PySide6.QtCore import QPoint, QRect

from codeagent_eval.core.model.session import StepKind
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.transcript.citations import Citation
from codeagent_eval.transcript.outline import PREVIEW_LINES, Item, RowOrigin
from codeagent_eval.transcript.passages import Passage, passages, shortened
from codeagent_eval.transcript.quotes import Style
from codeagent_eval.ui.sessions.transcript.headings import RowHeading, heading_of
from codeagent_eval.ui.sessions.transcript.model import Fold, TranscriptModel
from codeagent_eval.ui.shared.typesetter import Typesetter, TypesetText
from codeagent_eval.ui.widgets.theme import XS, L, M, S

LINE = 28
NOTE = 24
GUTTER = 52
ICON_WIDTH = 24
_MAX_LINES = 400  # more would stall the window while they are laid out
_NOTES_SHOWN = 4


@dataclass
class RowLayout:
    """Holds the positions of a row's parts, measured from its top left corner."""

    item: Item
    fold: Fold
    heading: RowHeading
    line: QRect
    """This is the first line, which holds a message's icon or another row's heading."""
    notes: list[tuple[QRect, Citation]]
    height: int = 0
    document: TypesetText | None = None
    text_area: QRect | None = None
    footer: QRect | None = None
    footer_text: str = ""

    @property
    def is_prompt(self) -> bool:
        return self.item.is_message and self.item.kind is StepKind.PROMPT

    @property
    def can_fold(self) -> bool:
        return not self.item.is_message and bool(self.item.call or self.item.text.strip())

    def note_at(self, point: QPoint) -> Citation | None:
        return next((citation for area, citation in self.notes if area.contains(point)), None)


def lay_out(model: TranscriptModel, row: int, width: int, typesetter: Typesetter) -> RowLayout:
    item = model.item(row)
    project = model.transcript.project if model.transcript else None
    left = GUTTER + S + (0 if item.origin is RowOrigin.MAIN else ICON_WIDTH)
    layout = RowLayout(item, model.fold(row), heading_of(item, project), QRect(left, 0, width - left - L - S, LINE), [])
    margin = M if layout.is_prompt else 0
    layout.line.translate(0, margin)
    inner = layout.line.adjusted(ICON_WIDTH, 0, 0, 0)
    y = _add_text(layout, inner, inner.top() + 6, typesetter) + XS if item.is_message else LINE
    for citation in model.citations(row)[:_NOTES_SHOWN]:
        layout.notes.append((QRect(inner.left(), y, inner.width(), NOTE), citation))
        y += NOTE + XS
    if layout.can_fold and layout.fold is not Fold.LINE:
        y = _add_text(layout, inner.adjusted(M, 0, -M, 0), y + S + 2, typesetter) + L
    layout.height = y + margin
    return layout


def _add_text(layout: RowLayout, column: QRect, top: int, typesetter: Typesetter) -> int:
    """Adds the row's text and its footer to the layout, and returns the y position at which they end."""
    whole = passages(layout.item) or [Passage(Style.CAPTION, (tr("No text"),))]
    shown, is_cut = shortened(whole, _MAX_LINES if layout.fold is Fold.WHOLE else PREVIEW_LINES)
    layout.document = typesetter.document(shown, column.width(), shade_code=layout.item.call is None)
    layout.text_area = QRect(column.left(), top, column.width(), math.ceil(layout.document.size().height()))
    bottom = top + layout.text_area.height()
    if layout.fold is Fold.WHOLE:
        layout.footer_text = tr("Show less. Copying the row gives all of it.") if is_cut else tr("Show less")
    elif is_cut:
        layout.footer_text = tr("Show more")
    else:
        return bottom
    layout.footer = QRect(column.left(), bottom + XS, column.width(), NOTE - XS)
    return bottom + NOTE
