"""Holds the Lab's views, and switches between them by their tabs."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.cases.kind import CaseKind
from codeagent_eval.lab.workflow.kind import WorkflowKind
from codeagent_eval.ui.lab.cases.browser import CaseBrowser
from codeagent_eval.ui.lab.code_run_dialog import CodeRunDialog
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.lab.evaluator_list import EvaluatorList
from codeagent_eval.ui.lab.review import ReviewQueue
from codeagent_eval.ui.lab.run_comparison import RunComparisonView
from codeagent_eval.ui.lab.run_list import RunList
from codeagent_eval.ui.lab.run_view import RunView
from codeagent_eval.ui.lab.runner import LabRuns
from codeagent_eval.ui.lab.scratch import ScratchPad
from codeagent_eval.ui.lab.suite_browser import SuiteBrowser
from codeagent_eval.ui.lab.workflow.tab import WorkflowTab
from codeagent_eval.ui.state.shell import Shell
from codeagent_eval.ui.widgets.basics import Button, column
from codeagent_eval.ui.widgets.page_header import PageHeader


class LabBoard(QWidget):
    """Builds the body of the Lab page: one view for each tab, and the connections between them."""

    def __init__(self, shell: Shell, header: PageHeader) -> None:
        super().__init__()
        self.runner = LabRuns(self, shell.session_state.app, shell.workers, shell.theme, shell.toast)
        self._context = context = LabContext(shell, self.runner)
        self.run_list = RunList(shell.theme, self.open_run)
        self.run_view = RunView(context)
        self._runs = QStackedWidget()
        self._runs.addWidget(self.run_list)
        self._runs.addWidget(self.run_view)
        self.versus = RunComparisonView(context)
        self.review = ReviewQueue(context)
        self.evaluators = EvaluatorList(context)
        self.scratch = ScratchPad(context)
        self.suites = SuiteBrowser(context)
        self.cases = CaseBrowser(context)
        self.workflows = WorkflowTab(context)
        self._views: dict[str, tuple[QWidget, Callable[[], object]]] = {
            "runs": (self._runs, self.runner.reload),
            "code": (self.suites, self.suites.load),
            "cases": (self.cases, self.cases.load),
            "workflows": (self.workflows, self._show_runs),
            "versus": (self.versus, self._show_runs),
            "review": (self.review, self.review.load),
            "evaluators": (self.evaluators, self.evaluators.load),
            "scratch": (self.scratch, lambda: None),
        }
        self._header = header
        self.tabs = header.tabs
        self._stack = QStackedWidget()
        for view, _ in self._views.values():
            self._stack.addWidget(view)
        self.new = Button(tr("New run"), "primary", shell.theme, "plus")
        header.add_control(self.new)
        self.setLayout(column(self._stack))
        self._connect()
        self._on_tab()  # one may have been chosen while this was loading

    def show_view(self, key: str) -> None:
        if key != self._header.current:
            self.tabs.setFocus()  # or it would leave the page with the view that has it
        self._header.show_tab(key)
        if key == "scratch":
            self.scratch.editor.setFocus()

    def open_run(self, run_id: str) -> None:
        self.show_view("runs")
        self.runner.open(run_id)

    def draft_case(self, summary: Summary, request: int | None = None) -> None:
        self.show_view("cases")
        self.cases.draft(summary, request)

    def new_run_of_current_kind(self) -> None:
        """Opens the dialog for a new run, of the kind that is being shown."""
        shown = self._stack.currentWidget()
        sheet = self.runner.sheet
        run = sheet.results.run if sheet and shown is self._runs else None
        if run and run.kind == CaseKind.name:
            self.cases.load(Path(run.source), then_run=True)
        elif run and run.kind == WorkflowKind.name:
            self.workflows.new_run()
        else:
            target = shown if isinstance(shown, CaseBrowser | WorkflowTab) else self
            target.new_run()

    def new_run(self) -> CodeRunDialog:
        dialog = CodeRunDialog(self._context, self.suites.path)
        dialog.accepted.connect(lambda: self.show_view("runs"))
        dialog.open()
        return dialog

    def take_files(self, paths: list[str]) -> None:
        """Opens dropped files as a suite and its answers, unless the evaluators, cases or workflows are shown."""
        if self._stack.currentWidget() is self.evaluators:
            self.evaluators.add_files(paths)
        elif self._stack.currentWidget() is self.workflows and paths:
            self.workflows.new_run(Path(paths[0]))
        elif self._stack.currentWidget() is self.cases or any(Path(path).name == "case.json" for path in paths):
            self.show_view("cases")
            self.cases.add_files(paths)
        elif paths:
            self.new_run().choose_suite(*map(Path, paths))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.runner.reload()

    def _connect(self) -> None:
        self.tabs.currentChanged.connect(self._on_tab)
        self.new.clicked.connect(self.new_run_of_current_kind)
        for started in (self.cases.run_started, self.workflows.run_started):
            started.connect(lambda: self.show_view("runs"))
        self.run_list.empty.action.clicked.connect(self.new_run)
        self.suites.run_wanted.connect(self.new_run)
        self.runner.changed.connect(self._show_runs)
        self.run_view.compare_wanted.connect(self._compare)
        self.review.scored.connect(self.runner.reload)
        self.review.scored.connect(self.versus.invalidate)
        for wanted in (self.run_view.review_wanted, self.run_view.trial.review_wanted, self.versus.trial.review_wanted):
            wanted.connect(self._review)

    def _on_tab(self) -> None:
        view, load = self._views[self._header.current]
        self._stack.setCurrentWidget(view)
        load()

    def _turn_to(self, key: str) -> None:
        """Switches to a tab without loading it, for a caller that fills it itself."""
        self.tabs.currentChanged.disconnect(self._on_tab)
        self.show_view(key)
        self.tabs.currentChanged.connect(self._on_tab)
        self._stack.setCurrentWidget(self._views[key][0])

    def _show_runs(self) -> None:
        runs = self.runner.progresses
        sheet = self.runner.sheet
        if runs is None:
            return
        if self._stack.currentWidget() is self.versus:
            self.versus.show_runs(runs)
        elif self._stack.currentWidget() is self.workflows:
            self.workflows.show_runs(runs)
        if sheet:
            self.run_view.show_sheet(sheet)
        else:
            self.run_list.show_runs(runs)
        view, entry = (self.run_view, self.run_view.entry) if sheet else (self.run_list, self.run_list.grid)
        if self._runs.currentWidget() is not view:
            self._runs.setCurrentWidget(view)
            if view.isVisible():
                entry.setFocus()

    def _compare(self, run_id: str) -> None:
        self._turn_to("versus")
        self.versus.show_runs(self.runner.progresses or [], run_id)

    def _review(self, run_id: str, trial: int | None = None) -> None:
        self._turn_to("review")
        self.review.load(run_id, trial)
