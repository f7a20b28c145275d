"""Finds the kinds of finding and the detectors that the modules of `detectors` and `security` declare.

There is no list to extend: every module of those packages is imported on first use. Keep them quick to import, since
showing a finding's title imports them too. In particular, compile their patterns with `lazy_pattern`.
"""

import importlib
from functools import cache
from types import ModuleType
from typing import TypeVar

from codeagent_eval.analysis.finding_kind import FindingKind

_PACKAGES = ("codeagent_eval.analysis.detectors", "codeagent_eval.analysis.security")
_Declared = TypeVar("_Declared")


def declared(declaration_type: type[_Declared]) -> list[_Declared]:
    """Returns each module-level instance of a class once, in the order of the modules' names and then of the source."""
    values = (value for module in _modules() for value in vars(module).values())
    return list({id(value): value for value in values if isinstance(value, declaration_type)}.values())


@cache
def finding_kinds() -> dict[str, FindingKind]:
    """Returns every kind of finding by its name."""
    kinds: dict[str, FindingKind] = {}
    for kind in declared(FindingKind):
        if kind.name in kinds:
            raise ValueError(f"Two kinds of finding are named {kind.name}.")
        kinds[kind.name] = kind
    return kinds


@cache
def _modules() -> list[ModuleType]:
    import pkgutil  # It is not needed at start-up. PyInstaller makes it list bundled modules too.

    names = []
    for package in _PACKAGES:
        folders = importlib.import_module(package).__path__
        names += [f"{package}.{module.name}" for module in pkgutil.iter_modules(folders)]
    return [importlib.import_module(name) for name in sorted(names)]
