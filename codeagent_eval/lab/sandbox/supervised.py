"""Drives a sandbox by exchanging lines of JSON with the supervisor inside it (`resources/sandbox`)."""

import json
import math
import secrets
import threading
import time
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import PurePosixPath
from queue import Empty, SimpleQueue
from typing import Any, Protocol

import msgspec
from msgspec import Struct

from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.redaction import excerpt
from codeagent_eval.core.text.cleaning import without_surrogates
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.sandbox.interface import Execution, Language, Program, SandboxError, SandboxState
from codeagent_eval.lab.sandbox.reasons import explained

ENVIRONMENT = {"LANG": "C.UTF-8", "PYTHONUTF8": "1", "PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1"}
SHELLS = ("bash", "sh")
MAX_REQUEST_MB = 64
SECONDS_TO_ANSWER = 60.0
"""The supervisor has this long to answer, on top of the program's own time limit."""
_MODULES = ("folders", "processes", "child", "streams", "watch", "supervisor")


class Link(Protocol):
    """Starts a supervisor and carries lines to and from it. One thread calls all but `alive` and `close`."""

    def open(self) -> None: ...

    def send(self, line: bytes, seconds: float) -> None:
        """Sends a line, whose answer may take `seconds`."""
        ...

    def receive(self) -> bytes:
        """Returns a line of the supervisor's stdout or stderr, or empty bytes at the end."""
        ...

    def alive(self) -> bool: ...

    def close(self) -> None:
        """Ends the supervisor. It is safe to repeat, and to call before `open` is done."""
        ...


class _Reply(Struct):
    workspace: str = ""
    python: str = ""
    clean: bool = False
    ran: dict[str, Any] = {}
    lacks: Language | None = None
    unwritten: tuple[str, str] | None = None


def python_arguments() -> list[str]:
    """Returns the arguments that start the supervisor. `-S` keeps every installed package out of reach."""
    return ["-S", "-c", _source("boot")]


def new_root(parent: str) -> str:
    return str(PurePosixPath(parent, f"codeagent-eval-sandbox-{secrets.token_hex(6)}"))


