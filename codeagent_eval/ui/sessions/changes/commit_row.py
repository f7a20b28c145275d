"""Shows one commit that holds a session's work."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QApplication, QWidget

from codeagent_eval.core.model.changes import SessionChanges, SessionCommit
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import local_time
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording import change_words
from codeagent_eval.ui.shared.typesetter import code_font
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, label, plain_tip, row, set_tone
from codeagent_eval.ui.widgets.theme import Theme

ROW_HEIGHT = 24
_TICK_MS = 1500


class CommitRow(QWidget):
    """Shows the hash, which a click copies, the subject, where the commit stands, and a link to its step."""

    step_chosen = Signal(object)
    """It carries the commit."""

    def __init__(self, commit: SessionCommit, changes: SessionChanges, theme: Theme) -> None:
        super().__init__()
        self._commit = commit
        short_hash = change_words.short_hash(commit.hash)
        self.hash = Button(short_hash, "hash", theme, "git-commit-horizontal")
        self.hash.setAccessibleName(tr("Copy the hash of commit {hash}", hash=short_hash))
        self.hash.setToolTip(tr("Copy the hash"))
        self.hash.setFont(code_font())
        self.subject = ElidedLabel(one_line(commit.subject, 500), "small")
        self.status = label(change_words.commit_status(commit, changes), "caption")
        self.step = Button(tr("Step {n}", n=commit.step) if commit.step else "", "step")
        self.step.setToolTip(tr("Show the step that made this commit"))
        if commit.reverted_by or commit.on_default_branch:
            set_tone(self.status, "red" if commit.reverted_by else "green")
        layout = row(self.hash)
        layout.addWidget(self.subject, 1)
        layout.addWidget(self.status)
        layout.addWidget(self.step)
        self.setLayout(layout)
        self.setFixedHeight(ROW_HEIGHT)
        self.setToolTip(plain_tip(_description(commit)))
        self.step.setVisible(commit.step is not None)
        self.hash.clicked.connect(self._copy_hash)
        self.step.clicked.connect(lambda: self.step_chosen.emit(commit))

    def reserve_step_width(self, width: int) -> None:
        """Keeps this much room for the link, even without one, so that the rows form columns."""
        policy = self.step.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.step.setSizePolicy(policy)
        self.step.setFixedWidth(width)

    def _copy_hash(self) -> None:
        QApplication.clipboard().setText(self._commit.hash)
        self.hash.set_icon("check", "green")
        QTimer.singleShot(_TICK_MS, self, lambda: self.hash.set_icon("git-commit-horizontal", "muted"))


def _description(commit: SessionCommit) -> str:
    held = trn("Holds {n} of the session's lines", "Holds {n} of the session's lines", commit.lines)
    lines = [
        one_line(commit.subject, 500),
        local_time(commit.timestamp) if commit.timestamp else "",
        held if commit.lines else "",
    ]
    return "\n".join(filter(None, lines))
