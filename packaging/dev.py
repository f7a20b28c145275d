#!/usr/bin/env python3
"""Sets up everything that it needs, then runs, tests or measures the app. Needs only Python 3.11+."""

import argparse
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = BIN / ("python.exe" if os.name == "nt" else "python")
LOCK = ROOT / "packaging" / "requirements.lock"
LOCAL_MODEL = ROOT / ".local_model_cache"
REAL_AGENT, CODEX = ROOT / ".real_agent_cache", "@openai/codex@0.177.4"

RUN_PACKAGES = (
    "libegl1 libgl1 libxkbcommon0 libdbus-1-3 libfontconfig1 libglib2.0-0 libxkbcommon-x11-0 libx11-xcb1 "
    "libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-image0 libxcb-randr0 libxcb-render-util0 libxcb-shape0 "
    "libxcb-xkb1 libxcb-util1 libxcb-xfixes0 libxcb-sync1 libxcb-shm0 libxcb-render0 bubblewrap"
)
FONT_PACKAGES = "fonts-dejavu-core fonts-wqy-microhei"
DESKTOP_TEST_PACKAGES = "xvfb xauth xdotool openbox trayer gnome-keyring dbus"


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
    """run the linters and the tests, or with arguments only pytest, or with --local-model those on a real model"""
    set_up(f"{RUN_PACKAGES} {FONT_PACKAGES} {DESKTOP_TEST_PACKAGES}")
    if "--local-model" in arguments:
        install_llama_server()
        install_model()
        arguments = ["-m", "local_model", *(each for each in arguments if each != "--local-model")]
    if not arguments or any("real_agent" in each for each in arguments):
        install_codex()
    if not arguments:
        call(BIN / "ruff", "check", ".")
        call(BIN / "ruff", "format", "--check", ".")
        call(BIN / "mypy")
        call(BIN / "lint-imports")
        arguments = ["--numprocesses", "2", "--dist", "loadfile"]  # in one process, they come near CI's time limit
    return subprocess.call([PYTHON, "-m", "pytest", *arguments], cwd=ROOT)


def run_benchmarks(arguments: list[str]) -> int:
    """measure the speed targets of the `window`, the `library` or the `lab`"""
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


TASKS = {
    "run": run_app,
    "test": run_tests,
    "bench": run_benchmarks,
    "translate": update_translations,
    "lock": write_lock,
}


def set_up(system_packages: str) -> None:
    install_system_packages(system_packages.split() + ([] if has_ensurepip() else ["python3-venv"]))
    stamp = VENV / "set-up-for"
    inputs = LOCK.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    wanted = hashlib.sha256(inputs).hexdigest()
    if not (PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted):
        print("Installing the pinned dependencies into .venv. This takes a minute or two, once.", file=sys.stderr)
        call(sys.executable, "-m", "venv", "--clear", VENV)
        pip_install("--require-hashes", "-r", LOCK)
        pip_install("--no-build-isolation", "--editable", ROOT)
        stamp.write_text(wanted)
    if os.environ.get("PYTHONDONTWRITEBYTECODE"):  # or every start would compile the app again
        call(PYTHON, "-m", "compileall", "-q", ROOT / "codeagent_eval")


def install_llama_server() -> None:
    prefix = LOCAL_MODEL / "llama.cpp"
    if shutil.which("llama-server") or shutil.which("llama-server", path=prefix / "bin"):
        return
    if not shutil.which("micromamba"):
        sys.exit("--local-model needs llama-server. Put llama.cpp's on the PATH, or micromamba, which then fetches it.")
    print(f"Installing llama.cpp from conda-forge into {LOCAL_MODEL.name}. This takes 1 GB, once.", file=sys.stderr)
    LOCAL_MODEL.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=LOCAL_MODEL) as downloads:
        options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
        call("micromamba", "create", *options, "--root-prefix", downloads, "--prefix", prefix, "llama.cpp=*=cpu*")


