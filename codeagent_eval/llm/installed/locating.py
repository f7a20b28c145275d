"""Finds an agent's program, also where the app was started from an icon and has only the system's PATH."""

import os
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from codeagent_eval.core.base.programs import executables, usual_folders
from codeagent_eval.llm.agent_programs import Program

# npm, pnpm and Yarn end a shim with the quoted path of its target, from the shim's folder, and then `%*`.
_SHIM_TARGET = re.compile(r'"%(?:~dp0|dp0%)\\?([^"%]+)"\s+%\*')


class Launcher(NamedTuple):
    """Says how to start a program with no shell."""

    arguments: list[str]
    folders: list[str]
    """They are added to the program's PATH, since a script from npm looks for `node` there."""


def locate(program: Program) -> Launcher | None:
    """Returns how to start the program, or `None` if it is not installed. Nothing is run."""
    for path in _executables(program.command):
        arguments = _shim_arguments(path) if path.suffix == ".cmd" else [str(path)]
        if arguments:
            node = next(_executables("node"), path)
            return Launcher(arguments, [str(path.parent), str(node.parent)])
    return None


def _executables(command: str) -> Iterator[Path]:
    return executables(command, chain(map(Path, os.get_exec_path()), usual_folders()))


def _shim_arguments(shim: Path) -> list[str] | None:
    """Returns the command that a `.cmd` shim stands for. Running the shim would let cmd.exe interpret our arguments."""
    try:
        found = _SHIM_TARGET.search(shim.read_text(encoding="utf-8", errors="replace"))
    except OSError:
        return None
    if not found or not (target := shim.parent / found[1].replace("\\", "/")).is_file():
        return None
    if target.suffix == ".exe":
        return [str(target)]
    nodes = (path for path in (shim.parent / "node.exe", *_executables("node")) if path.suffix == ".exe")
    node = next(filter(Path.is_file, nodes), None)
    return [str(node), str(target)] if node and target.suffix in (".js", ".cjs", ".mjs") else None
