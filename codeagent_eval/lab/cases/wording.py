"""Describes a trial of a case, alike for the window and the command line."""

from collections.abc import Mapping

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.cases.detail import FileAction, FileChange

_MAIN_ARGUMENTS = ("command", "cmd", "file_path", "pattern", "pid_file")


def gist(arguments: Mapping[str, object], limit: int) -> str:
    """Returns the argument that a call acts on, such as its command or its path."""
    texts = (value for value in (*map(arguments.get, _MAIN_ARGUMENTS), *arguments.values()) if isinstance(value, str))
    return one_line(next(texts, "")[: 4 * limit], limit)


def change(found: FileChange) -> str:
    counts = " ".join(f"{sign}{n}" for sign, n in (("+", found.added), ("−", found.removed)) if n)
    words = {
        FileAction.ADDED: tr("new"),
        FileAction.CHANGED: "" if counts else tr("changed"),
        FileAction.DELETED: tr("deleted"),
    }
    return " ".join(filter(None, [words[found.action], counts]))
