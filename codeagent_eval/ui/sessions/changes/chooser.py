"""Defines a slim drop-down for choices that may be long."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QComboBox, QStyle, QStyleOptionComboBox, QStylePainter

from codeagent_eval.ui.widgets.theme import XS

_CHOICES_IN_VIEW = 15
_WIDEST_POPUP = 560


class Chooser(QComboBox):
    """Takes whatever width it is given, and shortens a choice with an ellipsis where Qt would cut it off."""

    def __init__(self, name: str, elision: Qt.TextElideMode) -> None:
        super().__init__(minimumContentsLength=10, maxVisibleItems=_CHOICES_IN_VIEW)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setObjectName("pager")
        self.setAccessibleName(name)
        self.view().setTextElideMode(elision)

    def showPopup(self) -> None:
        view = self.view()
        view.setMinimumWidth(
            min(view.sizeHintForColumn(0) + view.verticalScrollBar().sizeHint().width(), _WIDEST_POPUP)
        )
        super().showPopup()

    def paintEvent(self, event: QPaintEvent) -> None:
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        control = QStyle.ComplexControl.CC_ComboBox
        field = self.style().subControlRect(control, option, QStyle.SubControl.SC_ComboBoxEditField, self)
        elision = self.view().textElideMode()
        option.currentText = self.fontMetrics().elidedText(self.currentText(), elision, field.width() - XS)
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(control, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)
