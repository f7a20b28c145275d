"""Fetches the programs and the model that some tests need, into caches beside .venv."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from provision import PYTHON, ROOT, call, pip_install

LOCAL_MODEL = ROOT / ".local_model_cache"
REAL_AGENT = ROOT / ".real_agent_cache"
STORY = ROOT / ".story_cache"
AGENTS = {"@openai/codex": "0.177.4", "@anthropic-ai/claude-code": "2.1.358"}
ACTIONLINT = ROOT / ".actionlint_cache" / "actionlint"


def install_llama_server() -> None:
    prefix = LOCAL_MODEL / "llama.cpp"
    if shutil.which("llama-server") or shutil.which("llama-server", path=prefix / "bin"):
        return
    if not shutil.which("micromamba"):
        sys.exit("--local-model needs llama-server. Put llama.cpp's on the PATH, or micromamba, which then fetches it.")
    print(f"Installing llama.cpp from conda-forge into {LOCAL_MODEL.name}. This takes 1 GB, once.", file=sys.stderr)
    from_conda_forge(prefix, "llama.cpp=*=cpu*")


def install_actionlint() -> None:
    """For the check of the release workflow, which skips without it."""
    if not shutil.which("actionlint") and not ACTIONLINT.exists() and shutil.which("micromamba"):
        print(f"Installing actionlint from conda-forge into {ACTIONLINT.parent.name}, once.", file=sys.stderr)
        from_conda_forge(ACTIONLINT, "actionlint", "shellcheck")


def from_conda_forge(prefix: Path, *packages: str) -> None:
    prefix.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=prefix.parent) as downloads:
        options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
        call("micromamba", "create", *options, "--root-prefix", downloads, "--prefix", prefix, *packages)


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


def install_agents() -> None:
    """Installs the agents for the tests marked real_agent, which skip without them."""
    packages = [f"{name}@{version}" for name, version in AGENTS.items()]
    if sys.platform != "linux" or not shutil.which("npm"):
        print("The tests with real agents will be skipped: they need Linux and npm.", file=sys.stderr)
        return
    # The program itself is an optional dependency, which npm leaves out in silence if it cannot be fetched.
    has_worked = _from_npm(REAL_AGENT, packages, "--ignore-scripts")
    if not (has_worked and all(any(REAL_AGENT.glob(f"node_modules/{name}-linux-*")) for name in AGENTS)):
        shutil.rmtree(REAL_AGENT, ignore_errors=True)
        print("The tests with real agents will be skipped: npm could not install them.", file=sys.stderr)


def install_story_programs() -> None:
    """Installs each program that plays the story, and a Node that is new enough for all of them."""
    node = STORY / "node"
    if not node.exists():
        if sys.platform != "linux" or not shutil.which("micromamba"):
            sys.exit("--story needs Linux, and micromamba to fetch Node.")
        from_conda_forge(node, "nodejs>=24.15")
    os.environ["PATH"] = f"{node / 'bin'}{os.pathsep}{os.environ['PATH']}"
    for player in sorted((ROOT / "tests" / "sources" / "story").glob("*.py")):
        packages = re.findall(r'^PACKAGE = "(.+)"', player.read_text(), re.MULTILINE)
        if packages and not _from_npm(STORY / player.stem, packages):
            sys.exit(f"npm could not install {packages[0]}.")


def _from_npm(prefix: Path, packages: list[str], *options: str) -> bool:
    """Installs the packages unless they are there, and tells whether that worked."""
    stamp = prefix / "installed"
    wanted = " and ".join(packages)
    if stamp.exists() and stamp.read_text() == wanted:
        return True
    print(f"Installing {wanted} from npm into {prefix.relative_to(ROOT)}, once.", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)
    quietly = "--no-save --no-package-lock --no-audit --no-fund --no-update-notifier --loglevel=error"
    command = ["npm", "install", *options, *quietly.split(), "--prefix", str(prefix), *packages]
    try:
        subprocess.run(command, check=True, stdout=sys.stderr, timeout=240)
    except (OSError, subprocess.SubprocessError):
        return False
    (prefix / "node_modules" / ".package-lock.json").unlink(missing_ok=True)  # it names the registry
    stamp.write_text(wanted)
    return True
