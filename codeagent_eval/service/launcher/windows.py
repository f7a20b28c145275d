"""Creates a shortcut in the Start menu, and one in its Startup folder."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from codeagent_eval.core.base.desktop import APP_NAME
from codeagent_eval.core.base.programs import windows_program

# The values travel in the environment, so that no path is read as PowerShell.
_MAKE_SHORTCUT = (
    "$s = (New-Object -ComObject WScript.Shell).CreateShortcut($env:LINK_PATH); "
    "$s.TargetPath = $env:LINK_TARGET; $s.Arguments = [string]$env:LINK_ARGUMENTS; $s.Save()"
)


def menu_entry() -> Path:
    roaming = Path(os.environ.get("APPDATA") or Path.home() / "AppData" / "Roaming")
    return roaming / "Microsoft" / "Windows" / "Start Menu" / "Programs" / f"{APP_NAME}.lnk"


def add_to_menu(command: Sequence[str]) -> None:
    _make_shortcut(menu_entry(), command)


def remove_from_menu() -> None:
    menu_entry().unlink(missing_ok=True)


def starts_at_login() -> bool:
    return _login_entry().exists()


def add_to_login(command: Sequence[str]) -> None:
    _make_shortcut(_login_entry(), command)


def remove_from_login() -> None:
    _login_entry().unlink(missing_ok=True)


def _login_entry() -> Path:
    return menu_entry().parent / "Startup" / menu_entry().name


def _make_shortcut(path: Path, command: Sequence[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    values = {"LINK_PATH": str(path), "LINK_TARGET": command[0], "LINK_ARGUMENTS": subprocess.list2cmdline(command[1:])}
    powershell = windows_program("WindowsPowerShell", "v1.0", "powershell.exe")
    result = subprocess.run(
        [powershell, "-NoProfile", "-NonInteractive", "-Command", _MAKE_SHORTCUT],
        env=os.environ | values,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    if result.returncode:
        raise OSError(0, result.stderr.strip().partition("\n")[0], str(path))
