"""Holds the Lab's views, and switches between them by their tabs."""

from functools import cached_property
from pathlib import Path
from typing import TypeVar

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

V = TypeVar("V", bound=QWidget)


class LabBoard(QWidget):
    """Builds the body of the Lab page. Each view is made when first needed, or they would stall the window."""

    def __init__(self, shell: Shell, header: PageHeader) -> None:
        super().__init__()
        self.runner = LabRuns(self, shell.session_state.app, shell.workers, shell.theme, shell.toast)
        self._context = LabContext(shell, self.runner)
        self.run_list = RunList(shell.theme, self.open_run)
        self._runs = QStackedWidget()
        self._runs.addWidget(self.run_list)
        self._header = header
        self.tabs = header.tabs
        self._stack = QStackedWidget()
        self._stack.addWidget(self._runs)
        self.new = Button(tr("New run"), "primary", shell.theme, "plus")
        header.add_control(self.new)
        self.setLayout(column(self._stack))
        self.tabs.currentChanged.connect(self._on_tab)
        self.new.clicked.connect(self.new_run_of_current_kind)
        self.run_list.empty.action.clicked.connect(self.new_run)
        self.runner.changed.connect(self._show_runs)
        self._on_tab()  # one may have been chosen while this was loading

    @cached_property
    def run_view(self) -> RunView:
        view = RunView(self._context)
        view.compare_wanted.connect(self._compare)
        view.review_wanted.connect(self._review)
        view.trial.review_wanted.connect(self._review)
        self._runs.addWidget(view)
        return view

    @cached_property
    def suites(self) -> SuiteBrowser:
        view = self._added(SuiteBrowser(self._context))
        view.run_wanted.connect(self.new_run)
        return view

    @cached_property
    def cases(self) -> CaseBrowser:
        view = self._added(CaseBrowser(self._context))
        view.run_started.connect(lambda: self.show_view("runs"))
        return view

    @cached_property
    def workflows(self) -> WorkflowTab:
        view = self._added(WorkflowTab(self._context))
        view.run_started.connect(lambda: self.show_view("runs"))
        return view

    @cached_property
    def versus(self) -> RunComparisonView:
        view = self._added(RunComparisonView(self._context))
        view.trial.review_wanted.connect(self._review)
        return view

    @cached_property
    def review(self) -> ReviewQueue:
        view = self._added(ReviewQueue(self._context))
        view.scored.connect(self.runner.reload)
        view.scored.connect(lambda: self.versus.invalidate())
        return view

    @cached_property
    def evaluators(self) -> EvaluatorList:
        return self._added(EvaluatorList(self._context))

    @cached_property
    def scratch(self) -> ScratchPad:
        return self._added(ScratchPad(self._context))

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
        if self._header.current == "evaluators":
            self.evaluators.add_files(paths)
        elif self._header.current == "workflows" and paths:
            self.workflows.new_run(Path(paths[0]))
        elif self._header.current == "cases" or any(Path(path).name == "case.json" for path in paths):
            self.show_view("cases")
            self.cases.add_files(paths)
        elif paths:
            self.new_run().choose_suite(*map(Path, paths))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.runner.reload()

    def _added(self, view: V) -> V:
        self._stack.addWidget(view)
        return view

    def _on_tab(self) -> None:
        match self._header.current:
            case "runs":
                self._stack.setCurrentWidget(self._runs)
                self.runner.reload()
            case "workflows" | "versus" as key:
                self._stack.setCurrentWidget(self.versus if key == "versus" else self.workflows)
                self._show_runs()
            case "code":
                self._show_and_load(self.suites)
            case "cases":
                self._show_and_load(self.cases)
            case "review":
                self._show_and_load(self.review)
            case "evaluators":
                self._show_and_load(self.evaluators)
            case "scratch":
                self._stack.setCurrentWidget(self.scratch)

    def _show_and_load(self, view: SuiteBrowser | CaseBrowser | ReviewQueue | EvaluatorList) -> None:
        self._stack.setCurrentWidget(view)
        view.load()

    def _turn_to(self, key: str, view: QWidget) -> None:
        """Switches to a tab without loading it, for a caller that fills it itself."""
        self.tabs.currentChanged.disconnect(self._on_tab)
        self.show_view(key)
        self.tabs.currentChanged.connect(self._on_tab)
        self._stack.setCurrentWidget(view)

    def _show_runs(self) -> None:
        runs = self.runner.progresses
        sheet = self.runner.sheet
        if runs is None:
            return
        if self._header.current == "versus":
            self.versus.show_runs(runs)
        elif self._header.current == "workflows":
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
        self._turn_to("versus", self.versus)
        self.versus.show_runs(self.runner.progresses or [], run_id)

    def _review(self, run_id: str, trial: int | None = None) -> None:
        self._turn_to("review", self.review)
        self.review.load(run_id, trial)
