"""Shows one run, both while it plays and when it is done."""

from functools import cached_property, partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QLineEdit, QMenu, QProgressBar, QStackedWidget, QWidget

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.events import CallWaiting, Event, LabProgress
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import join_sentences, labelled, number, short_time
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.lab import wording
from codeagent_eval.lab.kinds import vocabulary_of
from codeagent_eval.lab.reporting import FORMATS
from codeagent_eval.lab.runs import RunState, TrialStatus
from codeagent_eval.lab.statistics import TaskRepeats
from codeagent_eval.lab.workflow.kind import WorkflowKind
from codeagent_eval.service.lab import runs
from codeagent_eval.service.lab.sheet import RunSheet
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.lab.fields import named_combo
from codeagent_eval.ui.lab.heat_table import FILTERS, TrialHeatTable
from codeagent_eval.ui.lab.scoreboard import Scoreboard
from codeagent_eval.ui.lab.trial_pane import TrialPane
from codeagent_eval.ui.lab.workflow.dashboard import Dashboard
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, Frame, IconButton, column, label, row
from codeagent_eval.ui.widgets.dialogs import MessageDialog
from codeagent_eval.ui.widgets.empty import Placeholder
from codeagent_eval.ui.widgets.fields import dollars_field, dollars_in
from codeagent_eval.ui.widgets.theme import XL, XS, L, M, S
from codeagent_eval.ui.widgets.waits import Wait, WaitNotice


