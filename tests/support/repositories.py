"""Builds real git repositories, with commits at chosen times."""

import os
import subprocess
from pathlib import Path

from tests.support.claude_log import START
from tests.support.platforms import require_git

MINUTE = 60_000
HOUR = 60 * MINUTE
DAY = 24 * HOUR


class Repository:
    """Its clock starts a day before the logs of `claude_log` do. Set `clock` to commit after a session."""

    def __init__(self, path, files=None, branch="main", clock=START - DAY, init=True):
        self.path, self.clock = Path(path), clock
        if init:
            self.path.mkdir(parents=True, exist_ok=True)
            self.git("init", "-q", "-b", branch)
        if files:
            self.commit("Start", files)

    def git(self, *arguments, given=None):
        require_git()
        self.clock += 1000
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            environment[f"GIT_{role}_NAME"] = "Dev"
            environment[f"GIT_{role}_EMAIL"] = "dev@example.com"
            environment[f"GIT_{role}_DATE"] = f"{self.clock // 1000} +0000"
        command = ["git", "-c", "gc.auto=0", "-c", "maintenance.auto=false", *map(str, arguments)]
        done = subprocess.run(
            command, cwd=self.path, env=environment, input=given and given.encode(), capture_output=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.decode().strip()

    def write(self, files):
        """A text of `None` deletes the file."""
        for name, text in files.items():
            path = self.path / name
            if text is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text if isinstance(text, bytes) else text.encode())

    def commit(self, message, files=None):
        """Commits all that has changed, and returns the hash."""
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.head

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    def worktree(self, path, branch):
        self.git("worktree", "add", "-q", "-b", branch, path)
        return Repository(path, clock=self.clock, init=False)

    def clone(self, path, *options):
        self.git("clone", "-q", *options, self.path.as_uri(), path)
        return Repository(path, clock=self.clock, init=False)
