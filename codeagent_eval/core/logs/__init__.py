"""Sends log records, warnings and tracebacks to stderr and to the log, redacted. See docs/reference/settings.md."""

import logging
import sys
import threading
from contextlib import suppress
from functools import cached_property
from traceback import clear_frames
from types import TracebackType
from typing import TYPE_CHECKING

from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.phrases import phrase

if TYPE_CHECKING:
    from codeagent_eval.core.logs.log import Log

_UNEXPECTED = phrase(mark("Something unexpected went wrong."))


class _RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        from codeagent_eval.core.redaction.scrubbing import Scrubber  # Most runs log nothing.

        return Scrubber().text(super().format(record))


class _StderrHandler(logging.StreamHandler):  # type: ignore[type-arg]
    def handleError(self, record: logging.LogRecord) -> None:
        """Reports the failure briefly, since the usual report would print the record's arguments unredacted."""
        if sys.stderr:
            print(tr("A log record from {name} could not be written.", name=record.name), file=sys.stderr)


class _FileHandler(logging.Handler):
    def __init__(self, with_messages: bool) -> None:
        super().__init__()
        self._with_messages = with_messages

    @cached_property
    def _log(self) -> "Log":
        from codeagent_eval.core.logs.log import Log

        return Log(AppPaths.from_environment().log)

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(Exception):  # The record is on stderr, and there is nowhere else to report this.
            self._log.record(record, with_message=self._with_messages)


def redact_logs(*, is_child: bool = False) -> None:
    """Installs the log handlers and the exception hooks. Each process calls it once.

    A child process's messages stay out of the file, since litellm's can quote a prompt.
    """
    handler = _StderrHandler()
    handler.setFormatter(_RedactingFormatter())
    logging.basicConfig(handlers=[handler, _FileHandler(with_messages=not is_child)], force=True)
    logging.captureWarnings(True)
    sys.excepthook = _uncaught  # Qt's slots report here too
    threading.excepthook = lambda failed: _uncaught(failed.exc_type, failed.exc_value, failed.exc_traceback)
    sys.unraisablehook = lambda failed: _uncaught(failed.exc_type, failed.exc_value, failed.exc_traceback)


def _uncaught(kind: type[BaseException], error: BaseException | None, traceback: TracebackType | None) -> None:
    if kind is not SystemExit:
        logging.error(_UNEXPECTED, exc_info=(kind, error or kind(), traceback))
        clear_frames(traceback)  # Python keeps the last traceback, and a QPainter left alive in it would crash Qt
