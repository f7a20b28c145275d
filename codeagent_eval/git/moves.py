"""Tells what has happened in a repository since its branches were last seen."""

import os
import posixpath
from typing import NamedTuple

from codeagent_eval.git.branches import Branches
from codeagent_eval.git.program import run_git


class Moves(NamedTuple):
    is_rewritten: bool
    """This is true if the default branch has lost commits or is another branch now, or if a clone was deepened."""
    subjects: list[str]
    """These and `file_names` are of the commits that appeared, vanished or reached the default branch."""
    file_names: set[str]
    earliest: int = 0
    """This is the time of the oldest of those commits."""


def moves_between(git_dir: str, old: Branches, new: Branches) -> Moves:
    old_tips, new_tips = ([*branches.default_tips, *branches.other_tips] for branches in (old, new))
    is_same_line = (old.default, old.shallow_ends) == (new.default, new.shallow_ends)
    if not is_same_line or _only_in(git_dir, old.default_tips, new.default_tips):
        return Moves(True, [], set())
    moved = _only_in(git_dir, new.default_tips, old.default_tips)
    moved |= _only_in(git_dir, new_tips, old_tips) | _only_in(git_dir, old_tips, new_tips)
    if not moved:
        return Moves(False, [], set())
    options = ("--stdin", "-r", "-z", "-c", "--root", "--name-only", "--no-commit-id", "--no-renames")
    paths = os.fsdecode(run_git(git_dir, "diff-tree", *options, given="".join(f"{name}\n" for name in moved).encode()))
    times, subjects = zip(*moved.values(), strict=True)
    return Moves(False, list(subjects), set(map(posixpath.basename, paths.split("\0"))), min(times))


def _only_in(git_dir: str, tips: list[str], others: list[str]) -> dict[str, tuple[int, str]]:
    """Returns the time and subject of each commit that only `tips` lead to. Raises `GitError` if it is gone."""
    if set(tips) <= set(others):
        return {}
    given = "".join([*(f"{tip}\n" for tip in tips), *(f"^{tip}\n" for tip in others)]).encode()
    printed = run_git(git_dir, "rev-list", "--format=oneline", "--timestamp", "--stdin", "--", given=given).decode(
        errors="replace"
    )
    rows = (line.split(" ", 2) for line in printed.split("\n")[:-1])
    return {name: (int(seconds) * 1000, "".join(subject)) for seconds, name, *subject in rows}
