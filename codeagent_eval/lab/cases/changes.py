"""How a workspace differs between two moments."""

import difflib
from collections import Counter
from collections.abc import Mapping

from codeagent_eval.lab.cases.detail import FileAction, FileChange
from codeagent_eval.lab.cases.workspace import FileSnapshot

MOST_CHANGES, _LONGEST_DIFF, _ALL_DIFFS = 500, 40_000, 400_000
_MOST_PAIRS = 200_000
Snapshot = Mapping[str, FileSnapshot]


def changes_between(before: Snapshot, after: Snapshot) -> list[FileChange]:
    def state(copy: FileSnapshot | None) -> object:
        return copy and (copy.digest, copy.is_executable)

    paths = [each for each in {*before, *after} if state(before.get(each)) != state(after.get(each))]
    found, room = [], _ALL_DIFFS
    for path in sorted(paths, key=lambda each: (each not in before, each.count("/"), each))[:MOST_CHANGES]:
        action = FileAction.ADDED if path not in before else FileAction.CHANGED if path in after else FileAction.DELETED
        old, new = (each[path].text if path in each else "" for each in (before, after))
        lines = [] if old is None or new is None or room <= 0 else diff_lines(old, new)
        diff = "\n".join(lines)
        if len(diff) > _LONGEST_DIFF:
            diff = diff[:_LONGEST_DIFF] + "\n…"
        room -= len(diff)
        found.append(FileChange(path, action, diff, *(sum(each[0] == sign for each in lines) for sign in "+-")))
    return sorted(found, key=lambda each: each.path)


def diff_lines(old: str, new: str) -> list[str]:
    """Unified, without the names of the files."""
    before, after = old.splitlines(), new.splitlines()
    counts = Counter(before)
    # difflib takes minutes over many lines that are alike, unless they are so common that it passes them over.
    pairs = sum(n * counts[line] for line, n in Counter(after).items() if n <= len(after) // 100 + 1)
    if pairs > _MOST_PAIRS:
        return [f"@@ -1,{len(before)} +1,{len(after)} @@", *(f"-{it}" for it in before), *(f"+{it}" for it in after)]
    return list(difflib.unified_diff(before, after, lineterm=""))[2:]
