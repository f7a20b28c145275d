"""Shows the session's name, the Export and Evaluate buttons, and the toolbar."""

from PySide6.QtWidgets import QMenu, QProgressBar

from codeagent_eval.core.base.paths import abbreviate
from codeagent_eval.core.model.evaluation import Tier
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import local_time
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import live_words
from codeagent_eval.grading.reviewers import REVIEWERS
from codeagent_eval.sources.registry import agent_name
from codeagent_eval.ui.sessions.panel.toolbar import Toolbar
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.state.evaluations import RunningEvaluation
from codeagent_eval.ui.state.navigator import Navigator
from codeagent_eval.ui.widgets.basics import (
    Button,
    ElidedLabel,
    Frame,
    column,
    label,
    plain_tip,
    row,
    set_text,
    set_tone,
)
from codeagent_eval.ui.widgets.theme import XL, XS, M, Theme


class PanelHeader(Frame):
    def __init__(self, navigator: Navigator, commands: CommandRegistry, theme: Theme, max_width: int) -> None:
        super().__init__("header")
        self.title = ElidedLabel(role="title")
        self.subtitle = ElidedLabel(role="caption")
        self.waiting = label(role="small")
        set_tone(self.waiting, "accent")
        self.waiting.hide()
        self._commands = commands
        self.status = label(role="muted")
        self.export = Button(tr("Export"), "", theme, "download")
        menu = QMenu(self.export)
        menu.addActions(
            [
                commands.actions[f"export-{kind}"]
                for kind in ("copy", "md", "html", "json", "transcript", "transcript-html", "atif")
            ]
        )
        self.export.setMenu(menu)
        self.evaluate = commands.button("evaluate", "primary")
        self.cancel = commands.button("cancel", text=tr("Cancel"))
        self._busy = QProgressBar(textVisible=False)
        self._busy.setFixedHeight(2)
        self.toolbar = Toolbar(navigator, commands, theme)
        line = row()
        under_title = row(self.waiting)
        under_title.addWidget(self.subtitle, 1)
        line.addLayout(column(self.title, under_title, spacing=XS // 2), 1)
        for widget in (self.status, self.export, self.evaluate, self.cancel):
            line.addWidget(widget)
        content = Frame("", column(line, self.toolbar, spacing=XS, margins=(XL, M, XL, 0)))
        content.setMaximumWidth(max_width)
        self.setLayout(column(self._busy, row(content), spacing=0))

    def show_session(self, summary: Summary) -> None:
        self.title.setText(summary.display_title)
        self.toolbar.show_session(summary)
        set_text(self.waiting, live_words.state(summary) if summary.is_waiting else "")
        self.waiting.setToolTip(plain_tip(live_words.activity(summary)))
        parts = [agent_name(summary.agent), local_time(summary.ended_at), one_line(abbreviate(summary.project or ""))]
        self.subtitle.setText(" · ".join(filter(None, parts)))

    def show_run(self, run: RunningEvaluation | None) -> None:
        had_focus = self.evaluate.hasFocus() or self.cancel.hasFocus()
        self._commands.update()
        for widget in (self.export, self.evaluate):
            widget.setVisible(run is None)
        for busy_widget in (self.status, self.cancel):
            busy_widget.setVisible(run is not None)
        if had_focus:
            (self.cancel if run else self.evaluate).setFocus()
        self.status.setText(_status(run) if run else "")
        self._busy.setRange(0, 0 if run else 1)


def _status(run: RunningEvaluation) -> str:
    if run.waits and not run.reviews:
        return tr("Waiting for the provider…")
    if run.tier is Tier.PANEL:
        return tr("{n} of {all} reviewers finished", n=len(run.reviews), all=len(REVIEWERS))
    return tr("Asking the single judge…") if run.tier is Tier.SINGLE else tr("Preparing…")
