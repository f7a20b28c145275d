"""Compares two runs, or two models of one run, problem by problem."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QComboBox, QSizePolicy, QWidget

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import labelled, number, short_time
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab import wording
from codeagent_eval.lab.comparison import Pairing, RunComparison, Side, TaskChange, compare
from codeagent_eval.lab.kinds import vocabulary_of
from codeagent_eval.lab.runs import Contestant, Run, RunProgress
from codeagent_eval.service.lab import runs
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.lab.fields import named_combo
from codeagent_eval.ui.lab.trial_pane import TrialPane
from codeagent_eval.ui.widgets.basics import Frame, Icon, IconButton, card, column, label, row
from codeagent_eval.ui.widgets.columns import SHARED, Column
from codeagent_eval.ui.widgets.empty import Placeholder
from codeagent_eval.ui.widgets.grid import TallGrid
from codeagent_eval.ui.widgets.switch import Switch
from codeagent_eval.ui.widgets.theme import XL, L, M, S

_NAME_LENGTH = 24
_MARKS = {
    TaskChange.REGRESSED: ("circle-x", "red"),
    TaskChange.IMPROVED: ("circle-check", "green"),
    TaskChange.UNCHANGED: ("equal", "muted"),
    TaskChange.NOT_COMPARED: ("circle-dashed", "muted"),
}


class RunComparisonView(QWidget):
    def __init__(self, context: LabContext) -> None:
        super().__init__()
        self._context = context
        theme = context.theme
        self.comparison: RunComparison | None = None
        self._runs: Sequence[RunProgress] = ()
        self._sides: list[tuple[str, int]] = []
        self.before = _side_box(tr("Before"))
        self.after = _side_box(tr("After"))
        self.swap = IconButton(theme, "arrow-left-right", tr("Swap them"))
        self.counts = {change: label(role="strong") for change in TaskChange}
        self.reading = label(role="muted", wrap=True)
        self.grid: TallGrid[Pairing] = TallGrid(
            theme, tr("Changes"), lambda pairing: pairing.task_id, lambda _: None, 0
        )
        self.side = Switch({"before": tr("Before"), "after": tr("After")})
        self.side.buttons["after"].setChecked(True)
        self.trial = TrialPane(context)
        self.trial.close_button.hide()
        self.trial.heading.addWidget(self.side)
        self.empty = Placeholder(theme)
        self.empty.show_message(
            "git-compare-arrows", tr("Nothing to compare yet"), tr("It takes two runs, or two models.")
        )
        self._lay_out()
        for box in (self.before, self.after):
            box.activated.connect(self._load)
        self.swap.clicked.connect(self._swap)
        self.side.changed.connect(self._show_trial)
        self.grid.selectionModel().currentRowChanged.connect(self._show_trial)

    def show_runs(self, progresses: Sequence[RunProgress], after: str | None = None) -> None:
        """Offers these runs. `after` selects a run to compare with an earlier one. Without it, the selection stays."""
        if progresses == self._runs and after is None:
            return
        selected = [self._sides[box.currentIndex()] for box in (self.before, self.after) if box.count()]
        self._runs = progresses
        self._sides = [(progress.run.id, n) for progress in progresses for n in range(len(progress.run.contestants))]
        titles = [
            _side_title(progress.run, contestant) for progress in progresses for contestant in progress.run.contestants
        ]
        self._content.setVisible(len(titles) > 1)
        self.empty.setVisible(len(titles) < 2)
        if len(titles) < 2:
            self._sides = []
            titles = []
            selected = []
        elif after or not selected or not set(selected) <= set(self._sides):
            selected = self._likely_pair(after or progresses[0].run.id)
        for n, box in enumerate((self.before, self.after)):
            if titles != [box.itemText(position) for position in range(box.count())]:
                box.clear()
                box.addItems(titles)
            box.setCurrentIndex(self._sides.index(selected[n]) if selected else -1)
        if selected:
            self._load()

    def invalidate(self) -> None:
        """Makes the next `show_runs` reload, since a score can change while every count stays the same."""
        self._runs = ()

    def _likely_pair(self, run_id: str) -> list[tuple[str, int]]:
        """Returns the run's first two models.

        If it has only one, pairs it with an earlier run of the same suite, on the same model if possible.
        """
        run = next(progress.run for progress in self._runs if progress.run.id == run_id)
        if len(run.contestants) > 1:
            return [(run_id, 0), (run_id, 1)]
        closeness = {}
        for progress in self._runs:
            other = progress.run
            if other.id == run_id:
                continue
            for n, contestant in enumerate(other.contestants):
                is_same_model = contestant == run.contestants[0]
                closeness[other.id, n] = (other.source == run.source, other.created_at < run.created_at, is_same_model)
        return [max(closeness, key=closeness.__getitem__), (run_id, 0)]

    def _lay_out(self) -> None:
        choices = row(label(tr("Before"), "caption"), self.before, self.swap, label(tr("After"), "caption"), self.after)
        summary = row(spacing=L)
        self._chips = {}
        for change, text in self.counts.items():
            self._chips[change] = Frame("", row(Icon(self._context.theme, *_MARKS[change]), text, spacing=S - 2))
            summary.addWidget(self._chips[change])
        summary.addWidget(self.reading, 1)
        body = row(spacing=0)
        body.addWidget(card(self.grid, margins=S), 11)
        body.addWidget(self.trial, 9)
        whole = column(column(choices, summary, spacing=M, margins=(0, 0, S, 0)), body, spacing=M)
        whole.setStretch(1, 1)
        self._content = Frame("", whole)
        self.setLayout(column(self._content, self.empty, margins=(XL, L, L, L)))

    def _swap(self) -> None:
        before = self.before.currentIndex()
        after = self.after.currentIndex()
        self.before.setCurrentIndex(after)
        self.after.setCurrentIndex(before)
        self._load()

    def _load(self) -> None:
        app = self._context.app
        chosen = [self._sides[box.currentIndex()] for box in (self.before, self.after)]
        self._context.workers.run(
            lambda _: compare(*(Side(runs.records(app, run_id).results(), n) for run_id, n in chosen)),
            self._show,
            key="lab versus",
        )

    def _show(self, comparison: RunComparison) -> None:
        self.comparison = comparison
        for change, text in self.counts.items():
            text.setText(labelled(change.words, number(comparison.count(change))))
        self._chips[TaskChange.NOT_COMPARED].setVisible(comparison.count(TaskChange.NOT_COMPARED) > 0)
        self.reading.setText(comparison.reading())
        self.grid.show_items(_columns(vocabulary_of(comparison.after.results.run).task_title), comparison.pairings)
        if not self.grid.currentIndex().isValid():
            self.grid.setCurrentIndex(self.grid.model().index(0, 0))
        self._show_trial()

    def _show_trial(self, _: QModelIndex | None = None) -> None:
        position = self.grid.currentIndex().row()
        if not self.comparison or position < 0:
            return
        pairing = self.grid.items[position]
        comparison = self.comparison
        is_after = self.side.value == "after"
        side, cell = (comparison.after, pairing.after) if is_after else (comparison.before, pairing.before)
        self.trial.show_trials(side.results, pairing.task_id, side.contestant, cell.trials)


def _side_box(name: str) -> QComboBox:
    box = named_combo(name, {})
    box.setMaxVisibleItems(14)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return box


def _side_title(run: Run, contestant: Contestant) -> str:
    return one_line(f"{contestant.title} · {one_line(run.name, _NAME_LENGTH)} · {short_time(run.created_at)}")


def _columns(task_title: str) -> list[Column[Pairing]]:
    return [
        Column(task_title, lambda pairing: one_line(pairing.task_id), SHARED),
        Column(tr("Before"), lambda pairing: wording.cell(pairing.before), 84),
        Column(tr("After"), lambda pairing: wording.cell(pairing.after), 84),
        Column(
            tr("Change"),
            lambda pairing: pairing.note or pairing.change.words,
            SHARED,
            mark=lambda pairing: _MARKS[pairing.change],
        ),
    ]
