"""Defines the context that the Lab's views share."""

from dataclasses import dataclass

from codeagent_eval.service.app import App
from codeagent_eval.ui.lab.runner import LabRuns
from codeagent_eval.ui.state.shell import Shell
from codeagent_eval.ui.widgets.theme import Theme
from codeagent_eval.ui.widgets.workers import Workers


@dataclass(frozen=True)
class LabContext:
    """Gives each view of the Lab page the window's shell and the Lab's runs."""

    shell: Shell
    runner: LabRuns

    @property
    def workers(self) -> Workers:
        return self.shell.workers

    @property
    def app(self) -> App:
        return self.shell.app

    @property
    def theme(self) -> Theme:
        return self.shell.theme