class RunView(QWidget):
    """Shows a run's controls above its results: a dashboard for workflows, and a table of trials for other kinds."""

    review_wanted = Signal(str)
    compare_wanted = Signal(str)

    def __init__(self, context: LabContext) -> None:
        super().__init__()
        self._context = context
        self._runner = context.runner
        theme = context.theme
        self._sheet: RunSheet | None = None
        self._waits: dict[str, Wait] = {}
        self.back = IconButton(theme, "arrow-left", tr("All runs"))
        self.title = ElidedLabel(role="title")
        self.facts = ElidedLabel(role="caption")
        self.pause = Button(tr("Pause"), "", theme, "pause")
        self.resume = Button(tr("Resume"), "primary", theme, "play")
        self.cancel = Button(tr("Cancel"))
        self.retry = Button("")
        self.review = Button("")
        self.cap: QLineEdit = dollars_field(None)
        self.cap.setAccessibleName(tr("Cap in $"))
        self.cap.setFixedWidth(84)
        self._cap_row = Frame("", row(label(tr("Cap in $"), "caption"), self.cap))
        self.compare = IconButton(theme, "git-compare-arrows", tr("Compare with another run"))
        self.export = IconButton(theme, "download", tr("Export"))
        self.delete = IconButton(theme, "trash", tr("Delete"))
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName(tr("Trials done"))
        self.progress.setObjectName("tracked")
        self.progress.setFixedHeight(4)
        self.notes = WaitNotice(theme)
        titles = {key: tr(title) for key, (title, _) in FILTERS.items()}
        self.only = named_combo(tr("Which problems to show"), titles)
        self.count = label(role="caption")
        self.heat = TrialHeatTable(theme)
        self.scoreboard = Scoreboard(theme)
        self.trial = TrialPane(context)
        self.side = QStackedWidget()
        self._bodies = QStackedWidget()
        self._lay_out()
        self._connect()

    @cached_property
    def dashboard(self) -> Dashboard:
        empty = Placeholder(self._context.theme)
        empty.show_message("circle-dashed", tr("No test has ended yet"), "")
        dashboard = Dashboard(self._context, empty)
        self._bodies.addWidget(dashboard)
        return dashboard

    @property
    def entry(self) -> QWidget:
        """Returns the widget that takes the focus when the view is opened."""
        return self.dashboard.heat if isinstance(self._bodies.currentWidget(), Dashboard) else self.heat

    def show_sheet(self, sheet: RunSheet) -> None:
        is_new = not self._sheet or self._sheet.results.run.id != sheet.results.run.id
        has_changed = is_new or (self._sheet and self._sheet.results.progress.counts != sheet.results.progress.counts)
        self._sheet = sheet
        run_progress = sheet.results.progress
        run = sheet.results.run
        if is_new:
            self._waits = {}
            self.cap.setText(f"{run.cap_usd:.10g}" if run.cap_usd else "")
            self.only.setCurrentIndex(0)
        self.title.setText(run.name)
        self.facts.setText(self._facts(sheet))
        self.progress.setRange(0, run_progress.total)
        self.progress.setValue(run_progress.done)
        self.progress.setVisible(run_progress.done < run_progress.total)
        self._show_buttons(sheet)
        self._show_notes()
        self._bodies.setCurrentWidget(self.dashboard if run.kind == WorkflowKind.name else self._trials)
        if run.kind != WorkflowKind.name:
            self._show_table()
        elif has_changed:
            self.dashboard.show_runs(run.id, lambda: [sheet.results])

    def _lay_out(self) -> None:
        buttons = (self._cap_row, self.resume, self.pause, self.cancel, self.retry, self.review)
        names = column(self.title, self.facts, spacing=0)
        heading = row(self.back, names, *buttons, row(self.compare, self.export, self.delete, spacing=0))
        heading.setStretch(1, 1)
        table = Frame("card", column(row(self.only, None, self.count, margins=(0, 0, S, 0)), self.heat, margins=S))
        for widget in (self.scoreboard, self.trial):
            self.side.addWidget(widget)
        body = row(spacing=0)
        body.addWidget(table, 11)
        body.addWidget(self.side, 9)
        self._trials = Frame("", body)
        self._bodies.addWidget(self._trials)
        top = column(heading, self.progress, self.notes, margins=(0, 0, S, XS))
        self.setLayout(column(top, self._bodies, margins=(XL, M, L, L)))

    def _connect(self) -> None:
        runner = self._runner
        menu = QMenu(self)
        for file_format in FORMATS:
            menu.addAction(file_format.upper(), partial(self._export, file_format))
        self.export_menu = menu
        self.export.clicked.connect(lambda: menu.popup(self.export.mapToGlobal(self.export.rect().bottomLeft())))
        self.back.clicked.connect(lambda: runner.open(None))
        self.pause.clicked.connect(lambda: runner.pause(self._id))
        self.cancel.clicked.connect(lambda: runner.cancel(self._id))
        self.resume.clicked.connect(lambda: self._resume(retry=False))
        self.retry.clicked.connect(lambda: self._resume(retry=True))
        self.review.clicked.connect(lambda: self.review_wanted.emit(self._id))
        self.compare.clicked.connect(lambda: self.compare_wanted.emit(self._id))
        self.delete.clicked.connect(self._ask_to_delete)
        self.only.activated.connect(self._show_table)
        self.heat.moved.connect(self._show_side)
        self.trial.closed.connect(self._close_trial)
        QShortcut(Qt.Key.Key_Escape, self, self._step_back, context=Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self._context.workers.published.connect(self._on_event)

    @property
    def _id(self) -> str:
        return self._sheet.results.run.id if self._sheet else ""

    def _state(self, sheet: RunSheet) -> RunState:
        """Returns the state to show. A run that was just started here counts as running before its first trial."""
        state = sheet.results.progress.state
        return RunState.RUNNING if state is RunState.PAUSED and self._runner.plays(self._id) else state

    def _facts(self, sheet: RunSheet) -> str:
        results = sheet.results
        run_progress = results.progress
        run = results.run
        done = tr("{n} of {total} trials", n=number(run_progress.done), total=number(run_progress.total))
        facts = [
            self._state(sheet).words,
            done if run_progress.done < run_progress.total else trn("{n} trial", "{n} trials", run_progress.total),
            run.hosts and tr("cost {cost}", cost=wording.spent(results.spending)),
            (sandbox := wording.sandbox(run)) and labelled(tr("Sandbox"), sandbox),
            short_time(run.created_at),
        ]
        return " · ".join(str(fact) for fact in facts if fact)

    def _show_buttons(self, sheet: RunSheet) -> None:
        state = self._state(sheet)
        is_here = self._runner.plays(self._id)
        is_idle = state is not RunState.RUNNING
        can_resume = state in (RunState.PAUSED, RunState.CANCELLED)
        can_retry = is_idle and sheet.retryable > 0
        self.retry.setText(tr("Retry {n}", n=number(sheet.retryable)))
        self.retry.setToolTip(tr("Retry the trials that ended in an error from a provider, a judge or the sandbox"))
        self.review.setToolTip(tr("Score the answers that wait for a person"))
        self.review.setText(tr("Review {n}", n=number(sheet.awaiting_review)))
        for button, is_shown in (
            (self.pause, is_here and not is_idle),
            (self.resume, can_resume),
            (self.cancel, state in (RunState.RUNNING, RunState.PAUSED)),
            (self.retry, can_retry),
            (self.review, sheet.awaiting_review > 0),
            (self._cap_row, (can_resume or can_retry) and sheet.results.run.cap_usd is not None),
            (self.delete, is_idle),
        ):
            if button.hasFocus() and not is_shown:
                self.entry.setFocus()
            button.setVisible(is_shown)

    def _show_notes(self) -> None:
        if self._sheet:
            is_running = self._state(self._sheet) is RunState.RUNNING
            note = self._sheet.results.run.note
            elsewhere = is_running and not self._runner.plays(self._id) and tr("Another program is playing this run.")
            notes = [text for text in (note or _first_error(self._sheet), elsewhere) if text]
            self.notes.show_waits(self._waits if is_running else {}, notes)

    def _show_table(self) -> None:
        if sheet := self._sheet:
            self.heat.show_sheet(sheet, self.only.currentData())
            shown = self.heat.model().rowCount()
            total = len(sheet.results.headings)
            all_tasks = vocabulary_of(sheet.results.run).count_tasks(total)
            self.count.setText(all_tasks if shown == total else tr("{n} of {total}", n=number(shown), total=all_tasks))
            self._show_side()

    def _show_side(self) -> None:
        if not (sheet := self._sheet):
            return
        if place := self.heat.place:
            task_id = sheet.results.headings[place[0]].id
            trials = sheet.cells.get(place, TaskRepeats()).trials
            self.trial.show_trials(sheet.results, task_id, place[1], trials)
        else:
            self.scoreboard.show_sheet(sheet)
        self.side.setCurrentWidget(self.trial if place else self.scoreboard)

    def _close_trial(self) -> None:
        self.heat.setFocus()
        self.heat.clearSelection()

    def _step_back(self) -> None:
        if self.entry is self.heat and self.heat.place:
            self._close_trial()
        elif self.entry is self.heat or not self.dashboard.step_back():
            self._runner.open(None)

    def _resume(self, *, retry: bool) -> None:
        try:
            self._runner.resume(self._id, retry=retry, cap_usd=dollars_in(self.cap))
        except InputError as error:
            self._context.shell.toast.warn(str(error))

    def _export(self, file_format: str) -> None:
        records = runs.records(self._context.app, self._id)
        self._context.shell.save_as(
            self.title.text(), file_format, lambda path, _: runs.export(records, file_format, path)
        )

    def _ask_to_delete(self) -> None:
        run_id = self._id
        message = tr("“{name}” will be permanently deleted, with its answers, its scores and its trials' sessions.")
        dialog = MessageDialog(self, tr("Delete this run?"), [message.format(name=self.title.text())], tr("Delete"))
        dialog.accepted.connect(lambda: self._runner.delete(run_id))
        dialog.open()

    def _on_event(self, event: Event) -> None:
        if isinstance(event, CallWaiting) and event.subject == self._id:
            self._waits = self._waits | {one_line(event.name): Wait.of(event)}
            self._show_notes()
        elif isinstance(event, LabProgress) and event.run_id == self._id and self._waits:
            self._waits = {name: wait for name, wait in self._waits.items() if not wait.is_over}
            self._show_notes()


def _first_error(sheet: RunSheet) -> str:
    """Returns the first error of a contestant that has nothing but errors.

    Its key or address is then the likely cause, and the table would not say so.
    """
    results = sheet.results
    for trial in results.trials:
        tally = sheet.tallies[trial.contestant]
        if trial.status is TrialStatus.ERROR and not (tally.passed or tally.failed):
            contestant = results.run.contestants[trial.contestant]
            remedy = tr("To change its key or address, choose New run.") if contestant.model else None
            return join_sentences(labelled(contestant.title, trial.outcome.brief), remedy)
    return ""
