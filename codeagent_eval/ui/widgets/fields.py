"""What the settings pages share."""

from PySide6.QtWidgets import QComboBox, QFormLayout, QLayout, QLineEdit, QStyledItemDelegate, QWidget

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.llm.providers import PROVIDERS
from codeagent_eval.ui.widgets.basics import label, row
from codeagent_eval.ui.widgets.theme import XL, XS, L, M

_FIELD_HEIGHT, _MOST_DOLLARS = 32, 1_000_000


def combo(choices: dict[str, str]) -> QComboBox:
    """`choices` are titles, by value."""
    made = QComboBox(maxVisibleItems=len(choices))
    made.setItemDelegate(QStyledItemDelegate(made))  # the default one ignores the theme
    for value, title in choices.items():
        made.addItem(title, value)
    return made


def provider_combo(none: str) -> QComboBox:
    return combo({"": none} | {each.id: tr(each.name) for each in PROVIDERS.values()})


def form(*rows: tuple[str, QWidget, QLayout]) -> QFormLayout:
    """Each row is a name, the field that it names, and the layout that holds the field."""
    made = QFormLayout(horizontalSpacing=L, verticalSpacing=M)
    made.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for name, field, layout in rows:
        caption = label(name)
        caption.setFixedHeight(_FIELD_HEIGHT)
        field.setAccessibleName(name)
        caption.setBuddy(field)  # which is how a screen reader on Linux learns a combo box's name
        made.addRow(caption, layout)
    return made


def note_under_box(text: str) -> QLayout:
    return row(label(text, "caption", wrap=True), margins=(XL, 0, 0, XS))


def dollars_field(limit: float | None) -> QLineEdit:
    return QLineEdit(f"{limit:.10g}" if limit else "", placeholderText=tr("No limit"))


def dollars_in(field: QLineEdit) -> float | None:
    return number_in(field, _MOST_DOLLARS) if field.text().strip() else None


def number_in(field: QLineEdit, most: int) -> float:
    try:
        number = float(field.text().strip().removeprefix("$"))
    except ValueError:
        number = 0
    if not 0 < number <= most:
        raise InputError(tr("“{name}” needs a number above 0, up to {most:,}.", name=field.accessibleName(), most=most))
    return number