def install_model() -> None:
    converter, lock = ROOT / "packaging" / "make_gguf.py", ROOT / "packaging" / "local-model.lock"
    model, stamp = LOCAL_MODEL / "model.gguf", LOCAL_MODEL / "made-by"
    wanted = hashlib.sha256(converter.read_bytes() + lock.read_bytes()).hexdigest()
    if model.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Downloading SmolLM2 (270 MB) from Hugging Face into {LOCAL_MODEL.name}, once.", file=sys.stderr)
    LOCAL_MODEL.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=LOCAL_MODEL) as packages:  # not .venv, where the app could come to need them
        pip_install("--require-hashes", "-r", lock, "--target", packages)
        call(PYTHON, converter, model, env=os.environ | {"PYTHONPATH": packages})
    stamp.write_text(wanted)


def install_codex() -> None:
    """For the tests marked real_agent, which skip without it."""
    stamp = REAL_AGENT / "installed"
    if stamp.exists() and stamp.read_text() == CODEX:
        return
    if sys.platform != "linux" or not shutil.which("npm"):
        print("The tests with a real Codex will be skipped: they need Linux and npm.", file=sys.stderr)
        return
    print(f"Installing {CODEX} from npm into {REAL_AGENT.name}. This takes 400 MB, once.", file=sys.stderr)
    shutil.rmtree(REAL_AGENT, ignore_errors=True)
    options = "--ignore-scripts --no-save --no-package-lock --no-audit --no-fund --no-update-notifier --loglevel=error"
    command = ["npm", "install", *options.split(), "--prefix", str(REAL_AGENT), CODEX]
    try:
        subprocess.run(command, check=True, stdout=sys.stderr, timeout=120)
        (REAL_AGENT / "node_modules" / ".package-lock.json").unlink(missing_ok=True)  # it names the registry
        # The program itself is an optional dependency, which npm leaves out in silence if it cannot be fetched.
        has_worked = any(REAL_AGENT.glob("node_modules/@openai/codex-linux-*"))
    except (OSError, subprocess.SubprocessError):
        has_worked = False
    if has_worked:
        stamp.write_text(CODEX)
    else:
        shutil.rmtree(REAL_AGENT, ignore_errors=True)
        print("The tests with a real Codex will be skipped: npm could not install it.", file=sys.stderr)


def pip_install(*arguments: str | Path) -> None:
    call(PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps", *arguments)


def has_ensurepip() -> bool:
    try:
        import ensurepip  # noqa: F401
    except ImportError:
        return False
    return True


def install_system_packages(wanted: list[str]) -> None:
    """On Debian and its relatives. Without the right to install, prints the command and goes on."""
    if not (shutil.which("dpkg-query") and shutil.which("apt-get")):
        return
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package} ${Provides}\n"]
    listing = subprocess.run(query, capture_output=True, text=True, check=False).stdout.replace(",", " ")
    installed = {name for line in listing.splitlines() if line.startswith("installed ") for name in line.split()}
    if not (missing := [name for name in wanted if name not in installed]):
        return
    install = ["apt-get", "install", "-y", "--no-install-recommends", *missing]
    if (prefix := way_to_root()) is not None:
        print(f"Installing system packages: {' '.join(missing)}", file=sys.stderr)
        subprocess.call([*prefix, "apt-get", "update", "-qq"], stdout=sys.stderr)
        if subprocess.call([*prefix, "env", "DEBIAN_FRONTEND=noninteractive", *install, "-qq"], stdout=sys.stderr) == 0:
            return
    print(
        f"System packages are missing. Install them with:\n  sudo apt-get update && sudo {' '.join(install)}",
        file=sys.stderr,
    )


def way_to_root() -> list[str] | None:
    if os.geteuid() == 0:
        return []
    without_password = shutil.which("sudo") and subprocess.call(["sudo", "-n", "true"], stderr=subprocess.DEVNULL) == 0
    return ["sudo", "-n"] if without_password else None


def call(*command: str | Path, env: dict[str, str] | None = None) -> None:
    subprocess.run(command, cwd=ROOT, env=env, check=True, stdout=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
