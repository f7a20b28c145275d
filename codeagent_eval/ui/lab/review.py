"""Defines the queue of answers that wait for a person's score, which can be worked through from the keyboard."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit, QWidget

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.cleaning import one_line, printable
from codeagent_eval.core.text.formatting import listed, number
from codeagent_eval.core.text.i18n import tr, tr_in, trn
from codeagent_eval.lab.code.reviewing import PendingReview, give_score
from codeagent_eval.lab.evaluators.scoring import by_person
from codeagent_eval.lab.records import Records
from codeagent_eval.service.lab import runs
from codeagent_eval.ui.lab.code_view import code_box, shown_lines
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, Frame, clear, column, label, row, set_text, set_tone
from codeagent_eval.ui.widgets.empty import Placeholder
from codeagent_eval.ui.widgets.pane import side_pane
from codeagent_eval.ui.widgets.theme import XL, XS, L, M, S

_SIDE_WIDTH = 340
_POINTS_WIDTH = 64
_Entry = tuple[Records, PendingReview]


class ReviewQueue(QWidget):
    scored = Signal()

    def __init__(self, context: LabContext) -> None:
        super().__init__()
        self._context = context
        self._entries: list[_Entry] = []
        self._given: dict[int, tuple[list[int], str]] = {}
        self._position = 0
        self.title = ElidedLabel(role="title")
        self.place = label(role="muted")
        self.problem = code_box(tr("The problem"), wrap=True)
        self.answer = code_box(tr("The answer"), wrap=True)
        self.guidelines = label(role="small", wrap=True)
        self.error = label(role="small", wrap=True)
        self.points: list[QLineEdit] = []
        self.note = QLineEdit(placeholderText=tr("A note, if you like"), maxLength=2000)
        self.note.setAccessibleName(tr_in("a remark that the user types", "Note"))
        self.save = Button(tr("Save"), "primary")
        self.skip = Button(tr("Skip"))
        self.back = Button(tr("Back"))
        self._criteria = column()
        self.empty = Placeholder(context.theme)
        self._lay_out()
        self.note.returnPressed.connect(self._save)
        self.empty.action.clicked.connect(self._go_to_the_skipped)
        self.save.clicked.connect(self._save)
        for button, key, step in ((self.skip, "Alt+Down", 1), (self.back, "Alt+Up", -1)):
            button.clicked.connect(partial(self._move, step))
            here = Qt.ShortcutContext.WidgetWithChildrenShortcut
            QShortcut(QKeySequence(key), self, partial(self._move, step), context=here)

    def load(self, run_id: str | None = None, trial: int | None = None) -> None:
        """Loads the waiting answers of every run, of one run, or of one trial."""
        app = self._context.app

        def show(entries: list[_Entry]) -> None:
            self._entries = entries
            self._given = {}
            self._position = 0
            self._show()

        self._context.workers.run(lambda _: runs.pending_reviews(app, run_id, trial), show, key="lab reviews")

    def _lay_out(self) -> None:
        set_tone(self.error, "red")
        texts = column(
            label(tr("The problem"), "caption"), self.problem, label(tr("The answer"), "caption"), self.answer
        )
        texts.setSpacing(XS)
        texts.setStretch(1, 1)
        texts.setStretch(3, 2)
        self.problem.setReadOnly(True)
        self.answer.setReadOnly(True)
        keys = tr("Enter saves and moves on. Alt+Down skips, and Alt+Up goes back. The model's name is hidden.")
        buttons = row(self.save, self.skip, self.back, None)
        side = side_pane(
            self.guidelines, self._criteria, self.note, self.error, buttons, label(keys, "caption", wrap=True)
        )
        side.setFixedWidth(_SIDE_WIDTH)
        heading = row(self.title, self.place, margins=(0, 0, S, 0))
        heading.setStretch(0, 1)
        self._content = Frame("", column(heading, row(texts, side, spacing=0), spacing=M))
        self.setLayout(column(self._content, self.empty, margins=(XL, L, L, L)))
        self._content.hide()
        self.empty.hide()

    def _show(self) -> None:
        is_done = self._position >= len(self._entries)
        if is_done:
            self._describe_the_end()
        self.empty.setVisible(is_done)
        self._content.setVisible(not is_done)
        if is_done:
            (self.empty.action if self.empty.action.isVisible() else self).setFocus()
            return
        review = self._entries[self._position][1]
        evaluator = review.evaluator
        (points, note) = self._given.get(self._position, ([], ""))
        self.title.setText(one_line(f"{review.problem.id} · {evaluator.name}"))
        self.place.setText(tr("{n} of {total}", n=number(self._position + 1), total=number(len(self._entries))))
        reference = review.problem.reference_answer
        problem = review.problem.prompt + (f"\n\n{tr('A reference answer:')}\n{reference}" if reference else "")
        self.problem.setPlainText("\n".join(shown_lines(problem)))
        self.answer.setPlainText("\n".join(shown_lines(review.answer)))
        set_text(self.guidelines, printable(_briefing(review)))
        self._show_criteria(review, points)
        self.note.setText(note)
        self.back.setEnabled(self._position > 0)
        self.error.hide()

    def _describe_the_end(self) -> None:
        if skipped := len(self._entries) - len(self._given):
            title = trn("You skipped {n} answer", "You skipped {n} answers", skipped)
            self.empty.show_message("user", title, tr("Those stay as they were."), tr("Go back to the first"))
        elif self._entries:
            self.empty.show_message(
                "circle-check", tr("That was the last one"), tr("Your scores are in their runs."), tone="green"
            )
        else:
            hint = tr("Answers wait here when a run has a human evaluator. They stay unscored until you score them.")
            self.empty.show_message("user", tr("Nothing to review"), hint)

    def _show_criteria(self, review: PendingReview, given: Sequence[int]) -> None:
        self.note.setFocus()  # or it would leave the page with the field that has it
        clear(self._criteria)
        self.points = []
        names = [(criterion.criterion, criterion.description) for criterion in review.evaluator.criteria] or [
            (tr("Score"), "")
        ]
        for n, (name, description) in enumerate(names):
            field = QLineEdit(str(given[n]) if given else "", placeholderText=f"0–{review.problem.max_score:g}")
            field.setAccessibleName(name)
            field.setFixedWidth(_POINTS_WIDTH)
            field.returnPressed.connect(self._save)
            texts = column(label(printable(name), "strong", wrap=True), spacing=0)
            if description:
                texts.addWidget(label(printable(description), "caption", wrap=True))
            line = row(field, texts, spacing=M)
            line.setAlignment(texts, Qt.AlignmentFlag.AlignVCenter)
            line.setStretch(1, 1)
            self._criteria.addLayout(line)
            field.show()
            self.points.append(field)
        if self.isVisible():
            self.points[0].setFocus(Qt.FocusReason.TabFocusReason)  # which selects its text

    def _move(self, step: int) -> None:
        if self._entries:
            self._position = min(max(0, self._position + step), len(self._entries))
            self._show()

    def _go_to_the_skipped(self) -> None:
        self._move(min(set(range(len(self._entries))) - self._given.keys()) - self._position)

    def _save(self) -> None:
        if empty := next((field for field in self.points if not field.text().strip()), None):
            empty.setFocus()
            return
        (records, review) = self._entries[self._position]
        note = self.note.text()
        points = [_points_in(field.text().strip()) for field in self.points]

        try:
            by_person(review.evaluator, review.problem, points, note)
        except InputError as error:
            set_text(self.error, str(error))
            return
        # It moves on before the score is stored, or the next keys would be lost.
        self._given[self._position] = (points, note)
        self._context.workers.run(lambda _: give_score(records, review, points, note), lambda _: self.scored.emit())
        later = range(self._position + 1, len(self._entries) + 1)
        self._move(next(n for n in later if n not in self._given) - self._position)


def _briefing(review: PendingReview) -> str:
    evaluator = review.evaluator
    earlier = review.earlier
    parts = [
        evaluator.guidelines,
        evaluator.qualifications and tr("For a reviewer who has: {list}", list=listed(evaluator.qualifications)),
        earlier and tr("Scored {n} before: {why}", n=f"{earlier.value:g}", why=earlier.justification),
    ]
    return "\n\n".join(str(part) for part in parts if part)


def _points_in(text: str) -> int:
    """Returns the number that was typed, or -1 for anything else, which scoring refuses."""
    return int(text) if text.isdecimal() and len(text) < 10 else -1
