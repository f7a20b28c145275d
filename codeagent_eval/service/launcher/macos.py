"""Writes an application bundle that holds only a script, and a launch agent."""

import errno
import os
import platform
import plistlib
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from codeagent_eval.core.base.desktop import APP_NAME
from codeagent_eval.core.base.paths import APP_ID

_LABEL = f"local.{APP_ID}.launcher"


def menu_entry() -> Path:
    return Path.home() / "Applications" / f"{APP_NAME}.app"


def add_to_menu(command: Sequence[str]) -> None:
    remove_from_menu()
    script = _script()
    script.parent.mkdir(parents=True)
    script.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n', encoding="utf-8")
    script.chmod(0o755)
    info = {
        "CFBundleName": APP_NAME,
        "CFBundleIdentifier": _LABEL,
        "CFBundleExecutable": script.name,
        "CFBundlePackageType": "APPL",
        "LSArchitecturePriority": [platform.machine()],  # Otherwise a script is started under Rosetta.
    }
    (menu_entry() / "Contents" / "Info.plist").write_bytes(plistlib.dumps(info))


def remove_from_menu() -> None:
    if _script().exists():
        shutil.rmtree(menu_entry())
    elif menu_entry().exists():  # This is the real app, from the disk image.
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(menu_entry()))


def starts_at_login() -> bool:
    return _launch_agent().exists()


def add_to_login(command: Sequence[str]) -> None:
    _launch_agent().parent.mkdir(parents=True, exist_ok=True)
    _launch_agent().write_bytes(plistlib.dumps({"Label": _LABEL, "ProgramArguments": list(command), "RunAtLoad": True}))


def remove_from_login() -> None:
    _launch_agent().unlink(missing_ok=True)


def _script() -> Path:
    return menu_entry() / "Contents" / "MacOS" / "launcher"


def _launch_agent() -> Path:
    return Path.home() / "Library" / "LaunchAgents" / f"{_LABEL}.plist"
