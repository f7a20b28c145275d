"""Says why a program was stopped, also where the kernel refused it with an ordinary error."""

import posixpath
import re
from pathlib import PurePosixPath

from msgspec.structs import asdict, replace

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import number
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.lab.sandbox.interface import Execution, Language, Program, Stop

_REASONS = {
    Stop.TIME: mark("It ran for longer than its limit of {seconds} s."),
    Stop.MEMORY: mark("It needed more memory than its limit of {memory_mb} MB."),
    Stop.OUTPUT: mark("It printed more than its limit of {output_bytes} bytes."),
    Stop.DISK: mark("It wrote more than its limit of {disk_mb} MB, or too many files."),
    Stop.PROCESSES: mark("It started more than its limit of {processes} processes, or too many threads."),
    Stop.WRITE: mark("It tried to write to {path}, which is outside its workspace."),
    Stop.READ: mark("It tried to open {path}, which is outside its workspace."),
    Stop.NETWORK: mark("It tried to make a connection, and the sandbox has no network."),
    Stop.CHILD: mark("It left a process running, which was killed."),
}
_SIGXFSZ = 25
_EXHAUSTED = {
    Stop.MEMORY: re.compile(
        r"^MemoryError\b|heap out of memory|Array buffer allocation failed|Cannot allocate memory|std::bad_alloc", re.M
    ),
    Stop.DISK: re.compile(r"[\]:] (?:No space left on device|File too large)|File size limit exceeded", re.I),
    Stop.PROCESSES: re.compile(r"^RuntimeError: can't start new thread|fork: Resource temporarily unavailable", re.M),
}
_NO_NETWORK = re.compile(
    r"[\]:] (?:Connection refused|Network is unreachable|Connect call failed|Temporary failure in name resolution"
    r"|Name or service not known|nodename nor servname|Could not resolve host|Failed to connect)"
    r"|\b(?:connect|getaddrinfo) E[A-Z_]+\b|\bECONNREFUSED\b"
)
_REFUSAL = "(?P<error>Read-only file system|No such file or directory|Permission denied|Operation not permitted)"
_REFUSED_PATHS = (
    re.compile(_REFUSAL + r"(?::|, \w+) '(?P<path>[^'\n]+)'", re.I),  # Python and node
    re.compile(r"[ '‘](?P<path>[^\s:'‘’]{1,400})['’]?: " + _REFUSAL),  # shells and their tools
)
_WRITING = re.compile(
    r"""['"][wax][bt+]*['"]|O_WRONLY|O_CREAT|\b(?:write_|writeFile|appendFile|mkdir|makedirs|touch|cannot create)"""
    r"|(?<![\w&>=-])>>? ?['\"]?(?!/dev/)[/~]"  # a shell's redirection
)


def explained(execution: Execution, program: Program, workspace: str | None) -> Execution:
    """Returns the execution with why it was stopped. `workspace` is `None` where nothing is confined."""
    stop = execution.stop
    path = ""
    if stop is None and execution.exit_code == -_SIGXFSZ:
        stop = Stop.DISK
    elif stop is None and execution.exit_code != 0:
        stop, path = _cause(execution.stderr[-6000:], program, workspace)
    if stop is None:
        return execution
    values = {name: number(limit) for name, limit in asdict(program.limits).items()} | {"path": one_line(path, 120)}
    named = {name: value for name, value in values.items() if f"{{{name}}}" in _REASONS[stop]}
    return replace(execution, stop=stop, why=phrase(_REASONS[stop], **named))


def _last_error(stderr: str, program: Program) -> tuple[str, str]:
    """Returns the error that the program ended with, and the text that shows which operation caused it."""
    if program.language is Language.JAVASCRIPT:  # Node marks the place with a caret, and the error follows
        error = re.split(r"(?m)^[ \t]*\^+$", stderr)[-1]
        return error, error
    error = stderr.rstrip().rpartition("\n")[2]
    if program.language is Language.PYTHON:
        return error, "\n".join(stderr.splitlines()[-8:])
    place = re.search(r": line (\d{1,9}): ", error)
    line = program.source.split("\n")[int(place[1]) - 1 : int(place[1])] if place else []
    return error, "".join([error, *line])


def _cause(stderr: str, program: Program, workspace: str | None) -> tuple[Stop | None, str]:
    error, context = _last_error(stderr, program)
    for stop, pattern in _EXHAUSTED.items():
        if pattern.search(error):
            return stop, ""
    if workspace is None:
        return None, ""
    if _NO_NETWORK.search(error) or (error.endswith("Operation not permitted") and "connect" in context):
        return Stop.NETWORK, ""
    if match := next(filter(None, (pattern.search(error) for pattern in _REFUSED_PATHS)), None):
        path = PurePosixPath(posixpath.normpath(posixpath.join(workspace, match["path"])))
        if match["error"].lower().startswith("read-only"):
            return Stop.WRITE, str(path)
        if not path.is_relative_to(workspace) and path.parent != PurePosixPath(workspace).with_name("tmp"):
            return Stop.WRITE if _WRITING.search(context) else Stop.READ, str(path)
    return None, ""
