"""Tells the bus when a source's file changes.

The system's notifications cover every file. The few active ones are polled too, because macOS sends no notification
for a file that is held open, as Codex holds its log and SQLite its write-ahead log.

An editor's workspace storage is the exception. It has thousands of folders that other extensions keep writing to, so
only the folders of its active files are watched. Its other folders of chats are polled for new files.
"""

import heapq
import os
import threading
from collections.abc import Sequence
from contextlib import suppress

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from codeagent_eval.core.model.bus import EventBus
from codeagent_eval.core.model.events import Notice, SourceChanged
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.sources.editors import WORKSPACE_CHATS, WORKSPACE_STORAGE, is_in_workspace_storage
from codeagent_eval.sources.reader import Reader
from codeagent_eval.sources.registry import READERS
from codeagent_eval.sources.scan import Location

_KINDS: list[type[events.FileSystemEvent]] = [
    events.FileModifiedEvent,
    events.FileCreatedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
]
_NOISE = ("-shm", "-journal", ".lock", ".log", ".tmp", ".txt")
_POLL_SECONDS = 1.5
_MOST_POLLED = 40
_MOST_WORKSPACES = 8  # Each takes one of the user's 128 inotify instances on Linux.
_CLOCK_TICK_MS = 20  # A file's time comes from a coarser clock than ours.
_State = tuple[int, int]
"""This is a file's size, and the time of its last change in nanoseconds."""


