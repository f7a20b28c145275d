"""Shows how far a comparison has got, and what the judge is waiting for."""

from PySide6.QtWidgets import QProgressBar

from codeagent_eval.core.model.comparison import OrderAnswered, orders_finished
from codeagent_eval.core.model.events import CallWaiting, EvaluationEvent, JudgeNote
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.widgets.basics import Frame, column, label, row
from codeagent_eval.ui.widgets.theme import L, M, Theme
from codeagent_eval.ui.widgets.waits import Wait, WaitNotice


class ProgressCard(Frame):
    def __init__(self, theme: Theme) -> None:
        super().__init__("card")
        self._waiting: dict[str, Wait] = {}
        self._notes: list[str] = []
        self.status = label(role="heading")
        self.count = label(role="muted")
        self.waits = WaitNotice(theme)
        busy = QProgressBar(textVisible=False, maximum=0)
        busy.setFixedHeight(2)
        why = label(tr("Each candidate takes each position once, so that position cannot decide."), "caption")
        self.setLayout(column(row(self.status, None, self.count), busy, why, self.waits, spacing=M, margins=L))

    def reset(self) -> None:
        self._waiting = {}
        self._notes = []
        self.status.setText(tr("Preparing…"))
        self.count.setText("")
        self.waits.show_waits({}, [])

    def show_count(self, done: int, total: int) -> None:
        self.status.setText(tr("Asking the judge…"))
        self.count.setText(orders_finished(done, total))

    def follow(self, event: EvaluationEvent) -> None:
        match event:
            case CallWaiting(name=name):
                self._waiting[name] = Wait.of(event)
            case JudgeNote(text=text):
                self._notes.append(text)
            case OrderAnswered(name=name, done=done, total=total):
                self._waiting.pop(name, None)
                self.show_count(done, total)
        self.waits.show_waits(self._waiting, self._notes)
