"""Lists the saved evaluators, which any run can add to those of its suite."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QWidget

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import labelled, listed
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.text.labels import label_key
from codeagent_eval.lab.evaluators.definitions import (
    CodeEvaluator,
    Evaluator,
    HumanEvaluator,
    PromptEvaluator,
    RegexEvaluator,
    type_of,
)
from codeagent_eval.lab.suites.evaluator_files import load_evaluators
from codeagent_eval.service.lab import evaluators
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.lab.evaluator_editor import EvaluatorEditor
from codeagent_eval.ui.lab.evaluator_words import purpose_of, type_title
from codeagent_eval.ui.lab.files import ask_for_files
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, card, column, row
from codeagent_eval.ui.widgets.columns import SHARED, Column, figure
from codeagent_eval.ui.widgets.dialogs import MessageDialog
from codeagent_eval.ui.widgets.empty import Placeholder
from codeagent_eval.ui.widgets.grid import TallGrid
from codeagent_eval.ui.widgets.theme import XL, L, M, S

_TEMPLATE = """Judge how well the answer solves the problem.

Problem:
{{test_case_input}}

Answer:
{{model_response}}

What happened when it ran:
{{code_execution_result}}"""
_BLANKS: tuple[Evaluator, ...] = (
    CodeEvaluator(name=""),
    PromptEvaluator(name="", template=_TEMPLATE),
    RegexEvaluator(name="", patterns=[]),
    HumanEvaluator(name=""),
)


class EvaluatorList(QWidget):
    def __init__(self, context: LabContext) -> None:
        super().__init__()
        self._context = context
        theme = context.theme
        self.grid: TallGrid[Evaluator] = TallGrid(
            theme, tr("Saved evaluators"), lambda evaluator: evaluator.name, self.edit, 0
        )
        self.new = Button(tr("New evaluator"), "", theme, "plus")
        self.add = Button(tr("Import…"))
        self.menu = QMenu(self)
        for blank in _BLANKS:
            self.menu.addAction(labelled(type_title(type_of(blank)), purpose_of(blank)), partial(self.edit, blank))
        self.new.setMenu(self.menu)
        self._card = card(self.grid, margins=S)
        self.empty = Placeholder(theme)
        hint = tr("Score answers by their tests, a judge model, patterns or your own review.")
        self.empty.show_message("scale", tr("No saved evaluators"), hint)
        heading = row(ElidedLabel(tr("Any run can add these to its suite's own."), "muted"), self.add, self.new)
        heading.setStretch(0, 1)
        self.setLayout(column(heading, self._card, self.empty, spacing=M, margins=(XL, L, XL, L)))
        self._card.hide()
        self.add.clicked.connect(lambda: ask_for_files(self, tr("Import evaluators"), self.add_files))

    def load(self) -> None:
        self._context.workers.run(lambda _: evaluators.saved(self._context.app), self._show, key="lab evaluators")

    def edit(self, evaluator: Evaluator) -> None:
        dialog = EvaluatorEditor(self._context, evaluator, self.grid.items)
        dialog.finished.connect(self.load)
        dialog.open()

    def add_files(self, paths: Sequence[str]) -> None:
        self._context.workers.run(
            lambda _: [evaluator for path in paths for evaluator in load_evaluators(Path(path))], self._import
        )

    def _import(self, imported: list[Evaluator]) -> None:
        context = self._context
        taken = {label_key(evaluator.name) for evaluator in self.grid.items}

        def done(_: object) -> None:
            context.shell.toast.inform(trn("Saved {n} evaluator.", "Saved {n} evaluators.", len(imported)))
            self.load()

        def save() -> None:
            context.workers.run(lambda _: evaluators.save(context.app, imported), done)

        if names := [one_line(evaluator.name) for evaluator in imported if label_key(evaluator.name) in taken]:
            dialog = MessageDialog(self, tr("Replace saved evaluators?"), [listed(names)], tr("Replace"))
            dialog.accepted.connect(save)
            dialog.open()
        else:
            save()

    def _show(self, saved: list[Evaluator]) -> None:
        columns: list[Column[Evaluator]] = [
            Column(tr("Name"), lambda evaluator: one_line(evaluator.name), 220),
            Column(tr("Type"), lambda evaluator: type_title(type_of(evaluator)), 90),
            Column(tr("Criteria"), lambda evaluator: one_line(_gist(evaluator) or purpose_of(evaluator), 300), SHARED),
            figure(tr("Weight"), lambda evaluator: evaluator.weight, 80, "{:g}".format),
        ]
        self.grid.show_items(columns, saved)
        self._card.setVisible(bool(saved))
        self.empty.setVisible(not saved)


def _gist(evaluator: Evaluator) -> str:
    match evaluator:
        case CodeEvaluator():
            return tr("A grading script") if evaluator.script else ""
        case PromptEvaluator():
            return evaluator.template
        case RegexEvaluator():
            return " · ".join(pattern.description or pattern.pattern for pattern in evaluator.patterns)
        case HumanEvaluator():
            return " · ".join(criterion.criterion for criterion in evaluator.criteria) or evaluator.guidelines
