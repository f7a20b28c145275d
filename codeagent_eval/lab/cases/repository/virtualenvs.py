"""Lends a Python virtual environment.

The workspace gets an environment of its own, with a link to each installed package. Whatever names the user's tree,
such as an editable install or a script's first line, is copied with the workspace in its place.
"""

import csv
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from codeagent_eval.lab.cases.case import PLACEHOLDER, CaseFile, mentions_of
from codeagent_eval.lab.cases.loan import Loan
from codeagent_eval.lab.cases.repository.toolchains import lend_installation

_NAMES = (".venv", "venv", "env")
_NAMES_FOLDERS = re.compile(r".*\.(?:pth|egg-link)|__editable__.*\.py|_editable_impl_.*\.py|_\w+_editable\w*\.py")
_INTERPRETER = re.compile(r"(?:python|pypy)[\d.t]*")
_LARGEST_SCRIPT = 2**16


def lend(loan: Loan, top: Path, folder: str) -> None:
    """Adds the virtual environment in one folder of the working tree, if it has one."""
    name = next((name for name in _NAMES if (top / folder / name / "pyvenv.cfg").is_file()), None)
    if name:
        _Environment(loan, top, Path(folder, name)).lend()


class _Environment:
    def __init__(self, loan: Loan, top: Path, place: Path) -> None:
        self._loan = loan
        self._top = top
        self._place = place
        self._installed = Path(os.path.realpath(top / place))

    def lend(self) -> None:
        python = Path(os.path.realpath(self._installed / "bin" / "python"))
        if not python.is_file():
            return
        lend_installation(self._loan, python)
        self._write("pyvenv.cfg", f"home = {python.parent}\ninclude-system-site-packages = false\n")
        self._write(".gitignore", "*\n")
        for entry in (self._installed / "bin").iterdir():
            if _INTERPRETER.fullmatch(entry.name):
                self._link(entry, python)
            elif entry.is_file():
                self._lend_program(entry)
        for packages in self._installed.glob("lib/*/site-packages"):
            self._lend_packages(packages)
        if (self._installed / "lib64").is_symlink():
            self._link(self._installed / "lib64", Path("lib"))
        self._loan.search_path.append(f"{PLACEHOLDER}/{self._place.as_posix()}/bin")

    def _lend_program(self, program: Path) -> None:
        start = program.read_bytes() if program.stat().st_size <= _LARGEST_SCRIPT else b""
        if start.startswith(b"#!"):
            self._write(f"bin/{program.name}", self._in_workspace(start.decode(errors="replace")), executable=True)
        elif os.access(program, os.X_OK) and not program.is_symlink():
            self._loan.read_only.append(program)
            self._link(program, program)

    def _lend_packages(self, packages: Path) -> None:
        self._loan.read_only.append(packages)
        copies = self._replace_own_copies(packages)
        for entry in packages.iterdir():
            if entry.name in copies or entry.name == "__pycache__":
                self._loan.hidden.append(entry)
            elif _NAMES_FOLDERS.fullmatch(entry.name) and entry.is_file():
                text = self._in_workspace(entry.read_text(encoding="utf-8", errors="replace"))
                self._write(entry.relative_to(self._installed).as_posix(), text)
            else:
                self._link(entry, entry)

    def _replace_own_copies(self, packages: Path) -> set[str]:
        """Makes editable what `pip install .` copied from the user's tree, and returns the names of the copies."""
        copies: set[str] = set()
        for origin_file in packages.glob("*.dist-info/direct_url.json"):
            with suppress(ValueError, KeyError, TypeError, AttributeError, FileNotFoundError):
                origin = json.loads(origin_file.read_bytes())
                if origin["dir_info"].get("editable"):
                    continue
                source = Path(os.path.realpath(unquote(urlsplit(origin["url"]).path))).relative_to(self._top)
                record = origin_file.with_name("RECORD").read_text(encoding="utf-8").splitlines()
                copies |= {row[0].partition("/")[0] for row in csv.reader(record) if row} - {origin_file.parent.name}
                finder = packages.relative_to(self._installed) / f"{origin_file.parent.stem}.pth"
                self._write(finder.as_posix(), f"{PLACEHOLDER}/{source / 'src'}\n{PLACEHOLDER}/{source}\n")
        return copies

    def _in_workspace(self, text: str) -> str:
        text = mentions_of(str(self._installed)).sub(lambda _: f"{PLACEHOLDER}/{self._place.as_posix()}", text)
        return mentions_of(*self._spellings_of_top(text)).sub(PLACEHOLDER, text)

    def _spellings_of_top(self, text: str) -> list[str]:
        """An installer may have reached the working tree through a symbolic link."""
        named = map(Path, re.findall(r"(?<![\w.}])/[^\s'\"]{1,500}", text)[:50])
        folders = {folder for path in named for folder in (path, *path.parents)}
        return [str(self._top), *(str(folder) for folder in folders if os.path.realpath(folder) == str(self._top))]

    def _write(self, name: str, text: str, *, executable: bool = False) -> None:
        self._loan.files.append(CaseFile((self._place / name).as_posix(), text, executable))

    def _link(self, entry: Path, target: Path) -> None:
        self._loan.links[(self._place / entry.relative_to(self._installed)).as_posix()] = str(target)
