"""Joins a working tree that is gone, or on another machine, to a known repository by its remote or its name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from codeagent_eval.core.model.places import Place
from codeagent_eval.core.text.cleaning import file_name
from codeagent_eval.core.text.folders import (
    folder_key,
    home_of,
    is_home_or_above,
    is_windows_path,
    is_within,
    tidy_folder,
)
from codeagent_eval.core.text.projects import name_of_project
from codeagent_eval.git.layouts import Worktree, holds_projects, likely_worktrees, worktree_of


@dataclass
class Group:
    """Holds the places that their paths alone put under one folder."""

    key: str
    path: str
    places: list[Place]
    is_on_disk: bool
    is_plain: bool
    """Its folder was seen on the disk, in no repository."""

    @cached_property
    def name(self) -> str:
        return name_of_project(self.key).lower()

    @cached_property
    def remotes(self) -> set[str]:
        return {remote for place in self.places for remote in _remotes_of(place)}

    @cached_property
    def worktree(self) -> Worktree | None:
        """Returns the tool's worktree that this is, if its path gives only the repository's name."""
        return None if self.is_on_disk else worktree_of(self.path)


def _remotes_of(place: Place) -> set[str]:
    return {place.hints.remote, place.disk.remote if place.disk else ""} - {""}


def join_groups(groups: list[Group]) -> dict[str, list[Place]]:
    """Returns the places of each project, by the path that stands for it."""
    known = _KnownRepositories(groups)
    by_key = {group.key: group for group in groups}
    moves = {group.key: target.key for group in groups if (target := known.match(group))}
    stand_ins = _stand_ins(group for group in groups if group.key not in moves)
    joined: dict[str, list[Place]] = defaultdict(list)
    for group in groups:
        key = follow(moves, group.key)
        joined[stand_ins.get(key, by_key[key].path)] += group.places
    return joined


def follow(moves: Mapping[str, str], key: str) -> str:
    """Returns where a chain of moves ends. Every key of a circle ends at the same one."""
    visited: dict[str, int] = {}
    while key in moves and key not in visited:
        visited[key] = len(visited)
        key = moves[key]
    return min(list(visited)[visited[key] :]) if key in visited else key


class _KnownRepositories:
    """Finds the repository that a group is a worktree, a clone or the former place of."""

    def __init__(self, groups: list[Group]) -> None:
        self._by_key: dict[str, Group] = {}
        self._by_name: dict[str, list[Group]] = defaultdict(list)
        by_remote: dict[str, list[Group]] = defaultdict(list)
        for group in groups:
            if group.is_on_disk or not (group.worktree or group.is_plain or holds_projects(group.key)):
                self._by_key[group.key] = group
                self._by_name[group.name].append(group)
                for remote in group.remotes:
                    by_remote[remote].append(group)
        self._by_remote = {remote: _best_clones(remote, clones) for remote, clones in by_remote.items()}

    def match(self, group: Group) -> Group | None:
        if group.is_on_disk or (group.is_plain and not group.worktree):
            return None
        return self._with_remote(group) or self._with_name(group) or self._beside(group)

    def _with_remote(self, group: Group) -> Group | None:
        clones = {clone.key: clone for remote in group.remotes for clone in self._by_remote.get(remote, ())}
        if len(group.remotes) > 1:  # The remote was renamed, or the folder held one project after another.
            clones = {key: clone for key, clone in clones.items() if clone.is_on_disk and clone.name == group.name}
        clones.pop(group.key, None)
        name = group.worktree.name.lower() if group.worktree else group.name
        return _only(list(clones.values())) or _only([clone for clone in clones.values() if clone.name == name])

    def _with_name(self, group: Group) -> Group | None:
        for worktree in [group.worktree] if group.worktree else likely_worktrees(group.path):
            namesakes = self._by_name.get(worktree.name.lower(), [])
            possible = [other for other in namesakes if _can_be_one(group, other)]
            if found := _only(possible) or _only([other for other in possible if _is_kept_beside(group, other)]):
                return found
        return None

    def _beside(self, group: Group) -> Group | None:
        """Finds `shop` for `shop-fix-tax`, if the rest of the name is its branch or if its remote is named `shop`."""
        branches = {_words(part) for place in group.places for part in _with_last_part(place.hints.branch)} - {""}
        remote_names = set(map(file_name, group.remotes))
        start = len(group.key) - len(file_name(group.key))
        for separator in re.finditer(r"[-._+@]", file_name(group.key)):
            other = self._by_key.get(group.key[: start + separator.start()])
            rest = _words(group.key[start + separator.end() :])
            if other and (rest in branches or other.name in remote_names) and _can_be_one(group, other):
                return other
        return None


def _best_clones(remote: str, clones: list[Group]) -> list[Group]:
    """Returns the clones that are on the disk, or else the one that looks most like the main one."""

    def rank(clone: Group) -> tuple[bool, bool, int, str]:
        return bool(likely_worktrees(clone.path)), clone.name != file_name(remote), len(clone.key), clone.key

    # A folder that has had differently named remotes may have held several projects, and would join them all.
    fitting = [clone for clone in clones if len(clone.remotes) == 1 or clone.name == file_name(remote)]
    return [clone for clone in clones if clone.is_on_disk] or sorted(fitting, key=rank)[:1]


def _can_be_one(group: Group, other: Group) -> bool:
    """A name alone ties two folders only on one person's machine, and only if their remotes do not differ."""
    homes = {home_of(group.key), home_of(other.key)} - {None}
    remotes_differ = group.remotes and other.remotes and group.remotes.isdisjoint(other.remotes)
    is_same_platform = is_windows_path(group.path) == is_windows_path(other.path)
    return other is not group and len(homes) <= 1 and is_same_platform and not remotes_differ


def _is_kept_beside(worktree: Group, repository: Group) -> bool:
    """Tells whether the worktree lies under the repository's parent, as `work/wt/shop/fix` does for `work/shop`."""
    parent = repository.key.rpartition("/")[0]
    return is_within(worktree.key, parent) and not is_home_or_above(parent)


def _stand_ins(groups: Iterable[Group]) -> dict[str, str]:
    """Returns, by key, the path under which the worktrees of a repository that is known only by name are listed."""
    namesakes: dict[tuple[str, str | None], list[tuple[Group, str]]] = defaultdict(list)
    for group in groups:
        if (worktree := group.worktree) and worktree.stand_in:
            namesakes[worktree.name.lower(), home_of(folder_key(worktree.top))].append((group, worktree.stand_in))
    paths: dict[str, str] = {}
    for found in namesakes.values():
        by_remote: dict[str, list[Group]] = defaultdict(list)
        for group, _ in found:
            by_remote[min(group.remotes, default="")].append(group)
        is_one_repository = len(by_remote.keys() - {""}) <= 1
        shared = tidy_folder(min(stand_in for _, stand_in in found))
        for remote, same in by_remote.items():
            path = shared if is_one_repository or not remote else min(group.path for group in same)
            paths |= {group.key: path for group in same}
    return paths


def _only(groups: list[Group]) -> Group | None:
    return groups[0] if len(groups) == 1 else None


def _with_last_part(branch: str) -> tuple[str, str]:
    return branch, branch.rpartition("/")[2]


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.lower()))
