"""Defines a segmented control: a few buttons, of which one is on."""

from collections.abc import Mapping
from typing import Generic, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy

from codeagent_eval.ui.widgets.basics import Button, Frame, row

T = TypeVar("T")


class Switch(Frame, Generic[T]):
    changed = Signal()

    def __init__(self, titles: Mapping[T, str]) -> None:
        super().__init__("segments")
        self.buttons = {key: Button(title, "segment") for key, title in titles.items()}
        for position, button in enumerate(self.buttons.values()):
            button.setCheckable(True)
            button.setAutoExclusive(True)
            button.setChecked(position == 0)
            button.toggled.connect(lambda is_on: self.changed.emit() if is_on else None)
        self.setLayout(row(*self.buttons.values(), spacing=2, margins=2))
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    @property
    def value(self) -> T:
        return next(key for key, button in self.buttons.items() if button.isChecked())
