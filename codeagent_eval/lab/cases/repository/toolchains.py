"""Lends the programs that a project's files call for, with Go's module cache and cargo's registry."""

import os
from collections.abc import Collection
from functools import cache
from pathlib import Path

from codeagent_eval.core.base.programs import find_program
from codeagent_eval.lab.cases.loan import Loan
from codeagent_eval.lab.sandbox.runtimes import is_personal, output_of

_PROGRAMS = {
    "bun": ("bun.lock", "bun.lockb", "bunfig.toml"),
    "bunx": ("bun.lock", "bun.lockb", "bunfig.toml"),
    "pnpm": ("pnpm-lock.yaml",),
    "yarn": ("yarn.lock",),
    "uv": ("uv.lock",),
}
# Each of these would otherwise try to install or to download before it runs anything.
_NO_INSTALLING = {
    "UV_NO_SYNC": "1",
    "UV_FROZEN": "1",
    "npm_config_manage_package_manager_versions": "false",
    "npm_config_verify_deps_before_run": "false",
    "pnpm_config_verify_deps_before_run": "false",
}


def lend(loan: Loan, file_names: Collection[str]) -> None:
    """Adds the toolchains of a project that has files of these names, where they are on the user's `PATH`."""
    loan.environment |= _NO_INSTALLING | {"NO_COLOR": "1"}
    for name, signs in _PROGRAMS.items():
        if any(sign in file_names for sign in signs) and (found := find_program(name)):
            program = Path(os.path.realpath(found))
            _lend_program(loan, program)
            loan.home_links[f"bin/{name}"] = str(program)
    if "go.mod" in file_names:
        _lend_go(loan)
    if "Cargo.toml" in file_names:
        _lend_rust(loan)


def lend_installation(loan: Loan, program: Path) -> None:
    """Lends an interpreter with the libraries that are installed beside its `bin` folder."""
    prefix = program.parent.parent
    loan.read_only.append(program)
    if not is_personal(prefix):
        loan.read_only += [folder for folder in (prefix / "lib", prefix / "lib64") if folder.is_dir()]


def _lend_program(loan: Loan, program: Path) -> None:
    package = next((folder for folder in program.parents if folder.parent.name == "node_modules"), None)
    if package:
        loan.read_only.append(package)
    elif (program.parent.parent / "conda-meta").is_dir():
        lend_installation(loan, program)
    else:
        loan.read_only.append(program)


def _lend_go(loan: Loan) -> None:
    places = _answer_of(find_program("go"), "env", "GOROOT", "GOMODCACHE")
    if len(places) != 2:
        return
    root, modules = places
    loan.read_only.append(root)
    loan.environment["GOROOT"] = str(root)
    for name in ("go", "gofmt"):
        # Some distributions keep the programs outside GOROOT.
        program = root / "bin" / name
        program = Path(os.path.realpath(program if program.exists() else find_program(name) or program))
        loan.read_only.append(program)
        loan.home_links[f"bin/{name}"] = str(program)
    if modules.is_dir():
        loan.read_only.append(modules)
        loan.hidden.append(modules / "cache" / "vcs")  # These are whole clones, with their addresses.
        loan.environment["GOMODCACHE"] = str(modules)


def _lend_rust(loan: Loan) -> None:
    for root in _answer_of(find_program("rustc"), "--print", "sysroot"):
        lend_installation(loan, root / "bin" / "rustc")
        for name in ("cargo", "rustc", "rustdoc"):
            loan.read_only.append(root / "bin" / name)
            loan.home_links[f"bin/{name}"] = str(root / "bin" / name)
    # Only these two are lent, since cargo keeps its credentials beside them.
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo").resolve()
    for folder in (home / "registry", home / "git"):
        if folder.is_dir():
            loan.read_only.append(folder)
            loan.home_links[f".cargo/{folder.name}"] = str(folder)


@cache
def _answer_of(program: Path | None, *arguments: str) -> list[Path]:
    """Returns the folders that a program prints. It runs outside any project, whose files could make it download."""
    lines = output_of(str(program), *arguments, folder=os.sep).splitlines() if program else []
    folders = [Path(os.path.realpath(line)) for line in lines if line]
    return [] if any(map(is_personal, folders)) else folders
