"""Implements the command line. Only opening the window imports Qt."""

import gc
import sys


def main() -> None:
    gc.disable()  # Imports make no garbage, and collecting slows them. A command turns it back on.
    # These are imported late, because each child process imports this module again, through the launcher script.
    from codeagent_eval.cli.entry import execute, use_utf8
    from codeagent_eval.core.logs import redact_logs

    use_utf8()
    redact_logs()
    status = execute(sys.argv[1:])
    gc.freeze()  # Python would otherwise search every object for garbage, several times, as it exits.
    sys.exit(status)
