"""Asks about a process, and lowers its priority, in the way of each system."""

import os
import sys
from contextlib import suppress

if sys.platform == "win32":
    import _winapi

    _PROCESS_SET_INFORMATION = 0x200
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


def lower_priority(pid: int | None) -> None:
    """Lowers a child's priority. The parent calls it, so that even the child's start-up yields to the window."""
    if pid:
        with suppress(OSError):  # It has ended, or its priority is already lower.
            _lower_priority(pid)
