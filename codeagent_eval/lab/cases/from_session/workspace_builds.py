"""Finds the packages of a JavaScript monorepo that must be built before another's tests can import them.

The user's own builds are never lent, since they hold later code.
"""

import json
import posixpath
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

from codeagent_eval.lab.cases.from_session.logged_edits import Text
from codeagent_eval.lab.cases.meanings import in_folder

_DEPENDENCY_LISTS = ("dependencies", "devDependencies", "peerDependencies")
_BUILT_FILE = re.compile(r'"([^"*]+\.[cm]?js)"')


def build_commands(package: str, paths: Collection[str], read: Callable[[str], Text]) -> list[str]:
    """Returns the commands that build what the package depends on, in order. `paths` are the repository's files."""
    folders = [posixpath.dirname(path) or "." for path in paths if posixpath.basename(path) == "package.json"]
    manifests = {folder: manifest_of(folder, read) for folder in folders}
    by_name = {str(manifest.get("name")): folder for folder, manifest in manifests.items()}
    seen = {package}
    commands = []

    def visit(folder: str) -> None:
        for key in _DEPENDENCY_LISTS:
            for name in _mapping(manifests.get(folder, {}).get(key)):
                if (needed := by_name.get(name)) and needed not in seen:
                    seen.add(needed)
                    visit(needed)
                    if _needs_building(needed, manifests[needed], paths):
                        commands.append(f"({in_folder('npm run --silent build', needed)})")

    visit(package)
    return commands


def manifest_of(folder: str, read: Callable[[str], Text]) -> dict[str, Any]:
    with suppress(ValueError):
        return _mapping(json.loads(read(posixpath.normpath(f"{folder}/package.json")) or ""))
    return {}


def script_of(manifest: dict[str, Any], name: str) -> str:
    return str(_mapping(manifest.get("scripts")).get(name, ""))


def _needs_building(folder: str, manifest: dict[str, Any], paths: Collection[str]) -> bool:
    entries = _BUILT_FILE.findall(json.dumps([manifest.get("main"), manifest.get("exports")]))
    is_unbuilt = any(posixpath.normpath(f"{folder}/{entry}") not in paths for entry in entries)
    return is_unbuilt and bool(script_of(manifest, "build"))


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
