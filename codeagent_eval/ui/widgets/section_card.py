"""Defines a card with a heading."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from codeagent_eval.ui.widgets.basics import ElidedLabel, Frame, Item, column, label, row
from codeagent_eval.ui.widgets.theme import L, M


class SectionCard(Frame):
    """Shows content in a card, with a heading and its controls above and a note below."""

    def __init__(self, title: str, *content: Item, controls: Sequence[QWidget] = ()) -> None:
        super().__init__("card")
        self.title = ElidedLabel(title, "heading")
        self.note = label(role="caption", wrap=True)
        heading = row(*controls)
        heading.insertWidget(0, self.title, 1)
        self.setLayout(column(heading, *content, self.note, margins=(L, M, L, M)))
        self.note.hide()
