"""Finds the sessions in files and folders, detecting each file's format by its shape."""

import os
import stat
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct, structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.base.paths import absolute
from codeagent_eval.core.text.cleaning import without_surrogates
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.sources.reader import Reader, SourceEntry
from codeagent_eval.sources.registry import READERS, by_name

_SKIPPED_FOLDERS = {".git", "node_modules", ".venv", "__pycache__"}
_SIGNS_OF_A_HOME = (".bashrc", ".profile", ".zshrc", "AppData", "Library")


class Location(Struct, frozen=True):
    """Names a file or folder to look in."""

    path: str
    agent: str | None = None
    """This is the agent whose usual place it is. It is `None` for a place that the user named, which must exist."""

    def holds(self, path: str) -> bool:
        return path == self.path or path.startswith(self.path.rstrip(os.sep) + os.sep)


class Scan(Struct):
    """Holds what a scan found."""

    entries: list[SourceEntry]
    problems: dict[str, str]
    """It says why a file or folder could not be read, by path."""
    found: list[Location]
    """These are the locations that exist."""


def usual_locations(disabled_agents: Collection[str] = ()) -> list[Location]:
    readers = [reader for reader in by_name() if reader.agent not in disabled_agents]
    found = (Location(str(absolute(path)), reader.agent) for reader in readers for path in reader.locations())
    return list(dict.fromkeys(found))


def named_locations(path: str) -> list[Location]:
    """Returns the locations for a path that the user named.

    In a home folder, such as WSL's, those are the agents' places.
    """
    root = absolute(path)
    if any(os.path.exists(root / sign) for sign in _SIGNS_OF_A_HOME):
        places = [root / place for reader in by_name() for place in reader.places_in_a_home]
        if existing := [Location(str(place)) for place in places if os.path.exists(place)]:
            return existing
    return [Location(str(root))]


def scan(locations: Sequence[Location], known_agents: Mapping[str, str], own_folder: str = "") -> Scan:
    """Lists every session. `known_agents` maps files seen before to their agent, to save opening them.

    `own_folder` is passed over: merely opening and closing our library would drop SQLite's locks on it.
    """
    result = Scan([], {}, [])
    files: dict[str, dict[str, None]] = defaultdict(dict)
    for location in locations:
        likeliest = READERS.get(location.agent or "")
        for path in _candidates(location, own_folder, result):
            try:
                reader = READERS.get(known_agents.get(path, "")) or _detect(path, path == location.path, likeliest)
            except (OSError, InputError) as error:
                result.problems[path] = describe_os_error(path, error) if isinstance(error, OSError) else str(error)
                continue
            if reader:
                files[reader.agent][path] = None
                likeliest = reader
            elif path == location.path or _looks_like_a_log(path):
                result.problems[path] = _unrecognised(Path(path))
    for agent, paths in files.items():
        result.entries += READERS[agent].entries(list(map(Path, paths)), result.problems)
    result.entries = [_with_storable_companions(entry, result.problems) for entry in result.entries]
    named = {location.path for location in locations}
    for agent in files:
        result.entries = READERS[agent].without_duplicates(result.entries, named)
    return result


def describe_os_error(path: Path | str, error: OSError) -> str:
    if isinstance(error, FileNotFoundError):
        return tr("{path} does not exist. Check the path.", path=path)
    return tr("Cannot read {path}: {reason}. Check the path and its permissions.", path=path, reason=error.strerror)


def _candidates(location: Location, own_folder: str, result: Scan) -> Iterator[str]:
    root = Path(location.path)
    try:
        mode = root.stat().st_mode
    except OSError as error:
        if location.agent is None or not isinstance(error, FileNotFoundError | NotADirectoryError):
            result.problems[location.path] = describe_os_error(root, error)
        return
    result.found.append(location)
    if stat.S_ISDIR(mode):
        readers = [READERS[location.agent]] if location.agent else by_name()
        yield from _walk(location.path, list(readers), own_folder, result.problems)
    elif stat.S_ISREG(mode):
        yield location.path
    else:
        result.problems[location.path] = _unrecognised(root)


def _walk(root: str, readers: list[Reader], own_folder: str, problems: dict[str, str]) -> Iterator[str]:
    folders = [(root, root)]
    visited = {own_folder} - {root}
    while folders:
        folder, real = folders.pop()
        if real in visited:  # as in a symlink loop
            continue
        visited.add(real)
        try:
            with os.scandir(folder) as listing:
                children = {child.name: child for child in listing}
        except OSError as error:
            problems[folder] = describe_os_error(folder, error)
            continue
        skipped = _SKIPPED_FOLDERS.union(*(reader.skipped_folders(folder, children) for reader in READERS.values()))
        for name, child in sorted(children.items()):
            path = child.path
            try:
                if not _is_storable(path, problems):
                    continue
                if child.is_dir():
                    if name not in skipped:
                        folders.append((path, os.path.realpath(path) if child.is_symlink() else real + os.sep + name))
                elif any(reader.is_candidate(path) for reader in readers) and child.is_file():
                    yield path
            except OSError as error:
                problems[path] = describe_os_error(path, error)


def _with_storable_companions(entry: SourceEntry, problems: dict[str, str]) -> SourceEntry:
    """Drops companions whose names are not UTF-8. A reader finds some files itself, which the walk never checked."""
    kept = tuple(path for path in entry.companions if _is_storable(path, problems))
    return entry if kept == entry.companions else structs.replace(entry, companions=kept)


def _is_storable(path: str, problems: dict[str, str]) -> bool:
    if path.isascii() or (shown := without_surrogates(path)) == path:
        return True
    problems[shown] = tr("Cannot read {path}: its name is not UTF-8. Rename it.", path=shown)
    return False


def _detect(path: str, is_named: bool, likeliest: Reader | None) -> Reader | None:
    """Returns the reader that recognises a file. In a folder, `likeliest` is asked first."""
    file = Path(path)
    if is_named:
        readers = READERS.values() if file.stat().st_size else ()
        return next((reader for reader in readers if reader.recognises(file, named=True)), None)
    in_order = dict.fromkeys(filter(None, [likeliest, *READERS.values()]))
    return next(
        (reader for reader in in_order if reader.is_candidate(path) and reader.recognises(file, named=False)), None
    )


def _looks_like_a_log(path: str) -> bool:
    name = os.path.basename(path).lower()
    if not name.endswith((".jsonl", ".jsonl.zst")) or any(name in reader.ignored_files for reader in READERS.values()):
        return False
    return _has_content(Path(path))


def _has_content(path: Path) -> bool:
    """Tells whether the file is not empty. An agent creates its log before it writes the first line."""
    try:
        return path.stat().st_size > 0
    except OSError:
        return False


def _unrecognised(path: Path) -> str:
    if path.is_file() and not _has_content(path):
        return tr("{path} is empty. Choose a file that holds a session.", path=path)
    return tr(
        "{path} is not a session file that can be read, or its start is damaged. "
        "Choose a log or database in one of these formats: {formats}.",
        path=path,
        formats=", ".join(reader.name for reader in by_name() if not reader.is_internal),
    )
