"""Allows for a log whose clock ran ahead of git's, as in a container or on another computer."""

import re

from codeagent_eval.git.objects import Objects
from codeagent_eval.matching.holders import CLOCK_SKEW_MS
from codeagent_eval.matching.work import SessionWork

_COMMITTED_AT = re.compile(rb"^committer .*> (\d+) ", re.MULTILINE)


def align_clock(work: SessionWork, objects: Objects) -> None:
    """Moves the work's start and edits back if git dates a commit before the command that made it."""
    for logged in work.activity.commits:
        found = objects.read(f"{logged.hash}^{{commit}}") if logged.hash else None
        if found and logged.timestamp and (seconds := _COMMITTED_AT.search(found.data or b"")):
            lead = logged.timestamp - int(seconds[1]) * 1000
            if lead > CLOCK_SKEW_MS:
                work.started_at -= lead
                for edit in (edit for file in work.files for edit in file.edits):
                    edit.time -= lead
            return
