"""Recognises a worktree from its path alone, by the places where the usual tools put them."""

import re
from typing import NamedTuple

from codeagent_eval.core.text.cleaning import file_name
from codeagent_eval.core.text.folders import folder_key, is_home_or_above, is_within, with_slashes

_PART = r"[^/]+"
_NAME = rf"(?P<name>{_PART})"
_BRANCH = r"(?P<branch>.+)"
# Each pattern ends at the top of the worktree. A `branch` may hold slashes, so it takes in any subfolder too.
_LAYOUTS = (
    rf"/\.codex/worktrees/{_PART}/{_NAME}",
    rf"/\.(?:cursor|windsurf|superset)/worktrees/{_NAME}/{_PART}",
    rf"/conductor/workspaces/{_NAME}/{_PART}",
    rf"/vibe-kanban(?:-dev)?/worktrees/{_PART}/{_NAME}",
    rf"(?P<inside>)/\.(?:claude|gemini|qwen)/worktrees/{_PART}",
    rf"(?P<inside>)/\.conductor/{_PART}",
    rf"(?P<inside>)/\.worktrees/{_BRANCH}",
    rf"(?<=[^/])(?P<inside>)(?:\.|-|__?)worktrees/{_BRANCH}",
)
_COMMON_SUBFOLDERS = frozenset(
    {"src", "lib", "app", "apps", "packages", "crates", "services", "backend", "frontend", "web", "server", "client"}
)


class Worktree(NamedTuple):
    """Holds what a path says of the worktree that it lies in. Its paths have forward slashes."""

    top: str
    name: str
    """This is the name of the repository's folder."""
    repository: str | None
    """This is `None` if the worktree is kept apart from the repository, so that only the name is known."""


def worktree_of(folder: str) -> Worktree | None:
    """Returns the worktree that the folder lies in. Of one inside another, it gives the outer one's repository."""
    path = with_slashes(folder)
    matches = [found for layout in _LAYOUTS if (found := re.search(layout, path))]
    if not matches:
        return None
    found = min(matches, key=re.Match.start)
    parts = found.groupdict()
    top = path[: found.start("branch")] + _branch_in(parts["branch"]) if "branch" in parts else path[: found.end()]
    if "name" in parts:
        return Worktree(top, parts["name"], None)
    repository = path[: found.start()]
    if is_home_or_above(folder_key(repository)):
        return None
    return Worktree(top, file_name(repository), repository)


def top_of(project: str, repository: str) -> str:
    """Returns the top of the working tree that `project` was in, spelled like `project`, without asking the disk."""
    if worktree := worktree_of(project):
        return cut_to(project, worktree.top)
    key, repository_key = folder_key(project), folder_key(repository)
    if is_within(key, repository_key):
        return without_last_parts(project, key.count("/") - repository_key.count("/"))
    # The repository has moved, or the log is from another machine.
    parts = key.lower().split("/")[::-1]
    name = file_name(repository_key).lower()
    return without_last_parts(project, parts.index(name) if name in parts else 0)


def cut_to(folder: str, top: str) -> str:
    """Returns the start of `folder` that names `top`, which is a folder above it written with forward slashes."""
    return without_last_parts(folder, with_slashes(folder).count("/") - top.count("/"))


def without_last_parts(folder: str, count: int) -> str:
    kept = folder.rstrip("\\/")
    for _ in range(count):
        kept = kept[: max(kept.rfind("/"), kept.rfind("\\"), 0)].rstrip("\\/")
    return kept or folder


def _branch_in(rest: str) -> str:
    """Most sessions start at the top, so the rest of the path is a branch unless a common subfolder follows."""
    parts = rest.split("/")
    end = next((number for number, part in enumerate(parts) if number and part in _COMMON_SUBFOLDERS), None)
    return "/".join(parts[:end])
