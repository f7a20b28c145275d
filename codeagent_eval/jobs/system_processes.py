"""Asks about a process, lowers its priority, and ends it with its children, in the way of each system."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

if sys.platform == "win32":
    import _winapi

    _PROCESS_SET_INFORMATION = 0x200
    _PROCESS_SET_QUOTA_AND_TERMINATE = 0x101
    _EXTENDED_LIMITS = 9
    # This is a 64-bit JOBOBJECT_EXTENDED_LIMIT_INFORMATION with one flag, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE.
    _KILL_ON_CLOSE = bytes(16) + (0x2000).to_bytes(4, "little") + bytes(124)
    _NO_SUCH_PROCESS = 87  # ERROR_INVALID_PARAMETER

    def has_ended(pid: int) -> bool:
        """Tells whether the process is known to have ended. On Windows, `os.kill(pid, 0)` would send Ctrl+C."""
        try:
            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
        except OSError as error:
            return error.winerror == _NO_SUCH_PROCESS
        try:
            return _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_OBJECT_0
        finally:
            _winapi.CloseHandle(handle)

    def _lower_priority(pid: int) -> None:
        import ctypes  # Most commands start no child.

        handle = _winapi.OpenProcess(_PROCESS_SET_INFORMATION, False, pid)
        ctypes.windll.kernel32.SetPriorityClass(ctypes.c_void_p(handle), _winapi.BELOW_NORMAL_PRIORITY_CLASS)
        _winapi.CloseHandle(handle)

    @contextmanager
    def killed_with_children(pid: int) -> Iterator[None]:
        """Ends the process and all that it starts, when the block ends or the app dies. Either closes their job."""
        import ctypes

        kernel = ctypes.windll.kernel32
        with ExitStack() as handles:
            with suppress(OSError):  # It has already ended.
                process = _winapi.OpenProcess(_PROCESS_SET_QUOTA_AND_TERMINATE, False, pid)
                handles.callback(_winapi.CloseHandle, process)
                job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
                handles.callback(kernel.CloseHandle, job)
                kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, _KILL_ON_CLOSE, len(_KILL_ON_CLOSE))
                kernel.AssignProcessToJobObject(job, ctypes.c_void_p(process))
            yield

else:

    def has_ended(pid: int) -> bool:
        """Tells whether the process is known to have ended."""
        try:
            os.kill(pid, 0)
        except OSError as error:
            return isinstance(error, ProcessLookupError)
        return False

    def _lower_priority(pid: int) -> None:
        os.setpriority(os.PRIO_PROCESS, pid, 10)

    @contextmanager
    def killed_with_children(pid: int) -> Iterator[None]:
        """Ends the group that the process leads, when the block ends or the app dies, even by a kill."""
        import subprocess

        # The watcher's stdin closes when the app dies, however that happens.
        command = ["/bin/sh", "-c", 'read -r _; kill -s KILL -- "-$0"', str(pid)]
        quiet = subprocess.DEVNULL
        try:
            with subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
            ) as watcher:
                try:
                    yield
                finally:
                    watcher.kill()
        finally:
            with suppress(OSError):  # The whole group has already ended.
                os.killpg(pid, signal.SIGKILL)


def lower_priority(pid: int | None) -> None:
    """Lowers a child's priority. The parent calls it, so that even the child's start-up yields to the window."""
    if pid:
        with suppress(OSError):  # It has ended, or its priority is already lower.
            _lower_priority(pid)


def resident_bytes(pid: int) -> int | None:
    """Returns how much memory a process holds, or `None` if it has ended or the system has no `/proc`."""
    if sys.platform == "linux":
        with suppress(OSError):
            return int(Path(f"/proc/{pid}/statm").read_bytes().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    return None
