"""Makes .venv from the lock, and installs system packages. Like dev.py, it uses only the standard library."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = BIN / ("python.exe" if os.name == "nt" else "python")
LOCK = ROOT / "packaging" / "requirements.lock"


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
    if sys.platform != "win32" and os.geteuid() == 0:
        return []
    without_password = shutil.which("sudo") and subprocess.call(["sudo", "-n", "true"], stderr=subprocess.DEVNULL) == 0
    return ["sudo", "-n"] if without_password else None


def call(*command: str | Path, env: dict[str, str] | None = None) -> None:
    subprocess.run(command, cwd=ROOT, env=env, check=True, stdout=sys.stderr)
