"""What every part of the Lab page is given."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from codeagent_eval.service.app import App
from codeagent_eval.ui.lab.runner import LabRuns
from codeagent_eval.ui.widgets.theme import Theme
from codeagent_eval.ui.widgets.workers import Workers

if TYPE_CHECKING:
    from codeagent_eval.ui.app.window import MainWindow


@dataclass(frozen=True)
class LabContext:
    window: "MainWindow"
    workers: Workers
    runner: LabRuns

    @property
    def app(self) -> App:
        return self.window.session_state.app

    @property
    def theme(self) -> Theme:
        return self.window.theme
