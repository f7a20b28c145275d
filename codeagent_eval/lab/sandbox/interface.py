"""What every sandbox offers. The library keeps an `Execution`, so a field can be added, but never renamed."""

from enum import StrEnum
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
    """The sandbox failed, or cannot run this language. It says nothing about the program."""


class Language(StrEnum):
    PYTHON = "python"
    JAVASCRIPT = "javascript"
    SHELL = "shell"


class SandboxLimits(Struct, frozen=True, kw_only=True):
    seconds: float = 30
    memory_mb: int = 256
    output_bytes: int = 2**20
    """For stdout and stderr together."""
    disk_mb: int = 128
    processes: int = 64


class Program(Struct, frozen=True, kw_only=True):
    language: Language
    source: str
    stdin: str = ""
    files: dict[str, str] = {}
    """Written into the workspace first, by relative path."""
    environment: dict[str, str] = {}
    limits: SandboxLimits = SandboxLimits()
    keeps_children: bool = False
    """Whether what it starts in the background may live on, until the sandbox is destroyed or given back."""
    is_ours: bool = False
    """Whether the source is the app's own, so that a sandbox may compile it once, outside the program's limits."""
    library: str = ""
    """Our own Python, which the program imports as `_library`. A sandbox loads it once, and not for each program."""
    is_apart: bool = False
    """Whether our own Python neither appears in the workspace nor imports from it. Its arguments are the pids of
    the sandbox's other processes."""


class Stop(StrEnum):
    """What the sandbox put an end to, or refused."""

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
    backend: str
    sandbox_id: str
    stdout: str = ""
    stderr: str = ""
    report: str = ""
    """What it wrote to descriptor 3, which is for what should not be mixed with its output."""
    exit_code: int | None = None
    """Negative for a signal. `None` if the sandbox ended it."""
    duration_ms: int = 0
    peak_memory_bytes: int | None = None
    files_created: list[str] = []
    stop: Stop | None = None
    why: Words = ""
    """The `stop` in a sentence, with the limit that was met."""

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
    """A workspace in which programs run one after another, each finding the files of the last."""

    @property
    def id(self) -> str: ...

    def execute(self, program: Program, cancel: CancelToken) -> Execution:
        """Whatever the program does is a result. Raises `SandboxError` or `Cancelled`, with nothing left running."""
        ...

    def status(self) -> SandboxState: ...

    def destroy(self) -> None:
        """Ends all its processes and removes its files. Safe to repeat, from any thread."""
        ...


class Health(Struct, frozen=True, kw_only=True, rename="camel"):
    """Of one backend, on this machine."""

    backend: str
    name: str
    available: bool
    confines: bool
    detail: str
    """What was found or, if it is not available, what to install."""
    held: dict[str, bool] = field(default_factory=dict, name="checks")
    """Whether each part of the self-check did, by its key in `CHECKS`."""
    runtimes: dict[Language, str] = {}
    """The version of each language that it can run."""

    @property
    def checks(self) -> dict[str, bool]:
        """`held`, by titles for people."""
        return {tr(CHECKS[key]): each for key, each in self.held.items()}


class ReusableSandbox(Sandbox, Protocol):
    def reset(self) -> bool:
        """Ends its processes and removes its files. `True` only if it is then as good as new."""
        ...


class Backend(Protocol):
    """One way of making sandboxes."""

    @property
    def name(self) -> str: ...

    def health(self) -> Health:
        """Never raises, and never touches the network. It starts each runtime once, to learn its version."""
        ...

    def runs(self, language: Language) -> bool:
        """Quicker than `health`, since it starts no other language's runtime."""
        ...

    def create(self, cancel: CancelToken) -> ReusableSandbox: ...
