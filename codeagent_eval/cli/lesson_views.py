"""Formats lessons as plain text."""

from collections.abc import Sequence

from codeagent_eval.cli.tables import INDENT, sections
from codeagent_eval.core.model.lessons import Lesson, LessonExample, LessonState
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording import lesson_words

_EXAMPLES_SHOWN = 3
_DISMISSED_LENGTH = 60


def lessons(found: Sequence[Lesson], session_count: int) -> str:
    if not found:
        return trn(
            "No lessons in {n} session. A lesson needs the same mistake in two sessions of a repository.",
            "No lessons in {n} sessions. A lesson needs the same mistake in two sessions of a repository.",
            session_count,
        )
    dismissed_last = sorted(found, key=lambda lesson: lesson.state is LessonState.DISMISSED)
    has_open = any(lesson.state is LessonState.OPEN for lesson in found)
    hint = tr("To add a rule to the agent's instructions, run `codeagent-eval lesson apply ID`.")
    return sections(*map(_lesson, dismissed_last), has_open and hint)


def _lesson(lesson: Lesson) -> str:
    heading = f"{one_line(lesson.project)}  {lesson.id}"
    if lesson.state is LessonState.DISMISSED:
        return f"{heading}  {formatting.labelled(tr('Dismissed'), one_line(lesson.rule, _DISMISSED_LENGTH))}"
    lines = [lesson.problem, formatting.labelled(tr("Rule"), lesson.rule)]
    if wasted := lesson_words.wasted(lesson):
        lines.append(formatting.labelled(tr("Wasted"), wasted))
    if effect := lesson.effect:
        lines.append(lesson_words.where_applied(lesson, effect))
        lines.append(formatting.labelled(lesson_words.verdict(effect), lesson_words.counts(effect)))
    lines += map(_example, lesson.examples[:_EXAMPLES_SHOWN])
    return "\n".join([heading, *(INDENT + one_line(line) for line in lines)])


def _example(example: LessonExample) -> str:
    if example.fix_step in (None, example.step):
        return tr("See {session}, step {step}", session=example.session_id, step=example.step)
    return tr(
        "See {session}, steps {first} to {last}", session=example.session_id, first=example.step, last=example.fix_step
    )
