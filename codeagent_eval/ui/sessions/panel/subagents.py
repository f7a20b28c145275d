"""Lists the sub-agents of a session. Clicking one that has its own session opens it."""

from PySide6.QtCore import QModelIndex

from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.formatting import listed
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.ui.sessions.panel.details import FoldedRow
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.table import Cell, Table
from codeagent_eval.ui.widgets.theme import Theme, grade_tone


class SubagentsRow(FoldedRow):
    def __init__(self, session_state: SessionState, theme: Theme) -> None:
        super().__init__(theme, tr("Sub-agents"))
        self._session_state = session_state
        self._children: list[Summary] = []
        self.table = Table(theme, tr("Sub-agents"), [0, 132, 132])
        self.expander.body.addWidget(self.table)
        self.table.on_row_opened(self._open)

    def refresh(self) -> None:
        view = self._session_state.view
        self._children = self._session_state.listing.subagents.get(view.summary.id, []) if view else []
        rows = [
            [
                Cell(child.display_title, "accent_text", "git-branch"),
                Cell(_calls(child.tool_calls, child.failed_tool_calls), "muted"),
                Cell(" · ".join(filter(None, [child.grade, child.cost_text])), grade_tone(child.grade)),
            ]
            for child in self._children
        ]
        # Some readers also note the link to a sub-agent that has its own row, with none of its calls.
        delegations = view.analysis.delegations if view and view.analysis else []
        inline = [delegation for delegation in delegations if delegation.calls or not rows]
        rows += [
            [
                Cell(delegation.task, icon="git-branch"),
                Cell(_calls(delegation.calls, delegation.failed_calls), "muted"),
                Cell(tr("in this total"), "muted"),
            ]
            for delegation in inline
        ]
        self.table.set_rows(rows)
        self.totals.setText(trn("{n} was started", "{n} were started", len(rows)))
        self.setVisible(bool(rows))

    def _open(self, index: QModelIndex) -> None:
        if index.row() < len(self._children):
            self._session_state.select(self._children[index.row()])


def _calls(calls: int, failed: int) -> str:
    return listed(filter(None, [trn("{n} call", "{n} calls", calls), tr("{n:,} failed", n=failed) if failed else ""]))
