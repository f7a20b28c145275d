"""Shows the line under the session's name, with its tabs and the actions on the session."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QTabBar, QWidget

from codeagent_eval.core.model.findings import Verdict
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.service import resuming
from codeagent_eval.ui.shared.status_icons import MARK_ICONS
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.state.navigator import Navigator, Tab
from codeagent_eval.ui.widgets.basics import Frame, plain_tip, row
from codeagent_eval.ui.widgets.theme import XS, S, Theme

_TABS = {
    Tab.EVALUATION: mark("Evaluation"),
    Tab.TRANSCRIPT: mark("Transcript"),
    Tab.TRACE: mark("Trace"),
    Tab.CHANGES: mark("Changes"),
}
_WIDTH_FOR_REVIEW = 670
_WIDTH_FOR_WORDS = 870


class Toolbar(QWidget):
    def __init__(self, navigator: Navigator, commands: CommandRegistry, theme: Theme) -> None:
        super().__init__()
        self._commands = commands
        self._is_reviewed = False
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.tabs.setAccessibleName(tr("Views of the session"))
        for title in _TABS.values():
            self.tabs.addTab(tr(title))
        self.review = commands.button("review", "quiet")
        self.marks = {verdict: commands.icon_button(f"mark-{verdict}") for verdict in Verdict}
        self.resume = commands.button("resume", "quiet")
        self.project = commands.button("project", "quiet")
        self.make_case = commands.icon_button("make-case")
        divider = Frame("rule")
        divider.setFixedSize(1, 16)
        layout = row(spacing=S)
        layout.addWidget(self.tabs, alignment=Qt.AlignmentFlag.AlignBottom)
        layout.addStretch(1)
        layout.addLayout(row(self.review, *self.marks.values(), spacing=XS))
        layout.addWidget(divider)
        layout.addLayout(row(self.resume, self.project, self.make_case, spacing=XS))
        self.setLayout(layout)
        self.tabs.setCurrentIndex(navigator.tab)
        self.tabs.currentChanged.connect(lambda index: navigator.show(Tab(index)))
        navigator.tab_changed.connect(lambda: self.tabs.setCurrentIndex(navigator.tab))

    def show_session(self, summary: Summary) -> None:
        self._is_reviewed = summary.reviewed
        self._name_buttons()
        self.review.set_icon_tone("green" if summary.reviewed else "muted")
        self.review.setToolTip(tr("Mark as not reviewed") if summary.reviewed else self._commands.tip("review"))
        for verdict, button in self.marks.items():
            button.set_current(MARK_ICONS[verdict][1] if summary.mark and summary.mark.verdict is verdict else None)
        self.resume.setToolTip(plain_tip(resuming.why_no_resume(summary) or self._commands.tip("resume")))
        self.project.setToolTip(plain_tip(resuming.why_no_project(summary) or self._commands.tip("project")))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._name_buttons()

    def _name_buttons(self) -> None:
        """Gives each button its title, where there is room for more than its icon."""
        commands = self._commands.commands
        # "Reviewed" always shows, or only the icon's colour would say it.
        review = (tr("Reviewed"), 0) if self._is_reviewed else (tr("Mark as reviewed"), _WIDTH_FOR_REVIEW)
        for button, title, width in (
            (self.review, *review),
            (self.resume, commands["resume"].title, _WIDTH_FOR_WORDS),
            (self.project, commands["project"].title, _WIDTH_FOR_WORDS),
        ):
            button.setAccessibleName(title)
            button.setText(f" {title}" if self.width() >= width else "")
