"""Lists the problems of a code suite, and shows the selected one in full."""

import json
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.lab.evaluators.problem import Problem
from codeagent_eval.lab.suites.loading import load_suite, starter_path
from codeagent_eval.lab.suites.suite import Suite
from codeagent_eval.ui.lab.cases import lines
from codeagent_eval.ui.lab.cases.tree import ItemTree
from codeagent_eval.ui.lab.code_view import code_view
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.lab.files import ask_for_files
from codeagent_eval.ui.lab.scratch import LANGUAGES
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, Frame, card, clear, column, label, row
from codeagent_eval.ui.widgets.pane import side_pane
from codeagent_eval.ui.widgets.theme import XL, XS, L, M, S

_LIST_WIDTH = 270


class SuiteBrowser(QWidget):
    run_wanted = Signal()

    def __init__(self, context: LabContext) -> None:
        super().__init__()
        self._context = context
        theme = context.theme
        self.path = starter_path()
        self._suite: Suite | None = None
        self.tree: ItemTree[Problem] = ItemTree(theme, tr("Problems"))
        self.open = Button(tr("Open"), "", theme, "folder-open")
        self.starter = Button(tr("Use the starter suite"), "link")
        self.title = ElidedLabel(role="heading")
        self.facts = ElidedLabel(role="caption")
        self.run = Button(tr("Run…"), "", theme, "play")
        self._body = column(spacing=M)
        self._lay_out()
        self.open.clicked.connect(self._browse)
        self.starter.clicked.connect(lambda: self.load(starter_path()))
        self.run.clicked.connect(self.run_wanted)
        self.tree.currentItemChanged.connect(self._show_problem)

    def load(self, path: Path | None = None) -> None:
        """Shows the suite in this file, or reads the present one again. A bad file leaves the present one shown."""
        wanted = path or self.path
        self._context.workers.run(
            lambda _: load_suite(wanted), lambda suite: self._show_suite(wanted, suite), key="lab suite"
        )

    def _lay_out(self) -> None:
        hint = label(
            tr("A model gets each problem, and never its tests or its reference answer."), "caption", wrap=True
        )
        side = Frame("", column(row(self.open, self.starter, None), card(self.tree, margins=XS), hint))
        side.setFixedWidth(_LIST_WIDTH)
        heading = row(column(self.title, self.facts, spacing=0), self.run, margins=(L, 0, S, 0))
        heading.setStretch(0, 1)
        self._area = side_pane(self._body)
        self.setLayout(row(side, column(heading, self._area), spacing=0, margins=(XL, L, L, L)))
        self.starter.hide()

    def _browse(self) -> None:
        ask_for_files(self, tr("A suite"), lambda paths: self.load(Path(paths[0])), several=False)

    def _show_suite(self, path: Path, suite: Suite) -> None:
        self.path = path
        self.starter.setVisible(path != starter_path())
        if suite == self._suite:
            return
        self._suite = suite
        self.title.setText(one_line(suite.name))
        self.facts.setText(suite_facts(suite))
        self.tree.empty()
        for problem in suite.problems:
            self.tree.add(None, problem.id, problem, aside=LANGUAGES.get(problem.language or "", ""))
        self.tree.choose(lambda _: True)

    def _show_problem(self) -> None:
        clear(self._body)
        if not (problem := self.tree.current):
            return
        language = problem.language or "python"
        parts = (
            (tr("The problem"), problem.prompt, language if problem.is_stub else ""),
            (tr("Tests"), _test_cases(problem), ""),
            (tr("Test code"), problem.test, language),
            (tr("Reference answer"), problem.reference_answer, language),
        )
        for title, text, colours in parts:
            if text:
                view = code_view(self._context, title, text, colours, wrap=not colours)
                self._body.addWidget(lines.section(title, "", view))
        self._area.verticalScrollBar().setValue(0)


def suite_facts(suite: Suite) -> str:
    facts = [trn("{n} problem", "{n} problems", len(suite.problems)), one_line(suite.description)]
    return " · ".join(filter(None, facts))


def _test_cases(problem: Problem) -> str:
    """Returns a line for each test case, with its input and the output that it expects."""
    return "\n".join(
        " → ".join(json.dumps(value, ensure_ascii=False) for value in (test.input, test.expected_output))
        for test in problem.test_cases
    )
