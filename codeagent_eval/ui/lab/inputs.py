"""Inputs that each edit one field of an evaluator. `value` raises `InputError`, which names the field."""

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

_MOST, _LONGEST_LINE, _REMOVE_WIDTH = 10**9, 2**24, 26


class Input(NamedTuple):
    widget: QWidget
    value: Callable[[], Any]
    is_wide: bool = False


Maker = Callable[[Any], Input]
"""From the field's present value."""


def line(placeholder: str = "") -> Maker:
    def make(value: str) -> Input:
        field = QLineEdit(maxLength=_LONGEST_LINE, placeholderText=placeholder)
        field.setText(value)
        field.setCursorPosition(0)
        shown = field.text()
        return Input(field, lambda: value if field.text() == shown else field.text())

    return make


def number(usual: float, *, is_whole: bool = False) -> Maker:
    def make(value: float) -> Input:
        field = number_field(f"{usual:g}", value)

        def read() -> float:
            found = optional_whole(field, _MOST, 0) if is_whole else optional_number(field, 0, _MOST)
            return usual if found is None else found

        return Input(field, read)

    return make


def json_value(value: object) -> Input:
    field = QLineEdit(maxLength=_LONGEST_LINE, placeholderText=tr("JSON"))
    field.setText("" if value is None else json.dumps(value, ensure_ascii=False))

    def read() -> object:
        try:
            return json.loads(field.text().strip() or "null")
        except (ValueError, RecursionError):
            words = tr("“{name}” is not JSON: {text}. Put text in double quotes.")
            raise InputError(words.format(name=field.accessibleName(), text=field.text()[:60])) from None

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
        made = Rows(theme, blank, parts, add, value)
        return Input(made, made.value, True)

    return make


class Rows(QWidget):
    """A line for each item of a list. An item's fields that have no part stay as they are."""

    def __init__(
        self, theme: Theme, blank: Struct, parts: Mapping[str, InputColumn], add: str, items: Sequence[Struct]
    ) -> None:
        super().__init__()
        self._theme, self._blank, self._parts = theme, blank, parts
        self.lines: dict[QWidget, tuple[Struct, dict[str, Input]]] = {}
        titles = row(spacing=XS, margins=(XS, 0, _REMOVE_WIDTH, 0))
        for each in parts.values():
            titles.addWidget(ElidedLabel(each.title, "caption"), each.stretch)
        self._column, self.add = column(titles, spacing=XS), Button(add, "link")
        self.setLayout(column(self._column, row(self.add, None), spacing=XS))
        self.add.clicked.connect(lambda: self._add(blank).setFocus())
        for item in items or [blank]:
            self._add(item)

    def value(self) -> list[Struct]:
        found = (
            structs.replace(item, **{name: each.value() for name, each in inputs.items()})
            for item, inputs in self.lines.values()
        )
        return [each for each in found if each != self._blank]

    def _add(self, item: Struct) -> QWidget:
        inputs = {name: part.make(getattr(item, name)) for name, part in self._parts.items()}
        layout, remove = row(spacing=XS), IconButton(self._theme, "x", tr("Remove"), 14)
        for name, part in self._parts.items():
            inputs[name].widget.setAccessibleName(part.title)
            inputs[name].widget.setMinimumWidth(1)
            layout.addWidget(inputs[name].widget, part.stretch)
        layout.addWidget(remove)
        made, widgets = Frame("", layout), [each.widget for each in inputs.values()]
        self._column.addWidget(made)
        self.lines[made] = (item, inputs)
        remove.clicked.connect(lambda: self._remove(made))
        return widgets[0]

    def _remove(self, made: QWidget) -> None:
        self.add.setFocus()
        del self.lines[made]
        made.deleteLater()
