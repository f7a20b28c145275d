"""Answers the questions about the desktop that do not need Qt."""

import os
import sys
from pathlib import Path

APP_NAME = "CodeAgent Eval"


def has_display() -> bool:
    variables = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform in ("darwin", "win32") or any(os.environ.get(name) for name in variables)


def own_command() -> list[str]:
    """Returns the command that starts this installation from any folder, whatever the `PATH`."""
    if getattr(sys, "frozen", False):
        windowed = Path(sys.executable).with_name(f"{APP_NAME}.exe")  # Windows also has a console build.
        return [str(windowed) if windowed.exists() else sys.executable]
    without_console = Path(sys.executable).with_name("pythonw.exe")
    # -P: a desktop starts it in the home folder, whose own .py files must not be imported.
    return [str(without_console) if without_console.exists() else sys.executable, "-P", "-m", "codeagent_eval"]
