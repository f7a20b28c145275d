"""Works out what a session's edits add up to in each file, leaving out what was later undone."""

import difflib
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from codeagent_eval.analysis.changes import Change, ChangeAction, Role, TrackedFile
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.redaction.secret_files import is_secrets_file
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.grading.digest.entries import DigestEntry

_STEPS_NAMED = 4
_PATH_LENGTH = 80
_HUNKS_JOINED = 100
_LINES_COMPARED = 1500  # The time that difflib takes grows with the square of this.
_ROLES = (Role.CODE, Role.TEST, Role.OTHER)


class _Hunk(NamedTuple):
    old: str
    new: str
    is_exact: bool = True


def changed_files(work: Sequence[Change], scrubber: Scrubber) -> list[DigestEntry]:
    """Returns an entry for each changed file: code, then tests, then the rest, with the latest first in each group."""
    by_file: dict[TrackedFile, list[Change]] = {}
    for change in work:
        if change.action is ChangeAction.REVERT:
            by_file.pop(change.file, None)
        else:
            by_file.setdefault(change.file, []).append(change)

    def rank(file: TrackedFile) -> tuple[int, int]:
        last_change = by_file[file][-1]
        # The file that was changed last ranks as code, whatever it is.
        role_rank = 0 if last_change is work[-1] else _ROLES.index(file.role)
        return role_rank, -last_change.order

    entries = []
    for file in sorted(by_file, key=rank):
        changes = by_file[file]
        is_deleted = changes[-1].action is ChangeAction.DELETE
        hunks = _hunks(changes)
        if is_deleted or hunks:
            steps = list(dict.fromkeys(change.step for change in changes))[-_STEPS_NAMED:]
            head = f"{_verb(file, is_deleted)} {one_line(scrubber.text(file.path))[-_PATH_LENGTH:]}"
            entries.append(DigestEntry(steps, head, partial(_read, file, hunks, scrubber)))
    return entries


def _verb(file: TrackedFile, is_deleted: bool) -> str:
    if is_deleted:
        return "DELETED"
    return "WROTE" if file.is_own else "EDITED"


def _hunks(changes: list[Change]) -> list[_Hunk]:
    hunks: list[_Hunk] = []
    for change in changes:
        hunk = _Hunk(change.old, change.new, change.is_exact)
        if change.action is ChangeAction.DELETE:
            hunks = []
            continue
        for position in reversed(range(len(hunks))[-_HUNKS_JOINED:]):
            if joined := _joined(hunks[position], hunk):
                hunks[position] = hunk = joined
                break
        else:
            hunks.append(hunk)
        if change.action is ChangeAction.WRITE:
            hunks = [hunk]
    return [hunk for hunk in dict.fromkeys(hunks) if hunk.old != hunk.new or not hunk.is_exact]


def _joined(first: _Hunk, second: _Hunk) -> _Hunk | None:
    """Returns the two hunks as one if the second changes what the first wrote, and otherwise `None`."""
    if not (first.is_exact and second.is_exact and first.new.strip() and second.old.strip()):
        return None
    if second.old in first.new:
        return _Hunk(first.old, first.new.replace(second.old, second.new, 1))
    return _Hunk(second.old.replace(first.new, first.old, 1), second.new) if first.new in second.old else None


def _read(file: TrackedFile, hunks: list[_Hunk], scrubber: Scrubber) -> tuple[str, str]:
    if not hunks:
        return "the whole file", ""
    if is_secrets_file(file.path):
        return "(contents withheld)", ""
    if file.is_own and file.text is not None:
        return f"in the end it held\n{scrubber.text(file.text)}", ""
    lines = (line for hunk in hunks for line in _lines(scrubber.text(hunk.old), scrubber.text(hunk.new), hunk.is_exact))
    return "\n".join(lines), ""


def _lines(old: str, new: str, is_exact: bool) -> Iterator[str]:
    if not is_exact:
        yield f"@@ by a script\n{new}" if new else "@@ in a way that the log does not show"
        return
    before = old.splitlines()
    after = new.splitlines()
    if max(len(before), len(after)) > _LINES_COMPARED:
        old_lines = set(before)
        new_lines = set(after)
        yield from ["@@", *(f"-{line}" for line in before if line not in new_lines)]
        yield from (f"+{line}" for line in after if line not in old_lines)
        return
    for line in list(difflib.unified_diff(before, after, lineterm="", n=2))[2:]:
        yield "@@" if line.startswith("@@") else line  # The diff's line numbers are not the file's.
