"""Defines a card with a heading."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from codeagent_eval.core.text.formatting import labelled
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, Frame, Item, column, label, row
from codeagent_eval.ui.widgets.theme import L, M


class SectionCard(Frame):
    """Shows content in a card, with a heading and its controls above and a note below."""

    def __init__(self, title: str, *content: Item, controls: Sequence[QWidget] = ()) -> None:
        super().__init__("card")
        self.title = ElidedLabel(title, "heading")
        self.note = label(role="caption", wrap=True)
        self.fold = Button("", "link")
        heading = row(*controls, self.fold)
        heading.insertWidget(0, self.title, 1)
        self._body = Frame("", column(*content, self.note))
        self.setLayout(column(heading, self._body, margins=(L, M, L, M)))
        self.note.hide()
        self.fold.hide()
        self.fold.setCheckable(True)
        self.fold.toggled.connect(self._show_fold)

    def set_foldable(self, is_foldable: bool) -> None:
        """Reduces the card to its heading until the user opens it, or lets it always show its content."""
        self.fold.setVisible(is_foldable)
        self._show_fold()

    def _show_fold(self) -> None:
        is_open = self.fold.isChecked() or self.fold.isHidden()
        self._body.setVisible(is_open)
        self.fold.setText(tr("Hide") if is_open else tr("Show"))
        self.fold.setAccessibleName(labelled(self.title.text(), self.fold.text()))
