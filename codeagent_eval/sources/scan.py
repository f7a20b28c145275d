"""Finds the sessions in files and folders, detecting each file's format by its shape."""

import os
import stat
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from msgspec import Struct, structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.base.many_paths import path_resolver
from codeagent_eval.core.base.paths import absolute
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.sources import wsl
from codeagent_eval.sources.lookalikes import LOG_SUFFIXES, looks_like_a_log
from codeagent_eval.sources.reader import Reader, SourceEntry
from codeagent_eval.sources.registry import READERS, by_name
from codeagent_eval.sources.unsupported import UnsupportedSessions
from codeagent_eval.sources.walking import FoundFile, describe_os_error, is_storable, walk

_SIGNS_OF_A_HOME = (".bashrc", ".profile", ".zshrc", "AppData", "Library")


class Location(Struct, frozen=True):
    """Names a file or folder to look in."""

    path: str
    agent: str | None = None
    """This is the agent whose usual place it is. It is `None` for a place that the user named, which must exist."""
    distribution: str = ""
    """It is set if this is the root of a WSL distribution, which stands for the agents' places in its homes."""
    disabled_agents: tuple[str, ...] = ()
    """These agents' places in a distribution are not read."""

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
    resolve = path_resolver()
    found = (Location(resolve(path), reader.agent) for reader in readers for path in reader.locations())
    return list(dict.fromkeys(found))


def wsl_locations(disabled_agents: Collection[str] = ()) -> list[Location]:
    """Returns a location for each WSL distribution, running or not, without touching any."""
    return [Location(wsl.root_of(name), None, name, tuple(disabled_agents)) for name in wsl.distributions()]


def named_locations(path: str) -> list[Location]:
    """Returns the locations for a path that the user named.

    In a home folder, such as WSL's, those are the agents' places.
    """
    root = absolute(path)
    is_home = any(os.path.exists(root / sign) for sign in _SIGNS_OF_A_HOME)
    places = _places_in_home(root, by_name()) if is_home else []
    return list(dict.fromkeys(Location(place.path) for place in places)) or [Location(str(root))]


def _places_in_home(home: Path, readers: Sequence[Reader]) -> list[Location]:
    """Returns the agents' places that exist. A look is slow on a share, so their top folders are tried first."""
    has_top = cache(lambda top: os.path.isdir(home / top))
    return [
        Location(str(path), reader.agent)
        for reader in readers
        for place in reader.places_in_a_home
        if has_top(place.partition("/")[0])
        for path in (sorted(home.glob(place)) if "*" in place else [home / place])
        if os.path.exists(path)
    ]


def scan(locations: Sequence[Location], known_agents: Mapping[str, str], own_folder: str = "") -> Scan:
    """Lists every session. `known_agents` maps files seen before to their agent, to save opening them.

    `own_folder` is passed over: merely opening and closing our library would drop SQLite's locks on it.
    """
    result = Scan([], {}, [])
    files: dict[str, dict[str, None]] = defaultdict(dict)
    unread: list[str] = []
    unsupported = UnsupportedSessions()
    for location in _existing_places(locations, result):
        for path, reader in _files_in(location, known_agents, own_folder, result.problems, unsupported):
            if reader:
                files[reader.agent][path] = None
            else:
                unread.append(path)
    for agent, paths in files.items():
        result.entries += READERS[agent].entries(list(map(Path, paths)), result.problems)
    result.entries = [_with_storable_companions(entry, result.problems) for entry in result.entries]
    companions = {path for entry in result.entries for path in entry.companions} if unread else set()
    named = {location.path for location in locations}
    result.problems |= {path: _unrecognised(Path(path), path in named) for path in unread if path not in companions}
    result.problems |= unsupported.problems(result.entries)
    for agent in files:
        result.entries = READERS[agent].without_duplicates(result.entries, named)
    return result


