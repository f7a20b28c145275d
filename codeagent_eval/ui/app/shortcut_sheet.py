"""Every key on one sheet: those of the commands, and those that the views take themselves."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QLayout, QScrollArea, QWidget

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.widgets.basics import Button, Frame, card, column, label, row
from codeagent_eval.ui.widgets.theme import XL, XS, L, M

Keys = list[tuple[str, list[str]]]
"""What happens, and the keys that do it."""


class ShortcutSheet(QDialog):
    def __init__(self, parent: QWidget, commands: CommandRegistry, global_keys: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Keyboard shortcuts"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        groups = {tr("From any app"): [(tr("Evaluate current session"), [global_keys])]} if global_keys else {}
        for title, listed in commands.menus.items():
            groups[title] = [
                (each.title.rstrip("…"), [each.shortcut]) for each in listed if each.shortcut and not each.is_for_focus
            ]
        sides = [column(spacing=M), column(spacing=M)]
        heights = [0, 0]
        for title, keys in (groups | _of_the_views()).items():
            if keys:
                shorter = heights.index(min(heights))
                sides[shorter].addWidget(card(label(title, "strong"), *(_line(*each) for each in keys), spacing=XS))
                heights[shorter] += len(keys) + 2
        both = row(spacing=M, margins=(0, 0, XS, 0))
        for side in sides:
            side.addStretch(1)
            both.addLayout(side, 1)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setAccessibleName(self.windowTitle())
        scroller.setWidget(Frame("page", both))
        close = Button(tr("Close"))
        close.setDefault(True)
        close.clicked.connect(self.reject)
        self.setLayout(column(label(self.windowTitle(), "title"), scroller, row(None, close), spacing=L, margins=XL))
        self.resize(860, min(760, parent.height() - 2 * XL))


def _of_the_views() -> dict[str, Keys]:
    return {
        tr("In the transcript"): [
            (tr("Next or previous step"), ["J", "K"]),
            (tr("Unfold or fold"), ["Right", "Left"]),
            (tr("Back to the evaluation"), ["Esc"]),
        ],
        tr("In the trace"): [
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


def _line(title: str, keys: list[str]) -> QLayout:
    arrows = {"Left": "←", "Right": "→", "Up": "↑", "Down": "↓"}
    line = row(spacing=XS)
    line.addWidget(label(title), 1)
    for each in keys:
        held, plus, last = each.rpartition("+")
        native = QKeySequence(each).toString(QKeySequence.SequenceFormat.NativeText)
        line.addWidget(label(held + plus + arrows[last] if last in arrows else native, "key"))
    return line
