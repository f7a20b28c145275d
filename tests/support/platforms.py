"""Holds the reasons for which a test may be skipped on some system. Every other test must pass on all of them."""

import ctypes
import shlex
import shutil
import sys
import tempfile
import time
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest

IS_WINDOWS = sys.platform == "win32"
HAS_QT = find_spec("PySide6") is not None
APP_DATA = {"win32": "AppData/Roaming", "darwin": "Library/Application Support"}.get(sys.platform, ".config")
"""Desktop apps keep their data in this folder of a home."""
_NO_LINKS = "symbolic links cannot be made here"
_ZONES_ON_WINDOWS = {"UTC": "UTC", "Asia/Kathmandu": "NPT-5:45", "America/New_York": "EST5EDT"}


@cache
def _can_make_links():
    """Windows asks for a privilege, and Wine reports success but makes nothing."""
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, "link")
        try:
            link.symlink_to("target")
        except OSError:
            return False
        return link.is_symlink()


needs_qt = pytest.mark.skipif(not HAS_QT, reason="Qt is not installed")
needs_links = pytest.mark.skipif(not _can_make_links(), reason=_NO_LINKS)
needs_modes = pytest.mark.skipif(IS_WINDOWS, reason="Windows has no permission bits")
needs_posix_files = pytest.mark.skipif(IS_WINDOWS, reason="Windows has no such file names, FIFOs or devices")
needs_posix_processes = pytest.mark.skipif(IS_WINDOWS, reason="Windows has no POSIX signals, limits or terminals")
needs_posix_shell = pytest.mark.skipif(IS_WINDOWS, reason="Windows cannot run a shell script")


def make_link(link, target):
    """Makes a symbolic link, or skips the test. It is for a test of which only some cases need one."""
    if not _can_make_links():
        pytest.skip(_NO_LINKS)
    link.symlink_to(target)


def write_program(path, source):
    """Writes a program that runs this Python source. On Windows it is an .exe, made as pip makes a script's."""
    python = sys._base_executable
    if IS_WINDOWS:
        launcher = files("pip._vendor.distlib").joinpath("t64.exe").read_bytes()
        with ZipFile(archive := BytesIO(), "w") as script:
            script.writestr("__main__.py", source)
        path.with_suffix(".exe").write_bytes(launcher + f'#!"{python}" -ISB\n'.encode() + archive.getvalue())
    else:
        path.write_text(f'#!/bin/sh\nexec {shlex.join([python, "-ISBc", source])} "$@"\n')
        path.chmod(0o755)


def zone_variable(zone):
    """Returns the value of `TZ` for a time zone, or skips the test."""
    if IS_WINDOWS and zone not in _ZONES_ON_WINDOWS:
        pytest.skip("on Windows, TZ knows only the United States' rules for summer time")
    return _ZONES_ON_WINDOWS[zone] if IS_WINDOWS else zone


def reread_time_zone():
    (ctypes.cdll.ucrtbase._tzset if IS_WINDOWS else time.tzset)()


def require_git():
    """Skips the test or fixture that calls it, unless git is installed."""
    if not shutil.which("git"):
        pytest.skip("git is not installed")
