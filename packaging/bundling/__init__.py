"""The parts of `dev.py bundle`, and the names and folders that they share."""

import platform
import tomllib
from pathlib import Path

from codeagent_eval import __version__
from codeagent_eval.core.base.desktop import APP_NAME

ROOT = Path(__file__).resolve().parents[2]
BUILD, DIST = ROOT / "build" / "bundle", ROOT / "dist"
FROZEN = BUILD / "frozen"

_PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
NAME: str = _PROJECT["name"]
SUMMARY: str = _PROJECT["description"]
TITLE = APP_NAME
VERSION = __version__


def download(system: str, suffix: str) -> Path:
    return DIST / f"{NAME}-{VERSION}-{system}-{platform.machine().lower()}.{suffix}"
