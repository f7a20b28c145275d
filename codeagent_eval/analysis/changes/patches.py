"""Turns patches into edits."""

from typing import Any

from codeagent_eval.analysis.changes.change import ChangeAction, Edit
from codeagent_eval.core.text import patches

_ACTIONS = {"add": ChangeAction.WRITE, "update": ChangeAction.EDIT, "delete": ChangeAction.DELETE}


def patch_edits(patch: str) -> list[Edit]:
    files = patches.file_patches(patch)
    return [edit for file in files for edit in _hunks(file.path, _ACTIONS[file.action], file.body)]


def reported_edits(changes: dict[str, Any]) -> list[Edit]:
    """Returns the edits in Codex's own account of a patch, which is keyed by path."""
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
    edits = [Edit(path, action, old, new, times=1 if old else 0) for old, new in patches.hunks(body)]
    return edits or [Edit(path, action, is_exact=False)]
