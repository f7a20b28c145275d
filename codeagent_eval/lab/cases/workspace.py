"""Gives access to a trial's files and processes.

All work is done inside the sandbox, so a link cannot lead the app outside.
"""

import base64
import json
import os
import posixpath
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import Raw, Struct, structs

from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.cases.case import CaseFile, expanded
from codeagent_eval.lab.cases.loan import Loan
from codeagent_eval.lab.sandbox.interface import Execution, Language, Program, Sandbox, SandboxError, SandboxLimits

T = TypeVar("T")
CONFINED = SandboxLimits(seconds=30, memory_mb=1024, output_bytes=32 * 2**20, disk_mb=256, processes=128)
FOR_A_PROJECT = SandboxLimits(seconds=120, memory_mb=4096, output_bytes=32 * 2**20, disk_mb=2048, processes=512)
"""These limits are for a copy of a repository, whose compilers and test runners need more."""
UNBOUNDED = SandboxLimits(seconds=30, memory_mb=2**20, output_bytes=64 * 2**20, disk_mb=2**20, processes=4096)
"""These limits are for the user's own agent, which may use what it needs."""
# Without these, each package manager would spend a minute on retries.
_OFFLINE = {"npm_config_offline": "true", "PIP_NO_INDEX": "1", "CARGO_NET_OFFLINE": "true", "GOPROXY": "off"}
_OFFLINE |= {"UV_OFFLINE": "1"}
_BYTES_AT_ONCE = 16 * 2**20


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


class RawFile(NamedTuple):
    path: str
    data: bytes
    """For a symbolic link, this is its target."""
    is_executable: bool = False
    is_link: bool = False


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
        self,
        sandbox: Sandbox,
        cancel: CancelToken,
        *,
        is_confined: bool = True,
        limits: SandboxLimits = CONFINED,
        loan: Loan | None = None,
    ) -> None:
        self.cancel = cancel
        self._sandbox = sandbox
        self._limits = limits
        self._loan = loan or Loan()
        self._lent_search_path: dict[str, str] = {}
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

    def replace_all(self, files: Sequence[RawFile]) -> None:
        """Writes the files in place of whatever has their names, without following a link that is there."""
        batch: list[object] = []
        size = 0
        for position, file in enumerate(files, 1):
            batch.append([file.path, base64.b64encode(file.data).decode(), file.is_executable, file.is_link])
            size += len(file.data) + len(file.path)
            if size >= _BYTES_AT_ONCE or position == len(files):
                self._files(object, file.path, "replace_all", batch)
                batch, size = [], 0

    def take_loan(self) -> None:
        """Makes the borrowed dependencies and programs appear where tools look for them."""
        loan = self._loan
        if not loan.read_only:
            return
        links = expanded(loan.links, self.root)
        files = [RawFile(file.path, expanded(file.content, self.root).encode(), file.executable) for file in loan.files]
        self.replace_all(files + [RawFile(path, os.fsencode(target), is_link=True) for path, target in links.items()])
        programs = self._files(str, "", "link_in_home", loan.home_links)
        search_path = [*expanded(loan.search_path, self.root), programs, self._environment["PATH"]]
        self._environment |= loan.environment
        self._lent_search_path = {"PATH": ":".join(search_path)}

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

    def snapshot(self, with_text: Sequence[str] | None = None) -> dict[str, FileSnapshot]:
        """Returns the state of every file. With `with_text`, only those files come with their text."""
        return self._files(dict[str, FileSnapshot], ".", "snapshot", with_text)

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
            environment={**self._environment, **environment, **self._lent_search_path},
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
