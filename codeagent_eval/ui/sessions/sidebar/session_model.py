"""Defines the list model of the sessions, and the text of each row."""

from collections.abc import Collection
from typing import Any

from PySide6.QtCore import (
    QStringListModel,
    Qt,
)

from codeagent_eval.core.model.session import Listing
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import labelled
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import result_words
from codeagent_eval.ui.widgets.basics import plain_tip
from codeagent_eval.ui.widgets.table import Index

ROW_HEIGHT = 70
_Role = Qt.ItemDataRole


class SessionModel(QStringListModel):
    """Holds the listed sessions.

    The base class holds an empty string for each row, because a layout asks for the row count once per row, which is
    too slow in Python.
    """

    def __init__(self, running: Collection[str]) -> None:
        super().__init__()
        self.rows: list[Summary] = []
        self.judged: dict[str, tuple[str, int]] = {}
        self.running = running

    def replace(self, rows: list[Summary], judged: dict[str, tuple[str, int]]) -> None:
        self.rows = rows
        self.judged = judged
        self.setStringList([""] * len(rows))

    def position_of(self, session_id: str) -> int:
        return next((position for position, summary in enumerate(self.rows) if summary.id == session_id), -1)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.DisplayRole:
            return self.rows[index.row()].display_title
        if role in (_Role.ToolTipRole, _Role.AccessibleTextRole):
            text = self._description(self.rows[index.row()])
            return plain_tip(text) if role == _Role.ToolTipRole else text
        return None

    def _description(self, summary: Summary) -> str:
        from codeagent_eval.core.wording.change_words import listed_fate  # the first paint has no rows
        from codeagent_eval.ui.shared.status_icons import further_fixes, row_icon

        sign = row_icon(summary)
        lines = [summary.display_title, " · ".join(filter(None, [*origin(summary), cost(summary), state(summary)]))]
        if sign:
            parts = [sign[2], further_fixes(summary), result_words.grade_and_marks(summary)]
            lines.append(" · ".join(filter(None, parts)))
        if fate := listed_fate(summary.fate):
            lines.append(labelled(tr("Fate of the work"), fate))
        if judged := self.judged.get(summary.id):
            lines.append(tr("Latest judged: {grade} {score}", grade=judged[0], score=judged[1]))
        return "\n".join([*lines, *summary.warnings])


def origin(summary: Summary) -> tuple[str, str]:
    """Returns the names of the session's project and agent."""
    from codeagent_eval.sources.registry import agent_name  # the first paint has no rows

    return one_line(summary.project_name), agent_name(summary.agent)


def cost(summary: Summary) -> str:
    return summary.cost_text if summary.tokens or summary.cost_usd is not None else ""


def state(summary: Summary) -> str:
    """Returns what is unusual about how the session is kept, such as that it is archived."""
    parts = [
        {Listing.ARCHIVED: tr("archived"), Listing.SUBAGENT: tr("sub-agent")}.get(summary.listing, ""),
        tr("running") if summary.is_running and summary.outcome is None else "",
        tr("no transcript") if summary.transcript_lost else "",
    ]
    return " · ".join(filter(None, parts))
