"""Defines the tab that shows the benchmark's results over all runs."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import structs
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QWidget

from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.runs import RunProgress
from codeagent_eval.lab.workflow.grid import BASELINE, WorkflowGrid
from codeagent_eval.lab.workflow.kind import WorkflowKind
from codeagent_eval.lab.workflow.terms import GUIDANCES
from codeagent_eval.service.lab import playing, workflows
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.lab.workflow.dashboard import Dashboard
from codeagent_eval.ui.lab.workflow.run_dialog import WorkflowRunDialog
from codeagent_eval.ui.widgets.basics import column
from codeagent_eval.ui.widgets.empty import Placeholder
from codeagent_eval.ui.widgets.theme import XL, L, M

FIRST_LOOK = WorkflowGrid(guidances=GUIDANCES, reliabilities=(0.9, 0.8, 0.7, 0.6), tests=25)


class WorkflowTab(QWidget):
    run_started = Signal()

    def __init__(self, context: LabContext) -> None:
        super().__init__()
        self._context = context
        empty = Placeholder(context.theme)
        self._shown: Sequence[RunProgress] | None = None
        empty.show_message(
            "git-branch",
            tr("How well does a model cope with flaky tools and flawed plans?"),
            tr(
                "Simulated tools fail at random, and the plan that comes with a task may be subtly wrong.\n"
                "The baseline player obeys any plan. It needs no model, and gives you the score to beat."
            ),
            tr("Run the baseline"),
        )
        empty.action.clicked.connect(self._run_the_baseline)
        self.dashboard = Dashboard(context, empty)
        self.setLayout(column(self.dashboard, margins=(XL, M, L, L)))
        QShortcut(
            Qt.Key.Key_Escape, self, self.dashboard.step_back, context=Qt.ShortcutContext.WidgetWithChildrenShortcut
        )

    def show_runs(self, runs: Sequence[RunProgress]) -> None:
        app = self._context.app
        own = [progress for progress in runs if progress.run.kind == WorkflowKind.name]
        if own != self._shown:
            self._shown = own
            self.dashboard.show_runs("all", lambda: workflows.all_results(app))

    def new_run(self, tools: Path | None = None) -> WorkflowRunDialog:
        dialog = WorkflowRunDialog(self._context, tools)
        dialog.accepted.connect(self.run_started)
        dialog.open()
        return dialog

    def _run_the_baseline(self) -> None:
        context = self._context

        def prepare(cancel: CancelToken) -> playing.PreparedRun:
            draft = workflows.draft(context.app, FIRST_LOOK, [BASELINE], None, cancel)
            draft = structs.replace(draft, title=phrase(mark("Workflows: the baseline")))
            return playing.prepare(context.app, draft, playing.RunOptions())

        context.workers.run(
            prepare, lambda prepared: context.runner.begin(prepared, self, self.run_started.emit), key="lab baseline"
        )
