#!/usr/bin/env python3
"""Sets up everything that it needs, then runs, tests, measures or packs the app. Needs only Python 3.11+."""

import argparse
import os
import shlex
import shutil
import subprocess
import sys

from outside_tools import (
    install_actionlint,
    install_agents,
    install_llama_server,
    install_model,
    install_story_programs,
)
from provision import BIN, LOCK, PYTHON, ROOT, call, set_up

RUN_PACKAGES = (
    "libegl1 libgl1 libxkbcommon0 libdbus-1-3 libfontconfig1 libglib2.0-0 libxkbcommon-x11-0 libx11-xcb1 "
    "libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-image0 libxcb-randr0 libxcb-render-util0 libxcb-shape0 "
    "libxcb-xkb1 libxcb-util1 libxcb-xfixes0 libxcb-sync1 libxcb-shm0 libxcb-render0 bubblewrap"
)
FONT_PACKAGES = "fonts-dejavu-core fonts-noto-color-emoji fonts-wqy-microhei"
DESKTOP_TEST_PACKAGES = "xvfb xauth xdotool openbox trayer gnome-keyring dbus desktop-file-utils libglib2.0-bin"
WINE_PACKAGES = "wine wine64 binutils-mingw-w64-x86-64"
# The .deb takes its Depends from the libraries that are installed.
BUNDLE_PACKAGES = "dpkg-dev binutils libwayland-client0 libwayland-cursor0 libwayland-egl1"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=TASKS, help="; ".join(f"{name}: {run.__doc__}" for name, run in TASKS.items()))
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="passed on to the app, pytest or the benchmark")
    options = parser.parse_args()
    if sys.version_info < (3, 11):  # noqa: UP036 (this script may be started by any Python)
        sys.exit(f"Python 3.11 or newer is needed, and this is {sys.version.split()[0]}.")
    try:
        return TASKS[options.task](options.arguments)
    except subprocess.CalledProcessError as error:
        print(f"Failed: {shlex.join(map(str, error.cmd))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def run_app(arguments: list[str]) -> int:
    """open the app"""
    set_up(f"{RUN_PACKAGES} {FONT_PACKAGES}")
    is_for_window = arguments and arguments[0].startswith("-") and arguments[0] not in ("--help", "--version")
    command = [str(PYTHON), "-m", "codeagent_eval", *(["gui"] if is_for_window else []), *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)  # so that a signal to this process reaches the app
    return subprocess.call(command)


def run_tests(arguments: list[str]) -> int:
    """run the linters and the tests, or with arguments only pytest, or those of --local-model, --story or --wine"""
    if "--wine" in arguments:
        set_up(WINE_PACKAGES)
        arguments.remove("--wine")
        return subprocess.call([PYTHON, ROOT / "packaging" / "wine.py", *arguments])
    set_up(f"{RUN_PACKAGES} {FONT_PACKAGES} {DESKTOP_TEST_PACKAGES}")
    if "--local-model" in arguments:
        install_llama_server()
        install_model()
        arguments = ["-m", "local_model", *(each for each in arguments if each != "--local-model")]
    if "--story" in arguments:
        install_story_programs()
        arguments = ["-m", "story", *(each for each in arguments if each != "--story")]
    if not arguments or any("real_agent" in each for each in arguments):
        install_agents()
    if not arguments:
        call(BIN / "ruff", "check", ".")
        call(BIN / "ruff", "format", "--check", ".")
        call(BIN / "mypy")
        call(BIN / "lint-imports")
        arguments = ["--numprocesses", "2", "--dist", "loadfile"]  # in one process, they come near CI's time limit
    return subprocess.call([PYTHON, "-m", "pytest", *arguments], cwd=ROOT)


def run_benchmarks(arguments: list[str]) -> int:
    """run a benchmark, such as library, commands or formats; docs/performance.md lists them"""
    name, *rest = arguments or ["window"]
    set_up(f"{RUN_PACKAGES} {FONT_PACKAGES} xvfb xauth")
    screen = ["xvfb-run", "-a", "-s", "-screen 0 1440x960x24"] if shutil.which("xvfb-run") else []
    return subprocess.call([*screen, str(PYTHON), "-m", f"tests.benchmarks.{name}", *rest], cwd=ROOT)


def write_lock(arguments: list[str]) -> int:
    """pin the dependencies again, with uv"""
    if not shutil.which("uv"):
        sys.exit("This needs uv on the PATH: pip install uv")
    options = "--universal --python-version 3.11 --generate-hashes --no-header --no-annotate --quiet --group dev"
    options += " --all-extras"
    call("uv", "pip", "compile", *options.split(), "pyproject.toml", "-o", LOCK, *arguments)
    return 0


def update_translations(arguments: list[str]) -> int:
    """bring the translations up to date with the code, and compile them"""
    set_up(RUN_PACKAGES)
    return subprocess.call([PYTHON, ROOT / "packaging" / "translate.py", *arguments], cwd=ROOT)


def write_command_docs(arguments: list[str]) -> int:
    """write docs/commands.md again, from the commands' own help"""
    set_up(RUN_PACKAGES)
    return subprocess.call([PYTHON, ROOT / "packaging" / "command_docs.py", *arguments], cwd=ROOT)


def build_bundle(arguments: list[str]) -> int:
    """build this platform's package into dist/"""
    set_up(f"{RUN_PACKAGES} {BUNDLE_PACKAGES}")
    return subprocess.call([PYTHON, ROOT / "packaging" / "bundle.py"], cwd=ROOT)


def run_smoke_tests(arguments: list[str]) -> int:
    """try the package that `bundle` built; on Linux also install and remove it, a wheel and a git install"""
    set_up(f"{RUN_PACKAGES} {FONT_PACKAGES} {DESKTOP_TEST_PACKAGES} git")
    install_actionlint()
    tests = "tests/bundle" if sys.platform == "linux" else "tests/bundle/test_package.py"
    return subprocess.call([PYTHON, "-m", "pytest", "-m", "bundle", tests, *arguments], cwd=ROOT)


TASKS = {
    "run": run_app,
    "test": run_tests,
    "bench": run_benchmarks,
    "translate": update_translations,
    "docs": write_command_docs,
    "bundle": build_bundle,
    "smoke": run_smoke_tests,
    "lock": write_lock,
}


if __name__ == "__main__":
    sys.exit(main())
