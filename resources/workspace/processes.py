"""Lists, starts and ends a trial's own processes, whose pids are its arguments. It is spoken to as `files` is."""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any

_SECONDS_TO_END = 2


def running() -> list[dict[str, Any]]:
    found = []
    for pid in map(int, sys.argv[1:]):
        with suppress(OSError):
            if _is_alive(pid):
                found.append({"pid": pid, "group": os.getpgid(pid), "command": _command_of(pid)})
    return found


def start(command: str, log: str) -> int:
    """Returns the group of all that it will start."""
    with open(log, "wb") as output:
        shell = shutil.which("bash") or "sh"
        subprocess.Popen([shell, "-c", command], stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    return os.getpgrp()


def end(pids: list[int]) -> bool:
    """Asks with SIGTERM, and says whether all have gone."""
    own = [each for each in pids if str(each) in sys.argv[1:]]
    for pid in own:
        with suppress(OSError):
            os.kill(pid, signal.SIGTERM)
    deadline = time.monotonic() + _SECONDS_TO_END
    while any(map(_is_alive, own)) and time.monotonic() < deadline:
        time.sleep(0.01)
    return not any(map(_is_alive, own))


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
        if sys.platform != "linux":
            return True
        with open(f"/proc/{pid}/stat", "rb") as file:
            return file.read().rpartition(b")")[2].split()[0] != b"Z"
    except (OSError, IndexError):
        return False


def _command_of(pid: int) -> str:
    if sys.platform == "linux":
        with open(f"/proc/{pid}/cmdline", "rb") as file:
            words = file.read(2**16)
    else:
        words = _arguments_on_macos(pid)
    return words.replace(b"\0", b" ").decode(errors="replace").strip()


def _arguments_on_macos(pid: int) -> bytes:
    """Not by `ps`, which is setuid, and so cannot be started under Seatbelt."""
    import ctypes

    kern_procargs2, data = (ctypes.c_int * 3)(1, 49, pid), ctypes.create_string_buffer(2**20)
    size = ctypes.c_size_t(len(data))
    if ctypes.CDLL(None).sysctl(kern_procargs2, 3, data, ctypes.byref(size), None, 0):
        return b""
    count, after_path = int.from_bytes(data.raw[:4], sys.byteorder), data.raw[4 : size.value].partition(b"\0")[2]
    return b" ".join(after_path.lstrip(b"\0").split(b"\0")[:count])


def main() -> None:
    name, *arguments = json.load(sys.stdin)
    try:
        answer = {"value": globals()[name](*arguments)}
    except (OSError, ValueError) as error:
        answer = {"error": str(error)}
    with open(3, "w") as report:
        json.dump(answer, report)


main()
