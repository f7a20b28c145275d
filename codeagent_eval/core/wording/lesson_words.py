"""Words a lesson's cost, state and effect, for the window, the command line and reports."""

import re

from codeagent_eval.core.model.instructions import SHARED_FILE
from codeagent_eval.core.model.lessons import Effect, EffectVerdict, Lesson
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr


def wasted(lesson: Lesson) -> str:
    """Returns the money and the time, or nothing if neither is known."""
    money = [] if lesson.wasted_usd is None else [formatting.dollars(lesson.wasted_usd)]
    time = [formatting.duration(lesson.wasted_ms)] if lesson.wasted_ms else []
    return formatting.listed(money + time)


def add_to(files: list[str]) -> str:
    return tr("Add to {files}", files=formatting.listed(files or [SHARED_FILE]))


def verdict(effect: Effect) -> str:
    return {
        EffectVerdict.HELPED: tr("Helped"),
        EffectVerdict.NO_EFFECT: tr("No effect"),
        EffectVerdict.TOO_EARLY: tr("Too early to tell"),
    }[effect.verdict]


def problem(lesson: Lesson) -> str:
    """Returns the problem as a heading, with quotation marks where Markdown has backticks."""
    return re.sub(r"`([^`]+)`", r"“\1”", one_line(lesson.problem))


def counts(effect: Effect) -> str:
    if not effect.after.of:
        return tr(
            "{hit} of {of} sessions made the mistake before. No later session counts yet.",
            hit=effect.before.hit,
            of=effect.before.of,
        )
    return tr(
        "{hit} of {of} sessions made the mistake before, and {hit_since} of {of_since} since.",
        hit=effect.before.hit,
        of=effect.before.of,
        hit_since=effect.after.hit,
        of_since=effect.after.of,
    )


def where_applied(lesson: Lesson, effect: Effect) -> str:
    day = formatting.local_time(effect.applied_at, "%Y-%m-%d")
    added = tr("Added to {files} on {day}.", files=formatting.listed(lesson.files), day=day)
    missing = formatting.listed(lesson.missing_from)
    return formatting.join_sentences(added, missing and tr("The line is no longer in {files}.", files=missing))


def undone(changed_files: list[str]) -> str:
    if changed_files:
        return tr("Removed the line from {files}.", files=formatting.listed(changed_files))
    return tr("The line had been edited or removed, so no file was changed.")
