"""Shows every keyboard shortcut: those of the commands, and those that the views handle themselves."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QLayout, QScrollArea, QWidget

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.widgets.basics import Button, Frame, card, column, label, row
from codeagent_eval.ui.widgets.theme import XL, XS, L, M

Keys = list[tuple[str, list[str]]]
"""Each item is the title of an action, and the keys that do it."""


class ShortcutSheet(QDialog):
    def __init__(self, parent: QWidget, commands: CommandRegistry, global_keys: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Keyboard shortcuts"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        groups = _command_keys(commands, global_keys)
        for title, keys in _view_keys().items():
            groups.setdefault(title, []).extend(keys)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setAccessibleName(self.windowTitle())
        scroller.setWidget(Frame("page", _in_two_columns(groups)))
        close = Button(tr("Close"))
        close.setDefault(True)
        close.clicked.connect(self.reject)
        self.setLayout(column(label(self.windowTitle(), "title"), scroller, row(None, close), spacing=L, margins=XL))
        self.resize(860, min(760, parent.height() - 2 * XL))


def _command_keys(commands: CommandRegistry, global_keys: str) -> dict[str, Keys]:
    groups: dict[str, Keys] = {}
    if global_keys:
        groups[tr("From any app")] = [(tr("Evaluate current session"), [global_keys])]
    for title, menu in commands.menus.items():
        groups[title] = [
            (command.title.rstrip("…"), [command.shortcut])
            for command in menu
            if command.shortcut and not command.is_for_focus
        ]
    return groups


def _view_keys() -> dict[str, Keys]:
    return {
        tr("Transcript"): [
            (tr("Next or previous step"), ["J", "K"]),
            (tr("Next or previous prompt"), ["N", "P"]),
            (tr("Unfold or fold"), ["Right", "Left"]),
            (tr("Back to the evaluation"), ["Esc"]),
        ],
        tr("Trace"): [
            (tr("Next or previous span"), ["J", "K"]),
            (tr("Next or previous error"), ["E", "Shift+E"]),
            (tr("Unfold or fold"), ["Right", "Left"]),
            (tr("Zoom to the span, or show all"), ["Z", "0"]),
            (tr("Move along the time axis"), ["Shift+Left", "Shift+Right"]),
        ],
        tr("In charts and tables"): [
            (tr("Move"), ["Left", "Right", "Up", "Down"]),
            (tr("Open what is behind it"), ["Return"]),
        ],
    }


def _in_two_columns(groups: dict[str, Keys]) -> QLayout:
    """Lays out a card for each group, adding each to whichever column is shorter."""
    columns = [column(spacing=M), column(spacing=M)]
    heights = [0, 0]
    for title, keys in groups.items():
        if keys:
            shorter = heights.index(min(heights))
            lines = (_line(action, shortcuts) for action, shortcuts in keys)
            columns[shorter].addWidget(card(label(title, "strong"), *lines, spacing=XS))
            heights[shorter] += len(keys) + 2
    layout = row(spacing=M, margins=(0, 0, XS, 0))
    for side in columns:
        side.addStretch(1)
        layout.addLayout(side, 1)
    return layout


def _line(title: str, keys: list[str]) -> QLayout:
    arrows = {"Left": "←", "Right": "→", "Up": "↑", "Down": "↓"}
    line = row(spacing=XS)
    line.addWidget(label(title, wrap=True), 1, Qt.AlignmentFlag.AlignVCenter)
    for shortcut in keys:
        modifiers, plus, key = shortcut.rpartition("+")
        native = QKeySequence(shortcut).toString(QKeySequence.SequenceFormat.NativeText)
        line.addWidget(
            label(modifiers + plus + arrows[key] if key in arrows else native, "key"), 0, Qt.AlignmentFlag.AlignVCenter
        )
    return line
