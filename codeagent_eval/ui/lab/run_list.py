"""Every run, newest first."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QWidget

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import UNKNOWN, listed, number, short_time
from codeagent_eval.core.text.i18n import tr, tr_in
from codeagent_eval.lab.runs import RunProgress, RunState, TrialStatus
from codeagent_eval.ui.widgets.basics import card, column
from codeagent_eval.ui.widgets.columns import SHARED, Column, figure
from codeagent_eval.ui.widgets.empty import Placeholder
from codeagent_eval.ui.widgets.grid import TallGrid
from codeagent_eval.ui.widgets.theme import XL, L, S, Theme

_MARKS = {
    RunState.RUNNING: ("play", "accent_text"),
    RunState.PAUSED: ("pause", "orange"),
    RunState.CANCELLED: ("circle-stop", "muted"),
    RunState.FINISHED: ("circle-check", "muted"),
}


class RunList(QWidget):
    def __init__(self, theme: Theme, open_run: Callable[[str], object]) -> None:
        super().__init__()
        self.grid: TallGrid[RunProgress] = TallGrid(
            theme, tr("Runs"), lambda each: each.run.id, lambda each: open_run(each.run.id), 0
        )
        self._card, self.empty = card(self.grid, margins=S), Placeholder(theme)
        self.empty.say(
            "flask-conical",
            tr("Which model should you trust next?"),
            tr(
                "Give models a suite of coding problems. Their code runs in a sandbox, and its tests decide.\n"
                "A starter suite is included, or drop your own here."
            ),
            tr("New run…"),
        )
        self.setLayout(column(self._card, self.empty, margins=(XL, L, XL, L)))
        self._card.hide()
        self.empty.hide()

    def show_runs(self, standings: Sequence[RunProgress]) -> None:
        self.grid.show_items(_columns(), standings)
        self._card.setVisible(bool(standings))
        self.empty.setVisible(not standings)


def _columns() -> list[Column[RunProgress]]:
    def decided(each: RunProgress) -> int:
        return each.counts[TrialStatus.PASSED] + each.counts[TrialStatus.FAILED]

    def passed(each: RunProgress) -> str:
        words = tr("{n} of {total}", n=number(each.counts[TrialStatus.PASSED]), total=number(decided(each)))
        return words if decided(each) else UNKNOWN

    def state(each: RunProgress) -> str:
        return each.state.words + (f" · {100 * each.done // each.total}%" if each.done < each.total else "")

    return [
        Column(tr_in("a run of the Lab", "Run"), lambda each: each.run.name, SHARED),
        Column(tr("Models"), lambda each: one_line(listed(it.title for it in each.run.contestants)), SHARED),
        Column(tr("State"), state, 150, mark=lambda each: _MARKS[each.state]),
        figure(tr("Passed"), lambda each: each.counts[TrialStatus.PASSED] / (decided(each) or 1), 130, text=passed),
        figure(tr("Errors"), lambda each: each.counts[TrialStatus.ERROR], 70, lambda n: number(n) if n else ""),
        figure(tr("Started"), lambda each: each.run.created_at, 110, short_time),
    ]
