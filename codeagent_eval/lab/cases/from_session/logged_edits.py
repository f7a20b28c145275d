"""Applies a session's logged edits to a file's text, undoes them, and tells whether the text already holds them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from codeagent_eval.analysis.changes import ChangeAction
from codeagent_eval.matching.lines import Lines, key_of, split_lines

_SHARE_PRESENT = 0.8
Text = str | None
"""A file that does not exist is `None`."""


class LoggedEdit(NamedTuple):
    request: int
    time: int
    action: ChangeAction
    old: str
    new: str
    is_exact: bool
    is_everywhere: bool


class Replayed(NamedTuple):
    text: Text
    misses: int
    """This many edits did not fit, or are not spelled out in the log."""


def applied(text: Text, edits: Iterable[LoggedEdit]) -> Replayed:
    first = text
    misses = 0
    for edit in edits:
        if edit.action is ChangeAction.DELETE:
            text = None
        elif edit.action is ChangeAction.REVERT:
            text = first
        elif not edit.is_exact:
            misses += 1
        elif edit.action is ChangeAction.WRITE:
            text = edit.new
        elif not edit.old:
            text = (text or "") + edit.new
        elif (changed := _replaced(text, edit.old, edit.new, everywhere=edit.is_everywhere)) is None:
            misses += 1
        else:
            text = changed
    return Replayed(text, misses)


def undone(text: str, edits: Sequence[LoggedEdit]) -> Replayed:
    """Takes the edits back, the last first. One whose result is not in the text exactly once is left in."""
    misses = 0
    for edit in reversed(edits):
        can_undo = edit.is_exact and edit.new and (edit.old or edit.action is ChangeAction.EDIT)
        is_unique = edit.is_everywhere or text.replace("\r\n", "\n").count(edit.new) == 1
        earlier = _replaced(text, edit.new, edit.old, everywhere=True) if can_undo and is_unique else None
        misses += earlier is None
        text = text if earlier is None else earlier
    return Replayed(text, misses)


def not_yet_in(text: Text, edits: Sequence[LoggedEdit], committed_at: int | None) -> Sequence[LoggedEdit]:
    """Returns the edits that a committed text lacks.

    A commit takes a whole file, so these are the edits after the last one that the text shows.
    """
    lines = Lines((text or "").encode())
    for position in reversed(range(len(edits))):
        edit = edits[position]
        if committed_at is not None and edit.time <= committed_at and _shows(text, lines, edit):
            return edits[position + 1 :]
    return edits


def keys_of(text: str) -> set[bytes]:
    """Returns the lines that are not trivial, in a form that a formatter leaves alone."""
    return set(map(key_of, split_lines(text.encode(errors="replace")))) - {b""}


def _shows(text: Text, lines: Lines, edit: LoggedEdit) -> bool:
    if text is None or edit.action is ChangeAction.DELETE:
        return text is None and edit.action is ChangeAction.DELETE
    if not edit.is_exact:
        return True  # Only the times can tell.
    if added := keys_of(edit.new) - keys_of(edit.old):
        is_replaced = edit.action is ChangeAction.WRITE or edit.old not in text or edit.new in text
        return is_replaced and sum(key in lines for key in added) >= _SHARE_PRESENT * len(added)
    return edit.new in text and (edit.old not in text or edit.old in edit.new)


def _replaced(text: Text, old: str, new: str, *, everywhere: bool) -> str | None:
    if text and old not in text and "\r\n" in text:
        old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
    return text.replace(old, new, -1 if everywhere else 1) if text and old in text else None
