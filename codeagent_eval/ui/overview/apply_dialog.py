"""Shows the diff that would add a lesson's rule, lets the user edit the rule, and writes it on their approval."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QSyntaxHighlighter, QTextCharFormat, QTextDocument
from PySide6.QtWidgets import QDialog, QPlainTextEdit

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.base.paths import abbreviate
from codeagent_eval.core.model.applied_lessons import AppliedLesson
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import join_sentences
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import lesson_words
from codeagent_eval.service import applying, rule_wording
from codeagent_eval.service.judges import JudgeOptions
from codeagent_eval.service.plans import Consent
from codeagent_eval.ui.shared.consent import ConsentDialog
from codeagent_eval.ui.shared.typesetter import SIGN_TONES, code_font
from codeagent_eval.ui.state.shell import Shell
from codeagent_eval.ui.widgets.basics import Button, Callout, ElidedLabel, column, label, row
from codeagent_eval.ui.widgets.theme import XL, M, Theme

_SIZE = (680, 520)
_EDITOR_HEIGHT = 72
_WORDING_KEY = "rule wording"


class ApplyDialog(QDialog):
    """Writes nothing but the diff that is on screen, and only when the user presses Add."""

    applied = Signal(list)
    """It carries the names of the files that were changed."""

    def __init__(self, shell: Shell, proposal: applying.Proposal) -> None:
        super().__init__(shell.dialog_parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._shell = shell
        self._sessions = shell.session_state.sessions
        self._proposal = proposal
        self._is_writing = False
        self._title = ElidedLabel(role="title")
        self.editor = QPlainTextEdit(proposal.rule, tabChangesFocus=True)
        self.editor.setAccessibleName(tr("The line to add"))
        self.editor.setFixedHeight(_EDITOR_HEIGHT)
        self.diff = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.diff.setAccessibleName(tr("The exact change"))
        self.diff.setFont(code_font())
        self._highlighter = _DiffHighlighter(self.diff.document(), shell.theme)
        self.notice = Callout(shell.theme)
        self.reword = Button(tr("Ask the judge for better wording"), "link")
        cancel = Button(tr("Cancel"))
        self.add = Button(tr("Add"), "primary")
        place = tr("The exact change, in {folder}", folder=one_line(abbreviate(proposal.lesson.repository)))
        parts = (
            self._title,
            label(tr("The agent will read this line in every new session, so check it first."), "muted", wrap=True),
            self.editor,
            ElidedLabel(place, "caption"),
            self.diff,
            self.notice,
            row(self.reword, None, cancel, self.add),
        )
        self.setLayout(column(*parts, spacing=M, margins=XL))
        self.resize(*_SIZE)
        self.reword.setHidden(not shell.app.settings.judge.is_set_up)
        self.editor.textChanged.connect(self._show_diff)
        self.reword.clicked.connect(self._prepare_wording)
        cancel.clicked.connect(self.reject)
        self.add.clicked.connect(self._write)
        self._show_diff()

    def done(self, result: int) -> None:
        if not self._is_writing:  # A write cannot be called back, so its outcome must still be shown.
            self._shell.workers.cancel(_WORDING_KEY)
            super().done(result)

    def _show_diff(self, message: str = "") -> None:
        title = lesson_words.add_to([target.file.name for target in self._proposal.targets])
        self.setWindowTitle(title)
        self._title.setText(title)
        typed = self.editor.toPlainText()
        try:
            self._proposal = self._proposal.with_rule(typed)
        except InputError as error:
            self.diff.clear()
            self.add.setEnabled(False)
            self.notice.show_message(str(error))
            return
        self.diff.setPlainText(self._proposal.diff)
        self.add.setEnabled(True)
        is_changed = self._proposal.rule != " ".join(typed.split())
        cleaned = tr("Secrets, hidden text and `@` imports are kept out. The diff shows what is written.")
        self.notice.show_message(join_sentences(message, cleaned if is_changed else None, *self._proposal.notes))

    def _write(self) -> None:
        sessions, proposal = self._sessions, self._proposal
        self._shell.workers.cancel(_WORDING_KEY)
        self._set_writing(True)
        self._shell.workers.run(lambda _: applying.apply(sessions, proposal), self._on_written, self._read_again)

    def _on_written(self, record: AppliedLesson) -> None:
        self._set_writing(False)
        self.applied.emit([added.file for added in record.added])
        self.accept()

    def _read_again(self, problem: str) -> None:
        """Shows why nothing was written, with the diff against the files as they are now."""

        def show(proposal: applying.Proposal) -> None:
            self._set_writing(False)
            self._proposal = proposal
            self._show_diff(problem)

        def give_up(cause: str) -> None:
            self._set_writing(False)
            self.notice.show_message(cause)

        sessions, proposal = self._sessions, self._proposal
        self._shell.workers.run(lambda _: applying.propose(sessions, proposal.lesson, proposal.rule), show, give_up)

    def _set_writing(self, is_writing: bool) -> None:
        self._is_writing = is_writing
        self.add.setEnabled(not is_writing)
        self._set_busy(is_writing)

    def _set_busy(self, is_busy: bool) -> None:
        self.editor.setReadOnly(is_busy)
        self.reword.setEnabled(not is_busy)

    def _prepare_wording(self) -> None:
        sessions, lesson, rule = self._sessions, self._proposal.lesson, self.editor.toPlainText()
        self._set_busy(True)
        self._shell.workers.run(
            lambda _: rule_wording.prepare(sessions, lesson, rule, JudgeOptions()),
            self._ask_consent,
            self._on_wording_failed,
            key=_WORDING_KEY,
        )

    def _ask_consent(self, request: rule_wording.WordingRequest) -> None:
        if not request.plan.needs_approval:
            self._ask_judge(request, Consent.NOT_ASKED)
            return
        introduction = tr("Only the lesson's problem and this line are sent, with secrets removed.")
        dialog = ConsentDialog(self, self._shell.theme, request.plan, tr("Send the lesson to the judge?"), introduction)
        dialog.accepted.connect(lambda: self._ask_judge(request, Consent.AGREED))
        dialog.rejected.connect(lambda: self._set_busy(False))
        dialog.open()

    def _ask_judge(self, request: rule_wording.WordingRequest, consent: Consent) -> None:
        sessions = self._sessions
        self.notice.show_message(join_sentences(tr("Asking the judge…"), request.plan.cost_line()))
        self._shell.workers.run(
            lambda cancel: rule_wording.ask_judge(sessions, request, consent, cancel),
            self._suggest,
            self._on_wording_failed,
            key=_WORDING_KEY,
        )

    def _suggest(self, wording: str) -> None:
        self._set_busy(False)
        self.editor.selectAll()
        self.editor.insertPlainText(wording)  # Unlike `setPlainText`, this can be undone.
        self.editor.setFocus()
        self._show_diff(tr("This is the judge's wording. Undo in the editor brings yours back."))

    def _on_wording_failed(self, problem: str) -> None:
        self._set_busy(False)
        self.notice.show_message(problem)


class _DiffHighlighter(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument, theme: Theme) -> None:
        super().__init__(document)
        self._theme = theme

    def highlightBlock(self, text: str) -> None:
        tone = "muted" if text.startswith(("--- ", "+++ ", "@@", "\\")) else SIGN_TONES.get(text[:1])
        if tone:
            text_format = QTextCharFormat()
            text_format.setForeground(self._theme.color(tone))
            self.setFormat(0, self.currentBlock().length(), text_format)
