"""Recognises a revert by its message."""

import re

from codeagent_eval.core.base.clock import DAY_MS

SILENT_REVERT_MS = 14 * DAY_MS
"""After this long, taking work out is the project moving on, unless the commit calls itself a revert."""
# The verb must start a clause, since "Add undo to the editor" reverts nothing.
_SAYS_REVERT = re.compile(
    r"(?:^\W*|[:,;.\])\d-] +|\b(?:and|then|\w+ly|partial) )"
    r"(?:revert(?:s|ed|ing)?|reapply|roll(?:ed|ing)? ?back|undo|back(?:ed|ing)? ?out)\b"
    r"|/revert-|(?:回滚|撤销|还原|差し戻|取り消)(?!功能|按钮|し?機能)",
    re.IGNORECASE,
)
_NAMES_REVERTED = re.compile(r"This reverts commit ([0-9a-f]{7,64})")


def says_revert(subject: str) -> bool:
    return _SAYS_REVERT.search(subject) is not None


def reverted_hashes(message: str) -> list[str]:
    return _NAMES_REVERTED.findall(message)


def names_as_reverted(message: str, commit: str) -> bool:
    return any(map(commit.startswith, reverted_hashes(message)))
