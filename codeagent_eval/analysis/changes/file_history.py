"""Defines the history of one file."""

from bisect import bisect_right
from functools import cached_property
from itertools import chain
from operator import attrgetter

from codeagent_eval.analysis.changes.change import Change, ChangeAction
from codeagent_eval.analysis.substrings import Texts

_ORDER = attrgetter("order")


class FileHistory:
    """Holds the changes to one file, and answers questions about what happened after one of them."""

    def __init__(self, changes: list[Change]) -> None:
        self.changes = changes

    def position_after(self, change: Change) -> int:
        return bisect_right(self.changes, change.order, key=_ORDER)

    @cached_property
    def last_revert(self) -> int:
        """Returns the order of the last change that put the file back, or 0."""
        return max((change.order for change in self.changes if change.action is ChangeAction.REVERT), default=0)

    def takes_out(self, line: str, after: Change) -> bool:
        """Tells whether a later change removes the line, or replaces the file with a text that lacks it."""
        edits = (self.changes[at] for at in self._old_texts.holding(line, since=self.position_after(after)))
        first_rewrite = bisect_right(self._rewrites, after.order, key=_ORDER)
        rewrites = (self._rewrites[at] for at in range(first_rewrite, len(self._rewrites)))
        return any(line not in change.new for change in chain(rewrites, edits))

    @cached_property
    def _rewrites(self) -> list[Change]:
        return [change for change in self.changes if change.action is not ChangeAction.EDIT or not change.is_exact]

    @cached_property
    def _old_texts(self) -> Texts:
        return Texts(change.old for change in self.changes)
