"""Shows the scores of the six dimensions, with the radar chart beside them."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QSizePolicy, QWidget

from codeagent_eval.core.model.evaluation import Evaluation
from codeagent_eval.ui.sessions.panel.dimensions import DimensionCards
from codeagent_eval.ui.shared.radar import RadarChart
from codeagent_eval.ui.widgets.basics import card, row
from codeagent_eval.ui.widgets.theme import M, S, Theme

_WIDTH_FOR_TWO = 820


class Scores(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.dimensions = DimensionCards(theme)
        self.radar = RadarChart(theme)
        self._cards = row(spacing=M)
        self._cards.addWidget(self.dimensions, 5)
        self._cards.addWidget(card(self.radar, margins=S), 3, Qt.AlignmentFlag.AlignTop)
        self.setLayout(self._cards)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def show_result(self, result: Evaluation | None, previous: Evaluation | None) -> None:
        self.setVisible(result is not None)
        self.dimensions.show_result(result)
        if result:
            self.radar.show_results(result, previous)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Moves the chart below the dimensions in a narrow window, so that they have room."""
        super().resizeEvent(event)
        is_wide = self.width() >= _WIDTH_FOR_TWO
        self._cards.setDirection(QBoxLayout.Direction.LeftToRight if is_wide else QBoxLayout.Direction.TopToBottom)
