r"""Finds the home folders of WSL's distributions from Windows, and translates their paths.

Touching `\\wsl$\NAME` starts a stopped distribution and waits for it, so ask `running` before you do.
"""

import os
import posixpath
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from codeagent_eval.core.base.programs import windows_program

# Every version has this name. Where the newer `wsl.localhost` is unknown, Windows looks for it on the network.
SHARE = r"\\wsl$"
_REGISTRY_KEY = r"Software\Microsoft\Windows\CurrentVersion\Lxss"
_CONTAINER_ENGINES = ("docker-desktop", "rancher-desktop", "podman-")
_TIMEOUT_SECONDS = 3
_SHARE_NAMES = r"(?i)\\\\(?:\?\\UNC\\)?wsl(?:\$|\.localhost)(?=\\)"
_AFTER_THE_SHARE = r"\\(\w[\w.-]*)\\(?:home\\(\w[\w.-]*)\\|(root)\\)?"


class Account(NamedTuple):
    """Says where in WSL a log was written. `user` is empty if the log is not in a home folder."""

    distribution: str
    user: str


def distributions() -> list[str]:
    """Returns the names of the user's distributions. It reads only the registry, so it is quick and starts nothing."""
    names: list[str] = []
    if sys.platform == "win32":
        import winreg

        with suppress(OSError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, _REGISTRY_KEY) as key:
            for index in range(winreg.QueryInfoKey(key)[0]):
                with suppress(OSError), winreg.OpenKey(key, winreg.EnumKey(key, index)) as distribution:
                    names.append(str(winreg.QueryValueEx(distribution, "DistributionName")[0]))
    return sorted(name for name in names if not name.lower().startswith(_CONTAINER_ENGINES))


def root_of(distribution: str) -> str:
    return f"{SHARE}{os.sep}{distribution}"


def running() -> set[str]:
    """Returns the running distributions in lower case, which the registry does not tell. If WSL hangs, none are."""
    import subprocess

    try:
        listed = subprocess.run(
            [windows_program("wsl.exe"), "--list", "--running", "--quiet"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
            check=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return set()
    # It writes UTF-16, unless `WSL_UTF8` is set.
    text = listed.decode("utf-16-le" if b"\0" in listed else "utf-8", errors="replace")
    return {line.strip("\ufeff ").lower() for line in text.splitlines()}


def stopped_check() -> Callable[[str], bool]:
    """Returns a test of whether a log lies in a stopped distribution. It asks WSL once, and only about such a log."""
    running_now = cache(running)
    return lambda log: (account := account_of(log)) is not None and account.distribution.lower() not in running_now()


def homes(root: str) -> list[Path]:
    """Returns the home folders of a running distribution. Those of other users may be unreadable."""
    users = []
    with suppress(OSError):
        users = sorted(Path(root, "home").iterdir())
    return [*users, Path(root, "root")]


def account_of(log: str) -> Account | None:
    """Returns where in WSL a log lies, or `None` if it does not."""
    if not log.startswith(("\\\\", SHARE)):
        return None
    share = re.match(f"{_SHARE_NAMES}|{re.escape(SHARE)}", log)
    found = share and re.match(_AFTER_THE_SHARE, log[share.end() :].replace("/", "\\"))
    return Account(found[1], found[2] or found[3] or "") if found else None


def windows_path(distribution: str, linux_path: str) -> str:
    """Returns the path by which Windows reaches an absolute path of a distribution."""
    path = posixpath.normpath("/" + linux_path.replace("\\", "/").lstrip("/"))
    if drive := re.match(r"/mnt/([a-z])(?:/|$)", path):
        return f"{drive[1].upper()}:\\" + path[drive.end() :].replace("/", "\\")
    return root_of(distribution) + path.replace("/", os.sep)
