"""Defines the Settings tab for the language, the theme, the global shortcut and starting at login."""

from typing import Any

from PySide6.QtCore import QKeyCombination, Qt
from PySide6.QtGui import QFocusEvent, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QCheckBox, QComboBox, QKeySequenceEdit, QLayout, QLineEdit, QWidget

from codeagent_eval.core.base.desktop import own_command
from codeagent_eval.core.base.programs import command_line
from codeagent_eval.core.config.settings import Settings
from codeagent_eval.core.text import languages
from codeagent_eval.core.text.i18n import tr, tr_in
from codeagent_eval.service import launcher
from codeagent_eval.ui.shared import hotkey
from codeagent_eval.ui.widgets.basics import Button, card, column, label, row, set_text, set_tone
from codeagent_eval.ui.widgets.fields import combo, form, note_under_box
from codeagent_eval.ui.widgets.theme import XS, L, M

_FIELD_WIDTH = 220


class KeysField(QKeySequenceEdit):
    """Records the global shortcut.

    Qt empties the field at the first modifier key, and the desktop may intercept the rest, so the old keys are kept
    until new ones arrive.
    """

    def __init__(self, keys: str, parent: QWidget) -> None:
        super().__init__(QKeySequence(keys.replace(" ", "")), parent)
        self.chosen = self.keySequence().toString()
        self.setMaximumSequenceLength(1)
        self.setFixedWidth(_FIELD_WIDTH)
        backwards = QKeyCombination(Qt.KeyboardModifier.ShiftModifier, Qt.Key.Key_Backtab)
        self.setFinishingKeyCombinations([*self.finishingKeyCombinations(), backwards])
        for widget in (self, *self.findChildren(QLineEdit)):
            widget.setAccessibleName(tr("Global shortcut"))
        self.keySequenceChanged.connect(self._on_changed)

    def turn_off(self) -> None:
        self.chosen = ""
        self.clear()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.setKeySequence(QKeySequence(self.chosen))

    def _on_changed(self, sequence: QKeySequence) -> None:
        self.chosen = sequence.toString() or self.chosen


class GeneralPage(QWidget):
    def __init__(self, settings: Settings, shortcut_problem: str) -> None:
        super().__init__()
        system = {"system": tr("Follow the system")}
        self.language = _with_value(combo(system | languages.NAMES), settings.language)
        self.theme = _with_value(
            combo(system | {"light": tr_in("a colour theme", "Light"), "dark": tr("Dark")}), settings.theme
        )
        written_by = label(tr("The Chinese translation was written by a model."), "caption")
        appearance = form(
            (tr("Language"), self.language, row(self.language, written_by, None, spacing=M)),
            (tr("Theme"), self.theme, row(self.theme, None)),
        )
        self._keys_before = settings.global_shortcut
        self.keys = KeysField(settings.global_shortcut, self)
        self.at_login = QCheckBox(tr("Start at login, in the tray"))
        self._started_at_login = launcher.starts_at_login()
        self.at_login.setChecked(self._started_at_login)
        self.keys.setVisible(hotkey.is_possible())
        self.setLayout(
            column(
                card(appearance, margins=L),
                card(
                    label(tr("Evaluate the current session from any app"), "strong"),
                    self._shortcut(shortcut_problem) if hotkey.is_possible() else self._manual_shortcut(),
                ),
                card(self.at_login, note_under_box(tr("So that alerts reach you with the window closed.")), spacing=XS),
                None,
                spacing=M,
                margins=(0, L, 0, 0),
            )
        )

    def chosen(self) -> dict[str, Any]:
        keys = self.keys.chosen if hotkey.is_possible() else self._keys_before
        return {"language": self.language.currentData(), "theme": self.theme.currentData(), "global_shortcut": keys}

    def changed_login(self) -> bool | None:
        """Returns the new choice for starting at login, or `None` if it has not changed."""
        return None if self.at_login.isChecked() == self._started_at_login else self.at_login.isChecked()

    def _shortcut(self, problem: str) -> QLayout:
        clear = Button(tr("Turn off"))
        warning = label(role="small", wrap=True)
        clear.clicked.connect(self.keys.turn_off)
        set_tone(warning, "red")
        lines = column(
            row(self.keys, clear, label(tr("Click the field, and press the keys."), "caption"), None), warning
        )
        warning.setParent(self)
        set_text(warning, problem)
        self.keys.keySequenceChanged.connect(warning.hide)
        return lines

    def _manual_shortcut(self) -> QLayout:
        self.command = QLineEdit(command_line([*own_command(), "gui", "--evaluate-current"]), readOnly=True)
        self.command.setAccessibleName(tr("Command"))
        self.command.setCursorPosition(0)
        copy = Button(tr("Copy"))
        copy.clicked.connect(lambda: QGuiApplication.clipboard().setText(self.command.text()))
        how = tr("Apps cannot set global shortcuts on this desktop. Add one for this command in its keyboard settings.")
        return column(label(how, "muted", wrap=True), row(self.command, copy))


def _with_value(box: QComboBox, value: str) -> QComboBox:
    box.setCurrentIndex(box.findData(value))
    box.setFixedWidth(_FIELD_WIDTH)
    return box
