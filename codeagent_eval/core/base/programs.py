"""Finds other programs, but never in the working folder, which may be a stranger's repository.

On Windows, both `shutil.which` and starting a program by its bare name look there first.
"""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

IS_WINDOWS = sys.platform == "win32"
SYSTEM_FOLDERS = ("/opt/homebrew/bin", "/usr/local/bin", "/home/linuxbrew/.linuxbrew/bin", "/usr/bin", "/snap/bin")
_XCODE_SELECT = "/usr/bin/xcode-select"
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


def find_program(name: str) -> Path | None:
    """Returns the first program of this name on the `PATH` that starts without a shell."""
    found = executables(name, map(Path, os.get_exec_path()))
    return next((path for path in found if path.suffix != ".cmd"), None)


def executables(name: str, folders: Iterable[Path]) -> Iterator[Path]:
    names = [f"{name}.exe", f"{name}.cmd"] if IS_WINDOWS else [name]
    for folder in folders:
        for path in (folder / each for each in names):
            if path.is_absolute() and os.access(path, os.X_OK) and path.is_file():
                yield path


def usual_folders() -> Iterator[Path]:
    """Yields the folders where installers put programs. An app that starts from an icon lacks them on its `PATH`."""
    home = Path.home()
    yield from (home / folder for folder in _HOME_FOLDERS)
    for pattern in _NODE_VERSION_FOLDERS:
        yield from sorted(home.glob(pattern), key=_numbers_in, reverse=True)
    yield from map(Path, SYSTEM_FOLDERS)


def _numbers_in(path: Path) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]+", str(path))]


def command_line(words: Iterable[str]) -> str:
    """Returns a command for the user to type, quoted for this system's shells."""
    import shlex
    import subprocess

    return subprocess.list2cmdline(words) if IS_WINDOWS else shlex.join(words)


def windows_program(*parts: str) -> str:
    """Returns the full path of a program that is part of Windows."""
    return str(Path(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", *parts))


@cache
def developer_folder() -> Path | None:
    """Returns the folder of Xcode or its command line tools, if this is a Mac that has either."""
    import subprocess  # Most commands start no program.

    try:
        answer = subprocess.run([_XCODE_SELECT, "--print-path"], capture_output=True, timeout=20, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    folder = Path(os.fsdecode(answer.stdout).strip())
    return folder.resolve() if folder.is_absolute() and folder.is_dir() else None


def is_missing_developer_tool(program: Path) -> bool:
    """Tells whether git or python3 is only Apple's stub, which opens a dialog that offers to install the real one."""
    return sys.platform == "darwin" and program.parent == Path("/usr/bin") and developer_folder() is None
