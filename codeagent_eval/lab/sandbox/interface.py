"""Defines what every sandbox offers. The library stores an `Execution`, so a field may be added, but never renamed."""

from enum import StrEnum
from pathlib import Path
from typing import Protocol

from msgspec import Struct, field

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.phrases import Words
from codeagent_eval.jobs.cancel import CancelToken

CHECKS = {
    "cannotWriteOutside": mark("Cannot write outside"),
    "cannotReadOutside": mark("Cannot read outside"),
    "cannotConnect": mark("Cannot connect"),
    "cannotSeeEnvironment": mark("Cannot see the environment"),
}


class SandboxError(AppError):
    """Means that the sandbox failed, or cannot run this language. It says nothing about the program."""


def cannot_lend() -> SandboxError:
    return SandboxError(tr("This sandbox cannot lend dependencies read-only. Use bubblewrap or Seatbelt."))


class Language(StrEnum):
    PYTHON = "python"
    JAVASCRIPT = "javascript"
    SHELL = "shell"


class SandboxLimits(Struct, frozen=True, kw_only=True):
    seconds: float = 30
    memory_mb: int = 256
    output_bytes: int = 2**20
    """This limit is for stdout and stderr together."""
    disk_mb: int = 128
    processes: int = 64


class Mounts(Struct, frozen=True):
    """Names what one sandbox may read beyond the system's programs, and what it must not see."""

    read_only: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()


NO_MOUNTS = Mounts()


class Program(Struct, frozen=True, kw_only=True):
    """Describes what a sandbox is to run, with its input and its limits."""

    language: Language
    source: str
    stdin: str = ""
    files: dict[str, str] = {}
    """These are written into the workspace first, by relative path."""
    environment: dict[str, str] = {}
    limits: SandboxLimits = SandboxLimits()
    keeps_children: bool = False
    """It says whether background processes may live on, until the sandbox is destroyed or returned."""
    is_ours: bool = False
    """It says whether the source is the app's own, which a sandbox may compile once, outside the limits."""
    library: str = ""
    """This is the app's own Python, which the program imports as `_library`. A sandbox loads it only once."""
    is_apart: bool = False
    """It says whether the app's own Python is kept out of the workspace, and imports nothing from it.

    Its arguments are then the pids of the sandbox's other processes, and its `files_created` are not listed.
    """


class Stop(StrEnum):
    """Names the limit or the rule that stopped a program."""

    TIME = "time"
    MEMORY = "memory"
    OUTPUT = "output"
    DISK = "disk"
    PROCESSES = "processes"
    WRITE = "write"
    READ = "read"
    NETWORK = "network"
    CHILD = "child"
    """It ended by itself, but left a process behind, which was killed."""


class Execution(Struct, frozen=True, kw_only=True, rename="camel"):
    """Holds the result of running one program."""

    backend: str
    sandbox_id: str
    stdout: str = ""
    stderr: str = ""
    report: str = ""
    """This is what the program wrote to descriptor 3, which is kept apart from its output."""
    exit_code: int | None = None
    """It is negative for a signal, and `None` if the sandbox ended the program."""
    duration_ms: int = 0
    peak_memory_bytes: int | None = None
    files_created: list[str] = []
    stop: Stop | None = None
    why: Words = ""
    """This explains the `stop` in a sentence, with the limit that was reached."""

    @property
    def reason(self) -> str:
        return str(self.why)

    @property
    def succeeded(self) -> bool:
        return self.exit_code == 0 and self.stop is None


class SandboxState(StrEnum):
    IDLE = "idle"
    BUSY = "busy"
    DESTROYED = "destroyed"


class Sandbox(Protocol):
    """Is a workspace in which programs run one after another. Each finds the files that the last one left."""

    @property
    def id(self) -> str: ...

    def execute(self, program: Program, cancel: CancelToken) -> Execution:
        """Runs a program, and returns a result whatever it does.

        Raises `SandboxError` or `Cancelled`, with nothing left running.
        """
        ...

    def status(self) -> SandboxState: ...

    def destroy(self) -> None:
        """Ends all its processes and removes its files. It is safe to repeat, from any thread."""
        ...


class Health(Struct, frozen=True, kw_only=True, rename="camel"):
    """Describes the state of one backend on this machine."""

    backend: str
    name: str
    available: bool
    confines: bool
    detail: str
    """This says what was found or, if the backend is not available, what to install."""
    held: dict[str, bool] = field(default_factory=dict, name="checks")
    """It says whether each part of the self-check passed, by its key in `CHECKS`."""
    runtimes: dict[Language, str] = {}
    """It holds the version of each language that the backend can run."""

    @property
    def checks(self) -> dict[str, bool]:
        """Returns the results of the self-check by their translated titles."""
        return {tr(CHECKS[key]): passed for key, passed in self.held.items()}


class ReusableSandbox(Sandbox, Protocol):
    def reset(self) -> bool:
        """Ends its processes and removes its files. Returns `True` only if it is then as good as new."""
        ...


class Backend(Protocol):
    """Creates sandboxes of one type, such as bubblewrap or E2B."""

    @property
    def name(self) -> str: ...

    def health(self) -> Health:
        """Reports on the backend, starting each runtime once for its version. It never raises or uses the network."""
        ...

    def runs(self, language: Language) -> bool:
        """Says whether the language can be run. It is quicker than `health`, since it starts no other runtime."""
        ...

    def create(self, cancel: CancelToken, mounts: Mounts = NO_MOUNTS) -> ReusableSandbox:
        """Starts a sandbox. Raises `SandboxError` if it cannot lend the mounts read-only."""
        ...
