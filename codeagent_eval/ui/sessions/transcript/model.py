"""Defines the list model behind the transcript."""

from collections import defaultdict
from enum import IntEnum
from typing import Any

from PySide6.QtCore import QAbstractListModel, Qt, Signal

from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.transcript.citations import Citation, of_finding
from codeagent_eval.transcript.outline import Item, Transcript
from codeagent_eval.ui.sessions.transcript.headings import heading_of
from codeagent_eval.ui.widgets.table import ROOT, Index


class Fold(IntEnum):
    """Says how much of a row is shown."""

    LINE = 0
    PREVIEW = 1
    WHOLE = 2


class TranscriptModel(QAbstractListModel):
    """Holds the transcript's rows, how far each is unfolded, and the findings that cite them."""

    reshaped = Signal()
    """This is emitted when the heights of rows may have changed."""
    refolded = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.transcript: Transcript | None = None
        self._size = 0
        self._folds: dict[int, Fold] = {}
        self._cited: dict[int, list[Citation]] = {}

    def replace(self, transcript: Transcript | None) -> None:
        """Replaces the transcript. If the session has only grown, the view keeps its position and its unfolded rows."""
        old = self.transcript
        size = len(transcript or ())
        has_grown = (
            old is not None
            and transcript is not None
            and (old.session_id, old.step_ids) == (transcript.session_id, transcript.step_ids[: len(old.step_ids)])
        )
        if not has_grown or size < self._size:
            self.beginResetModel()
            self.transcript = transcript
            self._size = size
            self._folds = {}
            self._cited = {}
            self.endResetModel()
        elif size > self._size:
            self.beginInsertRows(ROOT, self._size, size - 1)
            self.transcript = transcript
            self._size = size
            self.endInsertRows()
        else:
            self.transcript = transcript
            self.reshaped.emit()

    def set_findings(self, findings: list[Finding]) -> None:
        self._cited = defaultdict(list)
        for citation in map(of_finding, findings):
            steps = citation.locate(self.transcript) if self.transcript else []
            for step in set(steps):
                self._cited[step or 0].append(citation)
        self.reshaped.emit()

    def item(self, row: int) -> Item:
        assert self.transcript is not None
        return self.transcript.item(row)

    def begins_step(self, row: int) -> bool:
        return self.transcript is not None and self.transcript.rows_of(self.item(row).step).start == row

    def citations(self, row: int) -> list[Citation]:
        transcript = self.transcript
        step = self.item(row).step
        return [
            citation
            for citation in self._cited.get(step, ())
            if transcript and citation.row_in(transcript, step) == row
        ]

    def fold(self, row: int) -> Fold:
        return max(self._folds.get(row, Fold.LINE), Fold.PREVIEW if self.item(row).is_message else Fold.LINE)

    def set_fold(self, row: int, fold: Fold) -> None:
        self._folds[row] = fold
        self.refolded.emit(row)

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self._size

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole) or not index.isValid():
            return None
        item = self.item(index.row())
        heading = heading_of(item, self.transcript.project if self.transcript else None)
        parts = [tr("Step {n}", n=item.step), heading.name, heading.subject, heading.status]
        return " · ".join(filter(None, [*parts, *(citation.title for citation in self.citations(index.row()))]))
