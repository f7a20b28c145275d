"""Counts down the waits before calls to a model are sent again."""

import time
from collections.abc import Mapping
from typing import NamedTuple

from PySide6.QtCore import QTimer

from codeagent_eval.core.model.events import CallWaiting
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import labelled
from codeagent_eval.core.wording import result_words
from codeagent_eval.ui.widgets.basics import Callout
from codeagent_eval.ui.widgets.theme import Theme

_TICK_MS = 250


class Wait(NamedTuple):
    """Describes one wait before a retry. `until` is a time on the monotonic clock."""

    cause: str
    until: float
    retry: int

    @classmethod
    def of(cls, event: CallWaiting) -> "Wait":
        return cls(one_line(event.cause), time.monotonic() + event.seconds, event.retry)

    @property
    def is_over(self) -> bool:
        return self.until < time.monotonic()

    def words(self) -> str:
        return result_words.wait(self.cause, self.until - time.monotonic(), self.retry)


class WaitNotice(Callout):
    """Shows a live countdown for each wait, followed by any notes."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme, "clock")
        self._waits: Mapping[str, Wait] = {}
        self._notes: list[str] = []
        self._tick = QTimer(self, interval=_TICK_MS)
        self._tick.timeout.connect(self._update_text)

    def show_waits(self, waits: Mapping[str, Wait], notes: list[str]) -> None:
        """Shows the waits, which are keyed by the name of whoever is waiting."""
        self._waits = waits
        self._notes = notes
        self.icon.set_icon("clock" if waits else "info", "accent_text")
        if waits:
            self._tick.start()
        else:
            self._tick.stop()
        self._update_text()

    def _update_text(self) -> None:
        lines = [labelled(name, wait.words()) for name, wait in sorted(self._waits.items())]
        self.show_message("\n".join([*lines, *map(one_line, self._notes)]))
