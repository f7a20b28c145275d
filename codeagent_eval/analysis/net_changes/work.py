"""Lists the changes that make up a session's work."""

from codeagent_eval.analysis.changes import Change
from codeagent_eval.analysis.context import DetectorContext


def work_of(context: DetectorContext) -> list[Change]:
    """Returns the changes of the main agent and its sub-agents in order, without scratch files or failed edits.

    The text is not redacted.
    """
    return context.work_log.work
