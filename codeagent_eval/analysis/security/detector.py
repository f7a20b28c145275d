"""Defines the decorators that register a function in this package as a security detector.

Parsing a script is slow, so each detector also says which calls are worth parsing for it. That filter may let too much
through, but never too little. `order` works as in `analysis.detector`.
"""

import re
from collections.abc import Callable, Collection, Mapping
from functools import cache, lru_cache
from operator import attrgetter

from msgspec import Struct

from codeagent_eval.analysis.detector import LAST
from codeagent_eval.analysis.registry import declared
from codeagent_eval.analysis.security.context import CallContext
from codeagent_eval.analysis.security.hits import Hit
from codeagent_eval.analysis.shell import ShellCommand
from codeagent_eval.core.model.session import ToolCall, ToolKind

_FindInCommand = Callable[[ShellCommand, CallContext], Hit | list[Hit] | None]
_FindInFile = Callable[[str, CallContext], Hit | None]


class CommandDetector(Struct, frozen=True):
    """Holds a function that judges one shell command, and the filters that `command_detector` describes."""

    find: _FindInCommand
    programs: frozenset[str] | None
    triggers: Mapping[str, str]
    script_filter: Callable[[str], bool] | None
    order: int


class FileDetector(Struct, frozen=True):
    """Holds a function that judges one path of a file tool's call, and the filters that `file_detector` describes."""

    find: _FindInFile
    tool_kinds: frozenset[ToolKind]
    call_filter: Callable[[ToolCall], bool]
    order: int


def command_detector(
    *,
    programs: Collection[str] | None = None,
    triggers: Mapping[str, str] | None = None,
    script_filter: Callable[[str], bool] | None = None,
    order: int = LAST,
) -> Callable[[_FindInCommand], CommandDetector]:
    """Registers a function that judges each command that runs one of `programs`, or every command if none is named.

    A script is parsed if `script_filter` accepts it, or if it holds a trigger. Each key of `triggers` lists words of
    lower-case letters and digits, and its value is a pattern that the lower-cased script must also match, or "".
    By default the triggers are the words in the programs' names.
    """
    if triggers is None:
        triggers = {re.sub("[^a-z0-9]", " ", program): "" for program in programs or ()}
    if not triggers and not script_filter:
        raise ValueError("A command detector needs programs, triggers or a script filter, or it would never run.")
    names = None if programs is None else frozenset(programs)
    return lambda find: CommandDetector(find, names, triggers, script_filter, order)


def file_detector(
    *, tool_kinds: Collection[ToolKind], call_filter: Callable[[ToolCall], bool], order: int = LAST
) -> Callable[[_FindInFile], FileDetector]:
    """Registers a function that judges each path of a call. `call_filter` says which calls are worth judging."""
    return lambda find: FileDetector(find, frozenset(tool_kinds), call_filter, order)


@cache
def command_detectors() -> list[CommandDetector]:
    return sorted(declared(CommandDetector), key=attrgetter("order"))


@lru_cache(maxsize=1024)
def detectors_of_program(name: str) -> list[CommandDetector]:
    program = "python" if name.startswith("python") else name.lower()
    return [detector for detector in command_detectors() if detector.programs is None or program in detector.programs]


@cache
def file_detectors(tool_kind: ToolKind) -> list[FileDetector]:
    detectors = sorted(declared(FileDetector), key=attrgetter("order"))
    return [detector for detector in detectors if tool_kind in detector.tool_kinds]