class Supervised:
    """Implements `ReusableSandbox` for every backend, over the `Link` that the backend provides."""

    def __init__(self, backend: str, link: Link, root: str, *, confines: bool, reusable: bool) -> None:
        self.id = root.rpartition("-")[2]
        self.python_version = self._workspace = self._library = ""
        self._backend = backend
        self._link = link
        self._root = root
        self._confines = confines
        self._reusable = reusable
        self._busy = threading.Lock()
        self._destroyed = threading.Event()
        self._requests: SimpleQueue[tuple[bytes, float] | None] = SimpleQueue()
        self._replies: SimpleQueue[_Reply | Exception] = SimpleQueue()

    def start(self, commands: Mapping[Language, Sequence[str]], cancel: CancelToken) -> "Supervised":
        """Starts the supervisor.

        `commands` are the programs that may run each language other than Python, best first.
        """
        cancel.check()
        threading.Thread(target=self._relay, name=f"sandbox-{self.id}", daemon=True).start()
        modules = {name: _source(name) for name in _MODULES}
        ready = self._ask(_line({"modules": modules, "root": self._root, "commands": commands}), 0, cancel)
        self.python_version = ready.python
        self._workspace = ready.workspace
        return self

    def execute(self, program: Program, cancel: CancelToken) -> Execution:
        has_library = program.library == self._library
        request = _request(msgspec.structs.replace(program, library="") if has_library else program)
        while not self._busy.acquire(timeout=0.02):
            cancel.check()
        try:
            cancel.check()
            reply = self._ask(request, program.limits.seconds, cancel)
            if reply.ran and program.library:
                self._library = program.library
        finally:
            self._busy.release()
        if reply.lacks is Language.JAVASCRIPT:
            raise SandboxError(tr("JavaScript needs Node.js. Install it, so that node is on the PATH."))
        if reply.lacks:
            raise SandboxError(tr("Commands need a shell. Install bash."))
        if reply.unwritten:
            path, cause = reply.unwritten
            message = tr("{path} cannot be written in the workspace ({cause}). Use a plain path, with no link in it.")
            raise SandboxError(message.format(path=excerpt(path, 80), cause=cause))
        execution = msgspec.convert(reply.ran | {"backend": self._backend, "sandboxId": self.id}, Execution)
        return explained(execution, program, self._workspace if self._confines else None)

    def status(self) -> SandboxState:
        if self._destroyed.is_set() or not self._link.alive():
            return SandboxState.DESTROYED
        return SandboxState.BUSY if self._busy.locked() else SandboxState.IDLE

    def reset(self) -> bool:
        if not self._reusable or not self._busy.acquire(blocking=False):
            return False
        try:
            return self._ask(_line({}), 0, CancelToken()).clean
        except SandboxError:
            return False
        finally:
            self._busy.release()

    def destroy(self) -> None:
        self._destroyed.set()
        self._link.close()
        self._requests.put(None)

    def _ask(self, line: bytes, seconds: float, cancel: CancelToken) -> _Reply:
        """Sends a request and waits for its reply.

        A broken exchange cannot be resumed, so any failure destroys the sandbox.
        """
        deadline = time.monotonic() + seconds + SECONDS_TO_ANSWER
        try:
            self._requests.put((line, seconds))
            while not self._destroyed.is_set():
                try:
                    reply = self._replies.get(timeout=0.02)
                except Empty:
                    cancel.check()
                    if time.monotonic() > deadline:
                        raise SandboxError(tr("The sandbox stopped answering. Try again.")) from None
                    continue
                if isinstance(reply, _Reply):
                    return reply
                if not self._destroyed.is_set():
                    cause = excerpt(str(reply), 300) or type(reply).__name__
                    raise SandboxError(tr("The sandbox failed: {cause}", cause=cause)) from reply
            cancel.check()
            raise SandboxError(tr("The sandbox has been destroyed. Use a new one."))
        except BaseException:
            self.destroy()
            raise

    def _relay(self) -> None:
        """Relays requests and replies.

        Its thread lasts as long as the sandbox, as bubblewrap's `--die-with-parent` needs.
        """
        try:
            self._link.open()
            while (request := self._requests.get()) and not self._destroyed.is_set():
                self._link.send(*request)
                self._replies.put(self._reply())
        except Exception as error:
            self._replies.put(error)
        finally:
            self._link.close()

    def _reply(self) -> _Reply:
        last_error = b""
        while line := self._link.receive():
            if line.startswith(b"{"):
                return msgspec.json.decode(line, type=_Reply)
            last_error = line.strip() or last_error
        raise EOFError(last_error.decode(errors="replace") or tr("its supervisor was ended. Try again."))


@cache
def _source(module: str) -> str:
    return resource("sandbox", f"{module}.py").read_text(encoding="utf-8")


def _line(message: object) -> bytes:
    # msgspec would refuse a lone surrogate, which a model may write.
    return json.dumps(message).encode() + b"\n"


def _request(program: Program) -> bytes:
    for path in program.files:
        if "\0" in path or {"", ".."} & set(path.split("/")) or not _is_text(path):
            raise SandboxError(tr("{path} is not inside the workspace. Use a relative path.", path=ascii(path[:80])))
    for name, value in program.environment.items():
        if not name or "=" in name or "\0" in name + value or not _is_text(name + value):
            raise SandboxError(tr("{name} cannot be set in an environment. Remove it.", name=ascii(name[:80])))
    limits = msgspec.structs.asdict(program.limits)
    for name, limit in limits.items():
        if not (math.isfinite(limit) and 0 < limit <= 2**32):
            raise SandboxError(tr("The limit {name} is out of range. Use a number from above 0 to 2³².", name=name))
    line = _line({"program": msgspec.structs.asdict(program) | {"limits": limits}})
    if len(line) > MAX_REQUEST_MB * 2**20:
        raise SandboxError(tr("A program, its input and its files may take up to {n} MB. Send less.", n=MAX_REQUEST_MB))
    return line


def _is_text(text: str) -> bool:
    return without_surrogates(text) == text
