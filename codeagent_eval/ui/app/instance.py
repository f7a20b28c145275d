"""Allows one running app for each data folder. A second launch hands its request to the first."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from PySide6.QtCore import QLockFile, QObject, Signal
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.base.paths import APP_ID
from codeagent_eval.core.base.private_files import make_private, make_private_folder
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.service.scope import Scope

_TIMEOUT_SECONDS = 10


class LaunchRequest(Struct, frozen=True):
    """Says what the user asked for when launching the app."""

    scope: Scope = Scope()
    evaluate_current: bool = False
    in_tray: bool = False


class SingleInstance(QObject):
    """Holds the data folder's lock, and emits `requested` with the `LaunchRequest` of each later launch."""

    requested = Signal(object)

    def __init__(self, data_folder: Path) -> None:
        super().__init__()
        self._folder = data_folder
        self._name = f"{APP_ID}-{hashlib.sha256(bytes(data_folder)).hexdigest()[:16]}"
        # The lock decides who is first. The socket alone cannot: a crash leaves its file behind.
        self._lock = QLockFile(str(data_folder / "window.lock"))
        self._lock.setStaleLockTime(0)
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._accept)

    def claim_or_forward(self, request: LaunchRequest) -> bool:
        """Returns `True` if this is the first instance. Otherwise it hands `request` to the first."""
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while not self._claim():
            if self._forward(request):
                return False
            if time.monotonic() > deadline:
                raise AppError(tr("CodeAgent Eval is already running, but does not answer. End it and try again."))
            time.sleep(0.05)  # the first is still starting, or is quitting
        return True

    def release(self) -> None:
        self._server.close()
        self._lock.unlock()

    def _claim(self) -> bool:
        with suppress(OSError):  # the lock then fails too, and says so
            make_private_folder(self._folder)
        if self._lock.tryLock(0):
            make_private(Path(self._lock.fileName()))
            QLocalServer.removeServer(self._name)
            self._server.listen(self._name)
            return True
        if self._lock.error() != QLockFile.LockError.LockFailedError:
            raise AppError(
                tr("Cannot write in {path}. Check its permissions and the free disk space.", path=self._folder)
            )
        return False

    def _forward(self, request: LaunchRequest) -> bool:
        socket = QLocalSocket()
        socket.connectToServer(self._name)
        if not socket.waitForConnected(1000):
            return False
        socket.write(msgspec.json.encode(request) + b"\n")
        return socket.waitForBytesWritten(1000)

    def _accept(self) -> None:
        socket = self._server.nextPendingConnection()

        def read() -> None:
            if socket.canReadLine():
                with suppress(msgspec.DecodeError):
                    self.requested.emit(msgspec.json.decode(socket.readLine().data(), type=LaunchRequest))

        socket.readyRead.connect(read)
        socket.disconnected.connect(socket.deleteLater)
        read()
