"""Decides which folders are one project. It reads no disk, and the order of its input makes no difference.

Each folder is first traced to the top of its working tree, or to the repository that its path names. `git/joining.py`
then joins those that are gone to others, by their remote or their name.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from codeagent_eval.core.model.places import Place
from codeagent_eval.core.text.folders import folder_key, folders_above, is_home_or_above, tidy_folder
from codeagent_eval.git.joining import Group, follow, join_groups
from codeagent_eval.git.layouts import holds_projects, likely_worktrees, worktree_of

_NEVER_A_PROJECT = frozenset({"src", "lib", "packages", "apps", "crates", "test", "tests", "docs"})


@dataclass
class _Folder:
    """Holds what all the sessions together show of one folder."""

    spellings: set[str] = field(default_factory=set)
    links: set[tuple[int, str]] = field(default_factory=set)
    """These are the keys of folders of the same repository, each after its rank. The surest has the lowest."""
    remotes: set[str] = field(default_factory=set)
    is_top: bool = False
    """It is known to be the top of a working tree."""
    is_in_git: bool = False
    was_plain: bool = False
    """It was seen on the disk, in no repository."""


def repositories_of(places: Collection[Place], on_disk: Collection[str]) -> dict[Place, str | None]:
    """Returns each place's repository, or `None` for a folder that stands alone and shows no sign of git.

    `on_disk` names the repositories that are still there. Those are never joined to one another.
    """
    folders = _Folders(places, set(map(folder_key, on_disk)))
    members: dict[str, list[Place]] = defaultdict(list)
    for place in places:
        members[folders.root_of(place)].append(place)
    groups = [folders.group(key, its_places) for key, its_places in members.items()]
    repositories: dict[Place, str | None] = {}
    for path, its_places in join_groups(groups).items():
        stands_alone = all(place.folder == its_places[0].folder and folders.is_plain(place) for place in its_places)
        is_unmoved = folder_key(path) == _key_of(its_places[0])
        repositories |= dict.fromkeys(its_places, None if stands_alone and is_unmoved else path)
    return repositories


def _key_of(place: Place) -> str:
    return folder_key((place.disk and place.disk.real_folder) or place.folder)


class _Folders:
    """Traces each folder to the outermost one that is known to be of the same repository."""

    def __init__(self, places: Collection[Place], on_disk: set[str]) -> None:
        self._on_disk = on_disk
        self._folders: dict[str, _Folder] = defaultdict(_Folder)
        self._seen_repositories: dict[str, str] = {}
        for place in places:
            self._add(place)
        for folder in {place.folder for place in places}:
            self._add_layout(folder)
        self._folders = dict(self._folders)
        self._next = {key: following for key in self._folders if (following := self._next_after(key))}

    def root_of(self, place: Place) -> str:
        if place.disk and place.disk.repository and place.disk.real_folder:
            return folder_key(place.disk.repository)
        return follow(self._next, _key_of(place))

    def is_plain(self, place: Place) -> bool:
        folder = self._folders[_key_of(place)]
        return not (folder.is_top or folder.links or (folder.is_in_git and not folder.was_plain))

    def group(self, key: str, places: list[Place]) -> Group:
        folder = self._folders[key]
        path = self._seen_repositories.get(key) or min(map(tidy_folder, folder.spellings))
        is_on_disk = key in self._on_disk
        return Group(key, path, places, is_on_disk, is_plain=folder.was_plain and not folder.is_top)

    def _named(self, path: str) -> _Folder:
        folder = self._folders[folder_key(path)]
        folder.spellings.add(path)
        return folder

    def _add(self, place: Place) -> None:
        hints, disk = place.hints, place.disk
        folder = self._named((disk and disk.real_folder) or place.folder)
        folder.is_in_git |= bool(hints.remote or hints.branch)
        folder.remotes |= {hints.remote} - {""}
        if disk and disk.repository:
            key = folder_key(disk.repository)
            self._seen_repositories[key] = min(disk.repository, self._seen_repositories.get(key, disk.repository))
            repository = self._named(disk.repository)
            repository.is_top = self._named(disk.top).is_top = True
            repository.remotes |= {disk.remote} - {""}
            # What was seen while the folder was there outranks what was inferred afterwards.
            for path in (place.folder, disk.real_folder or place.folder, disk.top, disk.repository):
                self._named(path).links.add((0 if disk.real_folder else 1, key))
        elif disk and disk.real_folder:
            folder.was_plain = True
        if hints.main and hints.worktree and not is_home_or_above(folder_key(hints.main)):
            self._named(hints.main).is_in_git = True
            worktree = self._named(hints.worktree)
            worktree.is_in_git = True
            if folder_key(hints.main) != folder_key(hints.worktree):
                worktree.links.add((2, folder_key(hints.main)))

    def _add_layout(self, path: str) -> None:
        if worktree := worktree_of(path):
            top = self._named(worktree.top)
            top.is_top = True
            if worktree.repository:
                top.links.add((3, folder_key(worktree.repository)))
                self._named(worktree.repository).is_top = True
                self._add_layout(worktree.repository)

    def _next_after(self, key: str) -> str | None:
        folder = self._folders[key]
        if folder.links:
            return min(folder.links)[1]
        if folder.is_top:
            return None
        if worktree := worktree_of(min(folder.spellings)):
            return folder_key(worktree.top)
        for likely in likely_worktrees(min(folder.spellings)):
            if likely.repository and folder_key(likely.repository) in self._folders and not holds_projects(likely.name):
                return folder_key(likely.repository)
        return None if folder.was_plain else self._holder_of(key)

    def _holder_of(self, key: str) -> str | None:
        """Returns the nearest known folder above one that cannot be looked at, if that is safely the same project."""
        outer_key = next((above for above in folders_above(key) if above in self._folders), None)
        # A repository that is still there was asked when the folder was looked at, and did not own it.
        if outer_key is None or outer_key in self._on_disk:
            return None
        inner, outer = self._folders[key], self._folders[outer_key]
        if inner.remotes and outer.remotes:
            return None if inner.remotes.isdisjoint(outer.remotes) else outer_key
        if outer.was_plain:
            return None
        if holds_projects(outer_key):
            return self._holder_of(outer_key)
        if outer.is_top or outer.is_in_git or outer.links:
            return outer_key
        first_part = key[len(outer_key) + 1 :].partition("/")[0]
        return outer_key if first_part in _NEVER_A_PROJECT and not inner.is_in_git else self._holder_of(outer_key)
