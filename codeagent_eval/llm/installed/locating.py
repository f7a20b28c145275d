"""Finds an agent's program, also where the app was started from an icon and has only the system's PATH."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from codeagent_eval.llm.agent_programs import Program

IS_WINDOWS = sys.platform == "win32"
SYSTEM_FOLDERS = ("/opt/homebrew/bin", "/usr/local/bin", "/home/linuxbrew/.linuxbrew/bin", "/usr/bin", "/snap/bin")
_HOME_FOLDERS = (
    ".local/bin",
    ".claude/local",
    ".npm-global/bin",
    ".bun/bin",
    ".volta/bin",
    ".yarn/bin",
    ".nix-profile/bin",
    ".asdf/shims",
    ".local/share/mise/shims",
    ".local/share/pnpm",
    "Library/pnpm",
    "scoop/shims",
    "AppData/Roaming/npm",
    "AppData/Local/pnpm",
    "AppData/Local/Microsoft/WinGet/Links",
)
_NODE_VERSION_FOLDERS = (
    ".nvm/versions/node/*/bin",
    ".local/share/fnm/node-versions/*/installation/bin",
    "Library/Application Support/fnm/node-versions/*/installation/bin",
)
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
    # `shutil.which` would also look in the working folder on Windows, and that may be a stranger's repository.
    names = [f"{command}.exe", f"{command}.cmd"] if IS_WINDOWS else [command]
    for folder in _folders():
        for path in (folder / name for name in names):
            if path.is_absolute() and os.access(path, os.X_OK) and path.is_file():
                yield path


def _folders() -> Iterator[Path]:
    yield from map(Path, os.get_exec_path())
    home = Path.home()
    yield from (home / folder for folder in _HOME_FOLDERS)
    for pattern in _NODE_VERSION_FOLDERS:
        yield from sorted(home.glob(pattern), key=_numbers_in, reverse=True)
    yield from map(Path, SYSTEM_FOLDERS)


def _numbers_in(path: Path) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]+", str(path))]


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
