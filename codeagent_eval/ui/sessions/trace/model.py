"""The rows of the waterfall: the spans that no folded one hides."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import Any

from PySide6.QtCore import QAbstractListModel, Qt

from codeagent_eval.core.wording import kinds
from codeagent_eval.trace.waterfall import Waterfall
from codeagent_eval.ui.sessions.trace.wording import summary_of
from codeagent_eval.ui.widgets.table import ROOT, Index


class SpanModel(QAbstractListModel):
    def __init__(self) -> None:
        super().__init__()
        self.trace: Waterfall | None = None
        self.spans: list[int] = []
        self.folded: set[int] = set()
        self.matches: list[int] = []
        """The spans that the find field matches, in order."""

    @property
    def shown(self) -> Waterfall:
        assert self.trace is not None
        return self.trace

    def replace(self, trace: Waterfall | None) -> None:
        """What was folded or matched stays so, if the session is the same."""
        old, self.trace = self.trace, trace
        if not (old and trace and old.session_id == trace.session_id):
            self.folded, self.matches = set(), []
        elif (self.folded or self.matches) and trace.ids[: len(old)] != old.ids:
            now = dict(zip(trace.ids, range(len(trace)), strict=True))
            folded, matches = (
                [now[old.ids[n]] for n in some if old.ids[n] in now] for some in (self.folded, self.matches)
            )
            self.folded, self.matches = set(folded), sorted(matches)
        self.fold(self.folded)

    def fold(self, folded: Iterable[int]) -> None:
        self.beginResetModel()
        self.folded, self.spans, reached = set(folded), [], 0
        if self.trace:
            for span in sorted(self.folded):
                if span >= reached:
                    self.spans += range(reached, span + 1)
                    reached = self.trace.ends[span]
            self.spans += range(reached, len(self.trace))
        self.endResetModel()

    def row_of(self, span: int) -> int:
        """Its own, or that of the folded span which hides it."""
        return bisect_right(self.spans, span) - 1

    def has_match(self, span: int) -> bool:
        """In it, or in what it hides."""
        last = bisect_right(self.matches, self.shown.ends[span] - 1 if span in self.folded else span)
        return last > 0 and self.matches[last - 1] >= span

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.spans)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole) or not index.isValid():
            return None
        span = self.spans[index.row()]
        findings = [kinds.title(each.kind) for each in self.shown.findings.get(span, ())]
        return " · ".join([summary_of(self.shown.rows[span]), *findings])
