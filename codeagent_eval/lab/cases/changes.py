"""Compares two snapshots of a workspace."""

import difflib
from collections import Counter
from collections.abc import Mapping

from codeagent_eval.lab.cases.detail import FileAction, FileChange
from codeagent_eval.lab.cases.workspace import FileSnapshot

MAX_CHANGES = 500
_LONGEST_DIFF = 40_000
_ALL_DIFFS = 400_000
_MAX_PAIRS = 200_000
Snapshot = Mapping[str, FileSnapshot]


def changes_between(before: Snapshot, after: Snapshot) -> list[FileChange]:
    def state(copy: FileSnapshot | None) -> object:
        return copy and (copy.digest, copy.is_executable)

    paths = [name for name in {*before, *after} if state(before.get(name)) != state(after.get(name))]
    changes = []
    room = _ALL_DIFFS
    for path in sorted(paths, key=lambda name: (name not in before, name.count("/"), name))[:MAX_CHANGES]:
        action = FileAction.CHANGED if path in after else FileAction.DELETED
        if path not in before:
            action = FileAction.ADDED
        old, new = (snapshot[path].text if path in snapshot else "" for snapshot in (before, after))
        lines = [] if old is None or new is None or room <= 0 else diff_lines(old, new)
        diff = "\n".join(lines)
        if len(diff) > _LONGEST_DIFF:
            diff = diff[:_LONGEST_DIFF] + "\n…"
        room -= len(diff)
        added = sum(line[0] == "+" for line in lines)
        removed = sum(line[0] == "-" for line in lines)
        changes.append(FileChange(path, action, diff, added, removed))
    return sorted(changes, key=lambda change: change.path)


def diff_lines(old: str, new: str) -> list[str]:
    """Returns the lines of a unified diff, without the names of the files."""
    before = old.splitlines()
    after = new.splitlines()
    counts = Counter(before)
    # difflib takes minutes over many lines that are alike, unless they are so common that it passes them over.
    pairs = sum(n * counts[line] for line, n in Counter(after).items() if n <= len(after) // 100 + 1)
    if pairs > _MAX_PAIRS:
        return [
            f"@@ -1,{len(before)} +1,{len(after)} @@",
            *(f"-{line}" for line in before),
            *(f"+{line}" for line in after),
        ]
    return list(difflib.unified_diff(before, after, lineterm=""))[2:]
