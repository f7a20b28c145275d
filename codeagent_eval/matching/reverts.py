"""Recognises a revert by its message."""

import re

from codeagent_eval.core.base.clock import DAY_MS

SILENT_REVERT_MS = 14 * DAY_MS
"""After this long, taking work out is the project moving on, unless the commit calls itself a revert."""
_SAYS_REVERT = re.compile(
    r"\b(?:revert|reapply|roll(?:ed)? ?back|undo\b|back(?:ed)? ?out\b)|回滚|撤销|还原|差し戻|取り消", re.I
)
_NAMES_REVERTED = re.compile(r"This reverts commit ([0-9a-f]{7,64})")


def says_revert(subject: str) -> bool:
    return _SAYS_REVERT.search(subject) is not None


def names_as_reverted(message: str, commit: str) -> bool:
    return any(map(commit.startswith, _NAMES_REVERTED.findall(message)))
