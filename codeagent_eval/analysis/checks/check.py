"""Defines a check, which is one run of something that can tell whether the code works."""

from enum import Enum, auto

from msgspec import Struct

from codeagent_eval.analysis.changes import Role, TrackedFile


class CheckKind(Enum):
    TEST = auto()
    BUILD = auto()
    """This is a compiler or a type checker."""
    LINT = auto()
    SCRIPT = auto()
    """This is a file that the agent wrote or changed."""
    PROBE = auto()
    """This is any other program or inline code. It may exercise the change, but its failure proves little."""


class Check(Struct, gc=False):
    """Records one run of tests, a build, a linter or a program, with its result."""

    step: int
    order: int
    kind: CheckKind
    command: str
    runner: str
    """This is the program, without whatever launched it."""
    targets: frozenset[str]
    """These arguments narrow it to some files or tests."""
    passed: bool | None
    """This is `None` if it could not start, or the log does not tell."""
    detail: str
    """This is the line of output that shows a failure."""
    output: str
    is_baseline: bool
    """This is true if it ran with the agent's changes stashed or reverted."""
    has_run: bool = True
    files: tuple[TrackedFile, ...] = ()
    """These are the targets that the agent changed."""
    is_broad: bool = False
    """This is true for a run of all the project's checks, such as `make check` or CI."""
    is_hook: bool = False
    """This is true if Git ran it, at a commit or a push."""
    is_inferred: bool = False
    """This is true if only its output shows that it is a check."""

    @property
    def is_on_scratch_files(self) -> bool:
        """Tells whether it ran only on scratch files."""
        return bool(self.files) and all(file.role is Role.SCRATCH for file in self.files)
