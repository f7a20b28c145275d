"""Edits one saved evaluator. What only a file can set, such as how code is extracted, stays as it is."""

from collections.abc import Callable, Sequence

from msgspec import structs
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QGridLayout, QLayout, QPlainTextEdit

from codeagent_eval.core.errors import InputError
from codeagent_eval.core.i18n import tr
from codeagent_eval.core.text import one_line
from codeagent_eval.lab.evaluators.definitions import (
    CodeEvaluator,
    CodeTest,
    Criterion,
    Evaluator,
    HumanEvaluator,
    Pattern,
    PromptEvaluator,
    RegexEvaluator,
    type_of,
)
from codeagent_eval.lab.evaluators.variables import VARIABLES
from codeagent_eval.lab.sandbox.interface import Language
from codeagent_eval.service.lab import evaluators
from codeagent_eval.ui.lab.context import Context
from codeagent_eval.ui.lab.fields import captioned, form_area
from codeagent_eval.ui.lab.inputs import Part, choice, json_value, line, number, rows, text, tick
from codeagent_eval.ui.lab.scratch import LANGUAGES
from codeagent_eval.ui.settings.fields import combo
from codeagent_eval.ui.theme import XL, XS, L, M, S, Theme
from codeagent_eval.ui.widgets.basics import Button, column, label, row, set_text, set_tone
from codeagent_eval.ui.widgets.dialogs import MessageDialog

_WIDTH, _HEIGHT, _ACROSS = 720, 540, 3
_KEY = "lab evaluator"


def purpose_of(evaluator: Evaluator) -> str:
    match evaluator:
        case CodeEvaluator():
            return tr("Runs the answer's code in the sandbox, against the problem's tests and any given here.")
        case PromptEvaluator():
            return tr("Has a judge model score the answer, with your prompt.")
        case RegexEvaluator():
            return tr("Looks for patterns in the answer.")
        case HumanEvaluator():
            return tr("Puts the answer in the review queue, for a person to score.")


def _parts(evaluator: Evaluator, theme: Theme) -> dict[str, Part]:
    weight = Part(tr("Weight"), number(1))
    common = {"name": Part(tr("Name"), line()), "weight": weight}
    match evaluator:
        case CodeEvaluator():
            test = {"input": Part(tr("Input"), json_value), "expected_output": Part(tr("Expected"), json_value)}
            return common | {
                "language": Part(tr("Language"), choice(LANGUAGES, Language)),
                "entry_point": Part(tr("Function"), line(tr("The problem's"))),
                "timeout_ms": Part(tr("Time limit in ms"), number(30_000, is_whole=True)),
                "memory_mb": Part(tr("Memory in MB"), number(256, is_whole=True)),
                "test_cases": Part("", rows(theme, CodeTest(), test, tr("Add a test"))),
                "script": Part(tr("A grading script, in place of all tests"), text(5, 'print("SCORE: 100")')),
            }
        case PromptEvaluator():
            return common | {
                "model": Part(tr("Model"), line(tr("The judge in Settings"))),
                "system_prompt": Part(tr("System prompt"), text(2)),
                "template": Part(tr("Prompt"), text(11)),
            }
        case RegexEvaluator():
            pattern = {
                "pattern": Part(tr("Pattern"), line(), 5),
                "description": Part(tr("What it stands for"), line(), 4),
                "expected_matches": Part(tr("Matches"), number(1, is_whole=True)),
                "weight": weight,
            }
            return common | {
                "timeout_ms": Part(tr("Time limit in ms"), number(1000, is_whole=True)),
                "patterns": Part("", rows(theme, Pattern(pattern=""), pattern, tr("Add a pattern"))),
                "case_sensitive": Part("", tick(tr("Letter case counts"))),
            }
        case HumanEvaluator():
            criterion = {
                "criterion": Part(tr("Criterion"), line(), 3),
                "description": Part(tr("What to look for"), line(), 6),
                "weight": weight,
            }
            return common | {
                "guidelines": Part(tr("Guidelines"), text(5)),
                "criteria": Part("", rows(theme, Criterion(criterion=""), criterion, tr("Add a criterion"))),
            }


