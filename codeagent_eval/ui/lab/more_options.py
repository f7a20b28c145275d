"""Folds away the options that most runs leave alone."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit

from codeagent_eval.core.text.formatting import labelled, listed
from codeagent_eval.core.text.i18n import tr, tr_in
from codeagent_eval.ui.widgets.basics import ElidedLabel, label, set_tone
from codeagent_eval.ui.widgets.expander import Expander
from codeagent_eval.ui.widgets.theme import XS, M, S, Theme

Field = QLineEdit | QComboBox | QCheckBox


class MoreOptions(Expander):
    """Names, in its heading, each option inside that is not at its default, so that none acts unseen."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme, tr("More options"))
        self._is_changed: dict[str, bool] = {}
        self.changes = ElidedLabel(role="muted")
        self.heading.addWidget(label(tr("More options"), "strong"))
        self.heading.addWidget(self.changes, 1)
        self.body.setContentsMargins(M, XS, S, S)
        self.body.setSpacing(M)

    def watch(self, title: str, *fields: Field) -> None:
        """Takes the present values of the fields as the default of the option with this title."""
        defaults = [_value(field) for field in fields]

        def compare() -> None:
            self.set_changed(title, [_value(field) for field in fields] != defaults)

        for field in fields:
            if isinstance(field, QLineEdit):
                field.textChanged.connect(compare)
            elif isinstance(field, QComboBox):
                field.currentIndexChanged.connect(compare)
            else:
                field.toggled.connect(compare)
        compare()

    def set_changed(self, title: str, is_changed: bool) -> None:
        self._is_changed[title] = is_changed
        names = listed(self._changed_titles())
        changes = labelled(tr_in("options of a run", "Changed"), names) if names else tr("All at their defaults")
        self.changes.setText(changes)
        set_tone(self.changes, "accent" if names else "")
        self.button.setAccessibleDescription(changes)

    def open(self) -> None:
        self.button.setChecked(True)

    def open_if_named_in(self, error: str) -> None:
        """Opens the options if the error is about one of them, so that the user can see what to mend."""
        if any(title in error for title in self._changed_titles()):
            self.open()

    def _changed_titles(self) -> list[str]:
        return [title for title, is_changed in self._is_changed.items() if is_changed]


def _value(field: Field) -> object:
    if isinstance(field, QLineEdit):
        text = field.text().strip()
        return "" if text == field.placeholderText() else text
    return field.currentIndex() if isinstance(field, QComboBox) else field.isChecked()
