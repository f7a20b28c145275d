"""Running a program in a few words, and seeing from outside what still runs."""

import os
import secrets
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.sandbox.interface import Language, Program, SandboxLimits

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
PATIENT_SECONDS = 60


def program(source, language="python", **options):
    if language == "javascript" and not shutil.which("node"):
        pytest.skip("needs Node.js")
    limits = {name: options.pop(name) for name in SandboxLimits.__struct_fields__ if name in options}
    limits = SandboxLimits(**{"seconds": PATIENT_SECONDS} | limits)
    return Program(language=Language(language), source=source, limits=limits, **options)


def run(sandbox, source, language="python", **options):
    return sandbox.execute(program(source, language, **options), CancelToken())


def descendants(ancestor=None):
    """The living processes below this one."""
    children = {}
    for pid in _pids():
        if fields := _status(pid):
            children.setdefault(int(fields[1]), []).append(pid)
    found = children.pop(ancestor or os.getpid(), [])
    for pid in found:
        found.extend(children.pop(pid, []))
    return set(found)


def is_alive(pid):
    return bool(_status(pid))


class Sleeper:
    """A `sleep` that can be told from every other, wherever it gets to."""

    def __init__(self):
        self.seconds = f"170.{secrets.randbelow(10**9):09}"

    def runs(self):
        for pid in _pids():
            with suppress(OSError):
                if Path(f"/proc/{pid}/cmdline").read_bytes().endswith(f"sleep\0{self.seconds}\0".encode()):
                    return True
        return False


def _status(pid):
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return None
    return None if fields[:1] == [b"Z"] else fields


def _pids():
    return [int(each.name) for each in Path("/proc").iterdir() if each.name.isdigit()]
