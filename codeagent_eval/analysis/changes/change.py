"""Defines a file that the agent touched, and a change to it."""

from enum import Enum, auto
from functools import lru_cache

from msgspec import Struct

_PROSE_ENDINGS = (".md", ".mdx", ".mdc", ".rst", ".log", ".adoc", ".org", ".png", ".jpg", ".gif", ".svg", ".pdf")
_PROSE_NAMES = ("license", "notice", "authors", "readme", "changelog", "codeowners", ".gitignore", ".gitkeep")


class Role(Enum):
    CODE = auto()
    TEST = auto()
    OTHER = auto()
    """This covers documents, settings and data."""
    SCRATCH = auto()
    """This is a helper file of the agent's own, which is no part of its work."""


class ChangeAction(Enum):
    WRITE = auto()
    EDIT = auto()
    DELETE = auto()
    REVERT = auto()


class Edit(Struct, gc=False):
    """Describes a change as a call states it, before its path is matched to a tracked file."""

    path: str
    action: ChangeAction
    old: str = ""
    new: str = ""
    is_exact: bool = True
    """This is true if `old` and `new` are the file's text, and not a script that changes it."""
    times: int = 1
    """This is how many occurrences it replaces: -1 for all, and 0 where a pattern leaves that open."""


class TrackedFile(Struct, eq=False, gc=False):
    """Stands for one file throughout a session, however its path is spelt. It compares by identity."""

    path: str
    role: Role
    is_own: bool
    """This is true if the agent began by writing all of it, which mostly means that it created it."""
    text: str | None = None
    """This is its content, for as long as every change to it could be replayed."""
    was_there: bool = True
    """This is false for a deleted file that one of the agent's own scripts seems to have made."""

    @property
    def is_prose(self) -> bool:
        """Tells whether no check could judge the file, as with documents, pictures and lists of ignored files."""
        name = self.path.lower().rpartition("/")[2]
        if name.endswith(".txt"):
            return not name.startswith(("requirements", "constraints", "cmakelists"))
        return name.endswith(_PROSE_ENDINGS) or name in _PROSE_NAMES


class Change(Struct, gc=False):
    """Records one thing that the agent did to a tracked file."""

    step: int
    order: int
    """This orders it among changes and checks, several of which can share a step."""
    file: TrackedFile
    action: ChangeAction
    old: str
    new: str
    is_exact: bool

    @property
    def is_code(self) -> bool:
        return self.file.role is Role.CODE or self.file.role is Role.TEST

    @property
    def needs_check(self) -> bool:
        """Tells whether it could break something. Prose cannot, nor can saving or removing a program's output."""
        if self.is_code:
            return True
        is_authored = self.action is ChangeAction.EDIT or (self.action is ChangeAction.WRITE and self.is_exact)
        return is_authored and not self.file.is_prose

    @property
    def size(self) -> int:
        """Returns the number of lines added and removed."""
        if not self.is_exact:
            return _script_lines(self.new) // 2 + 1
        if not self.old:
            return self.new.count("\n") + 1
        return len(set(self.old.split("\n")) ^ set(self.new.split("\n")))


@lru_cache(maxsize=1)
def _script_lines(script: str) -> int:
    """Counts a script's lines. The count is cached, since one script can be the change to many files."""
    return script.count("\n")
