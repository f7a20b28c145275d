"""Decides whether a session that a scan did not find is still part of the user's history.

A session leaves the list only when the user stops using its source. A folder that moves takes its history along.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from codeagent_eval.core.base.paths import abbreviate
from codeagent_eval.sources.scan import Location, Scan
from codeagent_eval.store.models import Presence
from codeagent_eval.store.sessions import KnownRow


def source_of(path: str, locations: Sequence[Location]) -> str | None:
    """Returns the name of the source that holds `path`, or `None` if none does."""
    return next((_name(location) for location in locations if location.holds(path)), None)


def _name(location: Location) -> str:
    """Returns the agent's id for its usual places, or else the path from `~`. Neither changes when the home moves."""
    return location.agent or abbreviate(location.path)


class Sources:
    """Knows the sources in use, and works out which of them each indexed row belongs to."""

    def __init__(self, locations: Sequence[Location], scan: Scan, rows: Iterable[KnownRow]) -> None:
        self._locations = locations
        self._stopped = {_name(place) for place in locations if place.distribution and place not in scan.found}
        self._in_use = set(map(_name, locations))
        self._real_folder = cache(os.path.realpath)
        self._exists = cache(os.path.exists)
        self.reassigned: dict[str, list[int]] = defaultdict(list)
        """It holds the rows whose stored source is out of date, by the source that they now belong to."""
        strays = [row for row in rows if row.source not in self._in_use]
        self._reassign(strays, {entry.path for entry in scan.entries} if strays else set())
        self._reassigned_rows = {row for rows in self.reassigned.values() for row in rows}

    def presence_of_unlisted(self, row: KnownRow, has_siblings: bool) -> Presence:
        """Says why a row was not found. If its file still holds other sessions (`has_siblings`), it was deleted."""
        if not self._is_in_use(row):
            return Presence.EXCLUDED
        if row.presence == Presence.PRESENT and row.source in self._stopped:
            return Presence.PRESENT  # WSL stops many times a day, and its logs are still there.
        was_deleted = row.presence == Presence.DELETED or (has_siblings and row.presence == Presence.PRESENT)
        return Presence.DELETED if was_deleted else Presence.MISSING

    def _is_in_use(self, row: KnownRow) -> bool:
        if row.source not in self._in_use and row.row not in self._reassigned_rows:
            return False
        if any(row.agent in place.disabled_agents and _name(place) == row.source for place in self._locations):
            return False
        if row.presence in (Presence.MISSING, Presence.DELETED) or self._source_holding(row.path):
            return True
        # A log that is still at a place that is no longer read, such as another profile's, was left there on purpose.
        return not os.path.exists(row.path)

    def _reassign(self, strays: list[KnownRow], found_paths: set[str]) -> None:
        by_old_folder: dict[str, list[KnownRow]] = defaultdict(list)
        for row in strays:
            if source := self._source_holding(row.path):
                self.reassigned[source].append(row.row)
            elif self._is_in_moved_place(row):
                self.reassigned[row.agent].append(row.row)
            elif (folder := self._old_folder(row)) and not self._exists(folder):
                by_old_folder[folder].append(row)
        for folder, rows in by_old_folder.items():
            if source := self._moved_to(folder, rows, found_paths):
                self.reassigned[source] += [row.row for row in rows]

    def _is_in_moved_place(self, row: KnownRow) -> bool:
        """Tells whether a row of format 1, which records no source, was in use until its folder went away."""
        was_in_use = row.source is None and row.presence != Presence.EXCLUDED
        return was_in_use and row.agent in self._in_use and not os.path.exists(row.path)

    def _source_holding(self, path: str) -> str | None:
        """Returns the source that holds the path. It follows links, since a folder may have been linked back."""
        if source := source_of(path, self._locations):
            return source
        folder, name = os.path.split(path)
        return source_of(os.path.join(self._real_folder(folder), name), self._locations)

    def _old_folder(self, row: KnownRow) -> str | None:
        """Returns the folder in which the row was found, unless that is a disabled agent's or cannot be told."""
        if row.source:
            folder = os.path.expanduser(row.source)
            return folder if os.path.isabs(folder) else None
        # A row of format 1 has no source. An agent's usual place is the same within any home folder.
        home = self._real_folder(os.path.expanduser("~"))
        for location in self._locations:
            if location.agent == row.agent and location.path.startswith(home + os.sep):
                old_home, within_home, _ = row.path.partition(location.path[len(home) :])
                if within_home:
                    return old_home + within_home
        return None

    def _moved_to(self, folder: str, rows: list[KnownRow], found_paths: set[str]) -> str | None:
        """Returns the source in which a vanished folder's logs have turned up."""
        for location in self._locations:
            if any(location.path + row.path[len(folder) :] in found_paths for row in rows):
                return _name(location)
        return None
