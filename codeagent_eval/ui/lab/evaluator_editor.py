"""Edits one saved evaluator. What only a file can set, such as how code is extracted, stays as it is."""

from collections.abc import Callable, Sequence

from msgspec import structs
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QGridLayout, QLayout, QPlainTextEdit

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.labels import label_key
from codeagent_eval.lab.evaluators.definitions import (
    CodeEvaluator,
    CodeTest,
    Criterion,
    Evaluator,
    HumanEvaluator,
    Pattern,
    PromptEvaluator,
    RegexEvaluator,
)
from codeagent_eval.lab.evaluators.variables import VARIABLES
from codeagent_eval.lab.sandbox.interface import Language
from codeagent_eval.service.lab import evaluators
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.lab.evaluator_words import editor_title, purpose_of
from codeagent_eval.ui.lab.fields import captioned, named_combo
from codeagent_eval.ui.lab.form_dialog import FormDialog
from codeagent_eval.ui.lab.inputs import InputColumn, choice, json_value, line, number, rows, text, tick
from codeagent_eval.ui.lab.scratch import LANGUAGES
from codeagent_eval.ui.widgets.basics import Button, column, row
from codeagent_eval.ui.widgets.dialogs import MessageDialog
from codeagent_eval.ui.widgets.pane import Pane
from codeagent_eval.ui.widgets.theme import XS, M, S, Theme

_WIDTH = 720
_HEIGHT = 540
_COLUMNS = 3
_KEY = "lab evaluator"


def _parts(evaluator: Evaluator, theme: Theme) -> dict[str, InputColumn]:
    weight = InputColumn(tr("Weight"), number(1))
    common = {"name": InputColumn(tr("Name"), line()), "weight": weight}
    match evaluator:
        case CodeEvaluator():
            test = {
                "input": InputColumn(tr("Input"), json_value),
                "expected_output": InputColumn(tr("Expected"), json_value),
            }
            return common | {
                "language": InputColumn(tr("Language"), choice(LANGUAGES, Language)),
                "entry_point": InputColumn(tr("Function"), line(tr("The problem's"))),
                "timeout_ms": InputColumn(tr("Time limit in ms"), number(30_000, is_whole=True)),
                "memory_mb": InputColumn(tr("Memory in MB"), number(256, is_whole=True)),
                "test_cases": InputColumn("", rows(theme, CodeTest(), test, tr("Add a test"))),
                "script": InputColumn(tr("A grading script, in place of all tests"), text(5, 'print("SCORE: 100")')),
            }
        case PromptEvaluator():
            return common | {
                "model": InputColumn(tr("Model"), line(tr("The judge in Settings"))),
                "system_prompt": InputColumn(tr("System prompt"), text(2)),
                "template": InputColumn(tr("Prompt"), text(11)),
            }
        case RegexEvaluator():
            pattern = {
                "pattern": InputColumn(tr("Pattern"), line(), 5),
                "description": InputColumn(tr("Description"), line(), 4),
                "expected_matches": InputColumn(tr("Matches"), number(1, is_whole=True)),
                "weight": weight,
            }
            return common | {
                "timeout_ms": InputColumn(tr("Time limit in ms"), number(1000, is_whole=True)),
                "patterns": InputColumn("", rows(theme, Pattern(pattern=""), pattern, tr("Add a pattern"))),
                "case_sensitive": InputColumn("", tick(tr("Case sensitive"))),
            }
        case HumanEvaluator():
            criterion = {
                "criterion": InputColumn(tr("Criterion"), line(), 3),
                "description": InputColumn(tr("What to look for"), line(), 6),
                "weight": weight,
            }
            return common | {
                "guidelines": InputColumn(tr("Guidelines"), text(5)),
                "criteria": InputColumn("", rows(theme, Criterion(criterion=""), criterion, tr("Add a criterion"))),
            }


class EvaluatorEditor(FormDialog):
    def __init__(self, context: LabContext, evaluator: Evaluator, saved: Sequence[Evaluator]) -> None:
        super().__init__(context.shell.dialog_parent, editor_title(evaluator), QSize(_WIDTH, _HEIGHT))
        self._context = context
        self._evaluator = evaluator
        is_saved = evaluator in saved
        self._taken = {label_key(other.name) for other in saved if other != evaluator}
        parts = _parts(evaluator, context.theme)
        self.inputs = {name: part.make(getattr(evaluator, name)) for name, part in parts.items()}
        self.save = Button(tr("Save"), "primary")
        self.delete = Button(tr("Delete"))
        area = Pane(column(self._grid(parts), self._variables(), None, margins=(0, 0, XS, 0)))
        self.lay_out(purpose_of(evaluator), area, row(self.delete, None, self.cancel, self.save))
        self.delete.setVisible(is_saved)
        self.save.setDefault(True)
        self.inputs["name"].widget.setFocus()
        self.finished.connect(lambda: context.workers.cancel(_KEY))
        self.save.clicked.connect(self._save)
        self.delete.clicked.connect(self._ask_to_delete)

    def _grid(self, parts: dict[str, InputColumn]) -> QLayout:
        grid = QGridLayout()
        position = 0
        grid.setHorizontalSpacing(S)
        grid.setVerticalSpacing(M)
        for name, field in self.inputs.items():
            span = _COLUMNS if field.is_wide else 1
            title = parts[name].title
            position += -position % span
            layout = captioned(title, field.widget) if title else column(field.widget)
            grid.addLayout(layout, position // _COLUMNS, position % _COLUMNS, 1, span)
            position += span
        for n in range(_COLUMNS):
            grid.setColumnStretch(n, 1)
        return grid

    def _variables(self) -> QLayout:
        template = self.inputs["template"].widget if "template" in self.inputs else None
        if not isinstance(template, QPlainTextEdit):
            return row()
        title = tr("Insert a variable")
        self.variables = box = named_combo(title, {"": title} | {variable: variable for variable in VARIABLES})
        box.setMaxVisibleItems(12)

        def insert() -> None:
            template.insertPlainText("{{" + box.currentData() + "}}" if box.currentIndex() else "")
            box.setCurrentIndex(0)
            template.setFocus()

        box.activated.connect(insert)
        return row(box, None)

    def _save(self) -> None:
        app = self._context.app
        before = self._evaluator.name
        try:
            changes = {name: field.value() for name, field in self.inputs.items()}
            edited = structs.replace(self._evaluator, **changes | {"name": one_line(changes["name"])})
            if label_key(edited.name) in self._taken:
                raise InputError(tr("Another evaluator is called “{name}”. Choose another name.", name=edited.name))
        except InputError as error:
            self.show_error(str(error))
            return
        self._change(lambda _: evaluators.save(app, [edited], before))

    def _ask_to_delete(self) -> None:
        app = self._context.app
        name = self._evaluator.name
        dialog = MessageDialog(self, tr("Delete this evaluator?"), [tr("Runs keep their own copies.")], tr("Delete"))
        dialog.accepted.connect(lambda: self._change(lambda _: evaluators.delete(app, name)))
        dialog.open()

    def _change(self, work: Callable[[object], object]) -> None:
        self._context.workers.run(work, lambda _: self.accept(), self.show_error, key=_KEY)
