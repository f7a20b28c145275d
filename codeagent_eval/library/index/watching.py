"""Tells the bus when a source's file changes, using the system's notifications rather than polling."""

import os
from collections.abc import Sequence

from watchdog import events
from watchdog.observers import Observer

from codeagent_eval.core.model.bus import EventBus
from codeagent_eval.core.model.events import Notice, SourceChanged
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import phrase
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


class Watcher(events.FileSystemEventHandler):
    """Publishes `SourceChanged` for each log that changes in the given locations, until it is closed."""

    def __init__(self, locations: Sequence[Location], own_folder: str, bus: EventBus) -> None:
        """Starts watching, which walks the folders and so may block. Changes in `own_folder` are ignored."""
        self._locations = locations
        self._own = Location(own_folder)
        self._bus = bus
        self._seen: dict[str, tuple[int, int] | None] = {}
        self._observer = Observer()
        self._observer.start()
        for location in locations:
            is_folder = os.path.isdir(location.path)
            folder = location.path if is_folder else os.path.dirname(location.path)
            try:
                self._observer.schedule(self, folder, recursive=is_folder, event_filter=_KINDS)
            except OSError as error:
                message = mark("Cannot watch {path} ({reason}), so it is checked only once a minute.")
                bus.publish(Notice.of(phrase(message, path=folder, reason=error.strerror)))

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in map(os.fsdecode, filter(None, (event.src_path, event.dest_path))):
            if self._matters(path) and self._has_changed(path):
                self._bus.publish(SourceChanged(path))

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()

    def _matters(self, path: str) -> bool:
        database = path.removesuffix("-wal")
        is_noise = path.endswith(_NOISE) or self._own.holds(path)
        return not is_noise and any(location.holds(database) for location in self._locations)

    def _has_changed(self, path: str) -> bool:
        """Compares size and time, since reading a database touches its log, which must not start another read."""
        try:
            stat = os.stat(path)
            state = (stat.st_size, stat.st_mtime_ns)
        except OSError:
            state = None
        if path.endswith("-wal") and not (state and state[0]):
            return False
        has_changed = self._seen.get(path, ()) != state
        self._seen[path] = state
        return has_changed
