"""Completes the edits of which a log shows only a part of one line, from the file as the repository had it."""

from codeagent_eval.matching.footprint import FileWork, Line
from codeagent_eval.matching.holders import CLOCK_SKEW_MS
from codeagent_eval.matching.lines import key_of
from codeagent_eval.matching.versions import Versions


def complete_fragments(file: FileWork, versions: Versions, tip: str) -> None:
    """Puts whole lines in place of the fragments. `tip` has the file if no commit has changed it since."""
    if not any(edit.fragment for edit in file.edits):
        return
    text = _text_before(file, versions, tip)
    completed: dict[bytes, Line] = {}
    for position, edit in enumerate(file.edits):
        if edit.fragment and (line := _line_around(text, edit.fragment[0])):
            new_line = line.replace(*edit.fragment)
            text = text.replace(line, new_line)
            old_key, new_key = key_of(line), key_of(new_line)
            if new_key and old_key not in (new_key, key_of(edit.fragment[0])):
                rewritten_by = edit.added[0].rewritten_by if edit.added else None
                completed[new_key] = Line(new_key, edit.request, rewritten_by)
                edit.added, edit.removed, edit.is_opaque = [completed[new_key]], [old_key], False
        for key in edit.removed:
            if earlier := completed.pop(key, None):
                earlier.rewritten_by = position


def _text_before(file: FileWork, versions: Versions, tip: str) -> bytes:
    since = file.edits[0].time - CLOCK_SKEW_MS
    later = (each for each in versions.history.revisions_of(file.path) if each.commit.committed_at >= since)
    name = next((revision.before[0] for revision in later if revision.before), f"{tip}:{file.path}")
    return versions.text(name) or b""


def _line_around(text: bytes, fragment: bytes) -> bytes | None:
    """Returns the line that holds the fragment, if the text has it just once."""
    if text.count(fragment) != 1:
        return None
    before, _, after = text.partition(fragment)
    return before.rpartition(b"\n")[2] + fragment + after.partition(b"\n")[0]
