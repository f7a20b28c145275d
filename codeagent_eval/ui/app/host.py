"""Holds the running app, and replaces it with a new one when the language changes."""

from PySide6.QtCore import QLibraryInfo, QObject, Qt, QTranslator
from PySide6.QtWidgets import QApplication

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.text.i18n import language_code, use_language
from codeagent_eval.core.text.languages import ENGLISH
from codeagent_eval.service.app import App
from codeagent_eval.ui.app.desktop import Desktop
from codeagent_eval.ui.app.faults import Faults
from codeagent_eval.ui.app.instance import LaunchRequest
from codeagent_eval.ui.app.preloading import Preloader
from codeagent_eval.ui.widgets.theme import Theme


class AppHost(QObject):
    """Owns the current `Desktop` and its theme, and builds both again when the language changes."""

    def __init__(self, application: QApplication, app: App, request: LaunchRequest) -> None:
        super().__init__()
        self._application = application
        self._translator = QTranslator(self)
        self._blocked: list[Desktop] = []
        """Qt aborts if it has to destroy a running thread, so these are kept."""
        self._build(app, request)

    def close(self) -> bool:
        """Stops the app. Returns `False` if a thread is still blocked."""
        self._faults.close()
        self._application.removeTranslator(self._translator)
        if not self.desktop.close():
            self._blocked.append(self.desktop)
        return not self._blocked

    def _build(self, app: App, request: LaunchRequest) -> None:
        self._translate_qt()
        self._theme = Theme(self._application, app.settings.theme)
        self.desktop = Desktop(app, self._theme, request)
        self._faults = Faults(self.desktop.window, self._theme, app.paths.log)
        Preloader(self.desktop.window)
        self.desktop.quit_requested.connect(lambda: self._application.exit(0))
        self.desktop.reopen_requested.connect(self._reopen, Qt.ConnectionType.QueuedConnection)

    def _translate_qt(self) -> None:
        """Loads the translations of Qt's own text, such as file dialogs and the menus of text fields."""
        if language_code() != ENGLISH:
            folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
            if self._translator.load(f"qtbase_{language_code().replace('-', '_')}", folder):
                self._application.installTranslator(self._translator)

    def _reopen(self) -> None:
        old = self.desktop
        session_state = self.desktop.session_state
        try:
            app = App(session_state.app.paths, has_window=True, keys=session_state.app.keys)
        except AppError as error:
            old.window.toast.warn(str(error))
            return
        self.close()
        unblocked = [] if old in self._blocked else [old, old.workers, session_state, session_state.scanner]
        for owned in (old.window, old.window.session_filter, old.window.evaluations, self._theme, *unblocked):
            owned.deleteLater()
        use_language(app.settings.language)
        self._build(app, LaunchRequest(session_state.scope))
        self.desktop.window.take_over_from(old.window)
        self.desktop.open()
