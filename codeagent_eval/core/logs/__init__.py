"""Sends log records, warnings and tracebacks to stderr and to the log, redacted. See docs/reference/settings.md."""

import logging
import sys
import threading
from contextlib import suppress
from functools import cached_property
from traceback import clear_frames, walk_tb
from types import TracebackType
from typing import TYPE_CHECKING

from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.phrases import phrase

if TYPE_CHECKING:
    from codeagent_eval.core.logs.log import Log

_UNEXPECTED = phrase(mark("Something unexpected went wrong."))


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        from codeagent_eval.core.redaction.scrubbing import Scrubber  # most runs log nothing

        return Scrubber().text(super().format(record))


class _Handler(logging.StreamHandler):  # type: ignore[type-arg]
    def handleError(self, record: logging.LogRecord) -> None:
        """The usual report would print the record's arguments as they are."""
        if sys.stderr:
            print(tr("A log record from {name} could not be written.", name=record.name), file=sys.stderr)


class _ToFile(logging.Handler):
    def __init__(self, with_messages: bool) -> None:
        super().__init__()
        self._with_messages = with_messages

    @cached_property
    def _log(self) -> "Log":
        from codeagent_eval.core.logs.log import Log

        return Log(AppPaths.from_environment().log)

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(Exception):  # stderr has the record, and there is nowhere else to tell
            self._log.record(record, with_message=self._with_messages)


def fault_of(record: logging.LogRecord) -> object:
    """The same for each time that one thing goes wrong in one place."""
    kind, _, traceback = record.exc_info or (None, None, None)
    if record.name == "py.warnings":  # all are logged from one line, and begin with their own place
        return record.getMessage().partition(": ")[0]
    places = [(frame.f_code.co_filename, line) for frame, line in walk_tb(traceback)]
    return kind, tuple(places[-3:]) or (record.pathname, record.lineno)


def redact_logs(*, is_child: bool = False) -> None:
    """Call once in each process. A child's messages stay out of the file, since litellm's can quote a prompt."""
    handler = _Handler()
    handler.setFormatter(_Redacting())
    logging.basicConfig(handlers=[handler, _ToFile(with_messages=not is_child)], force=True)
    logging.captureWarnings(True)
    sys.excepthook = _uncaught  # Qt's slots report here too
    threading.excepthook = lambda failed: _uncaught(failed.exc_type, failed.exc_value, failed.exc_traceback)
    sys.unraisablehook = lambda failed: _uncaught(failed.exc_type, failed.exc_value, failed.exc_traceback)


def _uncaught(kind: type[BaseException], error: BaseException | None, traceback: TracebackType | None) -> None:
    if kind is not SystemExit:
        logging.error(_UNEXPECTED, exc_info=(kind, error or kind(), traceback))
        clear_frames(traceback)  # Python keeps the last traceback, and a QPainter left alive in it would crash Qt
