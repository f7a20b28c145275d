"""Starts the desktop app."""

import gc
import os
import signal
import socket
import sys

from PySide6.QtCore import QSocketNotifier, QTimer
from PySide6.QtWidgets import QApplication

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.base.paths import APP_ID, AppPaths
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.service.app import App
from codeagent_eval.service.scope import Scope
from codeagent_eval.ui.app.host import AppHost
from codeagent_eval.ui.app.instance import LaunchRequest, SingleInstance
from codeagent_eval.ui.widgets.dialogs import MessageDialog
from codeagent_eval.ui.widgets.theme import Theme

_COLLECT_MS = 15_000


def launch(scope: Scope, evaluate_current: bool, in_tray: bool) -> int:
    _reach_fcitx()
    # The style sheet is written for Fusion. As an argument, it spares loading the bindings of every style class.
    application = QApplication([APP_ID, "-style", "Fusion"])
    application.setDesktopFileName(APP_ID)
    application.setQuitOnLastWindowClosed(False)
    paths, request = AppPaths.from_environment(), LaunchRequest(scope, evaluate_current, in_tray)
    instance = SingleInstance(paths.data)
    try:
        if not instance.claim_or_forward(request):
            return 0
        app = App(paths, has_window=True)
    except AppError as error:
        _explain(application, error)
        raise
    host = AppHost(application, app, request)
    instance.requested.connect(lambda request: host.desktop.handle(request))
    _keep_interface_thread_first(application)
    wakeup = _quit_on_signals(application)
    host.desktop.open()
    status = application.exec()
    instance.release()
    if not host.close():
        os._exit(status)  # Qt aborts if it has to destroy a running thread
    signal.set_wakeup_fd(-1)
    for end in wakeup:
        end.close()
    return status


def _reach_fcitx() -> None:
    """Most Chinese Linux desktops type through Fcitx. PySide6 has no plugin for it, but it also speaks IBus."""
    if "fcitx" in os.environ.get("QT_IM_MODULE", ""):
        os.environ.setdefault("QT_IM_MODULES", "fcitx;ibus")
        os.environ.setdefault("IBUS_USE_PORTAL", "1")


def _explain(application: QApplication, error: AppError) -> None:
    """After a double-click there is no terminal to print to."""
    if not (sys.stderr and sys.stderr.isatty()) and application.platformName() != "offscreen":
        theme = Theme(application, "system")
        MessageDialog(None, tr("CodeAgent Eval cannot start"), [str(error)]).exec()
        theme.deleteLater()


def _keep_interface_thread_first(application: QApplication) -> None:
    # Each call into Qt gives up the GIL, and by default waits 5 ms for a busy worker to return it.
    sys.setswitchinterval(0.0002)
    # A collection that began on a worker would destroy widgets there, which crashes Qt.
    gc.disable()
    gc.freeze()
    collector = QTimer(application, interval=_COLLECT_MS)
    # A full collection is a visible pause, so it waits until the user is elsewhere.
    collector.timeout.connect(lambda: gc.collect(0 if application.activeWindow() else 2))
    collector.start()


def _quit_on_signals(application: QApplication) -> tuple[socket.socket, socket.socket]:
    """Python handles a signal only while it runs, so the signal has to wake the event loop."""
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.fileno())
    notifier = QSocketNotifier(reader.fileno(), QSocketNotifier.Type.Read, application)
    notifier.activated.connect(lambda: reader.recv(64))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: application.exit(0))
    return reader, writer
