"""Builds real repositories and worktrees, for the tests of which project a folder belongs to."""

import subprocess
from pathlib import Path

from codeagent_eval.git.program import git_environment
from tests.support.platforms import require_git


def git(folder: Path, *arguments: str | Path) -> None:
    require_git()
    settings = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com", "-c", "protocol.file.allow=always"]
    environment = git_environment() | {"GIT_ALLOW_PROTOCOL": "file"}
    subprocess.run(
        ["git", *settings, *map(str, arguments)], cwd=folder, env=environment, check=True, capture_output=True
    )


def new_repository(folder: Path, remote: str | None = None) -> Path:
    (folder / "src").mkdir(parents=True)
    (folder / "src" / "tax.py").write_text("RATE = 1\n")
    git(folder, "init", "-b", "main")
    git(folder, "add", "src")
    git(folder, "commit", "-m", "Start")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def new_worktree(repository: Path, folder: Path) -> Path:
    git(repository, "worktree", "add", "--detach", folder)
    return folder
