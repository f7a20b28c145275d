"""A case, whichever form its file has."""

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
    """Relative. One that ends in a slash is an empty folder."""
    content: str = ""
    executable: bool = False


class InitCommand(Struct, frozen=True):
    command: str
    description: str = ""
    wait_sec: float = 0


class CaseStep(Struct, frozen=True):
    """A use of one of the format's tools."""

    tool: str
    input: dict[str, Any] = {}
    reasoning: str = ""

    def as_written(self) -> Document:
        return {"tool": self.tool, "input": self.input, "reasoning": self.reasoning}


class CaseCheck(Struct, frozen=True):
    name: str
    params: dict[str, Any] = {}
    """By their usual names."""
    description: str = ""
    nested: list["CaseCheck"] = []
    flaw: str = ""
    """Why nothing can pass it."""


class ValueMatch(Struct, frozen=True):
    mode: str
    value: Any = None


class RequiredCall(Struct, frozen=True):
    tool: str
    params: dict[str, ValueMatch] = {}
    description: str = ""


class Case(Struct, frozen=True, kw_only=True):
    id: str
    request: str
    files: list[CaseFile]
    init_commands: list[InitCommand] = []
    solution: list[CaseStep] = []
    bad_solution: list[CaseStep] = []
    """Steps that must not pass, such as those of the session that it was made from."""
    checks: list[CaseCheck] = []
    required_calls: list[RequiredCall] = []
    tool_name: str = ""
    difficulty: str = ""
    """Such as `D4` or `Plan-D4`."""
    theme: str = ""
    notes: list[str] = []
    """What a draft could not recover."""
    warnings: list[str] = []
    """What is wrong in it, but does not keep it from being run."""
    document: Document = {}
    """All of the file, with the fields that mean nothing here."""

    @property
    def total_checks(self) -> int:
        return len(self.checks) + len(self.required_calls)


def expanded(value: T, root: str) -> T:
    """With the workspace's path for each placeholder, at any depth."""
    return cast(T, with_texts(value, lambda text: _PLACEHOLDERS.sub(lambda _: root, text)))


def mentions_of(*roots: str) -> re.Pattern[str]:
    """Where a text names one of these folders, and not a longer name that holds its letters."""
    return re.compile(rf"(?<![\w./@~-])(?:{'|'.join(map(re.escape, roots))})(?![\w-]|\.\w)" if all(roots) else "(?!)")


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {key: with_texts(each, change) for key, each in value.items()}
    return [with_texts(each, change) for each in value] if isinstance(value, list) else value


def leaves_workspace(path: str) -> bool:
    """By its spelling alone."""
    depth = 0
    for part in relative(path).split("/"):
        depth += {"..": -1, ".": 0, "": 0}.get(part, 1)
        if depth < 0:
            return True
    return bool(re.match(r"/|[A-Za-z]:[\\/]|\\\\|\.\.\\", relative(path)))


def relative(path: str) -> str:
    found = _PLACEHOLDERS.match(path)
    return (path[found.end() :].lstrip("/") or ".") if found else path
