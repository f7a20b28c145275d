"""Finds the Python and the node that programs run on, and the folders that those need."""

import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from codeagent_eval.core.base.paths import absolute
from codeagent_eval.core.base.programs import executables, find_program, is_missing_developer_tool

SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_WHERE_IS_PYTHON = """import sys
if sys.version_info >= (3, 8): print(getattr(sys, "_base_executable", sys.executable)); print(sys.base_prefix)"""


@dataclass(frozen=True)
class Runtime:
    executable: Path
    needs: Path
    """This is the folder of its installation or, where programs must not see that, only the executable."""


@dataclass(frozen=True)
class Runtimes:
    python: Runtime | None
    node: Runtime | None

    @classmethod
    def find(cls) -> "Runtimes":
        return cls(_python(), _node())

    @property
    def needs(self) -> list[Path]:
        return [runtime.needs for runtime in (self.python, self.node) if runtime]

    def search_path(self, system: Sequence[str]) -> str:
        folders = [str(runtime.executable.parent) for runtime in (self.python, self.node) if runtime]
        return ":".join(dict.fromkeys([*folders, *system]))


def homes() -> set[Path]:
    """Returns `HOME`, and the account's own home folder if that differs."""
    found = {absolute("~")}
    if sys.platform != "win32":
        import pwd

        with suppress(KeyError):
            found.add(absolute(pwd.getpwuid(os.getuid()).pw_dir))
    return found


def output_of(*command: str, folder: str | None = None) -> str:
    """Returns what a system program prints, or an empty string if it fails."""
    # A frozen app points the loader at its own libraries.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("LD_", "NODE_"))}
    try:
        options = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": folder}
        return os.fsdecode(subprocess.check_output(command, env=environment, timeout=20, **options))  # type: ignore[call-overload]
    except (OSError, subprocess.SubprocessError):
        return ""


def is_personal(prefix: Path) -> bool:
    """Tells whether a folder holds the user's own files, and so must not be shown to a sandbox."""
    return any(home.is_relative_to(prefix) or prefix == home / ".local" for home in homes())


def _python() -> Runtime | None:
    """Returns the app's own Python, outside its virtual environment. A frozen app has none, and takes the system's."""
    if not getattr(sys, "frozen", False) and not is_personal(absolute(sys.base_prefix)):
        return Runtime(absolute(getattr(sys, "_base_executable", sys.executable)), absolute(sys.base_prefix))
    for command in executables("python3", map(Path, [*os.get_exec_path(), *SYSTEM_PATH])):
        if is_missing_developer_tool(command):
            continue
        found = [absolute(line) for line in output_of(str(command), "-IS", "-c", _WHERE_IS_PYTHON).splitlines()]
        if len(found) == 2 and not is_personal(found[1]):
            return Runtime(*found)
    return None


def _node() -> Runtime | None:
    command = find_program("node")
    executable = _behind_shim(str(command)) if command else None
    if executable is None:
        return None
    prefix = executable.parent.parent
    installed = (prefix / "include" / "node").is_dir() and not is_personal(prefix)
    return Runtime(executable, prefix if installed else executable)


@cache
def _behind_shim(command: str) -> Path | None:
    """Returns the real node. A version manager puts a script, or a link to itself, where node would be."""
    with suppress(OSError), absolute(command).open("rb") as file:
        if absolute(command).name.startswith("node") and file.read(2) != b"#!":
            return absolute(command)
    real = output_of(command, "-p", "process.execPath").strip()
    return absolute(real) if real else None
