"""Lists lessons, and acts on what the user does with them."""

from itertools import pairwise

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QWidget

from codeagent_eval.core.model.lessons import Lesson, LessonExample, LessonState
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import listed
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording import lesson_words
from codeagent_eval.service import applying
from codeagent_eval.transcript.citations import Citation
from codeagent_eval.ui.overview.apply_dialog import ApplyDialog
from codeagent_eval.ui.overview.lesson_row import LessonRow
from codeagent_eval.ui.state.shell import Shell
from codeagent_eval.ui.widgets.basics import Button, clear, column, label, row, rule

_TOP = 3
_PAGE = 30
_TITLE_LENGTH = 60


class LessonList(QWidget):
    """Shows the top open lessons and every applied one. The others, dismissed ones last, are shown on request."""

    changed = Signal()
    """It is emitted once a lesson has been applied, dismissed or restored. The owner should then load them again."""

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self._lessons: list[Lesson] = []
        self._extra = 0
        """This many lessons are shown beyond the top ones."""
        self.rows: list[LessonRow] = []
        self._list = column()
        self.empty = label(role="muted", wrap=True)
        self.more = Button("", "link")
        self.fewer = Button(tr("Show fewer"), "link")
        self.setLayout(column(self.empty, self._list, row(None, self.more, self.fewer, None)))
        self.more.clicked.connect(lambda: self._show_extra(self._extra + _PAGE))
        self.fewer.clicked.connect(lambda: self._show_extra(0))
        self._fill()

    def show_lessons(self, lessons: list[Lesson]) -> None:
        if lessons != self._lessons:
            self._lessons = lessons
            self._fill()

    def _show_extra(self, count: int) -> None:
        self._extra = count
        self._fill()

    def _fill(self) -> None:
        open_ones, applied, dismissed = (
            [lesson for lesson in self._lessons if lesson.state is state]
            for state in (LessonState.OPEN, LessonState.APPLIED, LessonState.DISMISSED)
        )
        top = [*open_ones[:_TOP], *applied]
        rest = [*open_ones[_TOP:], *dismissed]
        hidden = len(rest) - self._extra
        had_focus = self.isAncestorOf(QApplication.focusWidget() or self.window())
        self._show_rows([*top, *rest[: self._extra]])
        self.empty.setText(
            tr("Every lesson here has been dismissed.")
            if dismissed
            else tr("No lessons yet. A lesson needs the same mistake in two sessions of a repository.")
        )
        self.empty.setHidden(bool(self.rows))
        self.more.setText(trn("Show {n} more", "Show {n} more", min(max(hidden, 0), _PAGE)))
        self.more.setHidden(hidden <= 0)
        self.fewer.setHidden(not (self._extra and rest))
        buttons = [*(button for lesson_row in self.rows for button in lesson_row.buttons), self.more, self.fewer]
        for first, second in pairwise([self, *buttons]):  # New widgets would otherwise come last in the window.
            QWidget.setTabOrder(first, second)
        if had_focus and not self.isAncestorOf(QApplication.focusWidget() or self.window()):
            next((button for button in buttons if button.isVisibleTo(self)), self).setFocus()

    def _show_rows(self, lessons: list[Lesson]) -> None:
        if lessons == [lesson_row.lesson for lesson_row in self.rows]:
            return
        expanded = {lesson_row.lesson.id for lesson_row in self.rows if lesson_row.examples.isChecked()}
        wanted = {example.session_id for lesson in lessons for example in lesson.examples}
        summaries = self._shell.session_state.listing.sessions
        titles = {summary.id: summary.display_title for summary in summaries if summary.id in wanted}
        clear(self._list)
        self.rows = [self._row(lesson, titles) for lesson in lessons]
        for position, lesson_row in enumerate(self.rows):
            if position:
                self._list.addWidget(rule())
            self._list.addWidget(lesson_row)
            lesson_row.examples.setChecked(lesson_row.lesson.id in expanded)
            lesson_row.show()

    def _row(self, lesson: Lesson, titles: dict[str, str]) -> LessonRow:
        lesson_row = LessonRow(self._shell.theme, lesson, titles)
        title = one_line(lesson_words.problem(lesson), _TITLE_LENGTH)
        lesson_row.step_chosen.connect(lambda example, is_fix: self._open_step(lesson, example, is_fix))
        lesson_row.all_sessions.clicked.connect(lambda: self._shell.list_sessions(title, lesson.sessions, lambda: None))
        lesson_row.copy.clicked.connect(lambda: self._copy(lesson))
        lesson_row.dismiss.clicked.connect(lambda: self._dismiss(lesson, lesson.state is not LessonState.DISMISSED))
        lesson_row.undo.clicked.connect(lambda: self._undo(lesson))
        lesson_row.add.clicked.connect(lambda: self._propose(lesson))
        return lesson_row

    def _open_step(self, lesson: Lesson, example: LessonExample, is_fix: bool) -> None:
        steps = [example.step]
        if example.fix_step is not None and example.fix_step != example.step:
            steps.append(example.fix_step)
        step_ids = [example.step_id] if example.step_id and len(steps) == 1 else []
        citation = Citation(
            tr("Lesson"), lesson_words.problem(lesson), steps, last_step_id=example.step_id or None, step_ids=step_ids
        )
        self._shell.reveal_session(
            example.session_id,
            lambda: self._shell.navigator.follow(citation, int(is_fix)),
            one_line(lesson_words.problem(lesson), _TITLE_LENGTH),
        )

    def _copy(self, lesson: Lesson) -> None:
        QApplication.clipboard().setText(lesson.rule)
        self._shell.toast.inform(tr("Copied. Paste it into {files}.", files=listed(lesson.files)))

    def _dismiss(self, lesson: Lesson, is_dismissed: bool) -> None:
        def done(_: None) -> None:
            self.changed.emit()
            if is_dismissed:
                self._shell.toast.offer(tr("Dismissed the lesson."), tr("Undo"), lambda: self._dismiss(lesson, False))
            else:
                self._shell.toast.inform(tr("Restored the lesson."))

        sessions = self._shell.session_state.sessions
        self._shell.workers.run(lambda _: applying.dismiss(sessions, lesson.id, is_dismissed), done)

    def _propose(self, lesson: Lesson) -> None:
        sessions = self._shell.session_state.sessions
        self._shell.workers.run(lambda _: applying.propose(sessions, lesson), self._ask, key="lesson proposal")

    def _ask(self, proposal: applying.Proposal) -> None:
        def on_applied(files: list[str]) -> None:
            self.changed.emit()
            message = tr("Added the line to {files}.", files=listed(files))
            self._shell.toast.offer(message, tr("Undo"), lambda: self._undo(proposal.lesson))

        dialog = ApplyDialog(self._shell, proposal)
        dialog.applied.connect(on_applied)
        dialog.open()

    def _undo(self, lesson: Lesson) -> None:
        def done(removal: applying.Removal) -> None:
            self.changed.emit()
            self._shell.toast.inform(lesson_words.undone(removal.changed_files))

        sessions = self._shell.session_state.sessions
        self._shell.workers.run(lambda _: applying.undo(sessions, lesson.id), done)
