"""The part of the axis that is on screen. The waterfall, its ruler and the plots share it."""

from PySide6.QtCore import QObject, Signal

from codeagent_eval.trace.layout import Layout

_NARROWEST_MS, _NARROWEST_STEPS = 20, 0.02
_ROOM_AROUND, _SMALLEST_SHARE, _NEARLY_ALL = 0.15, 0.01, 0.999


class Scale(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.layout = Layout(1, None)
        self.left, self.extent = 0.0, 1.0
        self.origin, self.pixels = 0, 1
        """Where the axis begins in the view, and how wide it is there."""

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
        """As a session grows its folds change width, so the place is kept by the clock."""
        old, was_whole, self.layout = self.layout, self.is_whole, layout
        if was_whole or not keep_place or (old.clock is None) != (layout.clock is None):
            self.fit()
        elif old.clock and layout.clock:
            left, right = (layout.clock.position(old.clock.time(each)) for each in (self.left, self.right))
            self.show(left, right - left)
        else:
            self.show(self.left, self.extent)

    def fit(self) -> None:
        self.show(0, self.layout.length)

    def show(self, left: float, extent: float) -> None:
        self.extent = self._allowed(extent)
        self.left = max(0, min(left, self.layout.length - self.extent))
        self.changed.emit()

    def zoom(self, factor: float, around: float) -> None:
        extent = self._allowed(self.extent / factor)
        self.show(around - (around - self.left) * extent / self.extent, extent)

    def pan(self, pixels: float) -> None:
        self.show(self.left + pixels / self.pixels * self.extent, self.extent)

    def zoom_to(self, span: int) -> None:
        if self.layout.has_place(span):
            left, right = self.layout.lefts[span], self.layout.rights[span]
            moment = min(self.layout.length * _SMALLEST_SHARE, 10_000)
            extent = self._allowed((right - left) * (1 + 2 * _ROOM_AROUND) or moment)
            self.show((left + right - extent) / 2, extent)

    def bring_in(self, span: int) -> None:
        """Pans only if none of it is on screen."""
        left, right = self.layout.lefts[span], self.layout.rights[span]
        if right < self.left or left > self.right:
            self.show(left - max(self.extent - (right - left), self.extent * _ROOM_AROUND) / 2, self.extent)

    def _allowed(self, extent: float) -> float:
        """Nearly all is all, or rounding would keep a zoom out from quite undoing a zoom in."""
        extent = max(extent, _NARROWEST_MS if self.layout.clock else _NARROWEST_STEPS)
        return extent if extent < self.layout.length * _NEARLY_ALL else self.layout.length
