"""Asks the user what a case may take from a repository."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from codeagent_eval.core.base.paths import abbreviate
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.cases.case import Case
from codeagent_eval.service.lab import case_repositories
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.widgets.dialogs import MessageDialog


class DraftDialog(MessageDialog):
    """Says which repository a draft starts from, and asks whether to lend its dependencies."""

    def __init__(self, parent: QWidget, folder: str) -> None:
        paragraphs = [
            tr(
                "The case starts from a commit of {path}. Trials work in a disposable copy, never in your files.",
                path=one_line(abbreviate(Path(folder))),
            ),
            tr(
                "Most tests need the project's dependencies, such as node_modules or .venv. If you lend them, whoever "
                "attempts the case can read them."
            ),
        ]
        super().__init__(parent, tr("Make a test case"), paragraphs, tr("Make the case"), is_safe=True)
        self.lend = lend_box(is_on=True)
        self.add_below_text(self.lend)


def lend_box(*, is_on: bool) -> QCheckBox:
    box = QCheckBox(tr("Lend dependencies, read-only"))
    box.setChecked(is_on)
    return box


def when_approved(context: LabContext, parent: QWidget, cases: Sequence[Case], then: Callable[[], object]) -> None:
    """Calls `then` once the user has approved the repositories that the cases name."""
    app = context.app
    waiting = [case for case in cases if not case_repositories.is_approved(app, case)]
    if not (waiting and app.settings.read_repositories):
        then()
        return

    def approve(_: object) -> None:
        for case in waiting:
            case_repositories.approve(app, case)

    paragraphs = [*map(case_repositories.what_it_asks, waiting), tr("Allow it only if you trust the case.")]
    dialog = MessageDialog(parent, tr("Let the case read your repository?"), paragraphs, tr("Allow"))
    dialog.accepted.connect(lambda: context.workers.run(approve, lambda _: then()))
    dialog.open()
