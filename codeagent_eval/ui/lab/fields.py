"""Builds and reads the fields of the Lab's forms. A bad value raises `InputError`, which names the field."""

import math
from typing import TypeVar

from PySide6.QtWidgets import QComboBox, QLayout, QLineEdit, QWidget

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.widgets.basics import column, label
from codeagent_eval.ui.widgets.fields import combo

W = TypeVar("W", bound=QWidget)


def named_combo(name: str, choices: dict[str, str]) -> QComboBox:
    return _named(combo(choices), name)


def captioned(title: str, field: QWidget) -> QLayout:
    return column(label(title, "caption"), _named(field, title), spacing=2)


def number_field(placeholder: str = "", value: float | None = None) -> QLineEdit:
    return QLineEdit("" if value is None else f"{value:.10g}", placeholderText=placeholder, maxLength=20)


def optional_number(field: QLineEdit, least: float, most: float) -> float | None:
    if not (text := field.text().strip()):
        return None
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not least <= number <= most:
        message = tr("“{name}” needs a number from {least:,} to {most:,}.")
        raise InputError(message.format(name=field.accessibleName(), least=least, most=most))
    return number


def optional_whole(field: QLineEdit, most: int, least: int = 1) -> int | None:
    number = optional_number(field, least, most)
    if number is not None and not number.is_integer():
        raise InputError(tr("“{name}” needs a whole number.", name=field.accessibleName()))
    return None if number is None else int(number)


def _named(field: W, name: str) -> W:
    field.setAccessibleName(name)
    if isinstance(field, QComboBox):  # on Linux, Qt gives its choice in place of its name
        field.setAccessibleDescription(name)
    return field
