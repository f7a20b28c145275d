"""The saved evaluators, which any run can add to its suite's own."""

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
        self._context, theme = context, context.theme
        self.grid: TallGrid[Evaluator] = TallGrid(theme, tr("Saved evaluators"), lambda each: each.name, self.edit, 0)
        self.new, self.add = Button(tr("New evaluator"), "", theme, "plus"), Button(tr("Import…"))
        self.menu = QMenu(self)
        for each in _BLANKS:
            self.menu.addAction(labelled(type_title(type_of(each)), purpose_of(each)), partial(self.edit, each))
        self.new.setMenu(self.menu)
        self._card, self.empty = card(self.grid, margins=S), Placeholder(theme)
        hint = tr("Score answers by their tests, a judge model, patterns or your own review.")
        self.empty.say("scale", tr("No saved evaluators"), hint)
        lead = row(ElidedLabel(tr("Any run can add these to its suite's own."), "muted"), self.add, self.new)
        lead.setStretch(0, 1)
        self.setLayout(column(lead, self._card, self.empty, spacing=M, margins=(XL, L, XL, L)))
        self._card.hide()
        self.add.clicked.connect(lambda: ask_for_files(self, tr("Import evaluators"), self.add_files))

    def load(self) -> None:
        self._context.workers.run(lambda _: evaluators.saved(self._context.app), self._show, key="lab evaluators")

    def edit(self, evaluator: Evaluator) -> None:
        dialog = EvaluatorEditor(self._context, evaluator, self.grid.items)
        dialog.finished.connect(self.load)
        dialog.open()

    def add_files(self, paths: Sequence[str]) -> None:
        self._context.workers.run(lambda _: [it for each in paths for it in load_evaluators(Path(each))], self._import)

    def _import(self, found: list[Evaluator]) -> None:
        context, taken = self._context, {label_key(each.name) for each in self.grid.items}

        def done(_: object) -> None:
            context.shell.toast.inform(trn("Saved {n} evaluator.", "Saved {n} evaluators.", len(found)))
            self.load()

        def save() -> None:
            context.workers.run(lambda _: evaluators.save(context.app, found), done)

        if names := [one_line(each.name) for each in found if label_key(each.name) in taken]:
            dialog = MessageDialog(self, tr("Replace saved evaluators?"), [listed(names)], tr("Replace"))
            dialog.accepted.connect(save)
            dialog.open()
        else:
            save()

    def _show(self, saved: list[Evaluator]) -> None:
        columns: list[Column[Evaluator]] = [
            Column(tr("Name"), lambda each: one_line(each.name), 220),
            Column(tr("Type"), lambda each: type_title(type_of(each)), 90),
            Column(tr("What it goes by"), lambda each: one_line(_gist(each) or purpose_of(each), 300), SHARED),
            figure(tr("Weight"), lambda each: each.weight, 80, "{:g}".format),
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
            return " · ".join(each.description or each.pattern for each in evaluator.patterns)
        case HumanEvaluator():
            return " · ".join(each.criterion for each in evaluator.criteria) or evaluator.guidelines
