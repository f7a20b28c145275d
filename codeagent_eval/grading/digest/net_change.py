"""What a session's edits add up to in each file, with what was later undone left out."""

import difflib
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from codeagent_eval.analysis.changes import Change, ChangeAction, Role, TrackedFile
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.redaction.secret_files import is_secrets_file
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.grading.digest.entries import DigestEntry

_STEPS_NAMED, _PATH_LENGTH, _HUNKS_JOINED = 4, 80, 100
_LINES_COMPARED = 1500  # difflib takes the square of this
_ROLES = (Role.CODE, Role.TEST, Role.OTHER)


class _Hunk(NamedTuple):
    old: str
    new: str
    is_exact: bool = True


def changed_files(work: Sequence[Change], scrubber: Scrubber) -> list[DigestEntry]:
    """Code, then tests, then the rest, each latest first. The very last counts as code, whatever it is."""
    by_file: dict[TrackedFile, list[Change]] = {}
    for change in work:
        if change.action is ChangeAction.REVERT:
            by_file.pop(change.file, None)
        else:
            by_file.setdefault(change.file, []).append(change)
    entries = []
    ranks = {
        file: (_ROLES.index(file.role) * (each[-1] is not work[-1]), -each[-1].order) for file, each in by_file.items()
    }
    for file in sorted(ranks, key=ranks.__getitem__):
        changes = by_file[file]
        is_gone, hunks = changes[-1].action is ChangeAction.DELETE, _hunks(changes)
        if is_gone or hunks:
            steps = list(dict.fromkeys(each.step for each in changes))[-_STEPS_NAMED:]
            verb = "DELETED" if is_gone else "WROTE" if file.is_own else "EDITED"
            head = f"{verb} {one_line(scrubber.text(file.path))[-_PATH_LENGTH:]}"
            entries.append(DigestEntry(steps, head, partial(_read, file, hunks, scrubber)))
    return entries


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
    return [each for each in dict.fromkeys(hunks) if each.old != each.new or not each.is_exact]


def _joined(first: _Hunk, second: _Hunk) -> _Hunk | None:
    """The two as one, if the second changes what the first wrote."""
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
    before, after = old.splitlines(), new.splitlines()
    if max(len(before), len(after)) > _LINES_COMPARED:
        had, has = set(before), set(after)
        yield from ["@@", *(f"-{each}" for each in before if each not in has)]
        yield from (f"+{each}" for each in after if each not in had)
        return
    for line in list(difflib.unified_diff(before, after, lineterm="", n=2))[2:]:
        yield "@@" if line.startswith("@@") else line  # its line numbers are not the file's
