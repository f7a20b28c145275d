"""One run of something that can tell whether the code works."""

from enum import Enum, auto

from msgspec import Struct

from codeagent_eval.analysis.changes import Role, TrackedFile


class CheckKind(Enum):
    TEST = auto()
    BUILD = auto()
    """A compiler or a type checker."""
    LINT = auto()
    SCRIPT = auto()
    """A file that the agent wrote or changed."""
    PROBE = auto()
    """Any other program or inline code. It may exercise the change, but its failure proves little."""


class Check(Struct, gc=False):
    step: int
    order: int
    kind: CheckKind
    command: str
    runner: str
    """The program, without whatever launched it."""
    targets: frozenset[str]
    """What narrows it to some files or tests."""
    passed: bool | None
    """`None` if it could not start, or the log does not tell."""
    detail: str
    """The line of output that shows a failure."""
    output: str
    is_baseline: bool
    """Run with the agent's changes stashed or reverted."""
    has_run: bool = True
    files: tuple[TrackedFile, ...] = ()
    """Those of its targets that the agent changed."""

    @property
    def is_aside(self) -> bool:
        """Whether it ran only on scratch files."""
        return bool(self.files) and all(file.role is Role.SCRATCH for file in self.files)
