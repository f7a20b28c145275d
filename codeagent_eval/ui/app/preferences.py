"""Changes the settings, and makes the running app follow them."""

from collections.abc import Callable

from msgspec import structs
from PySide6.QtCore import QObject, Signal

from codeagent_eval.core.text import languages
from codeagent_eval.core.text.i18n import language_code, tr
from codeagent_eval.ui.shared.hotkey import GlobalShortcut
from codeagent_eval.ui.state.shell import Shell
from codeagent_eval.ui.widgets.dialogs import MessageDialog


class Preferences(QObject):
    reopen_requested = Signal()

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell.dialog_parent)
        self._shell = shell
        self._session_state = shell.session_state
        self._workers = shell.workers
        self._theme = shell.theme
        self._app = shell.app
        self.shortcut = GlobalShortcut(shell.workers)
        self._is_editing = False

    @property
    def global_keys(self) -> str:
        """Returns the global shortcut, or an empty string if it is not in effect."""
        return self._app.settings.global_shortcut if self.shortcut.is_bound else ""

    def with_judge(self, action: Callable[[], None]) -> None:
        """Runs the action if a judge is set up. Otherwise opens the set-up, and runs it once one has been saved."""

        def resume() -> None:
            if self._app.settings.judge.is_set_up:
                action()

        if self._app.settings.judge.is_set_up:
            action()
        else:
            self.edit("judge", tr("A deep evaluation needs a judge. Choose one, and it goes on once you save."), resume)

    def edit(self, tab: str, reason: str = "", then: Callable[[], None] | None = None) -> None:
        """Opens the settings dialog on the given tab. It shows the `reason`, and calls `then` once it has saved."""
        self._workers.load(["ui.settings.dialog"], lambda: self._open_settings(tab, reason, then), key="settings")

    def _open_settings(self, tab: str, reason: str, then: Callable[[], None] | None) -> None:
        from codeagent_eval.ui.settings.dialog import SettingsDialog

        if self._is_editing:  # The dialog takes a moment to open, in which the user may have asked for it again.
            return
        self._is_editing = True
        language = self._app.settings.language

        def saved(note: str) -> None:
            settings = self._app.settings
            self._shell.toast.inform(note)
            if settings.theme != self._theme.choice:
                self._theme.choose(settings.theme)
            self._session_state.scanner.restart()
            self._session_state.view_changed.emit()

        def closed() -> None:
            if self._app.settings.language != language:
                self._offer_to_reopen()
            if then:
                then()

        dialog = SettingsDialog(self._shell, self.shortcut, tab)
        dialog.reason.setText(reason)
        dialog.saved.connect(saved)
        dialog.finished.connect(self._end_editing)
        dialog.accepted.connect(closed)
        dialog.build_and_open()

    def _end_editing(self) -> None:
        self._is_editing = False

    def choose_theme(self, choice: str) -> None:
        self._theme.choose(choice)
        self._workers.run(
            lambda _: self._app.change_settings(lambda old: structs.replace(old, theme=choice)), lambda _: None
        )

    def choose_language(self, choice: str) -> None:
        self._workers.run(
            lambda _: self._app.change_settings(lambda old: structs.replace(old, language=choice)),
            lambda _: self._offer_to_reopen(),
        )

    def _offer_to_reopen(self) -> None:
        code = languages.resolve(self._app.settings.language)
        if code == language_code():
            return
        text = tr("The window reopens, and whatever is running stops. Otherwise the change waits for the next start.")
        title = tr("Switch to {language} now?", language=languages.NAMES[code])
        dialog = MessageDialog(self._shell.dialog_parent, title, [text], confirm=tr("Switch now"), is_safe=True)
        dialog.dismiss.setText(tr("Later"))
        dialog.accepted.connect(self.reopen_requested)
        dialog.open()
