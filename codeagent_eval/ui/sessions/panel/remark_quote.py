"""Shows the line that a judge quoted for a defect."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from codeagent_eval.core.model.evaluation import Remark
from codeagent_eval.core.wording import result_words
from codeagent_eval.ui.shared.typesetter import code_font
from codeagent_eval.ui.widgets.basics import label


def quote_label(remark: Remark) -> QLabel:
    """Returns the quote as code, or the warning that it was dropped. With neither, the label is hidden."""
    if remark.quote:
        widget = label(remark.quote, "quote", wrap=True)
        widget.setFont(code_font())
    else:
        widget = label(result_words.dropped_quote(remark), "caption", wrap=True)
    widget.setTextInteractionFlags(Qt.TextInteractionFlag.NoTextInteraction)
    if not widget.text():
        widget.hide()
    return widget
