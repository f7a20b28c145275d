"""Tells the distributions that the app needs from the development tools that share its virtual environment."""

import tomllib
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from bundling import ROOT


def shipped() -> dict[str, metadata.Distribution]:
    """With every extra, since nothing can be installed into a bundle afterwards."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lists = (project["dependencies"], *project["optional-dependencies"].values())
    waiting = [(line, "") for lines in lists for line in lines]
    seen: set[tuple[str, str]] = set()
    for line, asked_by_extra in waiting:
        wanted = Requirement(line)
        if wanted.marker and not wanted.marker.evaluate({"extra": asked_by_extra}):
            continue
        for key in {(str(canonicalize_name(wanted.name)), extra) for extra in ("", *wanted.extras)} - seen:
            seen.add(key)
            waiting += ((each, key[1]) for each in metadata.requires(wanted.name) or ())
    return {name: metadata.distribution(name) for name, _ in sorted(seen)}


def development_modules() -> list[str]:
    """PyInstaller would follow optional imports into these, such as pydantic's into mypy."""
    needed = shipped()
    return sorted(
        module
        for module, owners in metadata.packages_distributions().items()
        if module.isidentifier()
        and module != "codeagent_eval"
        and needed.keys().isdisjoint(map(canonicalize_name, owners))
    )
