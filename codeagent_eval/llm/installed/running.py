"""Runs an agent's program in an empty folder, and ends it with all of its children on a cancel or a time-out."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.system_processes import killed_with_children
from codeagent_eval.llm.agent_programs import Program
from codeagent_eval.llm.installed import failures
from codeagent_eval.llm.installed.locating import Launcher

_POLL_SECONDS = 0.02
_MOST_OUTPUT_BYTES = 16_000_000
_STDERR_BYTES = 4000
_NO_WINDOW: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)
# These would bill a key instead of the plan, change where text goes, copy it to a collector, or undo our options.
_WITHHELD_PREFIXES = ("ANTHROPIC_", "CLAUDE", "OPENAI_", "CODEX_", "OTEL_")
# The program needs these to find its own login and to reach its server. We pass them on unread.
_PASSED_ON = (
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_GIT_BASH_PATH",
    "CLAUDE_CODE_CLIENT_",
    "CODEX_HOME",
    "CODEX_CA_CERTIFICATE",
)


class Ended(NamedTuple):
    status: int
    stderr: str


@dataclass(frozen=True)
class Runner:
    """Runs the commands of one call to a program, which share a private folder and a time limit."""

    program: Program
    launcher: Launcher
    folder: Path
    timeout_seconds: float
    started: float
    cancel: CancelToken

    def write(self, name: str, text: str) -> str:
        """Writes a file for the program to read, outside its working folder, and returns the path."""
        path = self.folder / name
        path.write_bytes(text.encode(errors="replace"))
        return str(path)

    def run(
        self,
        arguments: Sequence[str],
        on_line: Callable[[bytes], object],
        text: str = "",
        variables: Mapping[str, str] | None = None,
    ) -> Ended:
        """Gives the program `text` on stdin, and passes on each line that it prints. `on_line` may raise to end it."""
        self.cancel.check()
        working_folder = self.folder / "empty"
        working_folder.mkdir(exist_ok=True)
        output = self.folder / "output"
        # Files cannot fill up as pipes do, so one thread can watch the output, the time and the cancel token.
        with (
            tempfile.TemporaryFile(dir=self.folder) as stdin,
            tempfile.TemporaryFile(dir=self.folder) as stderr,
            output.open("wb") as stdout,
            output.open("rb") as printed,
        ):
            stdin.write(text.encode(errors="replace"))
            stdin.seek(0)
            try:
                process = subprocess.Popen(
                    [*self.launcher.arguments, *arguments],
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    cwd=working_folder,
                    env=self._environment() | {"PWD": str(working_folder), **(variables or {})},
                    start_new_session=True,
                    creationflags=_NO_WINDOW,
                )
            except OSError as error:
                raise failures.not_installed(self.program, str(error)) from None
            try:
                with killed_with_children(process.pid):
                    self._follow(process, printed, on_line)
            finally:
                process.kill()
                process.wait()
            stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - _STDERR_BYTES))
            return Ended(process.returncode, stderr.read().decode(errors="replace"))

    def _follow(
        self, process: "subprocess.Popen[bytes]", printed: IO[bytes], on_line: Callable[[bytes], object]
    ) -> None:
        unfinished = b""
        while True:
            has_ended = process.poll() is not None
            *lines, unfinished = (unfinished + printed.read(_MOST_OUTPUT_BYTES + 1)).split(b"\n")
            if printed.tell() > _MOST_OUTPUT_BYTES:
                raise failures.without_answer(self.program, "")
            for line in lines:
                on_line(line)
            if has_ended:
                on_line(unfinished)
                return
            if time.monotonic() - self.started > self.timeout_seconds:
                raise failures.timed_out(self.program, self.timeout_seconds)
            self.cancel.sleep(_POLL_SECONDS)

    def _environment(self) -> dict[str, str]:
        kept = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(_WITHHELD_PREFIXES)
            or name.startswith(_PASSED_ON)
            or name == self.program.address_variable
        }
        return kept | {"PATH": os.pathsep.join([*os.get_exec_path(), *self.launcher.folders])}
