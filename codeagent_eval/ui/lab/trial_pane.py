"""Shows one trial: its outcome, above the details that its kind of suite provides."""

from collections.abc import Mapping, Sequence
from functools import partial

from msgspec import Raw
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLayout, QWidget

from codeagent_eval.core.text.cleaning import one_line, printable
from codeagent_eval.core.text.formatting import compact, duration
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.cases.kind import CaseKind
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.runs import Trial, TrialStatus, WholeTrial, session_id_of
from codeagent_eval.lab.workflow.kind import WorkflowKind
from codeagent_eval.service.lab import runs
from codeagent_eval.ui.lab import case_trial, code_trial, workflow_trial
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.lab.fields import named_combo
from codeagent_eval.ui.lab.trial_parts import MARKS, TrialBody
from codeagent_eval.ui.lab.trial_sessions import open_trial
from codeagent_eval.ui.widgets.basics import (
    Button,
    ElidedLabel,
    Icon,
    IconButton,
    clear,
    column,
    label,
    row,
)
from codeagent_eval.ui.widgets.pane import side_pane
from codeagent_eval.ui.widgets.theme import XS, L, M, S


class TrialPane(QWidget):
    """Shows a contestant's trials of one task, one repeat at a time. It loads their details on a worker."""

    closed = Signal()
    review_wanted = Signal(str, int)
    """It carries the run's id and the trial's number."""

    def __init__(self, context: LabContext) -> None:
        super().__init__()
        self._context = context
        self._results: Results | None = None
        self._trials: Sequence[Trial] = ()
        self.shown: tuple[str, Trial] | None = None
        self.title = ElidedLabel(role="heading")
        self.subtitle = ElidedLabel(role="caption")
        self.repeats = named_combo(tr("Repeat"), {})
        self.repeats.setMaxVisibleItems(12)
        self.repeats.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.close_button = IconButton(context.theme, "x", tr("Close"))
        self.heading = row(column(self.title, self.subtitle, spacing=0), self.repeats, self.close_button)
        self.heading.setStretch(0, 1)
        self.heading.setContentsMargins(L, 0, S, 0)
        self._body = column(spacing=M)
        self._area = side_pane(self._body, name=tr("The trial"))
        self.setLayout(column(self.heading, self._area))
        self.close_button.clicked.connect(self.closed)
        self.repeats.activated.connect(self._load)

    def show_trials(self, results: Results, task_id: str, contestant: int, trials: Sequence[Trial]) -> None:
        """Shows a contestant's repeats of one task, starting with the first that went wrong."""
        previous = (self.shown[0], self.shown[1].number) if self.shown else None
        previous_position = next(
            (n for n, trial in enumerate(trials) if (results.run.id, trial.number) == previous), -1
        )
        first_bad = next(
            (n for n, trial in enumerate(trials) if trial.status in (TrialStatus.FAILED, TrialStatus.ERROR)), 0
        )
        self.title.setText(one_line(task_id))
        self.subtitle.setText(one_line(results.run.contestants[contestant].title))
        if previous_position < 0 or trials != self._trials:
            self.repeats.clear()
            for trial in trials:
                self.repeats.addItem(self._context.theme.icon(*MARKS[trial.status]), tr("Repeat {n}", n=trial.repeat))
            self.repeats.setCurrentIndex(first_bad if previous_position < 0 else previous_position)
        self.repeats.setVisible(len(trials) > 1)
        self._results = results
        self._trials = trials
        self._load()

    def _load(self) -> None:
        results = self._results
        key = f"lab trial {id(self)}"
        if not (results and self._trials):
            self._context.workers.cancel(key)
            self.shown = None
            clear(self._body)
            self._body.addWidget(label(tr("There is no answer to this problem."), "muted"))
            return
        trial = self._trials[self.repeats.currentIndex()]
        records = runs.records(self._context.app, results.run.id)
        if self.shown != (results.run.id, trial):
            self.shown = (results.run.id, trial)
            self._context.workers.run(
                lambda _: records.whole([trial.number]), lambda found: self._show(results, *found), key=key
            )

    def _show(self, results: Results, wholes: Sequence[WholeTrial], tasks: Mapping[int, Raw]) -> None:
        clear(self._body)
        for whole in wholes:
            if results.run.kind == CaseKind.name:
                body = case_trial.body(self._context, results, whole, tasks[whole.trial.task])
            elif results.run.kind == WorkflowKind.name:
                body = workflow_trial.body(self._context, results, whole, tasks[whole.trial.task])
            else:
                review = partial(self.review_wanted.emit, results.run.id, whole.trial.number)
                body = code_trial.body(self._context, whole, tasks[whole.trial.task], review)
            self._body.addLayout(column(self._verdict(results, whole.trial, body), *body.parts, spacing=M))
        self._area.verticalScrollBar().setValue(0)

    def _verdict(self, results: Results, trial: Trial, body: TrialBody) -> QLayout:
        outcome = trial.outcome
        facts = [
            outcome.score is not None and tr("score {n}", n=f"{outcome.score:g}"),
            trial.duration_ms is not None and duration(trial.duration_ms),
            trial.tokens and tr("{n} tokens", n=compact(trial.tokens.total)),
            trial.cost.usd and trial.cost.text,
            trial.was_cut_off and tr("cut off"),
        ]
        line = row(
            Icon(self._context.theme, *(body.mark or MARKS[trial.status])),
            label(outcome.words, "strong"),
            ElidedLabel(" · ".join(str(fact) for fact in facts if fact), "caption"),
        )
        line.setStretch(2, 1)
        layout = column(line, spacing=XS)
        if outcome.brief and not body.says_why:
            layout.addWidget(label(printable(outcome.brief), "small", wrap=True))
        if links := self._links(results, trial):
            layout.addLayout(row(*links, *body.links[:1], None))
        if rest := body.links[bool(links) :]:
            layout.addLayout(row(*rest, None))
        return layout

    def _links(self, results: Results, trial: Trial) -> list[Button]:
        shell = self._context.shell
        session_id = session_id_of(results.run, trial)
        links = []
        if trial.has_session:
            links += [Button(tr("Open as a session"), "link"), Button(tr("Show the trace"), "link")]
            links[0].clicked.connect(lambda: open_trial(shell, session_id, in_trace=False))
            links[1].clicked.connect(lambda: open_trial(shell, session_id, in_trace=True))
        return links
