"""Shows where text would go, what that would cost and, on request, the text itself."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLayout, QPlainTextEdit, QWidget

from codeagent_eval.core.text.formatting import listed
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.llm.providers import is_loopback
from codeagent_eval.service.plans import SendPlan
from codeagent_eval.ui.widgets.basics import Button, Icon, card, column, label, row
from codeagent_eval.ui.widgets.theme import XL, XS, L, M, Theme

_WIDTH = 560
_TEXT_HEIGHT = 240


class ConsentDialog(QDialog):
    """Asks before text is sent to a model. The dialog is accepted if the user agrees."""

    def __init__(self, parent: QWidget, theme: Theme, plan: SendPlan, title: str, introduction: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._plan = plan
        facts = [
            _fact(
                Icon(theme, "monitor" if is_loopback(destination.host) else "globe"),
                destination.host,
                "\n".join(filter(None, [listed(destination.models), destination.notice])),
            )
            for destination in plan.destinations
        ]
        facts.append(_fact(Icon(theme, "coins"), plan.cost(), plan.cost_basis()))
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.text.setAccessibleName(tr("The exact text"))
        self.text.setFixedHeight(_TEXT_HEIGHT)
        self.text.hide()
        self.reveal = Button("", "link")
        cancel = Button(tr("Cancel"))
        self.send = Button(tr("Send"), "primary")
        self.reveal.setCheckable(True)
        self.reveal.toggled.connect(self._show_text)
        self.send.setDefault(True)
        self.send.clicked.connect(self.accept)
        cancel.clicked.connect(self.reject)
        self._introduction = label(introduction, "muted", wrap=True)
        summary = card(*facts, spacing=M, margins=L)
        summary.setFixedWidth(_WIDTH)
        parts = (
            label(title, "title"),
            self._introduction,
            summary,
            self.text,
            row(self.reveal, None, cancel, self.send),
        )
        layout = column(*parts, spacing=L, margins=XL)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        self._show_text(False)
        self.send.setFocus()

    def _show_text(self, is_shown: bool) -> None:
        is_sample = self._plan.calls > len(self._plan.requests)
        offer = tr("Show a sample of the text") if is_sample else tr("Show the exact text")
        self.reveal.setText(tr("Hide the text") if is_shown else offer)
        if is_shown and self.text.document().isEmpty():
            self.text.setPlainText(self._plan.exact_text())
        self._introduction.setVisible(not is_shown)  # to fit a small screen
        self.text.setVisible(is_shown)


def _fact(icon: Icon, title: str, detail: str) -> QLayout:
    line = row(spacing=M)
    line.addWidget(icon, alignment=Qt.AlignmentFlag.AlignTop)
    line.addLayout(column(label(title, "strong", wrap=True), label(detail, "caption", wrap=True), spacing=XS // 2), 1)
    return line
