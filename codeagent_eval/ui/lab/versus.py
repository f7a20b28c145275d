"""Two runs, or two models of one, problem by problem."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QComboBox, QSizePolicy, QWidget

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import labelled, number, short_time
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab import wording
from codeagent_eval.lab.comparison import Pairing, RunComparison, Side, TaskChange, compare
from codeagent_eval.lab.kinds import vocabulary_of
from codeagent_eval.lab.runs import RunProgress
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
        self._context, theme = context, context.theme
        self.comparison: RunComparison | None = None
        self._standings: Sequence[RunProgress] = ()
        self._sides: list[tuple[str, int]] = []
        self.before, self.after = _side_box(tr("Before")), _side_box(tr("After"))
        self.swap = IconButton(theme, "arrow-left-right", tr("Swap them"))
        self.counts = {each: label(role="strong") for each in TaskChange}
        self.reading = label(role="muted", wrap=True)
        self.grid: TallGrid[Pairing] = TallGrid(theme, tr("Changes"), lambda each: each.task_id, lambda _: None, 0)
        self.side = Switch({"before": tr("Before"), "after": tr("After")})
        self.side.buttons["after"].setChecked(True)
        self.trial = TrialPane(context)
        self.trial.close_button.hide()
        self.trial.heading.addWidget(self.side)
        self.empty = Placeholder(theme)
        self.empty.say("git-compare-arrows", tr("Nothing to compare yet"), tr("It takes two runs, or two models."))
        self._lay_out()
        for box in (self.before, self.after):
            box.activated.connect(self._load)
        self.swap.clicked.connect(self._swap)
        self.side.changed.connect(self._show_trial)
        self.grid.selectionModel().currentRowChanged.connect(self._show_trial)

    def show_runs(self, standings: Sequence[RunProgress], after: str | None = None) -> None:
        """`after` is the run to set against the one before it. Without it, the choice stays."""
        if standings == self._standings and after is None:
            return
        held = [self._sides[box.currentIndex()] for box in (self.before, self.after) if box.count()]
        self._standings = standings
        self._sides = [(each.run.id, n) for each in standings for n in range(len(each.run.contestants))]
        titles = [
            one_line(f"{it.title} · {one_line(each.run.name, _NAME_LENGTH)} · {short_time(each.run.created_at)}")
            for each in standings
            for it in each.run.contestants
        ]
        self._content.setVisible(len(titles) > 1)
        self.empty.setVisible(len(titles) < 2)
        if len(titles) < 2:
            self._sides, titles, held = [], [], []
        elif after or not held or not set(held) <= set(self._sides):
            held = self._likely_pair(after or standings[0].run.id)
        for n, box in enumerate((self.before, self.after)):
            if titles != [box.itemText(position) for position in range(box.count())]:
                box.clear()
                box.addItems(titles)
            box.setCurrentIndex(self._sides.index(held[n]) if held else -1)
        if held:
            self._load()

    def outdate(self) -> None:
        """A score can change while every count stays."""
        self._standings = ()

    def _likely_pair(self, run_id: str) -> list[tuple[str, int]]:
        """Its first two models or, with one, an earlier run of the same suite, on the same model if it can."""
        run = next(each.run for each in self._standings if each.run.id == run_id)
        if len(run.contestants) > 1:
            return [(run_id, 0), (run_id, 1)]
        others = [
            (
                (each.run.source == run.source, each.run.created_at < run.created_at, it == run.contestants[0]),
                (each.run.id, n),
            )
            for each in self._standings
            for n, it in enumerate(each.run.contestants)
            if each.run.id != run_id
        ]
        return [max(others, key=lambda each: each[0])[1], (run_id, 0)]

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
        before, after = self.before.currentIndex(), self.after.currentIndex()
        self.before.setCurrentIndex(after)
        self.after.setCurrentIndex(before)
        self._load()

    def _load(self) -> None:
        app, chosen = self._context.app, [self._sides[box.currentIndex()] for box in (self.before, self.after)]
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
        pairing, comparison = self.grid.items[position], self.comparison
        is_after = self.side.value == "after"
        side, cell = (comparison.after, pairing.after) if is_after else (comparison.before, pairing.before)
        self.trial.show_trials(side.results, pairing.task_id, side.contestant, cell.trials)


def _side_box(name: str) -> QComboBox:
    box = named_combo(name, {})
    box.setMaxVisibleItems(14)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return box


def _columns(task_title: str) -> list[Column[Pairing]]:
    return [
        Column(task_title, lambda each: one_line(each.task_id), SHARED),
        Column(tr("Before"), lambda each: wording.cell(each.before), 84),
        Column(tr("After"), lambda each: wording.cell(each.after), 84),
        Column(
            tr("Change"), lambda each: each.note or each.change.words, SHARED, mark=lambda each: _MARKS[each.change]
        ),
    ]
