"""Lists the tests behind a figure, beside the selected test."""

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

_WORST_FIRST = [None, SuccessLevel.FAILURE, SuccessLevel.PARTIAL, SuccessLevel.FULL]


class RecordList(QWidget):
    def __init__(self, context: LabContext) -> None:
        super().__init__()
        self._results: Mapping[str, Results] = {}
        self.back = IconButton(context.theme, "chevron-left", tr("Back to the figures"))
        self.title = ElidedLabel(role="strong")
        self.count = label(role="caption")
        self.grid: TallGrid[WorkflowRecord] = TallGrid(
            context.theme, tr("Tests"), lambda record: (record.run_id, record.trial.number), lambda _: None, 0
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

    def show_records(self, title: str, records: Sequence[WorkflowRecord], results: Mapping[str, Results]) -> None:
        """Shows these tests, the worst outcomes first."""
        self._results = results
        self.title.setText(title)
        self.count.setText(trn("{n} test", "{n} tests", len(records)))
        ordered = sorted(records, key=lambda record: _WORST_FIRST.index(record.facts.level if record.facts else None))
        self.grid.show_items(_columns(), ordered)
        self.grid.setCurrentIndex(self.grid.model().index(0, 0))
        self.grid.scrollToTop()
        self.grid.setFocus()
        self._show_trial()

    def is_within(self, results: Mapping[str, Results]) -> bool:
        """Returns whether all the listed tests are still in these runs."""
        return all(record.run_id in results for record in self.grid.items)

    def _show_trial(self) -> None:
        if (position := self.grid.currentIndex().row()) >= 0:
            record = self.grid.items[position]
            results = self._results[record.run_id]
            trial = record.trial
            self.trial.show_trials(results, wording.task(record.setting), trial.contestant, [trial])


def _columns() -> list[Column[WorkflowRecord]]:
    def result(record: WorkflowRecord) -> str:
        return (
            record.facts.error_class.words if record.facts and record.facts.error_class else record.trial.outcome.words
        )

    return [
        Column(
            tr("Task"),
            lambda record: f"{record.setting.task_type} {record.setting.index:06}",
            SHARED,
            text=lambda record: wording.task(record.setting),
            tip=lambda record: wording.conditions(record.setting),
        ),
        Column(
            tr("Result"),
            result,
            156,
            mark=lambda record: mark_of(record.trial),
            tip=lambda record: record.trial.outcome.words,
        ),
    ]
