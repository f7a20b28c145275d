"""Orders a run: a suite, who answers it, what scores it, and on what terms."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import structs
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QGridLayout, QLayout, QLineEdit

from codeagent_eval.core.errors import InputError
from codeagent_eval.core.i18n import tr, trn
from codeagent_eval.core.settings import MOST_AT_ONCE, ModelChoice
from codeagent_eval.core.text import one_line
from codeagent_eval.lab.code import drafting
from codeagent_eval.lab.evaluators.definitions import Evaluator, type_of
from codeagent_eval.lab.evaluators.validation import check
from codeagent_eval.lab.runs import MOST_TRIALS
from codeagent_eval.lab.suites.loading import load_suite, starter_path
from codeagent_eval.lab.suites.suite import Suite
from codeagent_eval.llm.providers import beside
from codeagent_eval.service.lab import evaluators, models, playing
from codeagent_eval.service.lab.playing import Prepared, Terms
from codeagent_eval.ui.compare.layout import chain_tabs
from codeagent_eval.ui.lab.contestants import Contestants
from codeagent_eval.ui.lab.context import Context
from codeagent_eval.ui.lab.fields import captioned, form_area, number_field, optional_number, optional_whole
from codeagent_eval.ui.lab.files import ask_for_files
from codeagent_eval.ui.lab.scratch import sandbox_combo
from codeagent_eval.ui.settings.fields import dollars_field, dollars_in
from codeagent_eval.ui.theme import XL, XS, L, M, S
from codeagent_eval.ui.widgets.basics import (
    Button,
    ElidedLabel,
    card,
    clear,
    column,
    label,
    row,
    set_text,
    set_tone,
)

_WIDTH, _HEIGHT, _MOST_TOKENS = 780, 660, 1_000_000
_MOST_ERRORS = 3
_KEY = "lab new run"


class NewRunDialog(QDialog):
    def __init__(self, context: Context) -> None:
        super().__init__(context.window)
        self.setWindowTitle(tr("New run"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._context, self._path = context, starter_path()
        self.suite: Suite | None = None
        self.evaluators: list[tuple[Evaluator, QCheckBox, QLineEdit]] = []
        self.suite_name, self.suite_facts = ElidedLabel(role="strong"), ElidedLabel(role="caption")
        self.starter, self.browse = Button(tr("Use the starter suite"), "link"), Button(tr("Choose a file…"))
        self.contestants, self._evaluator_lines = Contestants(context.theme), column(spacing=XS)
        self.name, self.sandbox, self.cap = QLineEdit(maxLength=200), sandbox_combo(), dollars_field(None)
        self.repeats, self.limit = number_field("1"), number_field(tr("All"))
        self.temperature, self.max_tokens = number_field(tr("Automatic")), number_field(str(playing.MAX_TOKENS))
        self.temperature.setToolTip(tr("0, or {n} where there are repeats", n=playing.TEMPERATURE_FOR_REPEATS))
        self.workers = number_field(tr("Automatic"))
        self.error, self.start = label(wrap=True), Button(tr("Start"), "primary")
        self._lay_out()
        self.starter.clicked.connect(lambda: self.choose_suite(starter_path()))
        self.browse.clicked.connect(self._browse)
        self.start.clicked.connect(self._prepare)
        self.finished.connect(lambda: context.workers.cancel(_KEY))
        self._start_from_the_last()

    def choose_suite(self, *paths: Path, note: str = "") -> None:
        """The first of them that is a suite. The others are taken for answers."""
        app = self._context.app

        def show(found: tuple[Path, Suite, list[Evaluator]]) -> None:
            self._path = found[0]
            self.contestants.add_files([str(each) for each in paths if each != self._path])
            self._show_suite(*found[1:])
            self._say(note)

        def fail(error: str) -> None:
            self.suite, self.evaluators = None, []
            self.suite_name.setText(paths[0].name)
            self.suite_facts.setText("")
            self.starter.show()
            clear(self._evaluator_lines)
            self._say(error)

        self._say("", is_busy=True)
        self._context.workers.run(lambda _: (*_first_suite(paths), evaluators.saved(app)), show, fail, key=_KEY)

    def _start_from_the_last(self) -> None:
        """The models of the latest run that had some, or else the judge."""
        judge = self._context.app.settings.judge
        earlier = (
            [it.model for it in each.run.contestants if it.model] for each in self._context.runner.standings or ()
        )
        usual = (
            ModelChoice(provider=judge.provider, model=judge.model, api_base=judge.api_base)
            if judge.is_set_up
            else None
        )
        choices: Sequence[ModelChoice | None] = next(filter(None, earlier), [])
        for choice in choices or [usual]:
            self.contestants.add_model(choice)
        self.choose_suite(self._path)

    def _lay_out(self) -> None:
        suite = row(column(self.suite_name, self.suite_facts, spacing=0), self.starter, self.browse)
        suite.setStretch(0, 1)
        sections = column(spacing=S, margins=(0, 0, XS, 0))
        for title, content in (
            (tr("Problems"), suite),
            (tr("Answered by"), self.contestants),
            (tr("Scored by"), self._evaluator_lines),
            (tr("Terms"), self._terms()),
        ):
            sections.addWidget(card(label(title, "caption"), content, spacing=XS + 2, margins=(L, S, M, M)))
        sections.addStretch(1)
        area = form_area(sections)
        cancel = Button(tr("Cancel"))
        cancel.clicked.connect(self.reject)
        set_tone(self.error, "red")
        self.start.setDefault(True)
        buttons = row(None, cancel, self.start)
        self.setLayout(
            column(label(tr("New run"), "title"), area, self.error, buttons, spacing=M, margins=(XL, L, XL, L))
        )
        self.resize(_WIDTH, min(_HEIGHT, self.screen().availableSize().height() - 2 * XL))

    def _terms(self) -> QLayout:
        grid = QGridLayout()
        grid.setSpacing(S)
        fields = {
            tr("Name"): self.name,
            tr("Sandbox"): self.sandbox,
            tr("Cap in $"): self.cap,
            tr("Repeats"): self.repeats,
            tr("First problems only"): self.limit,
            tr("Temperature"): self.temperature,
            tr("Tokens in a reply"): self.max_tokens,
            tr("Trials at once"): self.workers,
        }
        for n, (title, field) in enumerate(fields.items()):
            grid.addLayout(captioned(title, field), n // 4, n % 4)
            grid.setColumnStretch(n % 4, 1)
        return grid

    def _browse(self) -> None:
        ask_for_files(self, tr("A suite"), lambda paths: self.choose_suite(Path(paths[0])), several=False)

    def _show_suite(self, suite: Suite, saved: Sequence[Evaluator]) -> None:
        self.suite, own = suite, {each.name.casefold() for each in suite.evaluators}
        self.suite_name.setText(one_line(suite.name))
        facts = [trn("{n} problem", "{n} problems", len(suite.problems)), one_line(suite.description)]
        self.suite_facts.setText(" · ".join(filter(None, facts)))
        self.name.setPlaceholderText(one_line(suite.name))
        self.starter.setVisible(self._path != starter_path())
        clear(self._evaluator_lines)
        self.evaluators = []
        for each in (*suite.evaluators, *(each for each in saved if each.name.casefold() not in own)):
            self._add_evaluator(each, is_own=each.name.casefold() in own)
        if not self.evaluators:
            hint = tr("This suite has no tests. Save an evaluator under Evaluators first.")
            self._evaluator_lines.addWidget(label(hint, "muted"))
        chain_tabs([self.contestants.more_files, *(field for each in self.evaluators for field in each[1:]), self.name])

    def _add_evaluator(self, evaluator: Evaluator, *, is_own: bool) -> None:
        box, weight = QCheckBox(one_line(evaluator.name, 50).replace("&", "&&")), number_field("1")
        weight.setText(f"{evaluator.weight:g}")
        weight.setAccessibleName(tr("Weight of {name}", name=evaluator.name))
        weight.setFixedWidth(56)
        box.setChecked(is_own)
        weight.setEnabled(is_own)
        box.toggled.connect(weight.setEnabled)
        origin = label(f"{type_of(evaluator)} · {tr('in the suite') if is_own else tr('saved')}", "caption")
        self._evaluator_lines.addLayout(row(box, origin, None, label(tr("Weight"), "caption"), weight))
        self.evaluators.append((evaluator, box, weight))

    def _say(self, error: str, *, is_busy: bool = False) -> None:
        set_text(self.error, error)
        self.start.setEnabled(self.suite is not None and not is_busy)

    def _ordered_suite(self) -> Suite:
        assert self.suite
        chosen: list[Evaluator] = []
        for evaluator, _, field in (each for each in self.evaluators if each[1].isChecked()):
            weight = optional_number(field, 0, 1_000_000)
            chosen.append(structs.replace(evaluator, weight=1 if weight is None else weight))
            check(chosen[-1])
        return structs.replace(self.suite, evaluators=chosen)

    def _prepare(self) -> None:
        app, path, shown, files = self._context.app, self._path, self.suite, list(self.contestants.files)
        try:
            suite, choices = self._ordered_suite(), self.contestants.chosen()
            repeats, limit = optional_whole(self.repeats, MOST_TRIALS) or 1, optional_whole(self.limit, MOST_TRIALS)
            terms = Terms(
                name=self.name.text().strip(),
                temperature=optional_number(self.temperature, 0, 2),
                max_tokens=optional_whole(self.max_tokens, _MOST_TOKENS) or playing.MAX_TOKENS,
                sandbox=self.sandbox.currentData(),
                workers=optional_whole(self.workers, MOST_AT_ONCE),
                cap_usd=dollars_in(self.cap),
            )
        except InputError as error:
            self._say(str(error))
            return

        def prepare(_: object) -> Prepared | None:
            if load_suite(path) != shown:
                return None
            contestants = [models.contestant(app, choice) for choice, _ in choices]
            draft = drafting.draft(suite, path, contestants, files, repeats, limit)
            for choice, key in choices:
                if key:
                    app.keys.save(beside(app.settings.judge, choice).provider, key)
            return playing.prepare(app, draft, terms)

        def begin(prepared: Prepared | None) -> None:
            if prepared is None:
                self.choose_suite(path, note=tr("The suite's file has changed. Look it over, and start again."))
            else:
                self._say("")
                self._context.runner.begin(prepared, self, self.accept)

        self._say("", is_busy=True)
        self._context.workers.run(prepare, begin, self._say, key=_KEY)


def _first_suite(paths: Sequence[Path]) -> tuple[Path, Suite]:
    errors = []
    for path in paths:
        try:
            return path, load_suite(path)
        except InputError as error:
            errors.append(str(error))
    raise InputError("\n".join(errors[:_MOST_ERRORS]))
