"""Shows one lesson, with its examples, its effect and what can be done with it."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLayout, QWidget

from codeagent_eval.core.model.lessons import Effect, EffectVerdict, Lesson, LessonExample, LessonKind, LessonState
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording import lesson_words
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, Icon, column, label, plain_tip, row, set_tone
from codeagent_eval.ui.widgets.theme import XS, S, Theme

_EXAMPLES_SHOWN = 3
_INDENT = 16 + S
_KIND_ICONS = {
    LessonKind.COMMAND: "terminal",
    LessonKind.INSTRUCTION: "message-square",
    LessonKind.FINDING: "triangle-alert",
    LessonKind.CONTEXT: "layers",
}
_EFFECT_STYLES = {
    EffectVerdict.HELPED: ("circle-check", "green"),
    EffectVerdict.NO_EFFECT: ("circle-minus", "orange"),
    EffectVerdict.TOO_EARLY: ("clock", "muted"),
}


class LessonRow(QWidget):
    """Shows a lesson. `LessonList` acts on its buttons."""

    step_chosen = Signal(object, bool)
    """It carries the example, and whether the step wanted is the one that mended the mistake."""

    def __init__(self, theme: Theme, lesson: Lesson, titles: dict[str, str]) -> None:
        """`titles` gives the titles of the examples' sessions, by id."""
        super().__init__()
        self.lesson = lesson
        self.problem = label(lesson_words.problem(lesson), "strong", wrap=True)
        self.rule = label(lesson.rule, "quote", wrap=True)
        self.all_sessions = Button(trn("{n} session", "{n} sessions", len(lesson.sessions)), "link")
        self.examples = Button(tr("Examples"), "link")
        self.copy = Button(tr("Copy"), "quiet")
        self.dismiss = Button(tr("Restore") if lesson.state is LessonState.DISMISSED else tr("Dismiss"), "quiet")
        self.undo = Button(tr("Undo"), "quiet")
        self.add = Button(one_line(lesson_words.add_to(lesson.files), 50).replace("&", "&&"))
        self.step_buttons: list[Button] = []
        self._example_list = QWidget()
        examples = (self._example(each, titles) for each in lesson.examples[:_EXAMPLES_SHOWN])
        self._example_list.setLayout(column(*examples, spacing=XS))

        wasted = lesson_words.wasted(lesson)
        facts = [one_line(lesson.project), wasted and tr("{amount} wasted", amount=wasted)]
        self.facts = ElidedLabel(" · ".join(filter(None, facts)), "caption")
        actions = row(self.all_sessions, self.examples, self.copy, self.dismiss, self.undo, self.add, spacing=XS)
        actions.insertWidget(0, self.facts, 1)
        effect = [_effect(theme, lesson, lesson.effect)] if lesson.effect else []
        heading = row(column(Icon(theme, _KIND_ICONS[lesson.kind]), None, spacing=0))
        heading.addWidget(self.problem, 1)
        body = column(self.rule, *effect, actions, self._example_list, spacing=XS + 2, margins=(_INDENT, 0, 0, 0))
        self.setLayout(column(heading, body, spacing=XS + 2, margins=(0, XS, 0, XS)))

        self.all_sessions.setHidden(not lesson.sessions)
        self.examples.setHidden(not lesson.examples)
        self.undo.setHidden(lesson.effect is None)
        self.add.setHidden(lesson.state is not LessonState.OPEN)
        self.undo.setToolTip(tr("Take the line out again"))
        set_tone(self.problem, "muted" if lesson.state is LessonState.DISMISSED else "")
        self._example_list.hide()
        self.examples.setCheckable(True)
        self.examples.toggled.connect(self._example_list.setVisible)
        for button in self.buttons:
            button.setAccessibleDescription(self.problem.text())

    @property
    def buttons(self) -> list[Button]:
        """Returns the buttons in the order in which Tab reaches them."""
        return [self.all_sessions, self.examples, self.copy, self.dismiss, self.undo, self.add, *self.step_buttons]

    def _example(self, example: LessonExample, titles: dict[str, str]) -> QLayout:
        title = one_line(titles.get(example.session_id, example.session_id))
        when = [] if example.at is None else [formatting.short_time(example.at)]
        line = row(self._step_button(tr("Step {n}", n=example.step), example, title, is_fix=False), spacing=XS)
        if example.fix_step not in (None, example.step):
            line.addWidget(self._step_button(tr("Mended in step {n}", n=example.fix_step), example, title, is_fix=True))
        line.addSpacing(XS)
        line.addWidget(ElidedLabel(" · ".join([*when, title]), "caption"), 1)
        return line

    def _step_button(self, text: str, example: LessonExample, title: str, *, is_fix: bool) -> Button:
        button = Button(text, "step")
        button.setToolTip(plain_tip(title))
        button.clicked.connect(lambda: self.step_chosen.emit(example, is_fix))
        self.step_buttons.append(button)
        return button


def _effect(theme: Theme, lesson: Lesson, effect: Effect) -> QLayout:
    icon, tone = _EFFECT_STYLES[effect.verdict]
    verdict = label(lesson_words.verdict(effect), "strong")
    set_tone(verdict, tone)
    line = row(Icon(theme, icon, tone), verdict)
    line.addWidget(ElidedLabel(lesson_words.counts(effect)), 1)
    return column(line, label(one_line(lesson_words.where_applied(lesson, effect)), "caption", wrap=True), spacing=2)
