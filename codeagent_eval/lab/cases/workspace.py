"""Gives access to a trial's files and processes.

All work is done inside the sandbox, so a link cannot lead the app outside.
"""

import json
import os
import posixpath
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct, structs

from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.cases.case import CaseFile
from codeagent_eval.lab.sandbox.interface import Execution, Language, Program, Sandbox, SandboxError, SandboxLimits

T = TypeVar("T")
CONFINED = SandboxLimits(seconds=30, memory_mb=1024, output_bytes=32 * 2**20, disk_mb=256, processes=128)
UNBOUNDED = SandboxLimits(seconds=30, memory_mb=2**20, output_bytes=64 * 2**20, disk_mb=2**20, processes=4096)
"""These limits are for the user's own agent, which may use what it needs."""
# Without these, each package manager would spend a minute on retries.
_OFFLINE = {"npm_config_offline": "true", "PIP_NO_INDEX": "1", "CARGO_NET_OFFLINE": "true", "GOPROXY": "off"}


class ToolError(Exception):
    """Says why a tool or a check could not do its work. The trial goes on."""


class MissingFileError(ToolError):
    pass


class PathInfo(Struct, frozen=True):
    exists: bool
    is_folder: bool = False
    is_executable: bool = False


class GrepMatch(Struct, frozen=True, array_like=True):
    path: str
    line: int
    text: str


class Process(Struct, frozen=True):
    pid: int
    group: int
    command: str


class FileSnapshot(Struct, frozen=True):
    digest: str
    text: str | None
    """It is `None` if the file is large, or not text."""
    is_executable: bool


class _Answer(Struct):
    value: Raw = Raw(b"null")
    error: str = ""
    is_missing: bool = False
    is_outside: bool = False


class Workspace:
    """Is the folder in a sandbox in which a trial works.

    Its methods raise `ToolError`, or `SandboxError` if the sandbox itself fails.
    """

    def __init__(
        self, sandbox: Sandbox, cancel: CancelToken, *, is_confined: bool = True, limits: SandboxLimits = CONFINED
    ) -> None:
        self.cancel = cancel
        self._sandbox = sandbox
        self._limits = limits
        self._environment: dict[str, str] = {}
        try:
            found = self._files(dict[str, str], "", "begin")
        except ToolError as error:
            raise SandboxError(tr("The sandbox failed: {cause}", cause=error)) from None
        self.root = found["root"]
        self.temporary = found["temporary"]
        search_path = [None if is_confined else os.environ.get("PATH"), found["search_path"]]
        self._environment = {
            "PATH": ":".join(filter(None, search_path)),
            "GIT_CEILING_DIRECTORIES": posixpath.dirname(self.root),
        } | (_OFFLINE if is_confined else {})

    def look(self, path: str) -> PathInfo:
        return self._files(PathInfo, path, "look", path)

    def read(self, path: str) -> str:
        return self._files(str, path, "read", path)

    def write(self, path: str, text: str) -> None:
        self._files(object, path, "write", path, text)

    def write_all(self, files: Sequence[CaseFile]) -> None:
        self._files(object, "environment", "write_all", list(map(structs.astuple, files)))

    def edit(self, path: str, old: str, new: str) -> int:
        """Replaces a text in a file, and returns how many occurrences there were."""
        return self._files(int, path, "edit", path, old, new)

    def remove(self, path: str) -> None:
        self._files(object, path, "remove", path)

    def resolve(self, path: str) -> str:
        """Returns the path relative to the root, with its links resolved."""
        return self._files(str, path, "resolve", path)

    def listing(self, path: str) -> list[str]:
        """Returns every path under this one, relative to the root. A folder ends in a slash."""
        return self._files(list[str], path, "listing", path)

    def search(self, pattern: str, flags: int, paths: Sequence[str], *, by_line: bool) -> list[GrepMatch]:
        """Searches files for a Python regular expression."""
        return self._files(list[GrepMatch], pattern, "search", pattern, int(flags), paths, by_line)

    def snapshot(self) -> dict[str, FileSnapshot]:
        return self._files(dict[str, FileSnapshot], ".", "snapshot")

    def processes(self) -> list[Process]:
        return self._ask("processes", list[Process], "", ["running"])

    def start(self, command: str, log: str) -> int:
        """Starts a command in the background, and returns the `group` of its processes."""
        return self._ask("processes", int, command, ["start", command, log])

    def end(self, pids: Sequence[int]) -> bool:
        return self._ask("processes", bool, "", ["end", pids])

    def run(self, command: str, seconds: float, stdin: str = "", environment: Mapping[str, str] = {}) -> Execution:
        """Runs a shell command. What it starts in the background lives until the trial ends."""
        program = Program(
            language=Language.SHELL,
            source=command,
            stdin=stdin,
            environment={**self._environment, **environment},
            limits=structs.replace(self._limits, seconds=seconds),
            keeps_children=True,
        )
        return self._sandbox.execute(program, self.cancel)

    def shortened(self, path: str) -> str:
        """Returns the path relative to the root, without looking at the disk."""
        plain = posixpath.normpath(path) if path else path
        return "." if plain == self.root else plain.removeprefix(f"{self.root}/")

    def _files(self, shape: type[T], subject: str, *request: object) -> T:
        return self._ask("files", shape, subject, request)

    def _ask(self, helper: str, shape: type[T], subject: str, request: Sequence[Any]) -> T:
        program = Program(
            language=Language.PYTHON,
            source=_source(helper),
            stdin=json.dumps(request, ensure_ascii=False),
            environment=self._environment,
            limits=self._limits,
            keeps_children=True,
            is_ours=True,
            is_apart=True,
        )
        ran = self._sandbox.execute(program, self.cancel)
        subject = one_line(subject, 120)
        try:
            answer = msgspec.json.decode(ran.report, type=_Answer)
        except msgspec.DecodeError:
            raise ToolError(f"{subject}: {ran.reason or one_line(ran.stderr[-200:])}") from None
        if answer.is_outside:
            raise outside(subject)
        if answer.is_missing:
            raise MissingFileError(phrase(mark("{path} does not exist."), path=subject))
        if answer.error:
            raise ToolError(f"{subject}: {answer.error}.")
        return msgspec.json.decode(answer.value, type=shape)


def outside(path: str) -> ToolError:
    return ToolError(phrase(mark("{path} leads outside the workspace, and is refused."), path=one_line(path, 120)))


@cache
def _source(helper: str) -> str:
    return resource("workspace", f"{helper}.py").read_text(encoding="utf-8")
