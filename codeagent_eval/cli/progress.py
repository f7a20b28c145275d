"""Prints progress and warnings on stderr."""

import sys

import click

from codeagent_eval.cli.tables import width_of
from codeagent_eval.core.model.evaluation import Tier
from codeagent_eval.core.model.events import (
    BulkProgress,
    CallWaiting,
    CopyProgress,
    Event,
    IndexProgress,
    JudgeNote,
    LessonProgress,
    Notice,
    RedactionProgress,
    RepositoryProgress,
    ReviewerAnswered,
    SearchProgress,
    TierStarted,
)
from codeagent_eval.core.redaction import redact
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import result_words


def report(event: Event) -> None:
    match event:
        case IndexProgress(done, total) | SearchProgress(done, total) if sys.stderr.isatty():
            overwrite(tr("Reading sessions: {done} of {total}", done=done, total=total), is_last=done >= total)
        case RepositoryProgress(done, total) if sys.stderr.isatty():
            line = tr("Matching sessions with commits: {done:,} of {total:,}", done=done, total=total)
            overwrite(line, is_last=done >= total)
        case LessonProgress(done, total) if sys.stderr.isatty():
            overwrite(tr("Looking for lessons: {done:,} of {total:,}", done=done, total=total), is_last=done >= total)
        case CopyProgress(done, total) if sys.stderr.isatty():
            overwrite(tr("Copying transcripts: {done:,} of {total:,}", done=done, total=total), is_last=done >= total)
        case RedactionProgress(done, total) if sys.stderr.isatty():
            overwrite(tr("Redacting copies: {done:,} of {total:,}", done=done, total=total), is_last=done >= total)
        case BulkProgress(done, total) if done:
            note(tr("Evaluated {done} of {total}", done=done, total=total))
        case TierStarted(tier=tier) if tier is not Tier.RULES:
            note(f"{result_words.tier(tier)}…")
        case ReviewerAnswered(review=review):
            note(f"{review.name}: {result_words.verdict(review)}")
        case CallWaiting():
            note(f"{event.name}: {result_words.wait(event.cause, event.seconds, event.retry)}")
        case JudgeNote(text=message) | Notice(message):
            warn(message)


def overwrite(line: str, *, is_last: bool) -> None:
    """Replaces the terminal's current line. The last call leaves it blank."""
    click.echo(f"\r{' ' * width_of(line)}\r" if is_last else f"\r{line}", err=True, nl=False)


def note(message: str) -> None:
    click.echo(one_line(message), err=True)


def warn(message: str) -> None:
    note(tr("Warning: {message}", message=redact(message)))
