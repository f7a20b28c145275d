"""Finds the diffs that the agent had git print. They show what a script did to a file, which the log does not."""

import re
from typing import NamedTuple

from codeagent_eval.analysis.changes import ChangeAction
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.core.model.session import ToolCall
from codeagent_eval.core.redaction.scrubbing import Scrubber

# A diff between commits or branches may be somebody else's work.
_DIFF_OF_THE_WORK = re.compile(r"\bgit (?:-C \S+ |--no-pager )*diff(?! +(?:HEAD[~^]|\S{0,80}\.\.|origin/|main|master))")
_HEADING = re.compile(r"^--- (/dev/null)?.*\n\+\+\+ b/(.+)\n@@", re.MULTILINE)
_HUNK = re.compile(r"^@@ .*\n((?:[-+ \\].*\n?|\n)+)", re.MULTILINE)


class PrintedDiff(NamedTuple):
    """Points to the last diff of one file."""

    step: int
    call: ToolCall
    path: str
    action: ChangeAction

    def hunks(self, scrubber: Scrubber) -> list[str]:
        """Returns the scrubbed lines of each hunk. The output is scrubbed as a whole, as it is anywhere else."""
        output = scrubber.call(self.call)[1]
        section = output.rpartition(f" b/{self.path}\n@@")[2] if f" b/{self.path}\n@@" in output else ""
        return [hunk.rstrip("\n") for hunk in _HUNK.findall("@@" + section.partition("\ndiff --git ")[0])]


def printed_diffs(context: DetectorContext) -> dict[str, PrintedDiff]:
    """Returns the last printed diff of each file, by its path in the repository."""
    diffs = {}
    for step_call in context.step_calls:
        call = step_call.call
        if call.command and "diff" in call.command and _DIFF_OF_THE_WORK.search(call.command):
            for is_new, path in _HEADING.findall(call.output):
                action = ChangeAction.WRITE if is_new else ChangeAction.EDIT
                diffs[path] = PrintedDiff(step_call.step, call, path, action)
    return diffs
