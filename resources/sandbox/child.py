"""What a newly forked process does to become the program."""

from __future__ import annotations

import atexit
import builtins
import fcntl
import gc
import io
import os
import resource
import signal
import site
import sys
import threading
import time
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from types import CodeType

from .processes import LINUX

MB = 2**20
MOST_THREADS, _STACK_MB = 512, 8
_SUPERVISORS_FRAMES = 12
_LIBRARY = "_library"
_COMMON = (
    *("bisect", "collections", "copy", "functools", "hashlib", "heapq", "inspect", "itertools"),
    *("json", "math", "operator", "random", "re", "string", "traceback", "typing"),
)
_compiled: dict[tuple[str, str], CodeType] = {}
_BUFFERED = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)


def warm_up() -> None:
    """Does once, in the supervisor, what every Python program would otherwise pay for."""
    for name in _COMMON:
        __import__(name)
    site.setquit()
    site.sethelper()
    # So that what a program printed is not lost when it is stopped.
    sys.stdout.reconfigure(line_buffering=True)
    sys.stderr.reconfigure(line_buffering=True)


def compile_once(path: str, source: str) -> None:
    if (path, source) not in _compiled:
        _compiled[path, source] = compile(source, path, "exec", dont_inherit=True)


def load_library(source: str) -> None:
    """Runs it in the supervisor, since defining things in a forked process copies many pages of memory."""
    module = sys.modules[_LIBRARY] = type(sys)(_LIBRARY)
    module.__file__ = f"<{_LIBRARY}>"
    exec(compile(source, module.__file__, "exec", dont_inherit=True), vars(module))


def take_streams(descriptors: list[int]) -> None:
    """Makes these 0, 1, 2 and 3, and closes all that is the supervisor's."""
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    clear_of_targets = [fcntl.fcntl(each, fcntl.F_DUPFD, len(descriptors)) for each in descriptors]
    for target, descriptor in enumerate(clear_of_targets):
        os.dup2(descriptor, target)
    os.closerange(len(descriptors), max(clear_of_targets) + 1)


def restrain(limits: dict[str, int]) -> None:
    """Backstops for the moments between two of the supervisor's looks."""
    _lower(resource.RLIMIT_CORE, 0)
    _lower(resource.RLIMIT_FSIZE, limits["disk_mb"] * MB)
    if LINUX:
        # Well above the limit, since node and threads reserve far more than they use.
        _lower(resource.RLIMIT_DATA, (2 * limits["memory_mb"] + 1024 + MOST_THREADS * _STACK_MB) * MB)
    if os.getppid() == 1:
        # Outside a user namespace, this would count all of the user's processes.
        _lower(resource.RLIMIT_NPROC, 2 * max(MOST_THREADS, limits["processes"]))


def run_command(command: list[str]) -> None:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(command[0], command)


def run_python(path: str, source: str) -> int:
    """Does as `python PATH` would, and returns the exit code."""
    gc.freeze()  # The collector would touch, and so copy, all of the supervisor's memory.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    folder = os.path.dirname(path)
    _forget_hidden_modules(folder)
    time.tzset()
    sys.setrecursionlimit(sys.getrecursionlimit() + _SUPERVISORS_FRAMES)
    sys.argv[:] = [path]
    sys.path[:0] = [folder, *filter(None, os.environ.get("PYTHONPATH", "").split(":"))]
    code = _run_main(path, _compiled.get((path, source)))
    threading._shutdown()
    atexit._run_exitfuncs()
    _flush([each for each in gc.get_objects() if type(each) in _BUFFERED])
    sys.modules.pop("__main__", None)
    gc.collect()
    _flush([sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__])
    return code


def run_apart(name: str, source: str, arguments: list[str]) -> int:
    sys.argv[:] = [name, *arguments]
    return _run_main(name, _compiled[name, source])


def _forget_hidden_modules(folder: str) -> None:
    """A module or a package in the workspace hides the library's."""
    own = {
        os.path.splitext(name)[0]
        for name in os.listdir(folder)
        if name.endswith(".py") or os.path.isfile(os.path.join(folder, name, "__init__.py"))
    }
    for hidden in own.intersection(sys.modules).difference(sys.builtin_module_names):
        for name in [each for each in sys.modules if each.partition(".")[0] == hidden]:
            del sys.modules[name]


def _run_main(path: str, code: CodeType | None) -> int:
    main = sys.modules["__main__"] = type(sys)("__main__")
    loader = SourceFileLoader("__main__", path)
    vars(main).update(__file__=path, __builtins__=builtins, __loader__=loader, __cached__=None)
    try:
        exec(code or compile(loader.get_data(path), path, "exec", dont_inherit=True), vars(main))
    except SystemExit as leaving:
        if leaving.code is None or isinstance(leaving.code, int):
            return (leaving.code or 0) & 0xFF
        print(leaving.code, file=sys.stderr)
        return 1
    except BaseException as error:
        frames = error.__traceback__.tb_next
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        return 1
    return 0


def _flush(files: list[io.IOBase]) -> None:
    for file in files:
        with suppress(Exception):
            file.flush()


def _lower(limit: int, value: int) -> None:
    hard = resource.getrlimit(limit)[1]
    resource.setrlimit(limit, (value if hard == resource.RLIM_INFINITY else min(value, hard),) * 2)
