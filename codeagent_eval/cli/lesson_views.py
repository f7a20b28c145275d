"""Formats lessons as plain text."""

from collections.abc import Sequence

from codeagent_eval.cli.tables import INDENT, sections
from codeagent_eval.core.model.lessons import Lesson, LessonExample
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr, trn

_EXAMPLES_SHOWN = 3


def lessons(found: Sequence[Lesson], session_count: int) -> str:
    if not found:
        return trn(
            "No lessons in {n} session. A lesson needs the same mistake in two sessions of a repository.",
            "No lessons in {n} sessions. A lesson needs the same mistake in two sessions of a repository.",
            session_count,
        )
    return sections(*map(_lesson, found))


def _lesson(lesson: Lesson) -> str:
    lines = [lesson.problem, formatting.labelled(tr("Rule"), lesson.rule)]
    if wasted := _wasted(lesson):
        lines.append(formatting.labelled(tr("Wasted"), wasted))
    lines += map(_example, lesson.examples[:_EXAMPLES_SHOWN])
    return "\n".join([f"{one_line(lesson.project)}  {lesson.id}", *(INDENT + one_line(line) for line in lines)])


def _wasted(lesson: Lesson) -> str:
    money = [] if lesson.wasted_usd is None else [formatting.dollars(lesson.wasted_usd)]
    time = [formatting.duration(lesson.wasted_ms)] if lesson.wasted_ms else []
    return formatting.listed(money + time)


def _example(example: LessonExample) -> str:
    if example.fix_step in (None, example.step):
        return tr("See {session}, step {step}", session=example.session_id, step=example.step)
    return tr(
        "See {session}, steps {first} to {last}", session=example.session_id, first=example.step, last=example.fix_step
    )
