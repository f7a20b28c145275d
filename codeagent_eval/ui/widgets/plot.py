"""Draws a pair of axes in the theme's colours. Importing this loads pyqtgraph, which is slow."""

from typing import Any

import pyqtgraph
from PySide6.QtCore import Qt

from codeagent_eval.ui.widgets.theme import Theme, font


class Plot:
    """Assembles a plot from parts, because a `PlotItem` builds a hidden options dialog that stalls the window."""

    def __init__(self, height: int) -> None:
        self.view: Any = pyqtgraph.GraphicsView(background=None)
        self.view.setFixedHeight(height)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.box: Any = pyqtgraph.ViewBox(enableMouse=False, enableMenu=False)
        self.left, self.bottom = (pyqtgraph.AxisItem(side, linkView=self.box) for side in ("left", "bottom"))
        self.left.setGrid(255)
        self.left.setZValue(-1000)
        grid = pyqtgraph.GraphicsLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(0)
        for item, row, col in ((self.left, 0, 0), (self.box, 0, 1), (self.bottom, 1, 1)):
            grid.addItem(item, row, col)
        self.view.setCentralItem(grid)

    def restyle(self, theme: Theme) -> None:
        self.view.setBackground(theme.color("surface"))
        for axis in (self.left, self.bottom):
            axis.setPen(None)
            axis.setTickPen(theme.color("border"))
            axis.setTextPen(theme.color("muted"))
            axis.setStyle(tickFont=font(11), tickLength=0, hideOverlappingLabels=False)
