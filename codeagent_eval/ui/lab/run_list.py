"""Lists every run, newest first."""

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
            theme, tr("Runs"), lambda progress: progress.run.id, lambda progress: open_run(progress.run.id), 0
        )
        self._card = card(self.grid, margins=S)
        self.empty = Placeholder(theme)
        self.empty.show_message(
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

    def show_runs(self, runs: Sequence[RunProgress]) -> None:
        self.grid.show_items(_columns(), runs)
        self._card.setVisible(bool(runs))
        self.empty.setVisible(not runs)


def _columns() -> list[Column[RunProgress]]:
    def decided(progress: RunProgress) -> int:
        return progress.counts[TrialStatus.PASSED] + progress.counts[TrialStatus.FAILED]

    def passed(progress: RunProgress) -> str:
        text = tr("{n} of {total}", n=number(progress.counts[TrialStatus.PASSED]), total=number(decided(progress)))
        return text if decided(progress) else UNKNOWN

    def state(progress: RunProgress) -> str:
        return progress.state.words + (
            f" · {100 * progress.done // progress.total}%" if progress.done < progress.total else ""
        )

    return [
        Column(tr_in("a run of the Lab", "Run"), lambda progress: progress.run.name, SHARED),
        Column(
            tr("Models"),
            lambda progress: one_line(listed(contestant.title for contestant in progress.run.contestants)),
            SHARED,
        ),
        Column(tr("State"), state, 150, mark=lambda progress: _MARKS[progress.state]),
        figure(
            tr("Passed"),
            lambda progress: progress.counts[TrialStatus.PASSED] / (decided(progress) or 1),
            130,
            text=passed,
        ),
        figure(tr("Errors"), lambda progress: progress.counts[TrialStatus.ERROR], 70, lambda n: number(n) if n else ""),
        figure(tr("Started"), lambda progress: progress.run.created_at, 110, short_time),
    ]
