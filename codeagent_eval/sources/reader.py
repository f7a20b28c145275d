"""Defines what a reader provides. To add an agent, subclass `Reader` and list the class in `registry`."""

import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from codeagent_eval.core.model.evaluation import Evaluation
from codeagent_eval.core.model.instructions import InstructionFiles
from codeagent_eval.core.model.places import RepositoryHints
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.text.phrases import Words

# The library stores stamps, so a reader that changes its format has all of its sessions read again.
FILE_STAMP = "{size}:{modified}"
GROUP_STAMP = "{files}:{size}:{modified}"
_SHARED_FOLDERS = ("", ".config", ".local/share", "AppData/Local", "AppData/Roaming", "Library/Application Support")


class SourceEntry(Struct, frozen=True, kw_only=True, gc=False):
    """Says where one session is stored. A scan finds entries without reading the sessions."""

    agent: str
    path: str
    key: str = ""
    """It tells apart the sessions of a file that holds many."""
    companions: tuple[str, ...] = ()
    """These are the other files of the same session."""
    stamp: str
    """It changes whenever the session does."""
    modified: int
    size: int
    """This is roughly how many bytes there are to read."""


class Reading(Struct, kw_only=True):
    """Holds the result of reading one entry."""

    entry: SourceEntry
    session: Session | None = None
    """It is `None` if there is no conversation, or if it is unreadable, which `problem` then explains."""
    problem: Words | None = None
    host_results: list[Evaluation] = []
    """These are the results that the agent's own evaluator stored."""
    title_anchors: list[str] = []
    """These are the ids by which another file may offer this session a title."""
    title_offers: dict[str, str] = {}
    """These are titles for other sessions, by anchor."""
    repository_hints: RepositoryHints = RepositoryHints()
    is_export: bool = False
    """An export may be outdated or sanitized, so the agent's own copy is preferred if it is as long."""


class StartOver(Exception):
    """The new lines of a log cannot simply be added to what was read before them."""


class GrowingSession(Protocol):
    """Holds what a reader has built from the lines so far. `sources/following.py` keeps it between readings."""

    def add_new_lines(self, entry: SourceEntry, grown: Sequence[str]) -> None:
        """Reads on in those of the entry's files that have `grown` or are new. Raises `StartOver` if it cannot."""

    def offset_in(self, path: str) -> int | None:
        """Returns how many bytes of a file have been read, or `None` if it cannot be read on from there."""

    def reading(self) -> Reading:
        """Returns the session so far. It must leave the builder able to take more lines."""


class AgentTraits(Struct, frozen=True, kw_only=True):
    """Holds what is true of all of an agent's sessions, but cannot be told from any one log."""

    records_cache: bool = False
    """It is true if a count of 0 cached tokens means a cache miss, and not that the cache goes unrecorded."""
    shell_keeps_folder: bool = False
    """It is true if a `cd` in one shell call still holds in the next."""
    may_number_lines: bool = True
    """It is false if the agent's tool for reading files never puts line numbers in its output."""


