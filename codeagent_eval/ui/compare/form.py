"""Defines the form in which the user enters a task and its candidates."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.comparison import LONGEST_TASK, MAX_CANDIDATES, Candidate
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library.views import candidates
from codeagent_eval.service import comparing
from codeagent_eval.ui.compare.columns import CandidateColumn, Columns, TextBox
from codeagent_eval.ui.compare.sessions import AskForSession
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.basics import Button, Callout, column, label, row
from codeagent_eval.ui.widgets.dialogs import ask_for_paths
from codeagent_eval.ui.widgets.empty import Placeholder
from codeagent_eval.ui.widgets.theme import XS, M, S, Theme
from codeagent_eval.ui.widgets.workers import Workers

_TASK_HEIGHT = 52
_NAME_LENGTH = 60


class CandidateForm(QWidget):
    changed = Signal()

    def __init__(self, session_state: SessionState, workers: Workers, theme: Theme, ask: AskForSession) -> None:
        super().__init__()
        self._session_state = session_state
        self._workers = workers
        self._theme = theme
        self._ask = ask
        self.task = TextBox("task", tr("Task"), tr("What were the candidates meant to do?"))
        self.task.setFixedHeight(_TASK_HEIGHT)
        self.columns = Columns()
        self.empty = Placeholder(theme)
        self.problem = Callout(theme, "triangle-alert")
        self.count = label(role="caption")
        self.from_files = Button(tr("Add files…"), "quiet", theme, "file-plus")
        self.from_text = Button(tr("Add text"), "quiet", theme, "clipboard-paste")
        self.from_session = Button(tr("Add a session…"), "quiet", theme, "list-checks")
        self._adders = [self.from_files, self.from_text, self.from_session]
        heading = row(label(tr("Candidates"), "heading"), self.count, None, *self._adders, margins=(0, XS, 0, 0))
        task = column(label(tr("Task"), "heading"), self.task, spacing=S)
        self.setLayout(column(task, heading, self.problem, self.empty, self.columns, spacing=M))

        self.from_files.clicked.connect(self.choose_files)
        self.empty.action.clicked.connect(self.choose_files)
        self.from_text.clicked.connect(self.add_text)
        self.from_session.clicked.connect(self.choose_session)
        self.task.textChanged.connect(self._on_edited)
        self.task.overflowed.connect(
            lambda _: self.problem.show_message(tr("A task can have {n:,} characters. Shorten it.", n=LONGEST_TASK))
        )
        self._on_columns_changed()

    @property
    def contents(self) -> tuple[str, list[Candidate]]:
        return self.task.toPlainText(), [shown.candidate for shown in self.columns.all]

    def reader(self) -> Callable[[], list[Candidate]]:
        """Returns a function that reads the candidates in a worker.

        It reads the files again, since they may have been edited, and raises `InputError`.
        """
        held = [(shown.path, shown.candidate) for shown in self.columns.all]
        return lambda: [candidates.from_file(path, candidate.name) if path else candidate for path, candidate in held]

    def show_texts(self, read: list[Candidate]) -> None:
        texts = {candidate.name: candidate.text for candidate in read}
        for shown in self.columns.all:
            if shown.path and (text := texts.get(shown.candidate.name)) and text != shown.candidate.text:
                shown.set_text(text)

    def mark_winner(self, name: str | None) -> None:
        for shown in self.columns.all:
            shown.set_winner(shown.candidate.name == name)

    def choose_files(self) -> None:
        ask_for_paths(self, tr("Add candidates"), self.add_files)

    def choose_session(self) -> None:
        self._ask(tr("Search for a session to add"), self._session_ids(), self.add_session)

    def add_files(self, paths: list[str]) -> None:
        """Adds the files that can be read, and reports the others."""

        def read(_: CancelToken) -> tuple[dict[str, Candidate], list[str]]:
            found = {}
            problems = []
            for path in paths[: MAX_CANDIDATES + 1]:  # one too many, so that the user is told of the limit
                try:
                    found[path] = candidates.from_file(path, Path(path).name)
                except InputError as error:
                    problems.append(one_line(str(error)))
            return found, problems

        def add(outcome: tuple[dict[str, Candidate], list[str]]) -> None:
            found, problems = outcome
            for path, candidate in found.items():
                if not any(shown.path == path for shown in self.columns.all):
                    self._add(candidate, "file", path=path)
            if problems:
                self.problem.show_message("\n".join(problems))

        self._workers.run(read, add, self.problem.show_message)

    def add_text(self) -> None:
        taken = {shown.candidate.name for shown in self.columns.all}
        names = (tr("Text {n}", n=n + 1) for n in range(len(taken) + 1))
        free_name = next(name for name in names if name not in taken)
        if added := self._add(Candidate(free_name, ""), "clipboard-paste", editable=True):
            added.editor.setFocus()

    def add_session(self, summary: Summary) -> None:
        sessions = self._session_state.sessions
        name = one_line(summary.display_title, _NAME_LENGTH)

        def add(candidate: Candidate) -> None:
            if summary.id not in self._session_ids():
                self._add(candidate, "list-checks")
            if not self.task.toPlainText().strip():
                self.task.setPlainText(summary.title)

        self._workers.run(
            lambda cancel: comparing.from_session(sessions, summary, name, cancel), add, self.problem.show_message
        )

    def _session_ids(self) -> set[str]:
        return {session_id for shown in self.columns.all if (session_id := shown.candidate.session_id)}

    def _add(self, candidate: Candidate, icon: str, editable: bool = False, path: str = "") -> CandidateColumn | None:
        if len(self.columns.all) == MAX_CANDIDATES:
            self.problem.show_message(tr("At most {n} candidates can be compared. Remove one first.", n=MAX_CANDIDATES))
            return None
        named = Candidate(self.columns.free_name(candidate.name), candidate.text, candidate.session_id)
        candidate_column = CandidateColumn(self._theme, named, icon, path=path, editable=editable)
        candidate_column.remove.clicked.connect(lambda: self._remove(candidate_column))
        if editable:
            candidate_column.editor.textChanged.connect(self._on_edited)
            candidate_column.editor.overflowed.connect(lambda text: self._take_long_paste(candidate_column, text))
        self.columns.add(candidate_column)
        self._on_columns_changed()
        QTimer.singleShot(0, candidate_column, lambda: self.columns.ensureWidgetVisible(candidate_column))
        return candidate_column

    def _take_long_paste(self, target: CandidateColumn, text: str) -> None:
        try:
            target.set_text(candidates.from_text(text, target.candidate.name).text)
        except InputError as error:
            self.problem.show_message(str(error))

    def _remove(self, candidate_column: CandidateColumn) -> None:
        self.task.setFocus()
        self.columns.remove(candidate_column)
        self._on_columns_changed()

    def _on_columns_changed(self) -> None:
        n = len(self.columns.all)
        self.count.setText(tr("{n} of at most {most}", n=n, most=MAX_CANDIDATES) if n else "")
        for button in self._adders:
            button.setEnabled(n < MAX_CANDIDATES)
        text = tr("Drop two to six files here, paste text, or add sessions. A judge scores them without their names.")
        self.empty.show_message("git-compare-arrows", tr("Which solution is best?"), text, tr("Add files…"))
        self.empty.setVisible(n == 0)
        self.columns.setVisible(n > 0)
        self._on_edited()

    def _on_edited(self) -> None:
        self.problem.show_message(None)
        self.changed.emit()
