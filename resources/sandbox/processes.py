"""Finding, measuring and killing the processes that programs start."""

from __future__ import annotations

import ctypes
import os
import resource
import signal
import sys
import time
from collections import namedtuple
from contextlib import suppress

LINUX = sys.platform == "linux"
EVERY_PROGRAM = 0
"""Programs are numbered from 1, and each question here is about one program and all later ones."""

Process = namedtuple("Process", "pid threads resident")

_PR_SET_DUMPABLE, _PR_SET_CHILD_SUBREAPER = 4, 36
_RLIMIT_LOCKS, _FIRST_MARK = 10, 2**30
_SECONDS_TO_DIE = 5


class Processes:
    def __init__(self) -> None:
        self.endings: dict[int, tuple[int, resource.struct_rusage]] = {}

    def enter(self, program: int) -> None:
        """Called in a program's first process."""
        os.setsid()

    def started(self, program: int, pid: int) -> None:
        """Called in the supervisor."""

    def find(self, since: int) -> list[Process]:
        raise NotImplementedError

    def memory(self, found: list[Process]) -> int:
        return sum(each.resident for each in found)

    def own_memory(self) -> int:
        return 0

    def reap(self) -> bool:
        """Collects the children that have ended, and says whether any is left."""
        try:
            while True:
                pid, status, usage = os.wait4(-1, os.WNOHANG)
                if not pid:
                    return True
                self.endings[pid] = status, usage
        except ChildProcessError:
            return False

    def remain(self, since: int) -> bool:
        self.reap()
        return bool(self.find(since))

    def kill(self, since: int) -> None:
        deadline = time.monotonic() + _SECONDS_TO_DIE
        while self.remain(since):
            if time.monotonic() > deadline:
                raise RuntimeError("a process could not be killed")
            # To pid 1, -1 is its own namespace, all at once, which no forking can outrun.
            at_once = since == EVERY_PROGRAM and os.getpid() == 1
            for pid in [-1] if at_once else [each.pid for each in self.find(since)]:
                with suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.001)


class Descendants(Processes):
    """On Linux the supervisor adopts every orphan, so none gets away.

    A program's number is kept in a hard limit that the kernel no longer uses: children inherit it and cannot raise it.
    """

    def __init__(self) -> None:
        super().__init__()
        self._prctl = ctypes.CDLL(None).prctl
        self._prctl.argtypes = [ctypes.c_int] + [ctypes.c_ulong] * 4
        # Not dumpable: programs can neither trace the supervisor nor open its descriptors.
        if self._prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) or self._prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0):
            raise OSError("prctl was refused")

    def enter(self, program: int) -> None:
        super().enter(program)
        self._prctl(_PR_SET_DUMPABLE, 1, 0, 0, 0)
        resource.setrlimit(_RLIMIT_LOCKS, (_FIRST_MARK - program,) * 2)

    def remain(self, since: int) -> bool:
        return self.reap() and (since == EVERY_PROGRAM or bool(self.find(since)))

    def find(self, since: int) -> list[Process]:
        children: dict[int, list[Process]] = {}
        for name in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError, IndexError):
                fields = _read(f"/proc/{name}/stat").rpartition(b")")[2].split()
                process = Process(int(name), int(fields[17]), int(fields[21]) * resource.getpagesize())
                children.setdefault(int(fields[1]), []).append(process)
        found = children.pop(os.getpid(), [])
        for each in found:
            found.extend(children.pop(each.pid, []))
        return [each for each in found if since == EVERY_PROGRAM or _program_of(each.pid) >= since]

    def own_memory(self) -> int:
        return int(_read("/proc/self/statm").split()[1]) * resource.getpagesize()

    def memory(self, found: list[Process]) -> int:
        """Pages that several processes share are counted once."""
        return sum(map(_share, found)) if len(found) > 1 else super().memory(found)


class Groups(Processes):
    """On macOS a program is its process group, as libproc reports it."""

    def __init__(self, libproc: ctypes.CDLL) -> None:
        super().__init__()
        self._libproc = libproc
        self._leaders: dict[int, int] = {}

    def started(self, program: int, pid: int) -> None:
        self._leaders[program] = pid
        with suppress(OSError):
            while os.getpgid(pid) != pid:
                time.sleep(0.0002)

    def find(self, since: int) -> list[Process]:
        found = []
        for program, leader in list(self._leaders.items()):
            pids = (ctypes.c_int * 4096)()
            members = pids[: max(0, self._libproc.proc_listpgrppids(leader, pids, ctypes.sizeof(pids)))]
            if not members:
                del self._leaders[program]  # Its number may go to a stranger now.
            elif program >= since:
                found += [Process(pid, 1, self._resident(pid)) for pid in members if pid > 0]
        return found

    def _resident(self, pid: int) -> int:
        usage = (ctypes.c_uint64 * 12)()  # struct rusage_info_v0, whose ninth word is ri_resident_size
        self._libproc.proc_pid_rusage(pid, 0, usage)
        return usage[8]


def on_this_system() -> Processes:
    return Descendants() if LINUX else Groups(ctypes.CDLL("/usr/lib/libproc.dylib"))


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read(4096)


def _program_of(pid: int) -> int:
    try:
        return _FIRST_MARK - resource.prlimit(pid, _RLIMIT_LOCKS)[1]
    except OSError:
        return EVERY_PROGRAM


def _share(process: Process) -> int:
    try:
        return int(_read(f"/proc/{process.pid}/smaps_rollup").split(b"\nPss:")[1].split()[0]) * 1024
    except (OSError, IndexError):
        return process.resident
