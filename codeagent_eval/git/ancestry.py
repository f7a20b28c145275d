"""Answers where a repository stood at a time, and how its commits are related. Times are Unix milliseconds."""

import re
from pathlib import Path

from codeagent_eval.git.program import run_git

_UNKNOWN_NAME = 128
_REFLOG_ENTRY = re.compile(r"(?m)^(\w+) .*@\{(\d+)\}$")


def resolve(folder: str | Path, name: str) -> str | None:
    """Returns the full hash of the commit that a name stands for, if the repository has it."""
    arguments = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    return run_git(folder, *arguments, fine=(0, 1, _UNKNOWN_NAME)).decode().strip() or None


def reflog_commit(folder: str | Path, reference: str, time: int) -> str | None:
    """Returns the commit that a reference pointed to at a time, if its reflog goes back that far."""
    arguments = ("log", "--walk-reflogs", "--date=unix", "--format=%H %gd", "--end-of-options", reference, "--")
    listing = run_git(folder, *arguments, fine=(0, _UNKNOWN_NAME)).decode(errors="replace")
    return next((commit for commit, seconds in _REFLOG_ENTRY.findall(listing) if int(seconds) * 1000 <= time), None)


def last_before(folder: str | Path, tip: str, time: int) -> str | None:
    """Returns the latest commit on the first-parent line of `tip` that was written by a time.

    It goes by the author's time, which a rebase keeps.
    """
    arguments = ("log", "--first-parent", "--max-count=5000", "--format=%H %at", "--end-of-options", tip, "--")
    rows = (line.split() for line in run_git(folder, *arguments, fine=(0, _UNKNOWN_NAME)).decode().splitlines())
    return next((row[0] for row in rows if len(row) == 2 and int(row[1]) * 1000 <= time), None)


def last_changed_at(folder: str | Path, commit: str, path: str) -> int | None:
    """Returns when a file was last committed, as of a commit."""
    seconds = run_git(folder, "log", "-1", "--no-follow", "--format=%ct", commit, "--", path).strip()
    return int(seconds) * 1000 + 999 if seconds else None


def is_ancestor(folder: str | Path, older: str, newer: str) -> bool:
    return run_git(folder, "merge-base", older, newer, fine=(0, 1)).decode().strip() == older
