"""Defines what a log can say of one file, in terms that are the same for every tool and command."""

from msgspec import Struct

from codeagent_eval.core.model.changes import GapCause


class Seen(Struct, frozen=True):
    """The log shows that the file exists, and perhaps its whole text."""

    text: str | None = None


class Written(Struct, frozen=True):
    text: str


class Replaced(Struct, frozen=True):
    """One text replaced another. If `old` is empty and there is no `start`, `new` was appended."""

    old: str
    new: str
    everywhere: bool = False
    is_patch: bool = False
    """It is true if both texts are whole lines."""
    start: int | None = None
    """This counts the lines above the text, if the log says."""
    anchor: str = ""
    """This is a line somewhere above the text, by which a patch tells like places apart."""


class Deleted(Struct, frozen=True):
    pass


class Unshown(Struct, frozen=True):
    """The file changed in a way that the log does not show."""

    cause: GapCause
    script: str = ""
    may_create: bool = False


class Moved(Struct, frozen=True):
    path: str


class Switched(Struct, frozen=True):
    """Git may have put another version of the file in its place, as a change of branch does."""


Event = Seen | Written | Replaced | Deleted | Unshown | Moved | Switched
