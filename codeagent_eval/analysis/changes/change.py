"""A file that the agent touched, and one thing that it did to it."""

from enum import Enum, auto
from functools import lru_cache

from msgspec import Struct


class Role(Enum):
    CODE = auto()
    TEST = auto()
    OTHER = auto()
    """Documents, settings and data."""
    SCRATCH = auto()
    """The agent's own aid, which is no part of its work."""


class ChangeAction(Enum):
    WRITE = auto()
    EDIT = auto()
    DELETE = auto()
    REVERT = auto()


class Edit(Struct, gc=False):
    """A change as a call states it."""

    path: str
    action: ChangeAction
    old: str = ""
    new: str = ""
    is_exact: bool = True
    """Whether `old` and `new` are the file's text, and not a script that changes it."""
    times: int = 1
    """How many occurrences it replaces: -1 for all, and 0 where a pattern leaves that open."""


class TrackedFile(Struct, eq=False, gc=False):
    path: str
    role: Role
    is_own: bool
    """Whether the agent began by writing all of it, which mostly means that it made it."""
    text: str | None = None
    """Its content, while every change to it could be replayed."""
    was_there: bool = True
    """False for a deleted file that one of the agent's own scripts seems to have made."""

    @property
    def is_prose(self) -> bool:
        return self.path.lower().endswith((".md", ".rst", ".log", ".adoc"))


class Change(Struct, gc=False):
    step: int
    order: int
    """Places it among changes and checks, several of which can share a step."""
    file: TrackedFile
    action: ChangeAction
    old: str
    new: str
    is_exact: bool

    @property
    def is_code(self) -> bool:
        return self.file.role is Role.CODE or self.file.role is Role.TEST

    @property
    def size(self) -> int:
        """Lines added and removed."""
        if not self.is_exact:
            return _script_lines(self.new) // 2 + 1
        if not self.old:
            return self.new.count("\n") + 1
        return len(set(self.old.split("\n")) ^ set(self.new.split("\n")))


@lru_cache(maxsize=1)
def _script_lines(script: str) -> int:
    """One script can be the change to many files, so its count is kept."""
    return script.count("\n")