class Reader(ABC):
    """Finds and reads the sessions of one agent, and holds what the rest of the app needs to know about that agent.

    A scan offers each file to `is_candidate` and `recognises`, and passes the recognised files to `entries`. The
    library then calls `read` for the entries whose stamp has changed. A minimal reader sets `agent` and `name`, and
    defines `recognises` and `read`.
    """

    agent: str
    """This id starts each session's id, and is the value of `--agent`. It is stored, so it must never change."""
    name: str
    """This is the name that users see."""
    suffixes: tuple[str, ...] = (".jsonl",)
    """These are the endings of the agent's file names, in lower case."""
    places_in_a_home: tuple[str, ...] = ()
    """These are the folders and databases of sessions on any platform, relative to a home. `*` is a wildcard."""
    ignored_files: tuple[str, ...] = ()
    """These files lie beside the logs and hold no session, so they are not reported as unreadable."""
    resume_command: str = ""
    """This command resumes a session when the session's id is appended. It is empty if there is none."""
    headless_command: str = ""
    """This command runs the agent on a prompt with no user present. The Lab offers it as an example."""
    instruction_files = InstructionFiles()
    """These are where a lesson's rule can reach the agent."""
    traits = AgentTraits()
    is_listed_first = False
    is_internal = False
    """It is true if only this app writes the format, so users are never asked for such a file."""

    def locations(self) -> list[Path]:
        """Returns the files and folders where the agent keeps sessions on this computer, whether or not they exist."""
        return [Path.home() / place for place in self.places_in_a_home]

    def skipped_folders(self, folder: str, names: Collection[str]) -> Collection[str]:
        """Returns those of a folder's children, given by `names`, that a scan should not enter."""
        return ()

    def is_own_folder(self, folder: str) -> bool:
        """Tells whether the folder is surely the agent's. Only there do its `skipped_folders` bind other readers."""
        path = f"{folder.replace(os.sep, '/')}/"
        for place in self.places_in_a_home:
            parent = place.rpartition("/")[0]
            if f"/{place if parent in _SHARED_FOLDERS else parent}/" in path:
                return True
        return False

    def is_candidate(self, path: str) -> bool:
        """Tells from its path alone whether a file found in a folder is worth opening. Credentials never are."""
        return path.lower().endswith(self.suffixes)

    @abstractmethod
    def recognises(self, path: Path, *, named: bool) -> bool:
        """Tells from its content whether the file is this agent's. It may raise `OSError`.

        A file that the user `named` may be claimed in order to say what is wrong with it.
        """

    def unsupported_session(self, path: str) -> str | None:
        """Returns a session's id if the path shows that the file is one, in a format that this reader cannot read."""
        return None

    def can_resume(self, native_id: str, path: str) -> bool:
        """Tells whether `resume_command` works for this session, which is stored at `path`."""
        return True

    def entries(self, files: Sequence[Path], problems: dict[str, str]) -> list[SourceEntry]:
        """Lists the sessions in recognised files. By default, each file is one session.

        A file that cannot be listed goes in `problems`, by path. Listing an entry's own path alone must give the
        same entry, because that is how a live session is refreshed.
        """
        return [entry for path in files if (entry := file_entry(self.agent, str(path)))]

    def without_duplicates(self, entries: list[SourceEntry], named: Collection[str]) -> list[SourceEntry]:
        """Returns all readers' `entries` without those of this reader that only repeat another reader's.

        `named` holds the paths of the scan's locations, which must be kept.
        """
        return entries

    @abstractmethod
    def read(self, entries: Sequence[SourceEntry], *, detail: bool) -> Iterator[Reading]:
        """Reads entries that share one path. Raises `InputError` or `OSError` if that file is unreadable.

        `detail` adds what only the panel and the judges use, where that is slow to read.
        """

    def companion_places(self, place: str) -> Sequence[str]:
        """Returns the files and folders outside one of the agent's places that hold parts of its sessions."""
        return ()

    def logs_changed_by(self, path: str) -> Sequence[str]:
        """Returns the files to read again when this one changes. One that is not in the library costs a full scan."""
        return [path]

    def count(self, entry: SourceEntry) -> Reading | None:
        """Reads only a session's id, project and usage, if that is much quicker. `None` has the entry read whole."""
        return None

    def can_follow(self, path: str) -> bool:
        """Tells whether `follow` works for the session at `path`."""
        return False

    def follow(self, entry: SourceEntry) -> GrowingSession:
        """Reads an entry as `read` does without `detail`, and returns the builder, so that it can take more lines."""
        raise NotImplementedError


def file_entry(
    agent: str, path: str, companions: Sequence[str] = (), stamp_format: str = FILE_STAMP
) -> SourceEntry | None:
    """Returns an entry stamped with its files' total size and latest time, or `None` if a file has been removed."""
    size = modified_ns = 0
    for file in (path, *companions):
        try:
            stat = os.stat(file)
        except OSError:
            return None
        size += stat.st_size
        modified_ns = max(modified_ns, stat.st_mtime_ns)
    return SourceEntry(
        agent=agent,
        path=path,
        companions=tuple(companions),
        stamp=stamp_format.format(files=1 + len(companions), size=size, modified=modified_ns),
        modified=modified_ns // 1_000_000,
        size=size,
    )
