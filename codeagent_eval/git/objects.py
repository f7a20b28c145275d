"""Reads many objects of a repository through one git process."""

import subprocess
from pathlib import Path
from typing import IO, NamedTuple, Self, cast

from codeagent_eval.core.model.changes import UnknownCause
from codeagent_eval.git.program import NO_WINDOW, GitError, git_command, git_environment

LARGEST_FILE = 4 * 2**20
"""Files over this size are generated or binary, so their lines are not compared."""
_CHUNK = 2**20


class GitObject(NamedTuple):
    hash: str
    kind: str
    """It is `blob`, `tree`, `commit` or `tag`."""
    data: bytes | None
    """This is `None` if the object is larger than the reader's limit."""


class Objects:
    """Reads objects exactly as they are stored, so no filter runs. Close it, or use it in a `with` block."""

    def __init__(self, git_dir: str | Path, largest: int = LARGEST_FILE) -> None:
        self._git_dir = git_dir
        self._largest = largest
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def read(self, name: str) -> GitObject | None:
        """Returns the object with this hash, or at `COMMIT:PATH`. It is `None` if the repository lacks it."""
        if "\n" in name or "\0" in name:
            return None
        requests, answers = self._pipes()
        try:
            requests.write(name.encode(errors="surrogateescape") + b"\n")
            requests.flush()
            heading = answers.readline().split()
        except OSError:
            heading = []
        if not heading:  # Git exits at a damaged object, and at one that a partial clone would have to fetch.
            self.close()
            return None
        if len(heading) != 3 or not heading[2].isdigit():
            return None
        size = int(heading[2])
        data = answers.read(size) if size <= self._largest else self._skip(answers, size)
        if answers.read(1) != b"\n":
            self.close()
            return None
        return GitObject(heading[0].decode(), heading[1].decode(), data)

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            process.communicate()

    def _pipes(self) -> tuple[IO[bytes], IO[bytes]]:
        if self._process is None:
            try:
                self._process = subprocess.Popen(
                    git_command(self._git_dir, "cat-file", "--batch"),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=git_environment(),
                    creationflags=NO_WINDOW,
                )
            except OSError as error:
                raise GitError(UnknownCause.DAMAGED, str(error)) from error
        return cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)

    @staticmethod
    def _skip(answers: IO[bytes], size: int) -> bytes | None:
        while size > 0 and (chunk := answers.read(min(size, _CHUNK))):
            size -= len(chunk)
        return None
