"""Runs a snippet in the sandbox, beside the health of each backend."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QComboBox, QWidget

from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.lab.sandbox.interface import Execution, Health, Language, Program, SandboxLimits
from codeagent_eval.service.lab import sandboxing
from codeagent_eval.ui.lab.code_view import code_box
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.lab.fields import named_combo
from codeagent_eval.ui.lab.runner import confirm_unconfined
from codeagent_eval.ui.lab.score_cards import execution_parts
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, Icon, Item, card, clear, column, label, row
from codeagent_eval.ui.widgets.pane import side_pane
from codeagent_eval.ui.widgets.theme import XL, XS, L, M, Theme

LANGUAGES = {Language.PYTHON.value: "Python", Language.JAVASCRIPT.value: "JavaScript"}
_SANDBOXES = {
    sandboxing.AUTO: mark("This machine's sandbox"),
    sandboxing.E2B: mark("E2B's cloud"),
    sandboxing.UNCONFINED: mark("No sandbox"),
}
_KEY = "lab scratch"


def sandbox_combo() -> QComboBox:
    return named_combo(tr("Sandbox"), {name: tr(title) for name, title in _SANDBOXES.items()})


class ScratchPad(QWidget):
    def __init__(self, context: LabContext) -> None:
        super().__init__()
        self._context = context
        self._has_checked_sandboxes = False
        limits = SandboxLimits()
        self.execution: Execution | None = None
        self.language = named_combo(tr("Language"), LANGUAGES | {Language.SHELL.value: tr("Shell")})
        self.sandbox = sandbox_combo()
        self.editor = code_box(tr("Snippet"), 'print("Hello from the sandbox")')
        self.editor.installEventFilter(self)
        self.run = Button(tr("Run"), "primary", context.theme, "play")
        self.stop = Button(tr("Stop"))
        self.stop.hide()
        self._result = column()
        self._health = column()
        shortcut = QKeySequence("Ctrl+Return").toString(QKeySequence.SequenceFormat.NativeText)
        hint = tr(
            "{key} runs it, for up to {seconds:g} s and {mb} MB.",
            key=shortcut,
            seconds=limits.seconds,
            mb=limits.memory_mb,
        )
        left = column(row(self.language, self.sandbox, None, self.stop, self.run), self.editor, label(hint, "caption"))
        body = row(spacing=0, margins=(XL, L, L, L))
        body.addLayout(left, 11)
        body.addWidget(side_pane(self._result, self._health, name=tr("The result, and the sandboxes")), 9)
        self.setLayout(body)
        self.run.clicked.connect(self._ask)
        self.stop.clicked.connect(self._stop)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not self._has_checked_sandboxes:
            self._has_checked_sandboxes = True
            self._health.addWidget(label(tr("Checking the sandboxes…"), "muted"))
            self._context.workers.run(lambda _: sandboxing.health(self._context.app), self._show_health)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Handles Ctrl+Return before the window's own command does."""
        if not isinstance(event, QKeyEvent) or event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            return False
        if Qt.KeyboardModifier.ControlModifier not in event.modifiers():
            return False
        event.accept()
        if event.type() == QEvent.Type.KeyPress:
            self._ask()
        return True

    def _ask(self) -> None:
        if self.sandbox.currentData() == sandboxing.UNCONFINED:
            confirm_unconfined(self, self._run)
        else:
            self._run()

    def _run(self) -> None:
        app = self._context.app
        backend = self.sandbox.currentData()
        program = Program(language=Language(self.language.currentData()), source=self.editor.toPlainText())
        self.execution = None
        self._show_result(label(tr("Running…"), "muted"), is_running=True)
        self._context.workers.run(
            lambda cancel: sandboxing.run_snippet(app, backend, program, cancel), self._show, self._fail, key=_KEY
        )

    def _stop(self) -> None:
        self._context.workers.cancel(_KEY)
        self.editor.setFocus()
        self._show_result(label(tr("Stopped."), "muted"))

    def _show_result(self, *parts: Item, is_running: bool = False) -> None:
        clear(self._result)
        self._result.addWidget(card(*parts, margins=M))
        self.stop.setVisible(is_running)

    def _fail(self, message: str) -> None:
        self._show_result(
            _headline(self._context.theme, "circle-alert", "red", tr("It did not run")), label(message, wrap=True)
        )

    def _show(self, run: Execution) -> None:
        self.execution = run
        icon, tone = ("circle-check", "green") if run.succeeded else ("circle-x", "red")
        if run.succeeded:
            title = tr("It ran")
        elif run.stop:
            title = tr("The sandbox stopped it")
        else:
            title = tr("It failed")
        reason = [label(run.reason, wrap=True)] if run.reason else []
        self._show_result(
            _headline(self._context.theme, icon, tone, title), *reason, *execution_parts(self._context, run)
        )

    def _show_health(self, backends: list[Health]) -> None:
        clear(self._health)
        theme = self._context.theme
        for backend in backends:
            is_safe = backend.available and backend.confines
            icon, tone = (
                ("shield-check", "green") if is_safe else ("shield-alert", "orange" if backend.available else "faint")
            )
            heading = _headline(theme, icon, tone, backend.name, tr("Ready") if backend.available else tr("Not ready"))
            checks = [
                row(
                    Icon(theme, *(("circle-check", "green") if has_passed else ("circle-x", "red")), 13),
                    ElidedLabel(title, "small"),
                )
                for title, has_passed in backend.checks.items()
            ]
            runtimes = " · ".join(
                f"{LANGUAGES[key]} {version}" for key, version in backend.runtimes.items() if key in LANGUAGES
            )
            versions = [label(runtimes, "caption", wrap=True)] if runtimes and is_safe else []
            detail = label(backend.detail, "caption", wrap=True)
            self._health.addWidget(card(heading, detail, *checks, *versions, spacing=XS, margins=M))


def _headline(theme: Theme, icon: str, tone: str, title: str, aside: str = "") -> Item:
    return row(Icon(theme, icon, tone), label(title, "strong"), None, label(aside, "caption"))
