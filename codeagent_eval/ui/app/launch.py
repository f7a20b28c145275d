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

_GARBAGE_COLLECTION_MS = 15_000


def launch(scope: Scope, evaluate_current: bool, in_tray: bool, app: App | None) -> int:
    """Runs the desktop app until it quits, and returns the exit status. `app` is given if it was started early."""
    _enable_fcitx()
    # The style sheet is written for Fusion. As an argument, it spares loading the bindings of every style class.
    application = QApplication([APP_ID, "-style", "Fusion"])
    application.setDesktopFileName(APP_ID)
    application.setQuitOnLastWindowClosed(False)
    paths = AppPaths.from_environment()
    request = LaunchRequest(scope, evaluate_current, in_tray)
    instance = SingleInstance(paths.data)
    try:
        if not instance.claim_or_forward(request):
            return 0
        app = app or App(paths, has_window=True)
    except AppError as error:
        _show_startup_error(application, error)
        raise
    host = AppHost(application, app, request)
    instance.requested.connect(lambda request: host.desktop.handle(request))
    _prioritise_interface_thread(application)
    wakeup_sockets = _quit_on_signals(application)
    host.desktop.open()
    status = application.exec()
    instance.release()
    if not host.close():
        os._exit(status)  # Qt aborts if it has to destroy a running thread
    signal.set_wakeup_fd(-1)
    for wakeup_socket in wakeup_sockets:
        wakeup_socket.close()
    return status


def _enable_fcitx() -> None:
    """Supports Fcitx, the usual Chinese input method on Linux, through IBus. PySide6 has no plugin for it."""
    if "fcitx" in os.environ.get("QT_IM_MODULE", ""):
        os.environ.setdefault("QT_IM_MODULES", "fcitx;ibus")
        os.environ.setdefault("IBUS_USE_PORTAL", "1")


def _show_startup_error(application: QApplication, error: AppError) -> None:
    """Shows a start-up error in a dialog, because after a double-click there is no terminal to print to."""
    if not (sys.stderr and sys.stderr.isatty()) and application.platformName() != "offscreen":
        theme = Theme(application, "system")
        MessageDialog(None, tr("CodeAgent Eval cannot start"), [str(error)]).exec()
        theme.deleteLater()


def _prioritise_interface_thread(application: QApplication) -> None:
    # Each call into Qt gives up the GIL, and by default waits 5 ms for a busy worker to return it.
    sys.setswitchinterval(0.0002)
    # A collection that began on a worker would destroy widgets there, which crashes Qt.
    gc.disable()
    gc.freeze()
    collector = QTimer(application, interval=_GARBAGE_COLLECTION_MS)
    # A full collection is a visible pause, so it waits until the user is elsewhere.
    collector.timeout.connect(lambda: gc.collect(0 if application.activeWindow() else 2))
    collector.start()


def _quit_on_signals(application: QApplication) -> tuple[socket.socket, socket.socket]:
    """Quits on SIGINT and SIGTERM. The signal must wake the event loop before Python can handle it."""
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.fileno())
    notifier = QSocketNotifier(reader.fileno(), QSocketNotifier.Type.Read, application)
    notifier.activated.connect(lambda: reader.recv(64))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: application.exit(0))
    return reader, writer
