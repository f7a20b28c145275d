"""Defines the Lab's page, which loads its views only when it is first shown, since the engine is slow to import."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.state.shell import Shell
from codeagent_eval.ui.widgets.basics import Button
from codeagent_eval.ui.widgets.deferred import DeferredPage
from codeagent_eval.ui.widgets.page_header import PageHeader

if TYPE_CHECKING:
    from codeagent_eval.ui.lab.board import LabBoard


class LabPage(DeferredPage["LabBoard"]):
    def __init__(self, shell: Shell) -> None:
        def make() -> "LabBoard":
            from codeagent_eval.ui.lab.board import LabBoard

            return LabBoard(shell, self.header)

        titles = {
            "runs": tr("Runs"),
            "code": tr("Code"),
            "cases": tr("Cases"),
            "workflows": tr("Workflows"),
        }
        occasional = {
            "versus": tr("Compare runs"),
            "review": tr("Review"),
            "evaluators": tr("Evaluators"),
            "scratch": tr("Scratch"),
        }
        header = PageHeader(tr("Lab"), tr("Views of the Lab"), titles)
        header.add_occasional_tabs(occasional)
        self.more = Button(tr("More"), "", shell.theme, "chevron-down")
        self.more.setMenu(QMenu(self.more))
        self.more.menu().addActions([shell.commands.actions[f"lab-{key}"] for key in (*occasional, "trials")])
        self.more.menu().aboutToShow.connect(shell.commands.paint_icons)
        header.add_control(self.more)
        super().__init__(shell.theme, shell.workers, header, "ui.lab.board", make)
        self.waiting.show_message("flask-conical", tr("Opening the Lab…"), "")

    def take_files(self, paths: list[str]) -> bool:
        self.when_ready(lambda board: board.take_files(paths))
        return True
