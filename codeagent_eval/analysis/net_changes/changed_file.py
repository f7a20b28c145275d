"""Keeps the events of one file, and the points to which git can put it back."""

from collections.abc import Iterable
from typing import NamedTuple

from codeagent_eval.analysis.changes import Change, ChangeAction, TrackedFile
from codeagent_eval.analysis.net_changes.events import Deleted, Event, Replaced, Unshown, Written
from codeagent_eval.analysis.net_changes.file_state import FileState


class _Entry(NamedTuple):
    step: int
    event: Event
    change: Change | None


class _Restore(NamedTuple):
    step: int
    kept: int
    """This counts the events that still stand."""


class Commit(NamedTuple):
    number: int
    """This counts the session's commits up to this one."""
    events: int
    """This counts the file's events that it includes."""


class ChangedFile:
    """Holds the history of a file that the session changed. A restore cancels the events since some point."""

    def __init__(self, tracked: TrackedFile) -> None:
        self.tracked = tracked
        self.checkout = ""
        """This is the folder of the worktree in which it was last changed."""
        self.state = FileState(tracked.path)
        self.staged = 0
        """This counts the events that git's index includes."""
        self.commits: list[Commit] = []
        self._first_path = tracked.path
        self._standing: list[_Entry] = []
        self._history: list[_Entry | _Restore] = []
        self._last_restored = 0, FileState(tracked.path)

    @property
    def is_in_git(self) -> bool:
        return bool(self.state.existed or self.staged)

    @property
    def has_unstaged_events(self) -> bool:
        return self.staged < len(self._standing)

    def add(self, event: Event, step: int, order: int) -> Change | None:
        """Records an event, and returns it as a change if it is one."""
        entry = _Entry(step, event, self._as_change(event, step, order))
        self._standing.append(entry)
        self._history.append(entry)
        self.state.apply(event, step)
        self.tracked.path = self.state.path
        return entry.change

    def stage(self) -> None:
        self.staged = len(self._standing)

    def restore(self, kept: int, step: int, order: int) -> list[Change]:
        """Cancels all but the first `kept` events, and returns the changes that take them back."""
        cancelled = self._standing[kept:]
        if not cancelled:
            return []
        del self._standing[kept:]
        self._history.append(_Restore(step, kept))
        self.staged = min(self.staged, kept)
        self.state = self._state_after_restore()
        self.tracked.path = self.state.path
        if not kept:
            return [Change(step, order, self.tracked, ChangeAction.REVERT, "", "", True)]
        undone = [entry.change for entry in reversed(cancelled) if entry.change and entry.change.is_exact]
        return [Change(step, order, self.tracked, ChangeAction.EDIT, each.new, each.old, True) for each in undone]

    def between(self, first_step: int, last_step: int) -> FileState | None:
        """Returns the net of the changes that these steps made, if they made any."""
        within = [at for at, entry in enumerate(self._history) if first_step <= entry.step <= last_step]
        if not within:
            return None
        before = _standing(self._history[: within[0]])
        after = _standing(self._history[: within[-1] + 1])
        shared = sum(one is other for one, other in zip(before, after, strict=False))
        state = self._replayed(before)
        state.forget_changes()
        if shared < len(before):
            restores = (entry for entry in self._history[within[0] :] if isinstance(entry, _Restore))
            step = next(restore.step for restore in restores if restore.kept == shared)
            for event in self._replayed(before[shared:], after=before[:shared]).inverse():
                state.apply(event, step)
        for entry in after[shared:]:
            state.apply(entry.event, entry.step)
        return state

    def _state_after_restore(self) -> FileState:
        """Replays the standing events, going on from the last restore if this one goes back no further."""
        count, state = self._last_restored
        if count > len(self._standing):
            count, state = 0, FileState(self._first_path)
        for entry in self._standing[count:]:
            state.apply(entry.event, entry.step)
        self._last_restored = len(self._standing), state
        return state.copy()

    def _replayed(self, entries: list[_Entry], after: list[_Entry] | None = None) -> FileState:
        state = self._replayed(after) if after else FileState(self._first_path)
        state.forget_changes()
        for entry in entries:
            state.apply(entry.event, entry.step)
        return state

    def _as_change(self, event: Event, step: int, order: int) -> Change | None:
        match event:
            case Written():
                return Change(step, order, self.tracked, ChangeAction.WRITE, self.state.text or "", event.text, True)
            case Deleted():
                return Change(step, order, self.tracked, ChangeAction.DELETE, self.state.text or "", "", True)
            case Replaced():
                return Change(step, order, self.tracked, ChangeAction.EDIT, event.old, event.new, True)
            case Unshown():
                action = ChangeAction.WRITE if event.may_create else ChangeAction.EDIT
                return Change(step, order, self.tracked, action, "", event.script, False)
        return None


def _standing(history: Iterable[_Entry | _Restore]) -> list[_Entry]:
    entries = []
    for entry in history:
        if isinstance(entry, _Entry):
            entries.append(entry)
        else:
            del entries[entry.kept :]
    return entries
