"""Defines the list model behind the waterfall."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import Any

from PySide6.QtCore import QAbstractListModel, Qt

from codeagent_eval.analysis import kinds
from codeagent_eval.trace.waterfall import Waterfall
from codeagent_eval.ui.sessions.trace.wording import summary_of
from codeagent_eval.ui.widgets.table import ROOT, Index


class SpanModel(QAbstractListModel):
    """Lists the visible spans of a trace, which are those outside any folded span.

    A span is identified by its position in the trace.
    """

    def __init__(self) -> None:
        super().__init__()
        self.trace: Waterfall | None = None
        self.spans: list[int] = []
        self.folded: set[int] = set()
        self.matches: list[int] = []
        """These are the spans that match the search, in order."""

    @property
    def shown(self) -> Waterfall:
        assert self.trace is not None
        return self.trace

    def replace(self, trace: Waterfall | None) -> None:
        """Replaces the trace. Folds and matches are kept if the session is the same."""
        old = self.trace
        self.trace = trace
        if not (old and trace and old.session_id == trace.session_id):
            self.folded = set()
            self.matches = []
        elif (self.folded or self.matches) and trace.ids[: len(old)] != old.ids:
            positions = dict(zip(trace.ids, range(len(trace)), strict=True))

            def new_positions(spans: Iterable[int]) -> list[int]:
                return [positions[old.ids[span]] for span in spans if old.ids[span] in positions]

            self.folded = set(new_positions(self.folded))
            self.matches = sorted(new_positions(self.matches))
        self.fold(self.folded)

    def fold(self, folded: Iterable[int]) -> None:
        self.beginResetModel()
        self.folded = set(folded)
        self.spans = []
        reached = 0
        if self.trace:
            for span in sorted(self.folded):
                if span >= reached:
                    self.spans += range(reached, span + 1)
                    reached = self.trace.ends[span]
            self.spans += range(reached, len(self.trace))
        self.endResetModel()

    def row_of(self, span: int) -> int:
        """Returns the span's row, or the row of the folded span that hides it."""
        return bisect_right(self.spans, span) - 1

    def has_match(self, span: int) -> bool:
        """Returns whether the span, or a span folded inside it, matches the search."""
        last = bisect_right(self.matches, self.shown.ends[span] - 1 if span in self.folded else span)
        return last > 0 and self.matches[last - 1] >= span

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.spans)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole) or not index.isValid():
            return None
        span = self.spans[index.row()]
        findings = [kinds.title(finding.kind) for finding in self.shown.findings.get(span, ())]
        return " · ".join([summary_of(self.shown.rows[span]), *findings])
