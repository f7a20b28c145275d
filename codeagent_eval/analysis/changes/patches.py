"""Reads unified diffs, and the `*** Begin Patch` format of Codex and OpenCode."""

import re
from typing import Any

from codeagent_eval.analysis.changes.change import ChangeAction, Edit

_ENVELOPE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)
_UNIFIED = re.compile(r"^--- (?:a/)?([^\t\n]++).*\n\+\+\+ (?:b/)?([^\t\n]+).*$", re.MULTILINE)
_ACTIONS = {"add": ChangeAction.WRITE, "update": ChangeAction.EDIT, "delete": ChangeAction.DELETE}
_NO_FILE = "/dev/null"


def patch_edits(patch: str) -> list[Edit]:
    patch = patch.replace("\r\n", "\n")
    is_envelope = "*** Begin Patch" in patch
    parts = (_ENVELOPE if is_envelope else _UNIFIED).split(patch)
    edits = []
    for first, second, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        if is_envelope:
            edits += _hunks(second.strip(), _ACTIONS[first.lower()], body)
        elif second == _NO_FILE:
            edits += _hunks(first, ChangeAction.DELETE, body)
        else:
            edits += _hunks(second, ChangeAction.WRITE if first == _NO_FILE else ChangeAction.EDIT, body)
    return edits


def reported_edits(changes: dict[str, Any]) -> list[Edit]:
    """Codex's own account of a patch, by path."""
    edits = []
    for path, change in changes.items():
        detail = change if isinstance(change, dict) else {}
        action = _ACTIONS.get(str(detail.get("type")), ChangeAction.EDIT)
        if action is ChangeAction.WRITE:
            edits.append(Edit(path, action, new=str(detail.get("content", ""))))
        else:
            edits += _hunks(path, action, str(detail.get("unified_diff", "")))
    return edits


def _hunks(path: str, action: ChangeAction, body: str) -> list[Edit]:
    edits = []
    for hunk in body.split("\n@@"):
        lines = hunk.split("\n")[1:]
        old = "\n".join([line[1:] for line in lines if line.startswith((" ", "-"))])
        new = "\n".join([line[1:] for line in lines if line.startswith((" ", "+"))])
        if old != new:
            edits.append(Edit(path, action, old, new, times=1 if old else 0))
    return edits or [Edit(path, action, is_exact=False)]