class EvaluatorEditor(QDialog):
    def __init__(self, context: Context, evaluator: Evaluator, saved: Sequence[Evaluator]) -> None:
        super().__init__(context.window)
        self._context, self._evaluator, is_saved = context, evaluator, evaluator in saved
        self._taken = {each.name.casefold() for each in saved if each != evaluator}
        title = tr("{type} evaluator", type=type_of(evaluator))
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        parts = _parts(evaluator, context.theme)
        self.inputs = {name: part.make(getattr(evaluator, name)) for name, part in parts.items()}
        self.error, self.save, self.delete = label(wrap=True), Button(tr("Save"), "primary"), Button(tr("Delete"))
        set_tone(self.error, "red")
        self.error.hide()
        area = form_area(column(self._grid(parts), self._variables(), None, margins=(0, 0, XS, 0)))
        cancel = Button(tr("Cancel"))
        heading = column(label(title, "title"), label(purpose_of(evaluator), "muted", wrap=True), spacing=XS)
        buttons = row(self.delete, None, cancel, self.save)
        self.setLayout(column(heading, area, self.error, buttons, spacing=M, margins=(XL, L, XL, L)))
        self.resize(_WIDTH, _HEIGHT)
        self.delete.setVisible(is_saved)
        self.save.setDefault(True)
        self.inputs["name"].widget.setFocus()
        self.finished.connect(lambda: context.workers.cancel(_KEY))
        cancel.clicked.connect(self.reject)
        self.save.clicked.connect(self._save)
        self.delete.clicked.connect(self._ask_to_delete)

    def _grid(self, parts: dict[str, Part]) -> QLayout:
        grid, place = QGridLayout(), 0
        grid.setHorizontalSpacing(S)
        grid.setVerticalSpacing(M)
        for name, each in self.inputs.items():
            span, title = _ACROSS if each.is_wide else 1, parts[name].title
            place += -place % span
            layout = captioned(title, each.widget) if title else column(each.widget)
            grid.addLayout(layout, place // _ACROSS, place % _ACROSS, 1, span)
            place += span
        for n in range(_ACROSS):
            grid.setColumnStretch(n, 1)
        return grid

    def _variables(self) -> QLayout:
        template = self.inputs["template"].widget if "template" in self.inputs else None
        if not isinstance(template, QPlainTextEdit):
            return row()
        self.variables = box = combo({"": tr("Insert a variable")} | {each: each for each in VARIABLES})
        box.setAccessibleName(box.itemText(0))
        box.setMaxVisibleItems(12)

        def insert() -> None:
            template.insertPlainText("{{" + box.currentData() + "}}" if box.currentIndex() else "")
            box.setCurrentIndex(0)
            template.setFocus()

        box.activated.connect(insert)
        return row(box, None)

    def _save(self) -> None:
        app, before = self._context.app, self._evaluator.name
        try:
            changes = {name: each.value() for name, each in self.inputs.items()}
            edited = structs.replace(self._evaluator, **changes | {"name": one_line(changes["name"])})
            if edited.name.casefold() in self._taken:
                raise InputError(tr("Another evaluator is called “{name}”. Choose another name.", name=edited.name))
        except InputError as error:
            self._say(str(error))
            return
        self._change(lambda _: evaluators.save(app, [edited], before))

    def _ask_to_delete(self) -> None:
        app, name = self._context.app, self._evaluator.name
        dialog = MessageDialog(self, tr("Delete this evaluator?"), [tr("Runs keep their own copies.")], tr("Delete"))
        dialog.accepted.connect(lambda: self._change(lambda _: evaluators.delete(app, name)))
        dialog.open()

    def _change(self, work: Callable[[object], object]) -> None:
        self._context.workers.run(work, lambda _: self.accept(), self._say, key=_KEY)

    def _say(self, error: str) -> None:
        set_text(self.error, error)
