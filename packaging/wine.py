"""Runs the tests on Windows' own Python, under Wine. dev.py starts this with the Python of .venv."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import PurePath, PureWindowsPath

from packaging.requirements import Requirement

from outside_tools import from_conda_forge
from provision import LOCK, ROOT, call, pip_install

CACHE = ROOT / ".wine_cache"
WINDOWS_PYTHON = CACHE / "python"
SITE = WINDOWS_PYTHON / "Lib" / "site-packages"
LINKER = "x86_64-w64-mingw32-ld"
PYTHON_VERSION = "3.11.16"
MARKER_VALUES = {
    "os_name": "nt",
    "sys_platform": "win32",
    "platform_system": "Windows",
    "platform_machine": "AMD64",
    "python_version": "3.11",
    "python_full_version": PYTHON_VERSION,
}
# Qt needs Windows' icuuc.dll, which Wine lacks. The tests that need Qt are left out where it is not installed.
LEFT_OUT = {"pyside6-essentials", "shiboken6", "pyqtgraph", "pytest-qt"}
WINE_ENVIRONMENT = {
    "WINEPREFIX": str(CACHE / "prefix"),
    "WINEDEBUG": "-all",
    # Microsoft's C runtime comes with this Python, and numpy needs more of it than Wine's has. The others are turned
    # off, or Wine would offer to download .NET and a browser, write to the user's menus, and wait in a debugger.
    "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
    "PYTHONDONTWRITEBYTECODE": "1",  # pytest's cached tests would hold Windows' paths, for this system's runs too
    "LC_ALL": "C.UTF-8",
}


def main() -> int:
    if missing := [name for name in ("wine", LINKER, "micromamba") if not shutil.which(name)]:
        sys.exit(f"--wine needs these on the PATH: {', '.join(missing)}")
    install()
    (SITE / "codeagent_eval.pth").write_text(f"{PureWindowsPath('Z:', ROOT)}\n")
    run_windows_python("-m", "compileall", "-q", "codeagent_eval")
    return run_windows_python("-m", "pytest", *sys.argv[1:])


def install() -> None:
    stamp = CACHE / "set-up-for"
    wanted = hashlib.sha256(LOCK.read_bytes() + PYTHON_VERSION.encode()).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing Windows' Python and the pinned dependencies into {CACHE.name}, once.", file=sys.stderr)
    shutil.rmtree(WINDOWS_PYTHON, ignore_errors=True)
    from_conda_forge(WINDOWS_PYTHON, f"python={PYTHON_VERSION}", "--platform=win-64", "--no-pyc")
    requirements = CACHE / "requirements.txt"
    requirements.write_text(requirements_for_windows(LOCK.read_text()))
    wheels = ["--platform=win_amd64", f"--python-version={PYTHON_VERSION}", "--only-binary=:all:"]
    pip_install(*wheels, "--require-hashes", "--upgrade", "--target", SITE, "-r", requirements)
    add_random_number_library()
    # Debian's Wine would otherwise pose as Windows 7, on which this Python is not supported.
    subprocess.run(["wine", "winecfg", "-v", "win10"], env=os.environ | WINE_ENVIRONMENT, check=True)
    run_windows_python("-m", "ensurepip")  # The tests make their stand-in programs with its launcher.
    run_windows_python("-m", "compileall", "-qq", "-x", "site-packages", PureWindowsPath("Z:", SITE.parent))
    stamp.write_text(wanted)


def add_random_number_library() -> None:
    """Makes a DLL that Wine 8 lacks and every extension in Rust loads. Its one function forwards to an equal one."""
    exports = CACHE / "bcryptprimitives.def"
    exports.write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
    call(LINKER, "--shared", "--entry=0", "-o", WINDOWS_PYTHON / "bcryptprimitives.dll", exports)


def requirements_for_windows(lock: str) -> str:
    """Returns the lines of the lock that apply to Windows. pip would test their markers against this system."""
    lines = []
    for line in re.sub(r"\\\n\s*", "", lock).splitlines():
        text, option, hashes = line.partition("--hash")
        requirement = Requirement(text)
        applies = requirement.marker is None or requirement.marker.evaluate(MARKER_VALUES)
        if applies and requirement.name not in LEFT_OUT:
            lines.append(f"{requirement.name}{requirement.specifier} {option}{hashes}\n")
    return "".join(lines)


def run_windows_python(*arguments: str | PureWindowsPath) -> int:
    """Relays the output through a pipe, since this Python stops with "Invalid handle" if it is given a file."""
    libraries = PureWindowsPath("Z:", WINDOWS_PYTHON, "Library", "bin")
    environment = os.environ | WINE_ENVIRONMENT | {"WINEPATH": str(libraries)}
    command: list[str | PurePath] = ["wine", WINDOWS_PYTHON / "python.exe", *arguments]
    with subprocess.Popen(
        command, cwd=ROOT, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        assert process.stdout
        while output := os.read(process.stdout.fileno(), 65536):
            os.write(sys.stdout.fileno(), output)
    return process.returncode


if __name__ == "__main__":
    sys.exit(main())
