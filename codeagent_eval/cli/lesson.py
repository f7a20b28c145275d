"""Defines the commands that apply, undo, dismiss and reword one lesson."""

import sys

import click

from codeagent_eval.cli.context import CommandContext, with_context
from codeagent_eval.cli.judging import JudgeFlags, print_dry_run, with_judge_flags, yes_option
from codeagent_eval.cli.tables import sections
from codeagent_eval.core.base.errors import AppError, InputError
from codeagent_eval.core.base.paths import abbreviate
from codeagent_eval.core.model.lessons import Lesson, LessonState
from codeagent_eval.core.text.cleaning import one_line, printable
from codeagent_eval.core.text.formatting import listed
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import lesson_words
from codeagent_eval.service import applying, rule_wording
from codeagent_eval.service.lessons import lessons_of, update_sightings

_lesson_argument = click.argument("lesson_id", metavar="LESSON")
_line_option = click.option("--line", metavar="TEXT", help="Your own wording, in place of the lesson's rule.")


@click.group()
def lesson() -> None:
    """Act on one lesson: add its rule to the agent's instructions file, undo that, or dismiss it.

    LESSON is an id that `lessons` lists, or a unique prefix.
    """


@lesson.command()
@_lesson_argument
@_line_option
@yes_option
@click.option("--dry-run", is_flag=True, help="Print the diff, and write nothing.")
@with_context
def apply(context: CommandContext, lesson_id: str, line: str | None, yes: bool, dry_run: bool) -> None:
    """Show the diff that adds the rule to AGENTS.md, or whichever file the agent reads, and write it if you agree."""
    proposal = applying.propose(context.sessions, _find(context, lesson_id), line)
    files = [target.file.name for target in proposal.targets]
    place = tr("The exact change, in {folder}", folder=one_line(abbreviate(proposal.lesson.repository)))
    preview = sections(place, proposal.diff, *proposal.notes)
    result = {"id": proposal.lesson.id, "repository": proposal.lesson.repository, "files": files}
    result |= {"rule": proposal.rule, "diff": proposal.diff}
    if dry_run:
        context.emit(result | {"state": proposal.lesson.state}, lambda: sections(preview, tr("Nothing was written.")))
        return
    if not yes:
        _confirm(preview)
    applying.apply(context.sessions, proposal)
    added = tr("Added the line to {files}.", files=listed(files))
    context.emit(result | {"state": LessonState.APPLIED}, lambda: sections(yes and preview, added))


@lesson.command()
@_lesson_argument
@with_context
def undo(context: CommandContext, lesson_id: str) -> None:
    """Take an applied lesson's line out again, and leave the rest of the file as it is now."""
    full_id = applying.find_applied(context.sessions, lesson_id)
    removal = applying.undo(context.sessions, full_id)
    result = {"id": full_id, "state": LessonState.OPEN, "files": removal.changed_files, "diff": removal.diff}
    context.emit(result, lambda: sections(removal.diff, lesson_words.undone(removal.changed_files)))


@lesson.command()
@_lesson_argument
@click.option("--undo", is_flag=True, help="Offer the lesson again.")
@with_context
def dismiss(context: CommandContext, lesson_id: str, undo: bool) -> None:
    """Stop offering a lesson."""
    found = _find(context, lesson_id)
    applying.dismiss(context.sessions, found.id, not undo)
    restored = LessonState.APPLIED if found.effect else LessonState.OPEN
    result = {"id": found.id, "state": restored if undo else LessonState.DISMISSED}
    context.emit(result, lambda: tr("Restored the lesson.") if undo else tr("Dismissed the lesson."))


@lesson.command()
@_lesson_argument
@_line_option
@with_judge_flags
@with_context
def reword(context: CommandContext, lesson_id: str, line: str | None, judge: JudgeFlags) -> None:
    """Ask the judge for better wording of the rule, and print it. To use it, pass it to `lesson apply --line`."""
    found = _find(context, lesson_id)
    request = rule_wording.prepare(context.sessions, found, found.rule if line is None else line, judge.options)
    if judge.dry_run:
        print_dry_run(context, request.plan)
        return
    wording = rule_wording.ask_judge(context.sessions, request, judge.ask_consent(request.plan), context.cancel)
    context.emit({"id": found.id, "rule": wording}, lambda: wording)


def _find(context: CommandContext, reference: str) -> Lesson:
    """Looks among the lessons that `lessons` lists, and then among those that it lists with `--all`."""
    context.finish_grades(context.refresh(), at_once=False)
    update_sightings(context.sessions, context.cancel)
    for include_all in (False, True):
        summaries = context.sessions.listing(include_all).sessions
        if found := applying.find_lesson(lessons_of(context.sessions, summaries, context.cancel), reference):
            return found
    raise InputError(tr("There is no lesson “{id}”. List them with `codeagent-eval lessons`.", id=reference))


def _confirm(preview: str) -> None:
    """Shows the diff and asks. Raises `AppError` for a no, or if there is nobody to ask."""
    click.echo(printable(preview), err=True)
    if sys.stdin is None or not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise InputError(tr("Nothing was written. To approve this change, add --yes."))
    if not click.confirm(tr("Write this change?"), err=True):
        raise AppError(tr("Nothing was written."))
