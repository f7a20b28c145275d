"""What the dialogs that order a run share: their frame, and the terms of any run."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QGridLayout, QLineEdit, QSizePolicy, QWidget

from codeagent_eval.core.config.settings import MOST_AT_ONCE, ModelChoice
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.runs import MOST_TRIALS, Contestant
from codeagent_eval.llm.providers import beside
from codeagent_eval.service.app import App
from codeagent_eval.service.lab import models, playing
from codeagent_eval.service.lab.playing import PreparedRun, RunOptions
from codeagent_eval.ui.lab.contestants import Contestants
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.lab.fields import captioned, number_field, optional_number, optional_whole
from codeagent_eval.ui.lab.form_dialog import FormDialog
from codeagent_eval.ui.lab.scratch import sandbox_combo
from codeagent_eval.ui.widgets.basics import Button, Frame, Item, card, column, label, row
from codeagent_eval.ui.widgets.fields import dollars_field, dollars_in
from codeagent_eval.ui.widgets.pane import Pane
from codeagent_eval.ui.widgets.theme import XS, L, M, S

KEY = "lab new run"
_HEIGHT, _MOST_TOKENS, _SHARES = 700, 1_000_000, (4, 5, 4, 4)


class OrderDialog(FormDialog):
    def __init__(self, context: LabContext, title: str, width: int = 820) -> None:
        super().__init__(context.shell.dialog_parent, title, QSize(width, _HEIGHT))
        self._context, self.contestants = context, Contestants(context.theme)
        self.name, self.sandbox, self.cap = QLineEdit(maxLength=200), sandbox_combo(), dollars_field(None)
        self.repeats, self.workers = number_field("1"), number_field(tr("Automatic"))
        self.temperature, self.max_tokens = number_field(tr("Automatic")), number_field(str(playing.MAX_TOKENS))
        self.temperature.setToolTip(tr("0, or {n} where there are repeats", n=playing.TEMPERATURE_FOR_REPEATS))
        self.repeats.setToolTip(tr("How many trials each model gets at each task"))
        self.cap.setToolTip(tr("The run pauses when it has cost this much"))
        self.start = Button(tr("Start"), "primary")
        self.summary = label(role="caption")
        self.finished.connect(lambda: context.workers.cancel(KEY))

    def _lay_out(self, lead: str, *sections: tuple[str, Item]) -> None:
        cards = [card(label(title, "strong"), it, spacing=XS + 2, margins=(L, S, M, M)) for title, it in sections]
        area = Pane(column(*cards, None, spacing=S, margins=(0, 0, XS, 0)))
        self.start.setDefault(True)
        self.lay_out(lead, area, row(self.summary, None, self.cancel, self.start))

    def _add_the_last_models(self) -> None:
        """Those of the latest run that had some, or else the judge."""
        judge, standings = self._context.app.settings.judge, self._context.runner.standings or ()
        earlier = ([it.model for it in each.run.contestants if it.model] for each in standings)
        usual = ModelChoice(provider=judge.provider, model=judge.model, api_base=judge.api_base)
        choices: Sequence[ModelChoice | None] = next(filter(None, earlier), [])
        for choice in choices or [usual if judge.is_set_up else None]:
            self.contestants.add_model(choice)

    def _terms(self) -> tuple[RunOptions, int]:
        """With the repeats. Raises `InputError`."""
        repeats = optional_whole(self.repeats, MOST_TRIALS) or 1
        return RunOptions(
            name=self.name.text().strip(),
            temperature=optional_number(self.temperature, 0, 2),
            max_tokens=optional_whole(self.max_tokens, _MOST_TOKENS) or playing.MAX_TOKENS,
            sandbox=self.sandbox.currentData(),
            workers=optional_whole(self.workers, MOST_AT_ONCE),
            cap_usd=dollars_in(self.cap),
        ), repeats

    def _can_start(self) -> bool:
        return True

    def _say(self, error: str, *, is_busy: bool = False) -> None:
        self.complain(error)
        self.start.setEnabled(self._can_start() and not is_busy)

    def _order(
        self, prepare: Callable[[CancelToken], PreparedRun | None], otherwise: Callable[[], object] = tuple
    ) -> None:
        """`prepare` runs on a worker."""

        def begin(prepared: PreparedRun | None) -> None:
            if prepared is None:
                otherwise()
            else:
                self._say("")
                self._context.runner.begin(prepared, self, self.accept)

        self._say("", is_busy=True)
        self._context.workers.run(prepare, begin, self._say, key=KEY)


def terms_grid(*fields: tuple[str, QWidget]) -> Frame:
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


def contestants_of(app: App, choices: Sequence[tuple[ModelChoice, str]]) -> list[Contestant]:
    return [models.contestant(app, choice) for choice, _ in choices]


def save_keys(app: App, choices: Sequence[tuple[ModelChoice, str]]) -> None:
    for choice, key in choices:
        if key:
            app.keys.save(beside(app.settings.judge, choice).provider, key)
