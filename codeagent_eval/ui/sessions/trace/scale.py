"""Maps between positions on the trace's axis and pixels."""

from PySide6.QtCore import QObject, Signal

from codeagent_eval.trace.layout import Layout

_NARROWEST_MS = 20
_NARROWEST_STEPS = 0.02
_ROOM_AROUND = 0.15
_SMALLEST_SHARE = 0.01
_NEARLY_ALL = 0.999


class Scale(QObject):
    """Holds the part of the axis that is on screen. The waterfall, its ruler and the plots share one."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.layout = Layout(1, None)
        self.left = 0.0
        self.extent = 1.0
        self.origin = 0
        """This is the x position at which the axis begins in the view."""
        self.pixels = 1
        """This is the width of the axis in the view."""

    @property
    def is_whole(self) -> bool:
        return self.extent >= self.layout.length

    @property
    def right(self) -> float:
        return self.left + self.extent

    def x(self, position: float) -> float:
        return self.origin + (position - self.left) / self.extent * self.pixels

    def position(self, x: float) -> float:
        return self.left + (x - self.origin) / self.pixels * self.extent

    def lay_out(self, layout: Layout, *, keep_place: bool = False) -> None:
        """Switches to a new layout.

        `keep_place` keeps the visible clock times, since folds change width as a session grows.
        """
        old = self.layout
        was_whole = self.is_whole
        self.layout = layout
        if was_whole or not keep_place or (old.clock is None) != (layout.clock is None):
            self.fit()
        elif old.clock and layout.clock:
            left, right = (layout.clock.position(old.clock.time(edge)) for edge in (self.left, self.right))
            self.show(left, right - left)
        else:
            self.show(self.left, self.extent)

    def fit(self) -> None:
        self.show(0, self.layout.length)

    def show(self, left: float, extent: float) -> None:
        self.extent = self._clamp_extent(extent)
        self.left = max(0, min(left, self.layout.length - self.extent))
        self.changed.emit()

    def zoom(self, factor: float, around: float) -> None:
        extent = self._clamp_extent(self.extent / factor)
        self.show(around - (around - self.left) * extent / self.extent, extent)

    def pan(self, pixels: float) -> None:
        self.show(self.left + pixels / self.pixels * self.extent, self.extent)

    def zoom_to(self, span: int) -> None:
        if self.layout.has_place(span):
            left, right = self.layout.lefts[span], self.layout.rights[span]
            moment = min(self.layout.length * _SMALLEST_SHARE, 10_000)
            extent = self._clamp_extent((right - left) * (1 + 2 * _ROOM_AROUND) or moment)
            self.show((left + right - extent) / 2, extent)

    def pan_to(self, span: int) -> None:
        """Pans to the span if none of it is on screen."""
        left, right = self.layout.lefts[span], self.layout.rights[span]
        if right < self.left or left > self.right:
            self.show(left - max(self.extent - (right - left), self.extent * _ROOM_AROUND) / 2, self.extent)

    def _clamp_extent(self, extent: float) -> float:
        """Limits an extent.

        Nearly the whole axis counts as all of it, so that zooming out undoes zooming in despite rounding.
        """
        extent = max(extent, _NARROWEST_MS if self.layout.clock else _NARROWEST_STEPS)
        return extent if extent < self.layout.length * _NEARLY_ALL else self.layout.length
