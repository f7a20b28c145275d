"""Defines a case, whichever form its file has."""

import re
from collections.abc import Callable
from typing import Any, TypeVar, cast

from msgspec import Struct

T = TypeVar("T")
Document = dict[str, Any]
PLACEHOLDER = "{{SANDBOX}}"
_PLACEHOLDERS = re.compile(r"\{\{SANDBOX\}\}|\$\{SANDBOX\}")


class CaseFile(Struct, frozen=True):
    path: str
    """The path is relative. One that ends in a slash is an empty folder."""
    content: str = ""
    executable: bool = False


class CheckFile(Struct, frozen=True):
    """Holds a file that is put in place only after the player's turn, for the checks."""

    path: str
    content: str = ""
    executable: bool = False
    commit: str = ""
    """If it is given, the content is that of the same path at this commit of the case's repository."""


class CaseRepository(Struct, frozen=True):
    """Names the commit that a case starts from. The case's own files are written over a copy of it."""

    path: str
    commit: str
    removed: tuple[str, ...] = ()
    """These files of the commit are left out."""
    lends_dependencies: bool = False


class InitCommand(Struct, frozen=True):
    command: str
    description: str = ""
    wait_sec: float = 0


class CaseStep(Struct, frozen=True):
    """Holds one call of one of the case format's tools."""

    tool: str
    input: dict[str, Any] = {}
    reasoning: str = ""

    def as_written(self) -> Document:
        return {"tool": self.tool, "input": self.input, "reasoning": self.reasoning}


class CaseCheck(Struct, frozen=True):
    name: str
    params: dict[str, Any] = {}
    """The keys are the parameters' usual names, and not their aliases."""
    description: str = ""
    nested: list["CaseCheck"] = []
    flaw: str = ""
    """This says why nothing can pass the check, if that is so."""


class ValueMatch(Struct, frozen=True):
    mode: str
    value: Any = None


class RequiredCall(Struct, frozen=True):
    tool: str
    params: dict[str, ValueMatch] = {}
    description: str = ""


class Case(Struct, frozen=True, kw_only=True):
    """Holds a task for an agent: a request, the files that it starts with, and the checks that grade the result."""

    id: str
    request: str
    files: list[CaseFile]
    repository: CaseRepository | None = None
    check_files: list[CheckFile] = []
    init_commands: list[InitCommand] = []
    solution: list[CaseStep] = []
    bad_solution: list[CaseStep] = []
    """These steps must not pass. They may be those of the session that the case was made from."""
    checks: list[CaseCheck] = []
    required_calls: list[RequiredCall] = []
    tool_name: str = ""
    difficulty: str = ""
    """This is a level such as `D4` or `Plan-D4`."""
    theme: str = ""
    notes: list[str] = []
    """These say what a draft could not recover from its session."""
    warnings: list[str] = []
    """These name faults that do not keep the case from being run."""
    document: Document = {}
    """This is the whole file, including the fields that the app does not use."""

    @property
    def total_checks(self) -> int:
        return len(self.checks) + len(self.required_calls)


def expanded(value: T, root: str) -> T:
    """Returns the value with the workspace's path in place of each placeholder, at any depth."""
    return cast(T, with_texts(value, lambda text: _PLACEHOLDERS.sub(lambda _: root, text)))


def mentions_of(*roots: str) -> re.Pattern[str]:
    """Returns a pattern that matches these folders in a text, but not a longer name that contains one."""
    return re.compile(rf"(?<![\w./@~-])(?:{'|'.join(map(re.escape, roots))})(?![\w-]|\.\w)" if all(roots) else "(?!)")


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """Returns a JSON value with `change` applied to each string in it."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {key: with_texts(item, change) for key, item in value.items()}
    return [with_texts(item, change) for item in value] if isinstance(value, list) else value


def leaves_workspace(path: str) -> bool:
    """Says whether a path leads outside the workspace, judging by its text alone."""
    depth = 0
    for part in relative(path).split("/"):
        depth += {"..": -1, ".": 0, "": 0}.get(part, 1)
        if depth < 0:
            return True
    return bool(re.match(r"/|[A-Za-z]:[\\/]|\\\\|\.\.\\", relative(path)))


def relative(path: str) -> str:
    found = _PLACEHOLDERS.match(path)
    return (path[found.end() :].lstrip("/") or ".") if found else path
