"""Sends the selected session's trace to an OpenTelemetry collector."""

from typing import TYPE_CHECKING

from msgspec import structs
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QCheckBox, QDialog, QLayout, QLineEdit, QProgressBar, QWidget

from codeagent_eval.core.base.errors import AppError, InputError
from codeagent_eval.core.model.events import Notice
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.export.otlp import address
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, Icon, card, column, label, row, set_text
from codeagent_eval.ui.widgets.theme import XL, XS, L, M, S, Theme
from codeagent_eval.ui.widgets.workers import Workers

if TYPE_CHECKING:
    from codeagent_eval.service.sending import SentTrace

_WIDTH = 520
_KEY = "send trace"
_MAX_WARNINGS = 3


class SendDialog(QDialog):
    _progressed = Signal(object, int, int)

    def __init__(self, parent: QWidget, theme: Theme, workers: Workers, sessions: Sessions, summary: Summary) -> None:
        super().__init__(parent)
        title = tr("Send the trace to a collector")
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workers = workers
        self._sessions = sessions
        self._summary = summary
        self._attempt: object | None = None
        self._trace_id = ""
        self.address = QLineEdit(sessions.app.settings.otlp_url, placeholderText=address.EXAMPLE)
        self.address.setAccessibleName(tr("OTLP/HTTP address"))
        self.address.setFixedWidth(_WIDTH)
        self.content = QCheckBox(tr("Include content"))
        self._icon = Icon(theme, "info")
        self.status = label(role="strong", wrap=True)
        self.detail = label(role="caption", wrap=True)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedHeight(3)
        outcome = row(spacing=M)
        outcome.addWidget(self._icon, alignment=Qt.AlignmentFlag.AlignTop)
        outcome.addLayout(column(self.status, self.detail, self.progress, spacing=XS), 1)
        self._outcome = card(outcome, margins=M)
        self.copy_id = Button(tr("Copy the trace id"), "link")
        self.dismiss = Button(tr("Cancel"))
        self.send = Button(tr("Send"), "primary")
        self._lay_out(title)
        self.address.textChanged.connect(self._reset)
        self.content.toggled.connect(self._reset)
        self.send.clicked.connect(self._send)
        self.dismiss.clicked.connect(self.reject)
        self.copy_id.clicked.connect(lambda: QGuiApplication.clipboard().setText(self._trace_id))
        self._progressed.connect(self._on_progress)
        self._reset()
        self.address.setFocus()

    def reject(self) -> None:
        """Closes the dialog. While it is sending, it cancels that instead and stays open to say so."""
        if self._attempt is None:
            super().reject()
            return
        self._workers.cancel(_KEY)
        self._end(
            "circle-stop", "muted", tr("Cancelled"), tr("Some spans may have arrived. Sending again adds the rest.")
        )

    def _lay_out(self, title: str) -> None:
        if variable := address.headers_variable():
            key_note = tr("The headers in {name} are sent with it.", name=variable)
        else:
            key_note = tr("For a collector that needs a key, start the app with {name} set.", name=address.HEADERS)
        content_note = tr(
            "Prompts, replies, commands, paths and results, without the secrets that were found. Otherwise only "
            "timings, tokens, the names of tools and models, the grade and the kinds of finding are sent."
        )
        layout = column(
            column(label(title, "title"), ElidedLabel(one_line(self._summary.display_title), "muted"), spacing=XS),
            column(
                label(tr("OTLP/HTTP address"), "strong"), self.address, label(key_note, "caption", wrap=True), spacing=S
            ),
            column(self.content, row(label(content_note, "caption", wrap=True), margins=(XL, 0, 0, 0)), spacing=XS),
            self._outcome,
            row(self.copy_id, None, self.dismiss, self.send),
            spacing=L,
            margins=XL,
        )
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)

    def _reset(self) -> None:
        self._outcome.hide()
        self.copy_id.hide()
        self.dismiss.setText(tr("Cancel"))
        self.send.setText(tr("Send"))
        self.send.setEnabled(bool(self.address.text().strip()))
        self.send.setDefault(True)

    def _send(self) -> None:
        sessions = self._sessions
        session_id = self._summary.id
        attempt = object()
        url = self.address.text().strip()
        with_content = self.content.isChecked()
        self._reset()
        try:
            address.traces_url(url)
        except InputError as error:
            self._on_failed(str(error))
            return

        def advance(done: int, total: int) -> None:
            if self._attempt is attempt:  # or the dialog may be gone
                self._progressed.emit(attempt, done, total)

        def work(cancel: CancelToken) -> "SentTrace":
            from codeagent_eval.service import sending  # slow to import

            _save_address(sessions, url)
            return sending.send(sessions, session_id, url, with_content, advance, cancel)

        self._attempt = attempt
        self.progress.setRange(0, 0)
        self.dismiss.setFocus()
        self._show_status("send", "accent_text", tr("Reading the session…"))
        self._workers.run(work, self._on_sent, self._on_failed, key=_KEY)

    def _on_progress(self, attempt: object, done: int, total: int) -> None:
        if attempt is self._attempt:
            self.status.setText(tr("Sending spans: {done:,} of {total:,}", done=done, total=total))
            self.progress.setRange(0, total if done else 0)
            self.progress.setValue(done)

    def _on_sent(self, sent: "SentTrace") -> None:
        self._trace_id = sent.trace_id
        lines = [
            tr("Trace id: {id}", id=sent.trace_id),
            *(one_line(warning, 200) for warning in sent.warnings[:_MAX_WARNINGS]),
        ]
        self._end("circle-check", "green", sent.words(), "\n".join(lines))
        self.copy_id.show()
        self.send.setText(tr("Send again"))
        self.dismiss.setFocus()

    def _on_failed(self, reason: str) -> None:
        self._end("circle-alert", "red", tr("Sending failed"), one_line(reason))

    def _end(self, icon: str, tone: str, status: str, detail: str) -> None:
        self._attempt = None
        self._show_status(icon, tone, status, detail)
        self.dismiss.setText(tr("Close"))
        self.address.setFocus()

    def _show_status(self, icon: str, tone: str, status: str, detail: str = "") -> None:
        is_sending = self._attempt is not None
        for control in (self.address, self.content, self.send):
            control.setEnabled(not is_sending)
        self._icon.set_icon(icon, tone)
        self.status.setText(status)
        set_text(self.detail, detail)
        self.progress.setVisible(is_sending)
        self._outcome.show()


def _save_address(sessions: Sessions, url: str) -> None:
    """Saves the address in the settings for the next time."""
    app = sessions.app
    try:
        if url != app.settings.otlp_url:
            app.change_settings(lambda settings: structs.replace(settings, otlp_url=url))
    except AppError as error:  # the trace can be sent all the same
        app.bus.publish(Notice(str(error)))
