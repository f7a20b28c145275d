"""Recognises repeats of one fault, so that the log and the window can report it once."""

import logging
from traceback import walk_tb


def fault_of(record: logging.LogRecord) -> object:
    """Returns a key that is the same each time that one thing goes wrong in one place."""
    kind, _, traceback = record.exc_info or (None, None, None)
    if record.name == "py.warnings":  # All warnings are logged from one line, and begin with their own place.
        return record.getMessage().partition(": ")[0]
    places = [(frame.f_code.co_filename, line) for frame, line in walk_tb(traceback)]
    return kind, tuple(places[-3:]) or (record.pathname, record.lineno)
