"""Connects to a supervisor that runs as a child process."""

import os
import shutil
import socket
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress

SECONDS_TO_END = 3.0


class ProcessLink:
    """Implements `Link` over a socket.

    Unlike a pipe, any thread can shut it down, and its end tells the supervisor that the app has died.
    """

    def __init__(self, command: Sequence[str | bytes], environment: Mapping[str, str], root: str) -> None:
        """Keeps the command. An argument that is bytes is replaced by the number of a descriptor that holds them."""
        self._command = command
        self._environment = environment
        self._root = root
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False

    def open(self) -> None:
        with self._lock:
            if self._closed:
                raise EOFError
            self._socket, theirs = socket.socketpair()
            self._lines = self._socket.makefile("rb")
            passed = {argument: _pipe_with(argument) for argument in self._command if isinstance(argument, bytes)}
            try:
                self._process = subprocess.Popen(
                    [str(passed[argument]) if isinstance(argument, bytes) else argument for argument in self._command],
                    stdin=theirs.fileno(),
                    stdout=theirs.fileno(),
                    stderr=theirs.fileno(),
                    pass_fds=list(passed.values()),
                    env=self._environment,
                    cwd="/",
                    start_new_session=True,
                )
            finally:
                for descriptor in (theirs.detach(), *passed.values()):
                    os.close(descriptor)

    def send(self, line: bytes, seconds: float) -> None:
        # If the supervisor has died, its last output explains more than the broken pipe.
        with suppress(ConnectionError):
            self._socket.sendall(line)

    def receive(self) -> bytes:
        try:
            return self._lines.readline()
        except ConnectionError:
            return b""

    def alive(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def close(self) -> None:
        with self._lock:
            was_closed = self._closed
            self._closed = True
            if was_closed or self._process is None:
                return
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
            try:
                self._process.wait(SECONDS_TO_END)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()
            self._lines.close()
            self._socket.close()
            # The supervisor removes it, unless it was killed.
            with suppress(RecursionError):
                shutil.rmtree(self._root, ignore_errors=True)


def _pipe_with(data: bytes) -> int:
    read, write = os.pipe()
    os.write(write, data)
    os.close(write)
    return read
