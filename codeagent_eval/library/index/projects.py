"""Puts each session in its project, from all that the library knows of the sessions' folders."""

from collections.abc import Collection

from msgspec import structs

from codeagent_eval.core.model.places import Place, RepositoryHints
from codeagent_eval.core.text.projects import distinct_names, name_of_project
from codeagent_eval.git.inspecting import FolderInspector, gone_repositories, has_become_repository
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.sources.reader import Reading
from codeagent_eval.store import collections, database, places
from codeagent_eval.store.places import Project

_LONGEST_PATH = 4096


def place_of(
    reading: Reading, before: Place | None, inspector: FolderInspector | None, has_changed: bool
) -> Place | None:
    """Returns the place of a session that was just read. `has_changed` tells whether its log has.

    An unchanged session keeps its repository, since its folder may have been put to another use since.
    """
    folder, hints = reading.session and reading.session.project, reading.repository_hints
    if not folder or len(folder) > _LONGEST_PATH:
        return None
    if max(map(len, structs.astuple(hints))) > _LONGEST_PATH:
        hints = RepositoryHints()
    place = structs.replace(before, hints=hints) if before and before.folder == folder else Place(folder, hints)
    is_known = place.disk is not None and bool(place.disk.repository) and not has_changed
    return place if is_known or inspector is None else inspector.inspected(place)


def group_projects(library_ref: LibraryRef, is_full_scan: bool) -> None:
    """Groups the sessions again, if anything new is known of their folders. It can run in a child process."""
    with database.reading(library_ref.path) as store:
        collection = collections.find(store, library_ref.collection)
        may_look = library_ref.read_repositories and is_full_scan
        is_due = places.has_ungrouped(store, collection) or (may_look and places.has_uninspected(store, collection))
        unplaced = places.folders_without_repository(store, collection) if may_look and not is_due else []
    if is_due or any(map(has_become_repository, unplaced)):
        _group(library_ref, collection)


def _group(library_ref: LibraryRef, collection: int) -> None:
    updated: dict[Place, Place] = {}
    gone: set[str] = set()
    if library_ref.read_repositories:
        with database.reading(library_ref.path) as store:
            stored = places.rows_by_place(store, collection)
        updated = {old: new for old, new in FolderInspector().completed(stored).items() if new != old}
        gone = gone_repositories([*stored, *updated.values()])
    with database.writing(library_ref.path, durable=False) as store:
        rows = places.rows_by_place(store, collection)  # Another process may have added to them meanwhile.
        now = {place: updated.get(place, place) for place in rows}
        projects = _projects_of(set(now.values()), gone)
        places.replace(store, collection, {row: new for old, new in updated.items() for row in rows.get(old, ())})
        places.set_projects(store, collection, {row: projects[now[old]] for old in rows for row in rows[old]})


def _projects_of(every: Collection[Place], gone: set[str]) -> dict[Place, Project]:
    from codeagent_eval.git.grouping import repositories_of  # a scan that finds nothing new does without it

    repositories = repositories_of(every, {place.disk.repository for place in every if place.disk} - gone - {""})
    names = distinct_names({repository or place.folder for place, repository in repositories.items()})
    long_names = {path: name for path, name in names.items() if name != name_of_project(path)}
    return {
        place: Project(repository, long_names.get(repository or place.folder))
        for place, repository in repositories.items()
    }
