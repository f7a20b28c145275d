"""Holds what the dialogs for a new run share: their frame, and the options of any run."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QGridLayout, QLayout, QLineEdit, QSizePolicy, QWidget

from codeagent_eval.core.config.settings import MAX_CONCURRENCY, ModelChoice
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.runs import MAX_TRIALS
from codeagent_eval.service.lab import playing
from codeagent_eval.service.lab.playing import PreparedRun, RunOptions
from codeagent_eval.ui.lab.contestants import Contestants
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.lab.fields import captioned, number_field, optional_number, optional_whole
from codeagent_eval.ui.lab.form_dialog import FormDialog
from codeagent_eval.ui.lab.more_options import Field, MoreOptions
from codeagent_eval.ui.lab.scratch import sandbox_combo
from codeagent_eval.ui.widgets.basics import Button, Frame, Item, card, column, label, row
from codeagent_eval.ui.widgets.fields import dollars_field, dollars_in
from codeagent_eval.ui.widgets.pane import Pane
from codeagent_eval.ui.widgets.theme import XS, L, M, S

KEY = "lab new run"
_SHARES = (4, 5, 4, 4)


class RunDialog(FormDialog):
    """Provides the common fields and the start-up sequence. Each kind of suite has a subclass that lays them out."""

    def __init__(self, context: LabContext, title: str, size: QSize) -> None:
        super().__init__(context.shell.dialog_parent, title, size)
        self._context = context
        self.contestants = Contestants(context.theme)
        self.name = QLineEdit(maxLength=200)
        self.sandbox = sandbox_combo()
        self.cap = dollars_field(None)
        self.repeats = number_field("1")
        self.workers = number_field(tr("Automatic"))
        self.temperature = number_field(tr("Automatic"))
        self.max_tokens = number_field(tr("Automatic"))
        self.temperature.setToolTip(tr("0, or {n} where there are repeats", n=playing.TEMPERATURE_FOR_REPEATS))
        self.repeats.setToolTip(tr("How many trials each model gets at each task"))
        self.cap.setToolTip(tr("The run pauses when it has cost this much"))
        self.more = MoreOptions(context.theme)
        self.start = Button(tr("Start"), "primary")
        self.summary = label(role="caption")
        self.finished.connect(lambda: context.workers.cancel(KEY))

    def _lay_out(self, introduction: str, *sections: tuple[str, Item], more: QLayout) -> None:
        """Lays out a card for each section that most runs need, and folds the rest away under them."""
        cards = [
            card(label(title, "strong"), content, spacing=XS + 2, margins=(L, S, M, M)) for title, content in sections
        ]
        self.more.body.addLayout(more)
        folded = card(self.more, margins=XS)
        area = Pane(column(*cards, folded, None, spacing=S, margins=(0, 0, XS, 0)))
        self.more.opened.connect(lambda: area.reveal(folded))
        self.start.setDefault(True)
        self.lay_out(introduction, area, row(self.summary, None, self.cancel, self.start))

    def _folded_grid(self, *fields: tuple[str, Field]) -> Frame:
        """Returns a grid of fields for "More options", which then says when one of them is changed."""
        for title, field in fields:
            self.more.watch(title, field)
        return options_grid(*fields)

    def _add_the_last_models(self) -> None:
        """Adds the models of the latest run that had any, or else the judge's model."""
        judge = self._context.app.settings.judge
        runs = self._context.runner.progresses or ()
        earlier = (
            [contestant.model for contestant in progress.run.contestants if contestant.model] for progress in runs
        )
        judge_model = ModelChoice(provider=judge.provider, model=judge.model, api_base=judge.api_base)
        choices: Sequence[ModelChoice | None] = next(filter(None, earlier), [])
        for choice in choices or [judge_model if judge.is_set_up else None]:
            self.contestants.add_model(choice)

    def _options(self) -> tuple[RunOptions, int]:
        """Returns the run's options and the number of repeats. Raises `InputError`."""
        repeats = optional_whole(self.repeats, MAX_TRIALS) or 1
        return RunOptions(
            name=self.name.text().strip(),
            temperature=optional_number(self.temperature, 0, playing.HIGHEST_TEMPERATURE),
            max_tokens=optional_whole(self.max_tokens, playing.HIGHEST_MAX_TOKENS),
            sandbox=self.sandbox.currentData(),
            workers=optional_whole(self.workers, MAX_CONCURRENCY),
            cap_usd=dollars_in(self.cap),
        ), repeats

    def _can_start(self) -> bool:
        return True

    def _set_status(self, error: str, *, is_busy: bool = False) -> None:
        self.show_error(error)
        self.more.open_if_named_in(error)
        self.start.setEnabled(self._can_start() and not is_busy)

    def _start_run(
        self, prepare: Callable[[CancelToken], PreparedRun | None], otherwise: Callable[[], object] = tuple
    ) -> None:
        """Calls `prepare` on a worker, and starts the run that it returns. If it returns none, calls `otherwise`."""

        def begin(prepared: PreparedRun | None) -> None:
            if prepared is None:
                otherwise()
            else:
                self._set_status("")
                self._context.runner.begin(prepared, self, self.accept)

        self._set_status("", is_busy=True)
        self._context.workers.run(prepare, begin, self._set_status, key=KEY)


def options_grid(*fields: tuple[str, QWidget]) -> Frame:
    grid = QGridLayout()
    grid.setSpacing(S)
    grid.setContentsMargins(0, 0, 0, 0)
    for n, (title, field) in enumerate(fields):
        field.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)  # so that several grids line up
        grid.addLayout(captioned(title, field), *divmod(n, len(_SHARES)))
    for n, share in enumerate(_SHARES):
        grid.setColumnStretch(n, share)
        if n >= len(fields):  # an empty column would lose its spacing
            grid.addWidget(QWidget(), 0, n)
    return Frame("", grid)
