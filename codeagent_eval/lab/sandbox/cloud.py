"""Implements the backend in E2B's cloud, which has a virtual machine without internet for each sandbox."""

import importlib.util
import math
import os
import shlex
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from codeagent_eval.core.redaction.own_keys import remember_keys
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.sandbox.interface import NO_MOUNTS, Health, Language, Mounts, SandboxError, cannot_lend
from codeagent_eval.lab.sandbox.supervised import ENVIRONMENT, SHELLS, Supervised, new_root, python_arguments

if TYPE_CHECKING:
    import e2b

KEY_VARIABLE = "E2B_API_KEY"
IDLE_SECONDS = 300
"""E2B ends a machine this long after its last program should have, even if the app was killed."""


class E2B:
    name = "e2b"

    def __init__(self, key: str | None = None) -> None:
        self._key = (key or os.environ.get(KEY_VARIABLE, "")).strip()
        remember_keys([self._key])

    def problem(self) -> str:
        if importlib.util.find_spec("e2b") is None:
            return tr('E2B needs its SDK. Install it with pip install ".[e2b]".')
        if not self._key:
            return tr("E2B needs an API key. Set {variable}.", variable=KEY_VARIABLE)
        return ""

    def runs(self, language: Language) -> bool:
        return not self.problem()

    def health(self) -> Health:
        problem = self.problem()
        return Health(
            backend=self.name,
            name="E2B",
            available=not problem,
            confines=not problem,
            detail=problem or tr("Programs and their files are sent to E2B's cloud. The key has not been tried."),
            runtimes={} if problem else dict.fromkeys(Language, tr("as in E2B's base template")),
        )

    def create(self, cancel: CancelToken, mounts: Mounts = NO_MOUNTS) -> Supervised:
        if problem := self.problem():
            raise SandboxError(problem)
        if mounts.read_only:
            raise cannot_lend()
        # A program can change anything in its machine, so none is used twice.
        sandbox = Supervised(self.name, _CloudLink(self._key), new_root("/tmp"), confines=True, reusable=False)
        return sandbox.start({Language.SHELL: SHELLS, Language.JAVASCRIPT: ["node"]}, cancel)


class _CloudLink:
    def __init__(self, key: str) -> None:
        self._key = key
        self._lock = threading.Lock()
        self._running: list[e2b.Sandbox] = []

    def open(self) -> None:
        import e2b

        self._machine = e2b.Sandbox.create(timeout=IDLE_SECONDS, allow_internet_access=False, api_key=self._key)
        self._running.append(self._machine)
        words = [*(f"{name}={value}" for name, value in ENVIRONMENT.items()), "python3", *python_arguments()]
        command = f'exec env -i PATH="$PATH" {shlex.join(words)} 2>&1'
        # A timeout of 0 lets the command run for as long as the machine.
        self._command = self._machine.commands.run(command, background=True, stdin=True, timeout=0, retain_output=False)
        self._lines = _lines(stdout or "" for stdout, _, _ in self._command)

    def send(self, line: bytes, seconds: float) -> None:
        self._machine.set_timeout(math.ceil(seconds) + IDLE_SECONDS)
        for start in range(0, len(line), 2**20):
            self._machine.commands.send_stdin(self._command.pid, line[start : start + 2**20])

    def receive(self) -> bytes:
        return next(self._lines, b"")

    def alive(self) -> bool:
        return bool(self._running)

    def close(self) -> None:
        # If E2B cannot be reached, its own timeout ends the machine.
        with self._lock, suppress(Exception):
            if self._running:
                self._running.pop().kill(request_timeout=10)


def _lines(chunks: Iterator[str]) -> Iterator[bytes]:
    begun: list[str] = []
    for chunk in chunks:
        *ends, rest = chunk.split("\n")
        for end in ends:
            yield "".join([*begun, end, "\n"]).encode()
            begun.clear()
        begun.append(rest)
