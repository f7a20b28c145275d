"""Records what the disk shows of sessions' folders, so that it is still known when they are gone."""

from collections.abc import Collection
from functools import cache
from pathlib import Path

from msgspec import structs

from codeagent_eval.core.model.places import DiskFacts, Place
from codeagent_eval.core.text.cleaning import without_surrogates
from codeagent_eval.core.text.folders import folder_key, folders_above, is_home_or_above, is_within
from codeagent_eval.git.disk import is_file, is_folder, local_path, unresolved_local_path
from codeagent_eval.git.locating import linked_worktrees, locate, locate_resolved, origin_of


class FolderInspector:
    """Looks at each folder once. Make a new one for each batch of work, since the disk changes."""

    def __init__(self) -> None:
        self._facts_of = cache(_facts_of)

    def inspected(self, place: Place) -> Place:
        """Returns the place with what the disk shows now. What it showed before stays, unless the folder is there."""
        facts = self._facts_of(place.folder)
        if place.disk and place.disk.repository and not (facts.real_folder and facts.repository):
            return place
        hints = place.hints
        is_hinted = hints.main and is_within(folder_key(place.folder), folder_key(hints.worktree))
        if is_hinted and not facts.real_folder and not is_home_or_above(folder_key(hints.main)):
            main = self._facts_of(hints.main)
            if main.real_folder and main.repository and not is_within(folder_key(place.folder), folder_key(hints.main)):
                facts = structs.replace(main, real_folder="", top=hints.worktree)
        was_there = place.disk and place.disk.real_folder
        return place if was_there and not facts.real_folder else structs.replace(place, disk=facts)

    def completed(self, places: Collection[Place]) -> dict[Place, Place]:
        """Looks again at the places that have no repository, where there is reason to. Returns each as it is now."""
        now = {place: self.inspected(place) if _needs_a_look(place) else place for place in places}
        known = {place.disk.git_dir: place.disk for place in now.values() if place.disk and place.disk.repository}
        tops = {
            folder_key(top): structs.replace(facts, real_folder="", top=top)
            for git_dir, facts in sorted(known.items())
            for top in linked_worktrees(git_dir)
        }
        repositories = {folder_key(facts.repository) for facts in known.values()}
        for before, place in now.items():
            if place.disk and not place.disk.repository:
                key = folder_key(place.folder)
                above = [key, *folders_above(key)]
                if top := next((folder for folder in above if folder in tops), None):
                    now[before] = place if place.disk.real_folder else structs.replace(place, disk=tops[top])
                elif not repositories.isdisjoint(above):
                    now[before] = self.inspected(place)
        return now


def has_become_repository(folder: str) -> bool:
    """Tells cheaply whether a folder that had no repository, or was out of reach, is now the top of one."""
    path = unresolved_local_path(folder)
    return path is not None and (is_file(path / ".git" / "HEAD") or is_file(path / ".git")) and bool(locate(folder))


def gone_repositories(places: Collection[Place]) -> set[str]:
    """Returns those of the repositories that were once seen that are no longer there."""
    seen = {(place.disk.repository, place.disk.git_dir) for place in places if place.disk and place.disk.repository}
    still_there = {repository for repository, git_dir in seen if is_file(Path(git_dir, "HEAD"))}
    return {repository for repository, _ in seen} - still_there


def _needs_a_look(place: Place) -> bool:
    return place.disk is None or (not place.disk.repository and has_become_repository(place.folder))


def _facts_of(folder: str) -> DiskFacts:
    path = local_path(folder)
    if path is None:
        return DiskFacts()
    real_folder = str(path) if is_folder(path) else ""
    found = locate_resolved(folder, path)
    facts = (
        (real_folder, found.repository, found.git_dir, found.top, origin_of(found.git_dir)) if found else (real_folder,)
    )
    return DiskFacts(*map(without_surrogates, facts))  # A link can lead to a name that is not Unicode.
