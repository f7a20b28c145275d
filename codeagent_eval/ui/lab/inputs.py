"""Builds inputs that each edit one field of an evaluator.

Reading a bad value raises `InputError`, which names the field.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct, structs
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.lab.code_view import code_box
from codeagent_eval.ui.lab.fields import number_field, optional_number, optional_whole
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, Frame, IconButton, column, row
from codeagent_eval.ui.widgets.fields import combo
from codeagent_eval.ui.widgets.theme import XS, Theme

_MOST = 10**9
_LONGEST_LINE = 2**24
_REMOVE_WIDTH = 26


class Input(NamedTuple):
    """Pairs a widget with the function that reads its value."""

    widget: QWidget
    value: Callable[[], Any]
    is_wide: bool = False


Maker = Callable[[Any], Input]
"""A maker builds an input from the field's current value."""


def line(placeholder: str = "") -> Maker:
    def make(value: str) -> Input:
        field = QLineEdit(maxLength=_LONGEST_LINE, placeholderText=placeholder)
        field.setText(value)
        field.setCursorPosition(0)
        shown = field.text()
        return Input(field, lambda: value if field.text() == shown else field.text())

    return make


def number(default: float, *, is_whole: bool = False) -> Maker:
    def make(value: float) -> Input:
        field = number_field(f"{default:g}", value)

        def read() -> float:
            typed = optional_whole(field, _MOST, 0) if is_whole else optional_number(field, 0, _MOST)
            return default if typed is None else typed

        return Input(field, read)

    return make


def json_value(value: object) -> Input:
    field = QLineEdit(maxLength=_LONGEST_LINE, placeholderText=tr("JSON"))
    field.setText("" if value is None else json.dumps(value, ensure_ascii=False))

    def read() -> object:
        try:
            return json.loads(field.text().strip() or "null")
        except (ValueError, RecursionError):
            message = tr("“{name}” is not JSON: {text}. Put text in double quotes.")
            raise InputError(message.format(name=field.accessibleName(), text=field.text()[:60])) from None

    return Input(field, read)


def text(lines: int, placeholder: str = "") -> Maker:
    def make(value: str) -> Input:
        box = code_box("", placeholder, wrap=True)
        box.setPlainText(value)
        box.setFixedHeight(lines * box.fontMetrics().lineSpacing() + 20)
        shown = box.toPlainText()
        return Input(box, lambda: value if box.toPlainText() == shown else box.toPlainText(), True)

    return make


def choice(titles: dict[str, str], kind: Callable[[str], object]) -> Maker:
    def make(value: str) -> Input:
        box = combo(titles)
        box.setCurrentIndex(box.findData(str(value)))
        return Input(box, lambda: kind(box.currentData()))

    return make


def tick(title: str) -> Maker:
    def make(value: bool) -> Input:
        box = QCheckBox(title)
        box.setChecked(value)
        return Input(box, box.isChecked)

    return make


class InputColumn(NamedTuple):
    title: str
    make: Maker
    stretch: int = 1


def rows(theme: Theme, blank: Struct, parts: Mapping[str, InputColumn], add: str) -> Maker:
    def make(value: Sequence[Struct]) -> Input:
        widget = Rows(theme, blank, parts, add, value)
        return Input(widget, widget.value, True)

    return make


class Rows(QWidget):
    """Shows a line of inputs for each item of a list. Fields that have no input keep their values."""

    def __init__(
        self, theme: Theme, blank: Struct, parts: Mapping[str, InputColumn], add: str, items: Sequence[Struct]
    ) -> None:
        super().__init__()
        self._theme = theme
        self._blank = blank
        self._parts = parts
        self.lines: dict[QWidget, tuple[Struct, dict[str, Input]]] = {}
        titles = row(spacing=XS, margins=(XS, 0, _REMOVE_WIDTH, 0))
        for part in parts.values():
            titles.addWidget(ElidedLabel(part.title, "caption"), part.stretch)
        self._column = column(titles, spacing=XS)
        self.add = Button(add, "link")
        self.setLayout(column(self._column, row(self.add, None), spacing=XS))
        self.add.clicked.connect(lambda: self._add(blank).setFocus())
        for item in items or [blank]:
            self._add(item)

    def value(self) -> list[Struct]:
        items = (
            structs.replace(item, **{name: field.value() for name, field in inputs.items()})
            for item, inputs in self.lines.values()
        )
        return [item for item in items if item != self._blank]

    def _add(self, item: Struct) -> QWidget:
        inputs = {name: part.make(getattr(item, name)) for name, part in self._parts.items()}
        layout = row(spacing=XS)
        remove = IconButton(self._theme, "x", tr("Remove"), 14)
        for name, part in self._parts.items():
            inputs[name].widget.setAccessibleName(part.title)
            inputs[name].widget.setMinimumWidth(1)
            layout.addWidget(inputs[name].widget, part.stretch)
        layout.addWidget(remove)
        frame = Frame("", layout)
        widgets = [field.widget for field in inputs.values()]
        self._column.addWidget(frame)
        self.lines[frame] = (item, inputs)
        remove.clicked.connect(lambda: self._remove(frame))
        return widgets[0]

    def _remove(self, frame: QWidget) -> None:
        self.add.setFocus()
        del self.lines[frame]
        frame.deleteLater()
