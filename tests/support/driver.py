"""Works the real window as a user would."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QLabel

from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.service.app import App
from codeagent_eval.ui.app.desktop import Desktop
from codeagent_eval.ui.app.instance import LaunchRequest
from codeagent_eval.ui.widgets.theme import Theme


class Driver:
    def __init__(self, qtbot, qapp, *, on_first_page=False, **request):
        """Goes to the session list, unless the test is about the page on which a first launch opens."""
        self.qtbot, self.qapp = qtbot, qapp
        self.app = App(AppPaths.from_environment(), has_window=True)
        self.theme = Theme(qapp, self.app.settings.theme)
        self.desktop = Desktop(self.app, self.theme, LaunchRequest(**request))
        self.window, self.session_state = self.desktop.window, self.desktop.session_state
        if not on_first_page:
            self.window.shell.show_sessions()
        self.window.bring_forward()
        self.wait(lambda: self.window.sessions.panel and self.window.sessions.panel.is_built)
        self.panel = self.window.sessions.panel
        self.settle()

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)

    def settle(self):
        self.wait(lambda: self.desktop.workers.is_idle and self.panel.is_settled)
        self.qapp.processEvents()

    def click(self, widget, position=None):
        assert widget.isVisible()
        assert widget.isEnabled()
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=position or widget.rect().center())

    def click_row(self, view, row):
        self.click(view.viewport(), view.visualRect(view.model().index(row, 0)).center())

    def press(self, key, control=False):
        self.wait(self.qapp.focusWidget)
        modifier = Qt.KeyboardModifier.ControlModifier if control else Qt.KeyboardModifier.NoModifier
        self.qtbot.keyClick(self.qapp.focusWidget(), getattr(Qt.Key, f"Key_{key}"), modifier)

    def type(self, text):
        self.qtbot.keyClicks(self.qapp.focusWidget(), text)

    def open(self, native_id):
        rows = [each.native_id for each in self.window.sessions.sidebar.model.rows]
        self.click_row(self.window.sessions.sidebar.list, rows.index(native_id))
        self.settle()

    def evaluate(self):
        self.click(self.panel.header.evaluate)
        self.settle()

    def dialog(self, kind):
        self.wait(lambda: isinstance(self.qapp.activeModalWidget(), kind))
        return self.qapp.activeModalWidget()

    def text(self, widget=None):
        return "\n".join(each.text() for each in (widget or self.window).findChildren(QLabel) if each.isVisible())

    def close(self):
        assert self.desktop.close()
        self.qapp.processEvents()
        for each in (self.window, self.desktop, self.theme):
            each.deleteLater()
        self.qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
