"""Defines the dialog for a new run of a code suite: its problems, who answers them, and what scores them."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import structs
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QCheckBox, QLineEdit

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.labels import label_key
from codeagent_eval.lab.code import drafting
from codeagent_eval.lab.evaluators.definitions import Evaluator, type_of
from codeagent_eval.lab.evaluators.validation import check
from codeagent_eval.lab.runs import MAX_TRIALS
from codeagent_eval.lab.suites.loading import load_suite, starter_path
from codeagent_eval.lab.suites.suite import Suite
from codeagent_eval.service.lab import evaluators, models, playing
from codeagent_eval.service.lab.playing import PreparedRun
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.lab.evaluator_words import type_title
from codeagent_eval.ui.lab.fields import number_field, optional_number, optional_whole
from codeagent_eval.ui.lab.files import ask_for_files
from codeagent_eval.ui.lab.run_dialog import KEY, RunDialog, options_grid
from codeagent_eval.ui.lab.suite_browser import suite_facts
from codeagent_eval.ui.widgets.basics import (
    Button,
    ElidedLabel,
    clear,
    column,
    label,
    row,
)
from codeagent_eval.ui.widgets.theme import XS

_MAX_ERRORS = 3


class CodeRunDialog(RunDialog):
    def __init__(self, context: LabContext, path: Path) -> None:
        super().__init__(context, tr("New run"), QSize(820, 540))
        self._path = path
        self.suite: Suite | None = None
        self.evaluators: list[tuple[Evaluator, QCheckBox, QLineEdit]] = []
        self.suite_name = ElidedLabel(role="strong")
        self.suite_facts = ElidedLabel(role="caption")
        self.starter = Button(tr("Use the starter suite"), "link")
        self.browse = Button(tr("Choose a file…"))
        self._evaluator_lines = column(spacing=XS)
        self.limit = number_field(tr("All"))
        suite = row(column(self.suite_name, self.suite_facts, spacing=0), self.starter, self.browse)
        suite.setStretch(0, 1)
        options = self._folded_grid(
            (tr("Name"), self.name),
            (tr("Sandbox"), self.sandbox),
            (tr("First problems only"), self.limit),
            (tr("Trials at once"), self.workers),
            (tr("Temperature"), self.temperature),
            (tr("Max tokens per reply"), self.max_tokens),
        )
        self._lay_out(
            tr("Each model answers each problem, which is one trial. Then the evaluators score the answers."),
            (tr("Problems"), suite),
            (tr("Answered by"), self.contestants),
            (tr("Size of the run"), options_grid((tr("Repeats"), self.repeats), (tr("Cap in $"), self.cap))),
            more=column(options, label(tr("Scored by"), "strong"), self._evaluator_lines),
        )
        self.browse.setFocus()
        self.starter.clicked.connect(lambda: self.choose_suite(starter_path()))
        self.browse.clicked.connect(self._browse)
        self.start.clicked.connect(self._prepare)
        self._add_the_last_models()
        self.choose_suite(self._path)

    def choose_suite(self, *paths: Path, note: str = "") -> None:
        """Loads the first of these files that is a suite, and takes the others as files of answers."""
        app = self._context.app

        def show(loaded: tuple[Path, Suite, list[Evaluator]]) -> None:
            self._path = loaded[0]
            self.contestants.add_files([str(path) for path in paths if path != self._path])
            self._show_suite(*loaded[1:])
            self._set_status(note)

        def fail(error: str) -> None:
            self.suite = None
            self.evaluators = []
            self.suite_name.setText(paths[0].name)
            self.suite_facts.setText("")
            self.starter.show()
            clear(self._evaluator_lines)
            self._set_status(error)

        self._set_status("", is_busy=True)
        self._context.workers.run(lambda _: (*_first_suite(paths), evaluators.saved(app)), show, fail, key=KEY)

    def _browse(self) -> None:
        ask_for_files(self, tr("A suite"), lambda paths: self.choose_suite(Path(paths[0])), several=False)

    def _show_suite(self, suite: Suite, saved: Sequence[Evaluator]) -> None:
        self.suite = suite
        own = {label_key(evaluator.name) for evaluator in suite.evaluators}
        self.suite_name.setText(one_line(suite.name))
        self.suite_facts.setText(suite_facts(suite))
        self.name.setPlaceholderText(one_line(suite.name))
        self.starter.setVisible(self._path != starter_path())
        clear(self._evaluator_lines)
        self.evaluators = []
        for evaluator in (*suite.evaluators, *(other for other in saved if label_key(other.name) not in own)):
            self._add_evaluator(evaluator, is_own=label_key(evaluator.name) in own)
        self.more.watch(tr("Scored by"), *(field for _, box, weight in self.evaluators for field in (box, weight)))
        if not suite.evaluators:
            self.more.open()
        if not self.evaluators:
            hint = tr("This suite has no tests. Save an evaluator under More → Evaluators first.")
            self._evaluator_lines.addWidget(label(hint, "muted"))

    def _add_evaluator(self, evaluator: Evaluator, *, is_own: bool) -> None:
        box = QCheckBox(one_line(evaluator.name, 50).replace("&", "&&"))
        weight = number_field("1")
        weight.setText(f"{evaluator.weight:g}")
        weight.setAccessibleName(tr("Weight of {name}", name=evaluator.name))
        weight.setFixedWidth(56)
        box.setChecked(is_own)
        weight.setEnabled(is_own)
        box.toggled.connect(weight.setEnabled)
        origin = label(f"{type_title(type_of(evaluator))} · {tr('in the suite') if is_own else tr('saved')}", "caption")
        self._evaluator_lines.addLayout(row(box, origin, None, label(tr("Weight"), "caption"), weight))
        self.evaluators.append((evaluator, box, weight))

    def _can_start(self) -> bool:
        return self.suite is not None

    def _ordered_suite(self) -> Suite:
        assert self.suite
        chosen: list[Evaluator] = []
        for evaluator, box, field in self.evaluators:
            if not box.isChecked():
                continue
            weight = optional_number(field, 0, 1_000_000)
            chosen.append(structs.replace(evaluator, weight=1 if weight is None else weight))
            check(chosen[-1])
        return structs.replace(self.suite, evaluators=chosen)

    def _prepare(self) -> None:
        app = self._context.app
        path = self._path
        shown = self.suite
        files = list(self.contestants.files)
        try:
            suite = self._ordered_suite()
            choices = self.contestants.chosen()
            (options, repeats) = self._options()
            limit = optional_whole(self.limit, MAX_TRIALS)
        except InputError as error:
            self._set_status(str(error))
            return

        def prepare(_: object) -> PreparedRun | None:
            if load_suite(path) != shown:
                return None
            draft = drafting.draft(
                suite, path, models.contestants(app, (choice for choice, _ in choices)), files, repeats, limit
            )
            models.save_keys(app, choices)
            return playing.prepare(app, draft, options)

        note = tr("The suite's file has changed. Review it, and start again.")
        self._start_run(prepare, lambda: self.choose_suite(path, note=note))


def _first_suite(paths: Sequence[Path]) -> tuple[Path, Suite]:
    errors = []
    for path in paths:
        try:
            return path, load_suite(path)
        except InputError as error:
            errors.append(str(error))
    raise InputError("\n".join(errors[:_MAX_ERRORS]))