class Watcher(events.FileSystemEventHandler):
    """Publishes `SourceChanged` for each log that changes in the given locations, until it is closed."""

    def __init__(self, locations: Sequence[Location], own_folder: str, bus: EventBus) -> None:
        """Starts watching, which walks the folders and so may block. Changes in `own_folder` are ignored."""
        # An open folder keeps a WSL distribution running, and polling would start it again after it has stopped.
        self._readers = {location: _reader_of(location) for location in locations if not location.distribution}
        """It holds each watched place, with its reader if it is one agent's own."""
        companions = {
            Location(path): reader
            for location, reader in self._readers.items()
            if reader
            for path in reader.companion_places(location.path)
        }
        self._readers |= companions
        self._always_polled = [f"{place.path}{ending}" for place in companions for ending in ("", "-wal")]
        self._chat_folders = self._states_of_chat_folders()
        self._own = Location(own_folder)
        self._bus = bus
        self._seen: dict[str, _State | None] = {}
        self._seen_lock = threading.Lock()
        self._active: tuple[Sequence[str], int] = ((), 0)
        self._workspace_watches: dict[str, ObservedWatch] = {}
        self._closed = threading.Event()
        self._observer = Observer()
        self._observer.start()
        for location in self._readers:
            is_folder = os.path.isdir(location.path)
            if is_in_workspace_storage(location.path):
                continue
            folder = location.path if is_folder else os.path.dirname(location.path)
            try:
                self._observer.schedule(self, folder, recursive=is_folder, event_filter=_KINDS)
            except OSError as error:
                message = mark("Cannot watch {path} ({reason}), so it is checked only once a minute.")
                bus.publish(Notice.of(phrase(message, path=folder, reason=error.strerror)))
        self._poller = threading.Thread(target=self._poll_until_closed, name="log poller", daemon=True)
        self._poller.start()

    def poll(self, files: Sequence[str], scanned_at: int) -> None:
        """Polls these files in place of the previous ones. A scan has read what they held at `scanned_at`."""
        self._active = (files, scanned_at)

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in map(os.fsdecode, filter(None, (event.src_path, event.dest_path))):
            is_ours = not is_in_workspace_storage(path) or os.path.dirname(path) in self._workspace_watches
            if is_ours and self._matters(path) and self._has_changed(path):
                self._publish(path)

    def close(self) -> None:
        self._closed.set()
        self._poller.join()  # It goes first, since it may add a watch.
        self._observer.stop()
        self._observer.join()

    def _poll_until_closed(self) -> None:
        chosen_from = None
        polled: list[str] = []
        while not self._closed.wait(_POLL_SECONDS):
            if (active := self._active) is not chosen_from:
                chosen_from = active
                polled = self._choose(*active)
            for path in polled:
                if self._has_changed(path):
                    self._publish(path)
            self._poll_chat_folders()

    def _publish(self, path: str) -> None:
        """Reports the logs that a file belongs to. Any other file of an agent would cost a full scan."""
        database = path.removesuffix("-wal")
        readers = {reader for location, reader in self._readers.items() if location.holds(database)}
        for log in {log for reader in readers for log in (reader.logs_changed_by(path) if reader else [path])}:
            self._bus.publish(SourceChanged(log))

    def _poll_chat_folders(self) -> None:
        """Reports the folders of chats that are not watched, and in which a file has been made or replaced."""
        before, self._chat_folders = self._chat_folders, self._states_of_chat_folders()
        for folder, state in self._chat_folders.items():
            if state != before.get(folder) and folder not in self._workspace_watches:
                self._bus.publish(SourceChanged(folder))

    def _states_of_chat_folders(self) -> dict[str, _State | None]:
        folders: list[str] = []
        for storage in (place.path for place in self._readers if place.path.endswith(WORKSPACE_STORAGE)):
            with suppress(OSError):
                folders += [os.path.join(storage, name, WORKSPACE_CHATS) for name in os.listdir(storage)]
        return {folder: _state(folder) for folder in folders}

    def _choose(self, files: Sequence[str], scanned_at: int) -> list[str]:
        """Returns the write-ahead logs, which come and go, and the newest other files. It notes what was scanned."""
        files = [*files, *self._always_polled]
        states = {path: _state(path) for path in files if self._matters(path) and not os.path.isdir(path)}
        times = {path: state[1] // 1_000_000 for path, state in states.items() if state}
        newest = heapq.nlargest(_MOST_POLLED, times, key=times.__getitem__)
        self._watch_workspaces(newest)
        chosen = list({*newest, *(path for path in states if path.endswith("-wal"))})
        with self._seen_lock:
            for path in chosen:
                if times.get(path, 0) < scanned_at - _CLOCK_TICK_MS:
                    self._seen[path] = states[path]
        return chosen

    def _watch_workspaces(self, newest_files: Sequence[str]) -> None:
        """Watches the folders in workspace storage that hold the newest files, and no others there."""
        folders = dict.fromkeys(os.path.dirname(path) for path in newest_files if is_in_workspace_storage(path))
        wanted = set(list(folders)[:_MOST_WORKSPACES])
        for folder in self._workspace_watches.keys() - wanted:
            self._observer.unschedule(self._workspace_watches.pop(folder))
        for folder in wanted - self._workspace_watches.keys():
            with suppress(OSError):  # Its active files are still polled.
                self._workspace_watches[folder] = self._observer.schedule(self, folder, event_filter=_KINDS)

    def _matters(self, path: str) -> bool:
        database = path.removesuffix("-wal")
        is_noise = path.endswith(_NOISE) or self._own.holds(path)
        return not is_noise and any(location.holds(database) for location in self._readers)

    def _has_changed(self, path: str) -> bool:
        """Compares size and time, since reading a database touches its log, which must not start another read."""
        with self._seen_lock:
            state = _state(path)
            if path.endswith("-wal") and not (state and state[0]):
                return False
            has_changed = self._seen.get(path, ()) != state
            self._seen[path] = state
        return has_changed


def _reader_of(location: Location) -> Reader | None:
    """Returns the reader whose own place this is. The places in a home that the user named come with no agent."""
    if location.agent:
        return READERS.get(location.agent)
    path = location.path.replace(os.sep, "/")
    return next((reader for reader in READERS.values() if path.endswith(reader.places_in_a_home)), None)


def _state(path: str) -> _State | None:
    try:
        stat = os.stat(path)
    except OSError:
        return None
    return stat.st_size, stat.st_mtime_ns