def _files_in(
    location: Location,
    known_agents: Mapping[str, str],
    own_folder: str,
    problems: dict[str, str],
    unsupported: UnsupportedSessions,
) -> Iterator[tuple[str, Reader | None]]:
    """Yields each log with its reader, or with `None` if it has none and the user should hear of that."""
    owner = likeliest = READERS.get(location.agent or "")
    is_folder = os.path.isdir(location.path)
    readers = [owner] if owner else list(READERS.values())
    for file in walk(location.path, readers, own_folder, problems) if is_folder else [FoundFile(location.path)]:
        path = file.path
        if is_folder and not path.endswith(LOG_SUFFIXES) and unsupported.add(path, readers):
            continue
        if is_folder and owner and not owner.is_candidate(path):
            continue
        try:
            known = READERS.get(known_agents.get(path, ""))
            reader = known or (_detect(file, likeliest) if is_folder else _detect_named(Path(path)))
        except (OSError, InputError) as error:
            problems[path] = describe_os_error(path, error) if isinstance(error, OSError) else str(error)
            continue
        likeliest = reader or likeliest
        if reader or not is_folder or (not file.skipped_by and _is_worth_naming(path, location)):
            yield path, reader


def _existing_places(locations: Sequence[Location], result: Scan) -> Iterator[Location]:
    """Yields the files and folders to look in, and notes in `result` which locations were found."""
    running = cache(wsl.running)
    for location in locations:
        if not location.distribution:
            if _exists(location, result.problems):
                result.found.append(location)
                yield location
        elif location.distribution.lower() in running():
            result.found.append(location)
            readers = [reader for reader in by_name() if reader.agent not in location.disabled_agents]
            for home in wsl.homes(location.path):
                yield from (place for place in _places_in_home(home, readers) if _exists(place, result.problems))


def _exists(location: Location, problems: dict[str, str]) -> bool:
    """Tells whether the location is a folder or a regular file. Opening a pipe would wait for ever."""
    root = Path(location.path)
    try:
        mode = root.stat().st_mode
    except OSError as error:
        if location.agent is None or not isinstance(error, FileNotFoundError | NotADirectoryError):
            problems[location.path] = describe_os_error(root, error)
        return False
    if stat.S_ISDIR(mode) or stat.S_ISREG(mode):
        return True
    problems[location.path] = _unrecognised(root, is_named=True)
    return False


def _with_storable_companions(entry: SourceEntry, problems: dict[str, str]) -> SourceEntry:
    """Drops companions whose names are not UTF-8. A reader finds some files itself, which the walk never checked."""
    kept = tuple(path for path in entry.companions if is_storable(path, problems))
    return entry if kept == entry.companions else structs.replace(entry, companions=kept)


def _detect_named(file: Path) -> Reader | None:
    readers = READERS.values() if file.stat().st_size else ()
    return next((reader for reader in readers if reader.recognises(file, named=True)), None)


def _detect(file: FoundFile, likeliest: Reader | None) -> Reader | None:
    """Returns the reader that recognises a file in a folder. `likeliest` is asked first."""
    # NDJSON is another name for JSON Lines.
    usual_name = f"{file.path.removesuffix('ndjson')}jsonl" if file.path.endswith(".ndjson") else file.path
    path = Path(file.path)
    for reader in dict.fromkeys(filter(None, [likeliest, *READERS.values()])):
        if reader not in file.skipped_by and reader.is_candidate(usual_name) and reader.recognises(path, named=False):
            return reader
    return None


def _is_worth_naming(path: str, location: Location) -> bool:
    """Tells whether to report a file that no reader recognises. Agents keep JSON that quotes their conversations."""
    folder, name = os.path.split(path)
    if any(name.lower() in reader.ignored_files for reader in READERS.values()):
        return False
    if not name.lower().endswith(LOG_SUFFIXES) and location.agent:
        return False
    if not looks_like_a_log(path):
        return False
    return name.lower().endswith(LOG_SUFFIXES) or not any(reader.is_own_folder(folder) for reader in READERS.values())


def _has_content(path: Path) -> bool:
    try:
        return path.stat().st_size > 0
    except OSError:
        return False


def _unrecognised(path: Path, is_named: bool) -> str:
    if path.is_file() and not _has_content(path):
        return tr("{path} is empty. Choose a file that holds a session.", path=path)
    if not is_named:  # A folder may hold many, and the list of formats is long.
        return tr("{path} is not a session file that can be read, or its start is damaged.", path=path)
    return tr(
        "{path} is not a session file that can be read, or its start is damaged. "
        "Choose a log or database in one of these formats: {formats}.",
        path=path,
        formats=", ".join(reader.name for reader in by_name() if not reader.is_internal),
    )
