"""Describes an unexpected error in full, for the user to read and pass on."""

import os
import re
import traceback
from pathlib import Path

from codeagent_eval.core.logs import operations
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.text.cleaning import clip_middle

_LONGEST = 12_000


def report(error: BaseException) -> str:
    """Returns the redacted traceback. Unlike the log it has the error's message, which may quote a session."""
    text = Scrubber().text("".join(traceback.format_exception(error)))
    text = re.sub(r"(?m)^ +[~^]+\n", "", text)  # these marks point at nothing once a line wraps
    if len(home := str(Path.home())) > 1:
        text = text.replace(home + os.sep, "~" + os.sep)
    operation = operations.failed_in(error) or operations.current()
    heading = f"Operation: {operation.name}, trace {operation.trace_id}\n" if operation else ""
    return heading + clip_middle(text.rstrip(), _LONGEST)
