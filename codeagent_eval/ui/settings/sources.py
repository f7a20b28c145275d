"""Defines the Settings tab for which agents, folders and repositories are read, and which copies are kept."""

import os
from typing import Any

from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from codeagent_eval.core.base.paths import abbreviate, absolute
from codeagent_eval.core.config.settings import Settings
from codeagent_eval.core.text.formatting import join_sentences
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import result_words
from codeagent_eval.sources.reader import Reader
from codeagent_eval.sources.registry import READERS, by_name
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, card, column, label, row
from codeagent_eval.ui.widgets.dialogs import choose_sources
from codeagent_eval.ui.widgets.fields import note_under_box
from codeagent_eval.ui.widgets.pane import Pane
from codeagent_eval.ui.widgets.table import Cell, Table
from codeagent_eval.ui.widgets.theme import XL, XS, L, M, S, Theme


class SourcesPage(QWidget):
    def __init__(self, settings: Settings, theme: Theme) -> None:
        super().__init__()
        self._paths = list(settings.sources)
        self._disabled_elsewhere = [agent for agent in settings.disabled_agents if agent not in READERS]
        self.agents = {reader.agent: QCheckBox(reader.name) for reader in by_name() if reader.locations()}
        agent_rows = QGridLayout()
        agent_rows.setSpacing(S)
        agent_rows.setColumnStretch(1, 1)
        for line, (agent, box) in enumerate(self.agents.items()):
            box.setChecked(agent not in settings.disabled_agents)
            agent_rows.addWidget(box, line, 0)
            agent_rows.addWidget(ElidedLabel(_locations_text(READERS[agent]), "caption"), line, 1)
        self.table = Table(theme, tr("Other files and folders"), [0], max_rows=2)
        self._none = label(tr("None. Add a log, a folder of them, or another home folder such as WSL's."), "muted")
        add_file = Button(tr("Add file…"))
        add_folder = Button(tr("Add folder…"))
        self.remove = Button(tr("Remove"))
        self.keep = QCheckBox(tr("Keep a copy of every transcript"))
        self.keep.setChecked(settings.keep_transcripts)
        self.space = label(self._about_copies(), "caption", wrap=True)
        self.delete_copies = QCheckBox(tr("Delete the copies on saving, except those of evaluated sessions"))
        self.keep.toggled.connect(self.delete_copies.setHidden)
        self.read_repositories = QCheckBox(tr("Look in git repositories for what became of each session's work"))
        self.read_repositories.setChecked(settings.read_repositories)
        self.write_back = QCheckBox(tr("Also save results in Code Agent's database"))
        self.write_back.setChecked(settings.write_back)
        explanation = tr("Adds a row to its evaluations table, if it has one. Nothing else is changed.")
        cards = column(
            card(label(tr("Agents to look for"), "strong"), agent_rows, spacing=M),
            card(
                label(tr("Other files and folders"), "strong"),
                self.table,
                self._none,
                row(add_file, add_folder, None, self.remove),
                spacing=M,
            ),
            card(
                self.keep,
                row(self.space, margins=(XL, 0, 0, XS)),
                row(self.delete_copies, margins=(XL, 0, 0, 0)),
                self.read_repositories,
                note_under_box(tr("A repository is only read. Nothing is fetched, and no hook runs.")),
                self.write_back,
                note_under_box(explanation),
                spacing=XS,
            ),
            None,
            spacing=M,
            margins=(0, 0, XS, 0),
        )
        self.setLayout(column(Pane(cards), margins=(0, L, 0, 0)))
        add_file.clicked.connect(lambda: choose_sources(self, self.add, folder=False))
        add_folder.clicked.connect(lambda: choose_sources(self, self.add, folder=True))
        self.remove.clicked.connect(self._remove_current)
        self.delete_copies.setHidden(settings.keep_transcripts)
        self._fill()

    @property
    def wants_copies_deleted(self) -> bool:
        return self.delete_copies.isChecked() and not self.keep.isChecked()

    def show_space(self, copies: int, size: int) -> None:
        self.space.setText(join_sentences(self._about_copies(), result_words.space_of_copies(copies, size)))

    @staticmethod
    def _about_copies() -> str:
        return tr("Some agents delete logs after 30 days. Evaluated sessions are always kept.")

    def chosen(self) -> dict[str, Any]:
        disabled = [agent for agent, box in self.agents.items() if not box.isChecked()]
        return {
            "sources": tuple(self._paths),
            "disabled_agents": (*self._disabled_elsewhere, *disabled),
            "keep_transcripts": self.keep.isChecked(),
            "read_repositories": self.read_repositories.isChecked(),
            "write_back": self.write_back.isChecked(),
        }

    def add(self, paths: list[str]) -> None:
        self._paths = list(dict.fromkeys([*self._paths, *(str(absolute(path)) for path in paths)]))
        self._fill()

    def _remove_current(self) -> None:
        del self._paths[self.table.currentIndex().row()]
        self._fill()

    def _fill(self) -> None:
        self.table.set_rows([[Cell(abbreviate(path))] for path in self._paths])
        self.table.setCurrentIndex(self.table.model().index(len(self._paths) - 1, 0))
        self._none.setVisible(not self._paths)
        self.remove.setEnabled(bool(self._paths))


def _locations_text(reader: Reader) -> str:
    places = reader.locations()
    found = [abbreviate(place) for place in places if os.path.exists(place)]  # noqa: PTH110 (never raises)
    return ", ".join(found) or tr("not found; its usual place is {path}", path=abbreviate(places[0]))
