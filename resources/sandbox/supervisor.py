"""Runs programs for the app: a line of JSON in, a line of JSON out. It ends, with all it started, when stdin does."""

from __future__ import annotations

import json
import os
import resource
import signal
import sys
import time
import traceback
from contextlib import suppress
from typing import Any, NoReturn

from . import child
from .folders import Folders, write_script
from .processes import EVERY_PROGRAM, LINUX, on_this_system
from .streams import Streams
from .watch import Watch

_SUFFIXES = {"python": ".py", "javascript": ".js", "shell": ".sh"}
_NO_FILE = "<app>"
_MOST_NAMES = 1000
_SECONDS_FOR_CHILDREN = 0.5
"""Helpers, such as multiprocessing's, end by themselves just after their parent."""


class Supervisor:
    def __init__(self, root: str, commands: dict[str, list[str]]) -> None:
        self.processes, self.folders = on_this_system(), Folders(root)
        self._watch = Watch(self.folders, self.processes)
        self._commands = {language: _find(names) for language, names in commands.items()}
        self._count = 0
        os.environ.update(HOME=self.folders.home, TMPDIR=self.folders.temporary, PWD=self.folders.workspace)
        self._when_new = self._traits()

    def answer(self) -> None:
        while self.processes.remain(EVERY_PROGRAM) and not self._watch.wait():
            if self._watch.limit_met():
                self.processes.kill(EVERY_PROGRAM)
        request = _receive()
        _send(self._run(request["program"]) if "program" in request else {"clean": self._reset()})

    def _reset(self) -> bool:
        self.processes.kill(EVERY_PROGRAM)
        self._watch.close_streams()
        try:
            self.folders.wipe()
            return self._traits() == self._when_new
        except OSError:
            return False

    def _traits(self) -> object:
        """What a program could change, and a later one would find or inherit."""
        limits = [resource.getrlimit(each) for each in range(16 if LINUX else 9)]
        scheduling = (os.sched_getaffinity(0), os.sched_getscheduler(0)) if LINUX else None
        return self.folders.traits(), limits, scheduling, os.getpriority(os.PRIO_PROCESS, 0)

    def _run(self, program: dict[str, Any]) -> dict[str, Any]:
        language, folders = program["language"], self.folders
        if language != "python" and not self._commands.get(language):
            return {"lacks": language}
        path = "."
        try:
            folders.prepare()
            for path, text in program["files"].items():
                folders.write(path, text)
            before, path = self._names_for(program), "main" + _SUFFIXES[language]
            # Python and node look for modules beside the script. A command should not see itself in the workspace.
            place = folders.temporary if language == "shell" else folders.workspace
            script = _NO_FILE if program["is_apart"] else write_script(place, _SUFFIXES[language], program["source"])
        except OSError as error:
            return {"unwritten": [path, error.strerror]}
        result = self._supervise(program, script)
        if script != _NO_FILE:
            with suppress(OSError):
                os.unlink(script)
        created = sorted(self._names_for(program) - before)[:_MOST_NAMES]
        return {"ran": {**result, "filesCreated": [os.fsencode(each).decode(errors="replace") for each in created]}}

    def _names_for(self, program: dict[str, Any]) -> set[str]:
        """Lists the workspace, except for the app's own helpers, which run often and whose new files nobody shows."""
        return set() if program["is_apart"] else self.folders.names()

    def _supervise(self, program: dict[str, Any], script: str) -> dict[str, Any]:
        processes, watch, limits = self.processes, self._watch, program["limits"]
        self._count += 1
        own = self._count if processes.remain(EVERY_PROGRAM) else EVERY_PROGRAM
        if own == EVERY_PROGRAM:
            watch.close_streams()
        processes.endings.clear()
        streams = Streams(program["stdin"], limits["output_bytes"])
        watch.streams.append(streams)
        if program["is_ours"] and program["language"] == "python":
            child.compile_once(script, program["source"])
        if program["library"]:
            child.load_library(program["library"])
        others = processes.find(EVERY_PROGRAM) if program["is_apart"] and own != EVERY_PROGRAM else []
        watch.begin(limits)
        began, stop = time.monotonic(), None
        pid = os.fork()
        if not pid:
            self._become(program, script, streams, [str(each.pid) for each in others])
        processes.started(self._count, pid)
        streams.hand_over()
        while not stop and pid not in processes.endings:
            stop = self._step(streams, began + limits["seconds"], "time")
        ended = time.monotonic()
        while not stop and not program["keeps_children"] and processes.remain(own):
            stop = self._step(streams, ended + _SECONDS_FOR_CHILDREN, "child")
        if stop:
            processes.kill(own if stop in ("time", "output", "child") else EVERY_PROGRAM)
        status, usage = processes.endings.get(pid) or os.wait4(pid, 0)[1:]
        stdout, stderr, report = streams.finish()
        # A program may pass a limit and end between two looks.
        passed = watch.too_large(usage.ru_maxrss * (1024 if LINUX else 1)) or ("output" if streams.overflowed else None)
        if passed and not stop:
            stop = passed
            processes.kill(own)
        code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
        return {
            "stdout": stdout,
            "stderr": stderr,
            "report": report,
            "stop": stop,
            "peakMemoryBytes": watch.peak,
            "exitCode": code if stop in (None, "child") else None,
            "durationMs": max(1, round((ended - began) * 1000)),
        }

    def _step(self, streams: Streams, deadline: float, when_late: str) -> str | None:
        if self._watch.wait():
            raise EOFError  # The app never writes while a program runs.
        if streams.overflowed:
            return "output"
        return self._watch.limit_met() or (when_late if time.monotonic() > deadline else None)

    def _become(self, program: dict[str, Any], script: str, streams: Streams, others: list[str]) -> NoReturn:
        code = 1
        try:
            self.processes.enter(self._count)
            child.take_streams(streams.program_ends)
            child.restrain(program["limits"])
            os.chdir(self.folders.workspace)
            os.environ.update(program["environment"])
            if program["language"] != "python":
                # Told its room, node collects garbage before the limit is met.
                heap = f"--max-old-space-size={max(16, program['limits']['memory_mb'] * 3 // 4)}"
                options = [heap] if program["language"] == "javascript" else []
                child.run_command([self._commands[program["language"]], *options, script])
            source = program["source"]
            code = child.run_apart(script, source, others) if program["is_apart"] else child.run_python(script, source)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(code)


def serve(root: str, commands: dict[str, list[str]]) -> NoReturn:
    # A namespace's pid 1 receives only the signals that it handles, and Python handles this one.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    child.warm_up()
    supervisor = Supervisor(root, commands)
    try:
        _send({"workspace": supervisor.folders.workspace, "python": sys.version.split()[0]})
        while True:
            supervisor.answer()
    except (EOFError, ConnectionError):
        pass
    finally:
        supervisor.processes.kill(EVERY_PROGRAM)
        supervisor.folders.remove()
    os._exit(0)


def _find(names: list[str]) -> str | None:
    paths = (os.path.join(folder, name) for name in names for folder in os.get_exec_path())
    return next((path for path in paths if os.access(path, os.X_OK)), None)


def _receive() -> dict[str, Any]:
    line = bytearray()
    while not line.endswith(b"\n"):
        data = os.read(0, 2**16)
        if not data:
            raise EOFError
        line += data
    return json.loads(line)


def _send(reply: dict[str, Any]) -> None:
    unsent = memoryview(json.dumps(reply).encode() + b"\n")
    while unsent:
        unsent = unsent[os.write(1, unsent) :]
