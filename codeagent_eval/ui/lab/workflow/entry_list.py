"""The tests behind a figure, beside the one that is chosen."""

from collections.abc import Mapping, Sequence

from PySide6.QtWidgets import QWidget

from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.workflow import wording
from codeagent_eval.lab.workflow.records import WorkflowRecord
from codeagent_eval.lab.workflow.terms import SuccessLevel
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.lab.trial_pane import TrialPane
from codeagent_eval.ui.lab.workflow_trial import mark_of
from codeagent_eval.ui.widgets.basics import ElidedLabel, IconButton, card, column, label, row
from codeagent_eval.ui.widgets.columns import SHARED, Column
from codeagent_eval.ui.widgets.grid import TallGrid
from codeagent_eval.ui.widgets.theme import S

_TELLING = [None, SuccessLevel.FAILURE, SuccessLevel.PARTIAL, SuccessLevel.FULL]


class EntryList(QWidget):
    def __init__(self, context: LabContext) -> None:
        super().__init__()
        self._results: Mapping[str, Results] = {}
        self.back = IconButton(context.theme, "chevron-left", tr("Back to the figures"))
        self.title, self.count = ElidedLabel(role="strong"), label(role="caption")
        self.grid: TallGrid[WorkflowRecord] = TallGrid(
            context.theme, tr("Tests"), lambda each: (each.run_id, each.trial.number), lambda _: None, 0
        )
        self.trial = TrialPane(context)
        self.trial.close_button.hide()
        heading = row(self.back, self.title, self.count, margins=(0, 0, S, 0))
        heading.setStretch(1, 1)
        body = row(spacing=0)
        body.addWidget(card(heading, self.grid, margins=S), 4)
        body.addWidget(self.trial, 6)
        self.setLayout(column(body))
        self.grid.selectionModel().currentRowChanged.connect(self._show_trial)

    def show_entries(self, title: str, entries: Sequence[WorkflowRecord], results: Mapping[str, Results]) -> None:
        """What went worst comes first."""
        self._results = results
        self.title.setText(title)
        self.count.setText(trn("{n} test", "{n} tests", len(entries)))
        ordered = sorted(entries, key=lambda each: _TELLING.index(each.facts.level if each.facts else None))
        self.grid.show_items(_columns(), ordered)
        self.grid.setCurrentIndex(self.grid.model().index(0, 0))
        self.grid.scrollToTop()
        self.grid.setFocus()
        self._show_trial()

    def is_within(self, results: Mapping[str, Results]) -> bool:
        """Whether all its tests are still in these runs."""
        return all(each.run_id in results for each in self.grid.items)

    def _show_trial(self) -> None:
        if (position := self.grid.currentIndex().row()) >= 0:
            entry = self.grid.items[position]
            results, trial = self._results[entry.run_id], entry.trial
            self.trial.show_trials(results, wording.task(entry.setting), trial.contestant, [trial])


def _columns() -> list[Column[WorkflowRecord]]:
    def result(entry: WorkflowRecord) -> str:
        return entry.facts.error_class.words if entry.facts and entry.facts.error_class else entry.trial.outcome.words

    return [
        Column(
            tr("Task"),
            lambda each: f"{each.setting.task_type} {each.setting.index:06}",
            SHARED,
            text=lambda each: wording.task(each.setting),
            tip=lambda each: wording.conditions(each.setting),
        ),
        Column(tr("Result"), result, 156, mark=lambda each: mark_of(each.trial), tip=lambda it: it.trial.outcome.words),
    ]
