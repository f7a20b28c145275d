"""Where the parts of a row go, at one width."""

import math
from dataclasses import dataclass

from PySide6.QtCore import QPoint, QRect

from codeagent_eval.core.model.session import StepKind
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.transcript.citations import Citation
from codeagent_eval.transcript.outline import PREVIEW_LINES, Item, RowOrigin
from codeagent_eval.transcript.passages import Passage, Style, passages, shortened
from codeagent_eval.ui.sessions.transcript.headings import RowHeading, heading_of
from codeagent_eval.ui.sessions.transcript.model import Fold, TranscriptModel
from codeagent_eval.ui.shared.typesetter import Typesetter, TypesetText
from codeagent_eval.ui.widgets.theme import XS, L, M, S

LINE, NOTE = 28, 24
GUTTER, ICON_WIDTH = 52, 24
_MOST_LINES = 400  # more would stall the window while they are laid out
_NOTES_SHOWN = 4


@dataclass
class RowLayout:
    """Positions are from the row's top left corner."""

    item: Item
    fold: Fold
    heading: RowHeading
    line: QRect
    """The first line: a message's icon, or another row's heading."""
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
    item, project = model.item(row), model.transcript.project if model.transcript else None
    left = GUTTER + S + (0 if item.origin is RowOrigin.MAIN else ICON_WIDTH)
    sheet = RowLayout(item, model.fold(row), heading_of(item, project), QRect(left, 0, width - left - L - S, LINE), [])
    margin = M if sheet.is_prompt else 0
    sheet.line.translate(0, margin)
    inner = sheet.line.adjusted(ICON_WIDTH, 0, 0, 0)
    y = _add_text(sheet, inner, inner.top() + 6, typesetter) + XS if item.is_message else LINE
    for citation in model.citations(row)[:_NOTES_SHOWN]:
        sheet.notes.append((QRect(inner.left(), y, inner.width(), NOTE), citation))
        y += NOTE + XS
    if sheet.can_fold and sheet.fold is not Fold.LINE:
        y = _add_text(sheet, inner.adjusted(M, 0, -M, 0), y + S + 2, typesetter) + L
    sheet.height = y + margin
    return sheet


def _add_text(sheet: RowLayout, column: QRect, top: int, typesetter: Typesetter) -> int:
    """Returns where it ends."""
    whole = passages(sheet.item) or [Passage(Style.CAPTION, (tr("No text"),))]
    shown, is_cut = shortened(whole, _MOST_LINES if sheet.fold is Fold.WHOLE else PREVIEW_LINES)
    sheet.document = typesetter.document(shown, column.width(), shade_code=sheet.item.call is None)
    sheet.text_area = QRect(column.left(), top, column.width(), math.ceil(sheet.document.size().height()))
    bottom = top + sheet.text_area.height()
    if sheet.fold is Fold.WHOLE:
        sheet.footer_text = tr("Show less. Copying the row gives all of it.") if is_cut else tr("Show less")
    elif is_cut:
        sheet.footer_text = tr("Show more")
    else:
        return bottom
    sheet.footer = QRect(column.left(), bottom + XS, column.width(), NOTE - XS)
    return bottom + NOTE
