"""Prints progress and warnings on stderr."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import click

from codeagent_eval.cli.tables import width_of
from codeagent_eval.core.model.evaluation import Tier
from codeagent_eval.core.model.events import (
    BulkProgress,
    CallWaiting,
    CopyProgress,
    EstimateProgress,
    Event,
    IndexProgress,
    JudgeNote,
    LessonProgress,
    Notice,
    Progress,
    RedactionProgress,
    RepositoryProgress,
    ReviewerAnswered,
    SearchProgress,
    SyntaxProgress,
    TierStarted,
)
from codeagent_eval.core.redaction import redact
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.wording import result_words
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.processes import InlineRunner

T = TypeVar("T")
_PATIENCE_SECONDS = 1.0
_FRAME_SECONDS = 0.1
_FRAMES = "|/-\\"
_COUNTS: dict[type[Event], str] = {
    IndexProgress: mark("Reading sessions: {done} of {total}"),
    SearchProgress: mark("Reading sessions: {done} of {total}"),
    SyntaxProgress: mark("Checking syntax: {done:,} of {total:,}"),
    RepositoryProgress: mark("Matching sessions with commits: {done:,} of {total:,}"),
    LessonProgress: mark("Looking for lessons: {done:,} of {total:,}"),
    CopyProgress: mark("Copying transcripts: {done:,} of {total:,}"),
    RedactionProgress: mark("Redacting copies: {done:,} of {total:,}"),
    EstimateProgress: mark("Estimating the cost: {done:,} of {total:,}"),
}


class _StatusLine:
    """Is the terminal's last line, which holds a count or a spinner until something else is printed."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.is_count = False
        self._text = ""

    def show(self, text: str, *, is_count: bool = False) -> None:
        with self.lock:
            if text or self._text:
                padding = " " * (width_of(self._text) - width_of(text))
                click.echo(f"\r{text}{padding}" if text else f"\r{padding}\r", err=True, nl=False)
            self._text, self.is_count = text, is_count


_status = _StatusLine()
_started_at = time.monotonic()


class SpinningRunner(InlineRunner):
    """Shows the spinner during each piece of work, so that no command has to say which of them are slow."""

    def call(self, cancel: CancelToken, function: Callable[..., T], *arguments: Any) -> T:
        with spinner():
            return super().call(cancel, function, *arguments)


@contextmanager
def spinner() -> Iterator[None]:
    """Shows on a terminal that a command is at work, once it has run for a second. Print only with `note` inside."""
    if not sys.stderr.isatty():
        yield
        return
    finished = threading.Event()
    thread = threading.Thread(target=_spin, args=(finished,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
        _show_unless_counting("")


def _spin(finished: threading.Event) -> None:
    while not finished.wait(_FRAME_SECONDS):
        elapsed = time.monotonic() - _started_at
        if elapsed >= _PATIENCE_SECONDS:
            frame = _FRAMES[int(elapsed / _FRAME_SECONDS) % len(_FRAMES)]
            _show_unless_counting(f"{tr('Working…')} {frame}")


def _show_unless_counting(text: str) -> None:
    with _status.lock:
        if not _status.is_count:
            _status.show(text)


def report(event: Event) -> None:
    match event:
        case Progress(done, total) if type(event) in _COUNTS and sys.stderr.isatty():
            overwrite(tr(_COUNTS[type(event)], done=done, total=total), is_last=done >= total)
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
    _status.show("" if is_last else line, is_count=not is_last)


def note(message: str) -> None:
    with _status.lock:
        _status.show("")
        click.echo(one_line(message), err=True)


def warn(message: str) -> None:
    note(tr("Warning: {message}", message=redact(message)))
