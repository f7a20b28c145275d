"""Reads the files that a trial gets from a repository. Nothing else of the repository reaches the trial."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.redaction.secret_files import is_secrets_file
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.git.locating import Checkout, locate
from codeagent_eval.git.objects import Objects
from codeagent_eval.git.program import GitError
from codeagent_eval.git.trees import files_at
from codeagent_eval.lab.cases.case import CaseRepository, CheckFile
from codeagent_eval.lab.cases.workspace import RawFile

MAX_FILES = 50_000
MAX_TOTAL_MB = 256
MAX_FILE_MB = 8


class TooLargeError(InputError):
    """Means that a commit has more files or bytes than a trial's copy may hold."""


class ExportedTree(NamedTuple):
    files: dict[str, RawFile]
    secrets: list[str]
    """These files are left out because of their names."""
    unread: list[str]
    """These are left out because they are too large, or because the clone lacks them."""


def checkout_at(path: str) -> Checkout:
    """Returns the working tree or the bare repository at the path. Raises `InputError`."""
    folder = Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111  (Path's raises without a home)
    if os.path.isfile(folder / "HEAD") and os.path.isdir(folder / "objects"):  # noqa: PTH112, PTH113  (never raise)
        return Checkout(str(folder), str(folder), str(folder), exists=False)
    if checkout := locate(str(folder)):
        return checkout
    raise InputError(tr("There is no git repository at {path}. Name it with --repo.", path=one_line(path)))


def has_commit(checkout: Checkout, commit: str) -> bool:
    with reading(checkout.repository), Objects(checkout.git_dir) as objects:
        return objects.read(f"{commit}^{{commit}}") is not None


@contextmanager
def reading(path: str) -> Iterator[None]:
    """Turns a `GitError` into an error that names the repository."""
    try:
        yield
    except GitError as error:
        why = one_line(error.detail or error.cause.value, 200)
        raise InputError(tr("The repository at {path} cannot be read: {why}", path=one_line(path), why=why)) from None


def export(repository: CaseRepository) -> ExportedTree:
    """Returns the files at the case's commit. Raises `InputError`."""
    checkout = checkout_at(repository.path)
    if not has_commit(checkout, repository.commit):
        message = tr("The repository at {path} lacks commit {commit}. Fetch it, or name another with --repo.")
        raise InputError(message.format(path=one_line(repository.path), commit=repository.commit[:12]))
    with reading(repository.path):
        return _exported(checkout.git_dir, repository.commit)


def committed_file(repository: CaseRepository, file: CheckFile) -> RawFile:
    """Returns a file as its own commit has it. Raises `InputError`."""
    with reading(repository.path), Objects(checkout_at(repository.path).git_dir, MAX_FILE_MB * 2**20) as objects:
        found = None if is_secrets_file(file.path) else objects.read(f"{file.commit}:{file.path}")
    if found is None or found.kind != "blob" or found.data is None:
        message = tr("{path} cannot be taken from commit {commit}. It is missing, too large, or a file of secrets.")
        raise InputError(message.format(path=one_line(file.path), commit=file.commit[:12]))
    return RawFile(file.path, found.data, file.executable)


@lru_cache(maxsize=2)  # The trials of one case follow each other, and two cases may be checked at once.
def _exported(git_dir: str, commit: str) -> ExportedTree:
    listed = files_at(git_dir, commit)
    if len(listed) > MAX_FILES:
        raise _too_large()
    tree = ExportedTree({}, [], [])
    size = 0
    with Objects(git_dir, MAX_FILE_MB * 2**20) as objects:
        for path, file in listed.items():
            if not {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/")):
                continue  # Git itself would refuse to check it out.
            if is_secrets_file(path):
                tree.secrets.append(path)
            elif (found := objects.read(file.hash)) is None or found.data is None:
                tree.unread.append(path)
            else:
                tree.files[path] = RawFile(path, found.data, file.is_executable, file.is_link)
                size += len(found.data)
            if size > MAX_TOTAL_MB * 2**20:
                raise _too_large()
    return tree


def _too_large() -> TooLargeError:
    message = tr("The repository is too large to copy for a trial. The limits are {files:,} files and {size} MB.")
    return TooLargeError(message.format(files=MAX_FILES, size=MAX_TOTAL_MB))
