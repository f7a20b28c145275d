"""Defines the bar under the session list."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.ui.sessions.bulk import Bulk
from codeagent_eval.ui.sessions.sidebar.session_list import SessionList
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.state.session_filter import SessionFilter
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, Frame, column, label, row, set_text
from codeagent_eval.ui.widgets.theme import XS, L, S

_TICK_MS = 250
_DETAIL_LENGTH = 260


class BulkBar(Frame):
    """Offers to evaluate the selected or filtered sessions, and shows the progress of the queue."""

    def __init__(
        self, bulk: Bulk, sessions: SessionList, session_filter: SessionFilter, commands: CommandRegistry
    ) -> None:
        super().__init__("footer")
        self._bulk = bulk
        self._list = sessions
        self._session_filter = session_filter
        self._commands = commands
        self.status = ElidedLabel(role="strong")
        self.detail = label(role="caption", wrap=True)
        self.offer = Button(tr("Deep evaluate…"), "link")
        self.resume = commands.button("bulk-resume", "link", text=tr("Resume"))
        self.cancel = commands.button("bulk-cancel", "link", text=tr("Cancel"))
        self._progress = QProgressBar(textVisible=False)
        self._progress.setFixedHeight(3)
        line = row(spacing=XS)
        line.addWidget(self.status, 1)
        for button in (self.offer, self.resume, self.cancel):
            line.addWidget(button)
        self.setLayout(column(self._progress, column(line, self.detail, spacing=XS, margins=(L, S, S, S)), spacing=0))
        self._tick = QTimer(self, interval=_TICK_MS)
        self.offer.clicked.connect(lambda: commands.run("bulk-picked" if self._list.has_several else "bulk-listed"))
        for changed in (bulk.changed, session_filter.changed, sessions.picked_changed, self._tick.timeout):
            changed.connect(self.refresh)
        self.hide()

    def refresh(self) -> None:
        bulk = self._bulk
        status, detail = self._status_and_detail()
        self._commands.update()
        self.status.setText(status)
        set_text(self.detail, one_line(detail, _DETAIL_LENGTH))
        self.offer.setVisible(not bulk.is_busy)
        self.resume.setVisible(self.resume.isEnabled())
        self.cancel.setVisible(bulk.is_busy)
        self._progress.setVisible(bulk.is_estimating or bulk.progress is not None)
        done, total = bulk.progress or (0, 0)
        self._progress.setRange(0, total if done else 0)
        self._progress.setValue(done)
        if bulk.wait:
            self._tick.start()
        else:
            self._tick.stop()
        self.setVisible(bool(status))

    def _status_and_detail(self) -> tuple[str, str]:
        bulk = self._bulk
        session_filter = self._session_filter
        if bulk.is_estimating:
            return tr("Estimating the cost…"), ""
        if bulk.progress:
            done, total = bulk.progress
            return tr("Evaluated {n:,} of {all:,}", n=done, all=total), bulk.wait.words() if bulk.wait else bulk.note
        if bulk.waiting:
            return trn("{n} in the queue", "{n} in the queue", bulk.waiting), bulk.problem
        if self._commands.commands["bulk-picked"].enabled():
            return trn("{n} selected", "{n} selected", len(self._list.picked())), ""
        is_filtered = session_filter.is_narrowed or session_filter.query.needs_attention
        if is_filtered and self._commands.commands["bulk-listed"].enabled():
            return trn("{n} listed", "{n} listed", len(session_filter.rows)), ""
        return "", ""
