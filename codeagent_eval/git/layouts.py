"""Recognises a worktree from its path alone, by the places where the usual tools put them."""

import re
from typing import NamedTuple

from codeagent_eval.core.text.cleaning import file_name
from codeagent_eval.core.text.folders import folder_key, home_of, is_home_or_above, is_within, with_slashes
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

_PART = r"[^/]+"
_NAME = rf"(?P<name>{_PART})"
_BRANCH = r"(?P<branch>.+)"
# Each pattern ends at the top of the worktree. A `branch` may hold slashes, so it takes in any subfolder too.
# A pattern with no `name` starts where the repository's own path ends.
_LAYOUTS = (
    rf"/\.codex/worktrees/{_PART}/{_NAME}",
    rf"/\.(?:cursor|windsurf)/worktrees/{_NAME}/{_PART}",
    rf"/\.superset/worktrees/{_NAME}/{_BRANCH}",
    rf"/conductor/workspaces/{_NAME}/{_PART}",
    rf"/\.?vibe-kanban(?:-dev)?/worktrees/{_PART}/{_NAME}",
    rf"/\.(?:claude|gemini|qwen)/worktrees/{_PART}",
    rf"/\.(?:conductor|claude-worktrees)/{_PART}",
    rf"/\.worktrees/{_BRANCH}",
    rf"(?<=[^/])\.worktrees/{_BRANCH}",
    # These two apply where the folder before them holds many projects, as a home does.
    rf"/\.claude-worktrees/{_NAME}/{_PART}",
    rf"/\.worktrees/{_NAME}/{_BRANCH}",
)
# People use these by habit, but an ordinary folder can have such a path too.
_LIKELY_LAYOUTS = (
    rf"(?<=[^/])(?:-|__?)(?:worktrees|wt)/{_BRANCH}",
    rf"/(?:[^/]*worktrees?|wt)/(?:github\.com/{_PART}/)?{_NAME}/{_BRANCH}",
)
_COMMON_SUBFOLDERS = frozenset(
    {"src", "lib", "app", "apps", "packages", "crates", "services", "backend", "frontend", "web", "server", "client"}
)
_HOLDS_PROJECTS = lazy_pattern(
    r"code|coding|src|sources?|dev|develop(?:er|ment)?|\w*projects?|work|\w*workspaces?|repos?|repositories|git"
    r"|git(?:hub|lab)(?:\.com)?|go|sites|www|documents|desktop|downloads|onedrive|dropbox|te?mp|opt|srv|mnt|var",
    re.IGNORECASE,
)


class Worktree(NamedTuple):
    """Holds what a path says of the worktree that it lies in. Its paths have forward slashes."""

    top: str
    name: str
    """This is the name of the repository's folder."""
    repository: str | None
    """This is `None` if the worktree is kept apart from the repository, so that only the name is known."""
    stand_in: str = ""
    """This path stands for a repository that is known only by name. It is the same for all its worktrees there."""


def worktree_of(folder: str) -> Worktree | None:
    """Returns the worktree that the folder lies in. Of one inside another, it returns the inner one."""
    return next(iter(_matching(_LAYOUTS, folder)), None)


def likely_worktrees(folder: str) -> list[Worktree]:
    """Returns the readings of a path that hold only if the repository that they name is known to exist."""
    return _matching(_LIKELY_LAYOUTS, folder)


def holds_projects(folder: str) -> bool:
    """Tells whether this is a home, or is named like a folder in which people keep many projects."""
    return is_home_or_above(folder_key(folder)) or _HOLDS_PROJECTS.fullmatch(file_name(folder)) is not None


def _matching(layouts: tuple[str, ...], folder: str) -> list[Worktree]:
    path = with_slashes(folder)
    matches = [found for layout in layouts for found in re.finditer(layout, path)]
    return [worktree for found in sorted(matches, key=re.Match.start, reverse=True) if (worktree := _read(found))]


def _read(found: re.Match[str]) -> Worktree | None:
    path, parts = found.string, found.groupdict()
    top = path[: found.start("branch")] + _branch_in(parts["branch"]) if "branch" in parts else path[: found.end()]
    if "name" in parts:
        is_named_last = found.end("name") == found.end()
        holder = top.rsplit("/", 2)[0] if is_named_last else path[: found.start("name") - 1]
        return Worktree(top, parts["name"], None, f"{holder}/{parts['name']}")
    repository = path[: found.start()]
    key = folder_key(repository)
    is_shared = found[0].startswith("/.worktrees/") and home_of(key) is not None and holds_projects(key)
    return None if is_shared or is_home_or_above(key) else Worktree(top, file_name(repository), repository)


def top_of(project: str, repository: str) -> str:
    """Returns the top of the working tree that `project` was in, spelled like `project`, without asking the disk."""
    key, repository_key = folder_key(project), folder_key(repository)
    name = file_name(repository_key).lower()
    worktree = worktree_of(project)
    if worktree and not is_within(repository_key, folder_key(worktree.top)):
        return cut_to(project, worktree.top)
    if is_within(key, repository_key):
        return without_last_parts(project, key.count("/") - repository_key.count("/"))
    for likely in likely_worktrees(project):
        if likely.name.lower() == name:
            return cut_to(project, likely.top)
    # The repository has moved, or the log is from another machine.
    parts = key.lower().split("/")[::-1]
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
