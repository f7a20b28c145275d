"""One trial: how it ended, what each evaluator found, and the answer itself."""

from collections.abc import Mapping, Sequence

from msgspec import Raw
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLayout, QScrollArea, QWidget

from codeagent_eval.core.formatting import compact, dollars, duration
from codeagent_eval.core.i18n import tr
from codeagent_eval.core.text import one_line, printable
from codeagent_eval.lab.code.kind import Work, problem_of
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.runs import Status, Trial, WholeTrial, session_id_of
from codeagent_eval.service.lab import runs
from codeagent_eval.ui.lab.code_view import code_view
from codeagent_eval.ui.lab.context import Context
from codeagent_eval.ui.lab.score_cards import score_card
from codeagent_eval.ui.lab.trial_sessions import open_trial
from codeagent_eval.ui.settings.fields import combo
from codeagent_eval.ui.theme import XS, L, M, S
from codeagent_eval.ui.widgets.basics import (
    Button,
    ElidedLabel,
    Frame,
    Icon,
    IconButton,
    Item,
    clear,
    column,
    label,
    row,
)
from codeagent_eval.ui.widgets.expander import Expander

MARKS = {
    Status.PASSED: ("circle-check", "green"),
    Status.FAILED: ("circle-x", "red"),
    Status.ERROR: ("circle-alert", "purple"),
    Status.UNSCORED: ("circle-minus", "muted"),
    Status.PENDING: ("circle-dashed", "faint"),
}


def pane_for(*content: Item) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setWidget(Frame("page", column(*content, None, spacing=M, margins=(L, 0, S, 0))))
    return area


class TrialPane(QWidget):
    closed = Signal()
    review_wanted = Signal(str, int)
    """The run's id and the trial's number."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._results: Results | None = None
        self._trials: Sequence[Trial] = ()
        self.shown: tuple[str, Trial] | None = None
        self.title, self.subtitle = ElidedLabel(role="heading"), ElidedLabel(role="caption")
        self.repeats = combo({})
        self.repeats.setMaxVisibleItems(12)
        self.repeats.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.repeats.setAccessibleName(tr("Repeat"))
        self.close_button = IconButton(context.theme, "x", tr("Close"))
        self.heading = row(column(self.title, self.subtitle, spacing=0), self.repeats, self.close_button)
        self.heading.setStretch(0, 1)
        self.heading.setContentsMargins(L, 0, S, 0)
        self._body = column(spacing=M)
        self._area = pane_for(self._body)
        self.setLayout(column(self.heading, self._area))
        self.close_button.clicked.connect(self.closed)
        self.repeats.activated.connect(self._load)

    def show_trials(self, results: Results, task_id: str, contestant: int, trials: Sequence[Trial]) -> None:
        """A contestant's repeats of one task. It opens on the first that went wrong."""
        was = (self.shown[0], self.shown[1].number) if self.shown else None
        kept = next((n for n, each in enumerate(trials) if (results.run.id, each.number) == was), -1)
        first_bad = next((n for n, each in enumerate(trials) if each.status in (Status.FAILED, Status.ERROR)), 0)
        self.title.setText(one_line(task_id))
        self.subtitle.setText(one_line(results.run.contestants[contestant].name))
        if kept < 0 or trials != self._trials:
            self.repeats.clear()
            for each in trials:
                self.repeats.addItem(self._context.theme.icon(*MARKS[each.status]), tr("Repeat {n}", n=each.repeat))
            self.repeats.setCurrentIndex(first_bad if kept < 0 else kept)
        self.repeats.setVisible(len(trials) > 1)
        self._results, self._trials = results, trials
        self._load()

    def _load(self) -> None:
        results, key = self._results, f"lab trial {id(self)}"
        if not (results and self._trials):
            self._context.workers.cancel(key)
            self.shown = None
            clear(self._body)
            self._body.addWidget(label(tr("There is no answer to this problem."), "muted"))
            return
        trial, records = self._trials[self.repeats.currentIndex()], runs.records(self._context.app, results.run.id)
        if self.shown != (results.run.id, trial):
            self.shown = (results.run.id, trial)
            self._context.workers.run(
                lambda _: records.whole([trial.number]), lambda found: self._show(results, *found), key=key
            )

    def _show(self, results: Results, wholes: Sequence[WholeTrial], tasks: Mapping[int, Raw]) -> None:
        clear(self._body)
        for whole in wholes:
            trial, work, problem = whole.trial, Work.of(whole.detail), problem_of(tasks[whole.trial.task])
            self._body.addLayout(self._verdict(results, trial, work))
            for score in work.scores:
                self._body.addWidget(score_card(self._context, score, is_weighed=len(work.scores) > 1))
            texts = column(spacing=0)
            has_code = any(each.code for each in work.scores)
            if work.answer is not None:
                texts.addWidget(self._text(tr("The whole answer"), work.answer, "", is_open=not has_code))
            language = (problem.language or "python") if problem.is_stub else ""
            texts.addWidget(self._text(tr("The problem"), problem.prompt, language, is_open=work.answer is None))
            self._body.addLayout(texts)
        self._area.verticalScrollBar().setValue(0)

    def _verdict(self, results: Results, trial: Trial, work: Work) -> QLayout:
        outcome = trial.outcome
        facts = [
            outcome.score is not None and tr("score {n}", n=f"{outcome.score:g}"),
            trial.duration_ms is not None and duration(trial.duration_ms),
            trial.tokens and tr("{n} tokens", n=compact(trial.tokens.total)),
            trial.cost_usd and dollars(trial.cost_usd),
            trial.was_cut_off and tr("cut off"),
        ]
        line = row(
            Icon(self._context.theme, *MARKS[trial.status]),
            label(trial.status.words, "strong"),
            ElidedLabel(" · ".join(str(each) for each in facts if each), "caption"),
        )
        line.setStretch(2, 1)
        made = column(line, spacing=XS)
        if outcome.brief and not any(outcome.brief in each.justification for each in work.scores):
            made.addWidget(label(printable(outcome.brief), "small", wrap=True))
        if links := self._links(results, trial, work):
            made.addLayout(row(*links, None))
        return made

    def _links(self, results: Results, trial: Trial, work: Work) -> list[Button]:
        window, session_id, links = self._context.window, session_id_of(results.run, trial), []
        if trial.has_session:
            links += [Button(tr("Open as a session"), "link"), Button(tr("Show the trace"), "link")]
            links[0].clicked.connect(lambda: open_trial(window, session_id, in_trace=False))
            links[1].clicked.connect(lambda: open_trial(window, session_id, in_trace=True))
        if trial.status is not Status.ERROR and any(each.type == "HUMAN" for each in work.scores):
            links.append(Button(tr("Score it") if trial.outcome.awaits_review else tr("Change your score"), "link"))
            links[-1].clicked.connect(lambda: self.review_wanted.emit(results.run.id, trial.number))
        return links

    def _text(self, title: str, text: str, language: str, *, is_open: bool) -> Expander:
        made = Expander(self._context.theme, title)
        made.heading.addWidget(label(title, "strong"), 1)
        made.body.setContentsMargins(0, XS, 0, S)

        def fill() -> None:
            if not made.body.count():
                made.body.addWidget(code_view(self._context, title, text, language, wrap=not language))

        made.opened.connect(fill)
        made.button.setChecked(is_open)
        return made
