"""Defines the list model behind the transcript."""

from collections import defaultdict
from enum import IntEnum
from typing import Any

from PySide6.QtCore import QAbstractListModel, Qt, Signal

from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.requests import RequestVerdict
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import request_words
from codeagent_eval.transcript.citations import Citation, number_of, of_finding
from codeagent_eval.transcript.outline import Item, Transcript
from codeagent_eval.transcript.search import Matches
from codeagent_eval.transcript.shortening import Place
from codeagent_eval.ui.sessions.transcript.headings import heading_of
from codeagent_eval.ui.widgets.table import ROOT, Index


class Fold(IntEnum):
    """Says how much of a row is shown."""

    LINE = 0
    PREVIEW = 1
    WHOLE = 2


class TranscriptModel(QAbstractListModel):
    """Holds the transcript's rows, how far each is unfolded, and the findings, verdicts and matches in them."""

    reshaped = Signal()
    """This is emitted when the heights of rows may have changed."""
    refolded = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.transcript: Transcript | None = None
        self._size = 0
        self._folds: dict[int, Fold] = {}
        self._cited: dict[int, list[Citation]] = {}
        self.requests: dict[int, RequestVerdict] = {}
        """It holds each request by the present number of its first step, in order."""
        self.prompt_rows: list[int] = []
        self.matches: Matches | None = None
        self._current_match: tuple[int, Place | None] = (-1, None)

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
            self.requests = {}
            self.prompt_rows = []
            self.matches = None
            self._current_match = (-1, None)
            self.endResetModel()
        elif size > self._size:
            self.beginInsertRows(ROOT, self._size, size - 1)
            self.transcript = transcript
            self._size = size
            self.endInsertRows()
        else:
            self.transcript = transcript
            self.reshaped.emit()

    def set_verdicts(self, findings: list[Finding], requests: list[RequestVerdict]) -> None:
        ids = self.transcript.step_ids if self.transcript else []
        located = ((number_of(ids, request.step_id, request.step), request) for request in requests)
        self.requests = {step: request for step, request in located if step}
        if transcript := self.transcript:
            first_rows = (transcript.rows_of(step).start for step in self.requests)
            self.prompt_rows = sorted({*transcript.prompt_rows, *first_rows})
        self._cited = defaultdict(list)
        for citation in map(of_finding, findings):
            steps = citation.locate(self.transcript) if self.transcript else []
            for step in set(steps):
                self._cited[step or 0].append(citation)
        self.reshaped.emit()

    def set_matches(self, matches: Matches | None) -> None:
        if matches is not self.matches:
            self.matches = matches
            self.reshaped.emit()

    def set_current_match(self, row: int, place: Place | None) -> None:
        """Opens a row as far as the place needs, until the user folds it or goes to a match in another row."""
        before = self._current_match[0]
        self._current_match = (row, place)
        for changed in {before, row} - {-1}:
            self.refolded.emit(changed)

    def match_in(self, row: int) -> Place | None:
        return self._current_match[1] if self._current_match[0] == row else None

    def step_of(self, row: int) -> int:
        return self.transcript.step_of(row) if self.transcript and 0 <= row < self._size else 0

    def item(self, row: int) -> Item:
        assert self.transcript is not None
        item = self.transcript.item(row)
        return item.as_request() if item.step in self.requests else item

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
        return max(self._folds.get(row, Fold.LINE), self._least_fold(row))

    def set_fold(self, row: int, fold: Fold) -> None:
        if self.match_in(row) and fold < self._least_fold(row):
            self._current_match = (-1, None)
        self._folds[row] = fold
        self.refolded.emit(row)

    def _least_fold(self, row: int) -> Fold:
        item = self.item(row)
        if self.match_in(row):  # A call's preview shows the lines around its match.
            return Fold.PREVIEW if item.call else Fold.WHOLE
        return Fold.PREVIEW if item.is_message else Fold.LINE

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self._size

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole) or not index.isValid():
            return None
        item = self.item(index.row())
        heading = heading_of(item, self.transcript.project if self.transcript else None)
        parts = [tr("Step {n}", n=item.step), heading.name, heading.subject, heading.status]
        if item.is_prompt and (request := self.requests.get(item.step)):
            parts.append(request_words.verdict_label(request.verdict))
        return " · ".join(filter(None, [*parts, *(citation.title for citation in self.citations(index.row()))]))
