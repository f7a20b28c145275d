"""Walks a folder for the files that readers may want, without entering what they say to leave alone."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from codeagent_eval.core.text.cleaning import without_surrogates
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.sources.credentials import may_hold_credentials
from codeagent_eval.sources.lookalikes import DATA_SUFFIXES, LOG_SUFFIXES
from codeagent_eval.sources.reader import Reader

_SKIPPED_FOLDERS = {".git", "node_modules", ".venv", "__pycache__"}
# Projects are full of these, and each would be opened by every reader of JSON.
_PROJECT_FILES = {"package.json", "package-lock.json", "tsconfig.json", "jsconfig.json", "composer.json"}


class FoundFile(NamedTuple):
    path: str
    skipped_by: frozenset[Reader] = frozenset()
    """These readers said that the file's folder holds none of their logs."""


class _Folder(NamedTuple):
    path: str
    real_path: str
    skipped_by: frozenset[Reader]


def walk(root: str, readers: Sequence[Reader], own_folder: str, problems: dict[str, str]) -> Iterator[FoundFile]:
    """Yields the files that have the ending of a log and are not credentials."""
    suffixes = tuple({*LOG_SUFFIXES, *DATA_SUFFIXES, *(suffix for reader in readers for suffix in reader.suffixes)})
    skippers = [reader for reader in readers if type(reader).skipped_folders is not Reader.skipped_folders]
    folders = [_Folder(root, root, frozenset())]
    visited = {own_folder} - {root}
    while folders:
        folder = folders.pop()
        if folder.real_path in visited:  # as in a symlink loop
            continue
        visited.add(folder.real_path)
        try:
            with os.scandir(folder.path) as listing:
                children = {child.name: child for child in listing}
        except OSError as error:
            problems[folder.path] = describe_os_error(folder.path, error)
            continue
        subfolders = {}
        for name, child in sorted(children.items()):
            try:
                if not is_storable(child.path, problems):
                    continue
                if child.is_dir():
                    if name not in _SKIPPED_FOLDERS:
                        real = os.path.realpath(child.path) if child.is_symlink() else folder.real_path + os.sep + name
                        subfolders[name] = _Folder(child.path, real, folder.skipped_by)
                elif name.lower().endswith(suffixes) and _may_be_opened(child):
                    yield FoundFile(child.path, folder.skipped_by)
            except OSError as error:
                problems[child.path] = describe_os_error(child.path, error)
        for reader in skippers if subfolders else ():
            if skipped := subfolders.keys() & reader.skipped_folders(folder.path, children):
                _skip(subfolders, skipped, reader, len(readers) == 1 or reader.is_own_folder(folder.path))
        folders += subfolders.values()


def _skip(subfolders: dict[str, _Folder], names: set[str], reader: Reader, is_own_folder: bool) -> None:
    """Outside its own folders a reader only guesses from names, so there the other readers still go in."""
    for name in names:
        if is_own_folder:
            del subfolders[name]
        else:
            subfolders[name] = subfolders[name]._replace(skipped_by=subfolders[name].skipped_by | {reader})


def _may_be_opened(file: os.DirEntry[str]) -> bool:
    return file.name not in _PROJECT_FILES and not may_hold_credentials(file.path) and file.is_file()


def is_storable(path: str, problems: dict[str, str]) -> bool:
    if path.isascii() or (shown := without_surrogates(path)) == path:
        return True
    problems[shown] = tr("Cannot read {path}: its name is not UTF-8. Rename it.", path=shown)
    return False


def describe_os_error(path: os.PathLike[str] | str, error: OSError) -> str:
    if isinstance(error, FileNotFoundError):
        return tr("{path} does not exist. Check the path.", path=path)
    return tr("Cannot read {path}: {reason}. Check the path and its permissions.", path=path, reason=error.strerror)
