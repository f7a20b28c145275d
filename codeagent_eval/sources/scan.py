"""Finds the sessions in files and folders, detecting each file's format by its shape."""

import os
import stat
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from codeagent_eval.core.i18n import tr
from codeagent_eval.core.paths import absolute
from codeagent_eval.core.text import without_surrogates
from codeagent_eval.sources.reader import Entry, Reader
from codeagent_eval.sources.registry import READERS

_SKIPPED_FOLDERS = {".git", "node_modules"}


class Location(Struct, frozen=True):
    """A file or folder to look in."""

    path: str
    agent: str | None = None
    """Whose usual place this is. `None` for one that the user named, which must exist."""

    def holds(self, path: str) -> bool:
        return path == self.path or path.startswith(self.path.rstrip(os.sep) + os.sep)


class Scan(Struct):
    entries: list[Entry]
    problems: dict[str, str]
    """Why a file or folder could not be read, by path."""
    found: list[Location]
    """The locations that exist."""


def usual_locations(disabled_agents: Collection[str] = ()) -> list[Location]:
    readers = [reader for reader in READERS.values() if reader.agent not in disabled_agents]
    found = (Location(str(absolute(path)), reader.agent) for reader in readers for path in reader.locations())
    return list(dict.fromkeys(found))


def scan(locations: Sequence[Location], known_agents: Mapping[str, str]) -> Scan:
    """List every session. `known_agents` maps files seen before to their agent, to save opening them."""
    result = Scan([], {}, [])
    files: dict[str, dict[Path, None]] = defaultdict(dict)
    for location in locations:
        for path in _candidates(location, result):
            try:
                known = known_agents.get(str(path))
                reader = READERS[known] if known in READERS else _detect(path, location)
            except OSError as error:
                result.problems[str(path)] = describe_os_error(path, error)
                continue
            if reader:
                files[reader.agent][path] = None
            elif str(path) == location.path or (path.suffix.lower() == ".jsonl" and _has_content(path)):
                result.problems[str(path)] = _unrecognised(path)
    for agent, paths in files.items():
        result.entries += READERS[agent].entries(list(paths), result.problems)
    return result


def describe_os_error(path: Path | str, error: OSError) -> str:
    if isinstance(error, FileNotFoundError):
        return tr("{path} does not exist. Check the path.", path=path)
    return tr("Cannot read {path}: {reason}. Check the path and its permissions.", path=path, reason=error.strerror)


def _candidates(location: Location, result: Scan) -> Iterator[Path]:
    root = Path(location.path)
    try:
        mode = root.stat().st_mode
    except OSError as error:
        if location.agent is None or not isinstance(error, FileNotFoundError | NotADirectoryError):
            result.problems[location.path] = describe_os_error(root, error)
        return
    result.found.append(location)
    if stat.S_ISDIR(mode):
        readers = [READERS[location.agent]] if location.agent else READERS.values()
        yield from _walk(location.path, list(readers), result.problems)
    elif stat.S_ISREG(mode):
        yield root
    else:
        result.problems[location.path] = _unrecognised(root)


def _walk(root: str, readers: list[Reader], problems: dict[str, str]) -> Iterator[Path]:
    folders, visited = [root], set()
    while folders:
        folder = folders.pop()
        if (real := os.path.realpath(folder)) in visited:  # a symlink loop
            continue
        visited.add(real)
        try:
            with os.scandir(folder) as listing:
                children = sorted(listing, key=lambda child: child.name)
        except OSError as error:
            problems[folder] = describe_os_error(folder, error)
            continue
        for child in children:
            try:
                if (name := without_surrogates(child.path)) != child.path:
                    problems[name] = tr("Cannot read {path}: its name is not UTF-8. Rename it.", path=name)
                elif child.is_dir():
                    folders += [] if child.name in _SKIPPED_FOLDERS else [child.path]
                elif any(reader.is_candidate(child.path) for reader in readers) and child.is_file():
                    yield Path(child.path)
            except OSError as error:
                problems[child.path] = describe_os_error(child.path, error)


def _detect(path: Path, location: Location) -> Reader | None:
    is_named = str(path) == location.path
    if is_named and not path.stat().st_size:
        return None
    readers = (reader for reader in READERS.values() if is_named or reader.is_candidate(str(path)))
    return next((reader for reader in readers if reader.recognises(path, named=is_named)), None)


def _has_content(path: Path) -> bool:
    """An agent creates its log before it writes the first line."""
    try:
        return path.stat().st_size > 0
    except OSError:
        return False


def _unrecognised(path: Path) -> str:
    if path.is_file() and not _has_content(path):
        return tr("{path} is empty. Choose a file that holds a session.", path=path)
    return tr(
        "{path} is not a session file that can be read, or its start is damaged. "
        "Choose a Code Agent database or a Claude Code log.",
        path=path,
    )
