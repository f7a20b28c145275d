"""Builds the fields of forms, and reads numbers from them."""

from PySide6.QtWidgets import QComboBox, QFormLayout, QLayout, QLineEdit, QStyledItemDelegate, QWidget

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.llm.providers import PROVIDERS
from codeagent_eval.ui.widgets.basics import label, row
from codeagent_eval.ui.widgets.theme import XL, XS, L, M

_FIELD_HEIGHT = 32
_MAX_DOLLARS = 1_000_000


def combo(choices: dict[str, str]) -> QComboBox:
    """Returns a combo box. `choices` maps each value to its title."""
    box = QComboBox(maxVisibleItems=len(choices))
    box.setItemDelegate(QStyledItemDelegate(box))  # the default one ignores the theme
    for value, title in choices.items():
        box.addItem(title, value)
    return box


def provider_combo(none: str) -> QComboBox:
    """Returns a combo box of model providers, whose first entry is titled `none`."""
    return combo({"": none} | {provider.id: tr(provider.name) for provider in PROVIDERS.values()})


def form(*rows: tuple[str, QWidget, QLayout]) -> QFormLayout:
    """Returns a form. Each row is a name, the field that it names, and the layout that holds the field."""
    form_layout = QFormLayout(horizontalSpacing=L, verticalSpacing=M)
    form_layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for name, field, layout in rows:
        caption = label(name)
        caption.setFixedHeight(_FIELD_HEIGHT)
        field.setAccessibleName(name)
        caption.setBuddy(field)  # which is how a screen reader on Linux learns a combo box's name
        form_layout.addRow(caption, layout)
    return form_layout


def note_under_box(text: str) -> QLayout:
    """Returns a caption that is indented to line up with the text of a check box."""
    return row(label(text, "caption", wrap=True), margins=(XL, 0, 0, XS))


def dollars_field(limit: float | None) -> QLineEdit:
    return QLineEdit(f"{limit:.10g}" if limit else "", placeholderText=tr("No limit"))


def dollars_in(field: QLineEdit) -> float | None:
    """Returns the amount in the field, or `None` if it is empty. Raises `InputError` if it is invalid."""
    return number_in(field, _MAX_DOLLARS) if field.text().strip() else None


def number_in(field: QLineEdit, maximum: int) -> float:
    """Returns the positive number in the field. Raises `InputError` if there is none, or it is too large."""
    try:
        number = float(field.text().strip().removeprefix("$"))
    except ValueError:
        number = 0
    if not 0 < number <= maximum:
        raise InputError(
            tr("“{name}” needs a number above 0, up to {most:,}.", name=field.accessibleName(), most=maximum)
        )
    return number
