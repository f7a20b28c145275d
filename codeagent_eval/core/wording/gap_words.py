"""Words the reasons why a log does not show a change."""

from codeagent_eval.core.model.changes import GapCause
from codeagent_eval.core.text.i18n import mark, tr

_WORDS = {
    GapCause.SCRIPT: mark("A command made changes that the log does not show."),
    GapCause.FORMATTER: mark("A formatter ran, and the log does not show what it changed."),
    GapCause.OVERWRITTEN: mark("The file was overwritten, and the log does not show what it held before."),
    GapCause.DELETED: mark("The file was deleted, and the log does not show what it held."),
    GapCause.SUBAGENT: mark("A sub-agent that left no log may have changed files."),
    GapCause.TOOL: mark("A tool made changes that the log does not show."),
    GapCause.REPLACED_EVERYWHERE: mark("An edit replaced every occurrence, and the log does not show how many."),
    GapCause.CHANGED_OUTSIDE: mark("Something other than the agent's edits had changed the file."),
    GapCause.RESTORED: mark("Git put back a version of the file that the log does not show."),
}


def gap_words(cause: GapCause) -> str:
    """Returns a sentence that says why the log does not show a change."""
    return tr(_WORDS[cause])
