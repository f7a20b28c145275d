"""Keeps the files that a session changed, under whatever paths it names them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from codeagent_eval.analysis.changes import Change, ChangeAction, Role, TrackedFile
from codeagent_eval.analysis.changes.roles import role_of
from codeagent_eval.analysis.net_changes.changed_file import ChangedFile
from codeagent_eval.analysis.net_changes.events import Deleted, Event, Moved, Replaced, Seen, Switched, Unshown, Written
from codeagent_eval.analysis.net_changes.tool_events import text_read
from codeagent_eval.analysis.security.places import Places, Zone, is_within
from codeagent_eval.core.model.changes import Gap, GapCause
from codeagent_eval.core.model.session import ToolCall

# This follows the project's own path, as in `shop/.claude/worktrees/tax` or `shop.worktrees/tax`.
_USUAL_WORKTREE = re.compile(r"(?:/\.\w+/|/\.|[._-]{1,2})worktrees/[^/]+")
_WILDCARD = re.compile(r"[*?]")


class Location(NamedTuple):
    """Says where a path leads. A file has the same `path` in every worktree."""

    path: str
    """This is relative to the checkout, or else absolute. It is empty for the checkout itself."""
    checkout: str
    """This is the key of the project's folder or of a worktree, and is empty for a path outside them."""
    is_temporary: bool = False

    @property
    def is_pattern(self) -> bool:
        return _WILDCARD.search(self.path) is not None

    @property
    def is_unknown(self) -> bool:
        """Tells whether the path depends on a variable."""
        return "$" in self.path or "`" in self.path or "{}" in self.path


class Workspace:
    """Routes events to files. Set `step` before adding the events of a call."""

    def __init__(self, project: str | None) -> None:
        self.places = Places(project)
        self.step = 0
        self.files: list[ChangedFile] = []
        self.changes: list[Change] = []
        self.unlisted: list[Gap] = []
        self.uncommitted: dict[ChangedFile, None] = {}
        self.switches = 0
        """This counts the times that git may have replaced files, as when it changed the branch."""
        self._ignores_case = project is not None and project[1:2] == ":"
        self._worktrees: set[str] = set()
        self._spellings: dict[str, str] = {}
        self._by_path: dict[str, ChangedFile] = {}
        self._by_folder: dict[str, dict[str, None]] = defaultdict(dict)
        self._switches_seen: dict[ChangedFile, int] = {}
        self._reads: dict[str, tuple[ToolCall, int]] = {}

    def locate(self, word: str, folder: str) -> Location:
        place = self.places.find(word, folder)
        root = self.places.root
        usual = place.key.startswith(root) and _USUAL_WORKTREE.match(place.key, len(root))
        known = next((each for each in (place.key, *_folders_of(place.key)) if each in self._worktrees), None)
        checkout = known or (place.key[: usual.end()] if usual else root)
        if is_within(place.key, checkout.rstrip("/")):
            path = place.key[len(checkout) :].removeprefix("/")
            return Location(path, checkout, ".git" in path.split("/"))
        shown = place.key if "$" in place.key else place.shown.replace("\\", "/")
        return Location(self._spellings.setdefault(place.key, shown), "", place.zone is Zone.SCRATCH)

    def add_worktree(self, key: str) -> None:
        if key != "/tmp" and not is_within(self.places.root, key):
            self._worktrees.add(key)

    def find(self, location: Location) -> ChangedFile | None:
        return self._by_path.get(self._key(location.path))

    def matching(self, location: Location) -> list[ChangedFile]:
        """Returns the changed files at this path, in this folder, or matching this pattern."""
        key = self._key(location.path)
        if location.is_pattern:
            folder = posixpath.dirname(_WILDCARD.split(key)[0])
            keys = [other for other in self._by_folder.get(folder, ()) if fnmatchcase(other, key)]
        else:
            keys = [key, *self._by_folder.get(key, ())]
        found = filter(None, map(self._by_path.get, keys))
        return [file for file in found if file.checkout == location.checkout]

    def note_read(self, location: Location, call: ToolCall) -> None:
        self._reads[self._key(location.path)] = call, self.switches

    def was_read(self, location: Location) -> bool:
        return self._key(location.path) in self._reads

    def add(self, location: Location, event: Event) -> None:
        file = self.find(location) or self._new_file(location, event)
        if self._switches_seen.get(file, self.switches) != self.switches or file.checkout != location.checkout:
            self._record(file, Switched())
        self._switches_seen[file] = self.switches
        file.checkout = location.checkout
        if not (isinstance(event, Seen) and event.text is None):
            self._use_read(file, self._reads.pop(self._key(location.path), None), event)
        self._record(file, event)

    def move(self, source: Location, target: Location) -> None:
        file = self.find(source)
        if not file and (there := self.find(target)) and there.state.first_path == source.path:
            return  # The same move is made again, as after a change of branch.
        is_rename = source.checkout and target.checkout and not (file and file.tracked.role is Role.SCRATCH)
        if is_rename and (self.find(target) in (None, file)) and not self.was_read(target):
            self.add(source, Moved(target.path))
        else:
            self.copy(source, target)
            self.add(source, Deleted())

    def copy(self, source: Location, target: Location) -> None:
        file = self.find(source)
        text = file.state.text if file and file.state.exists else None
        self.add(target, Unshown(GapCause.SCRIPT, may_create=True) if text is None else Written(text))

    def restore(self, file: ChangedFile, kept: int) -> None:
        path = file.state.path
        self.changes += file.restore(kept, self.step, len(self.changes) + 1)
        self._follow(file, path)

    def note_unlisted(self, cause: GapCause) -> None:
        self.unlisted.append(Gap(self.step, cause))

    def _use_read(self, file: ChangedFile, read: tuple[ToolCall, int] | None, event: Event) -> None:
        """Takes the file's text from the last read, where the event's own report does not give it or place it."""
        if read is None or file.state.text is not None or isinstance(event, Seen):
            return
        call, switches = read
        text = text_read(call) if switches == self.switches else None
        if isinstance(event, Replaced) and (event.start is not None or event.old not in (text or "")):
            text = None
        self._record(file, Seen(text))

    def _record(self, file: ChangedFile, event: Event) -> None:
        path = file.state.path
        if isinstance(event, Switched) and file.state.existed is None:
            return
        if change := file.add(event, self.step, len(self.changes) + 1):
            self.changes.append(change)
        self.uncommitted[file] = None
        self._follow(file, path)

    def _follow(self, file: ChangedFile, old_path: str) -> None:
        if file.state.path != old_path:
            self._by_path.pop(self._key(old_path), None)
            self._index(file)

    def _new_file(self, location: Location, event: Event) -> ChangedFile:
        first = ChangeAction.DELETE if isinstance(event, Deleted) else ChangeAction.EDIT
        if isinstance(event, Written) or (isinstance(event, Unshown) and event.may_create):
            first = ChangeAction.WRITE
        role = Role.SCRATCH if location.is_temporary else role_of(location.path, first)
        file = ChangedFile(TrackedFile(location.path, role, first is ChangeAction.WRITE))
        self.files.append(file)
        self._index(file)
        return file

    def _index(self, file: ChangedFile) -> None:
        key = self._key(file.state.path)
        self._by_path[key] = file
        for folder in _folders_of(key):
            self._by_folder[folder][key] = None

    def _key(self, path: str) -> str:
        return path.lower() if self._ignores_case else path


def _folders_of(path: str) -> Iterator[str]:
    """Yields each folder that holds the path, down to the empty one."""
    while path:
        path = path.rpartition("/")[0]
        yield path
