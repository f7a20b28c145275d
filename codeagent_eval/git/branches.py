"""Finds the default branch of a repository, the tips of all its branches, and its working trees."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from codeagent_eval.git.disk import is_file, small_text
from codeagent_eval.git.program import GitError, run_git

_LISTED = ("refs/heads", "refs/remotes", "refs/stash", "refs/tags")
_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_MAIN_REMOTES = ("origin", "upstream")
# These tools keep snapshots of uncommitted work on branches of their own.
_SNAPSHOT_BRANCHES = ("entire/", "gitbutler/")
_FIRST_ENTRY = re.compile(r".*> (\d+) [-+]\d+\t(?:commit \(initial\)|clone):")


class Branches(Struct, frozen=True):
    """Holds the commits from which a repository's history is walked."""

    default: str | None
    default_tips: list[str]
    """These are the default branch's commit here and on each remote, since either may be ahead."""
    other_tips: list[str]
    working_trees: list[str]
    has_stash: bool
    shallow_ends: list[str]
    """These are the commits whose parents a shallow clone lacks."""


class _Branch(NamedTuple):
    remote: str
    name: str
    tip: str


def read_branches(git_dir: str) -> Branches:
    listing = run_git(git_dir, "for-each-ref", "--format=%(refname) %(objectname) %(symref)", *_LISTED)
    branches: list[_Branch] = []
    remote_defaults: dict[str, str] = {}
    tags: list[str] = []
    has_stash = False
    for line in os.fsdecode(listing).split("\n")[:-1]:
        reference, tip, target = line.split(" ")
        if reference.startswith("refs/tags/"):
            tags.append(tip)
            continue
        if reference == "refs/stash":
            has_stash = True
            continue
        branch = _branch(reference, tip)
        if target and branch.name == "HEAD":
            remote_defaults[branch.remote] = _branch(target, tip).name
        elif not branch.name.startswith(_SNAPSHOT_BRANCHES):
            branches.append(branch)
    trees = _working_trees(git_dir)
    default = _default_name(git_dir, branches, remote_defaults, is_bare="bare" in trees[0])
    default_tips = dict.fromkeys(branch.tip for branch in branches if branch.name == default)
    detached = [tree["HEAD"] for tree in trees if "detached" in tree]
    tips = [*(branch.tip for branch in branches), *detached, *_commits_of(git_dir, tags)]
    other_tips = dict.fromkeys(tip for tip in tips if tip not in default_tips)
    folders = [tree["worktree"] for tree in trees if "bare" not in tree]
    shallow = Path(git_dir, "shallow")
    shallow_ends = shallow.read_text(errors="replace").split() if is_file(shallow) else []
    return Branches(default, list(default_tips), list(other_tips), folders, has_stash, shallow_ends)


def has_broken_branch(git_dir: str) -> bool:
    """Tells whether some branch names no commit. Git leaves such a branch out of its lists."""
    try:
        run_git(git_dir, "rev-list", "--branches", "--max-count=0")
    except GitError:
        return True
    return False


def stashes(git_dir: str) -> list[str]:
    """Returns the commits that hold stashed files. Untracked ones are in a stash's third parent."""
    entries = run_git(git_dir, "rev-list", "--walk-reflogs", "refs/stash", "--").decode().split()
    return [name for entry in entries for name in (entry, f"{entry}^3")]


def ignored(working_tree: str, paths: list[str]) -> set[str]:
    """Returns those of the paths that the repository's rules leave out of commits."""
    given = b"".join(os.fsencode(f"./{path}\0") for path in paths)
    arguments = ("--no-literal-pathspecs", "check-ignore", "--no-index", "--stdin", "-z")
    printed = run_git(working_tree, *arguments, given=given, fine=(0, 1, 128))
    return {path.removeprefix("./") for path in os.fsdecode(printed).split("\0")[:-1]}


def _branch(reference: str, tip: str) -> _Branch:
    if reference.startswith("refs/heads/"):
        return _Branch("", reference.removeprefix("refs/heads/"), tip)
    remote, _, name = reference.removeprefix("refs/remotes/").partition("/")
    return _Branch(remote, name, tip)


def _commits_of(git_dir: str, tags: list[str]) -> list[str]:
    """Returns the commits that the tags name. Work that only a tag leads to is still committed."""
    if not tags:
        return []
    given = "".join(f"{tag}\n" for tag in tags).encode()
    return run_git(git_dir, "rev-list", "--no-walk", "--ignore-missing", "--stdin", "--", given=given).decode().split()


def _working_trees(git_dir: str) -> list[dict[str, str]]:
    """Returns git's facts on each working tree, with the main one first."""
    blocks = os.fsdecode(run_git(git_dir, "worktree", "list", "--porcelain")).strip("\n").split("\n\n")
    return [dict(line.partition(" ")[::2] for line in block.split("\n")) for block in blocks]


def _first_branch(git_dir: str, names: list[str]) -> list[str]:
    """Returns the branch with which the repository was started or cloned, if the reflogs still show it."""
    entries = {name: _FIRST_ENTRY.match(small_text(Path(git_dir, "logs", "refs", "heads", name))) for name in names}
    started = sorted((int(entry[1]), name) for name, entry in entries.items() if entry)
    return [name for _, name in started[:1]]


def _default_name(git_dir: str, branches: list[_Branch], of_remotes: dict[str, str], *, is_bare: bool) -> str | None:
    """Trusts what a remote calls its default, then the usual names, the first branch and the one checked out."""
    names = {branch.name for branch in branches}
    remotes = sorted(of_remotes, key=lambda remote: (remote not in _MAIN_REMOTES, remote))
    candidates = [*(of_remotes[remote] for remote in remotes), *([] if is_bare else _USUAL_DEFAULTS)]
    if name := next((name for name in candidates if name in names), None):
        return name
    head = os.fsdecode(run_git(git_dir, "symbolic-ref", "--quiet", "HEAD", fine=(0, 1)))
    first = [] if is_bare else _first_branch(git_dir, [branch.name for branch in branches if not branch.remote])
    candidates = [*first, head.strip().removeprefix("refs/heads/"), *_USUAL_DEFAULTS]
    return next((name for name in candidates if name in names), None)
