"""Works out from a rollout's path its thread, its Codex home, and which copy of it to read."""

import os
from collections.abc import Iterable, Iterator

from codeagent_eval.core.text.lazy_pattern import lazy_pattern

ACTIVE = "sessions"
ARCHIVED = "archived_sessions"
_NAME = lazy_pattern(r"rollout-\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-([^_.]+)(?:_([^.]+))?\.jsonl(?:\.zst)?")
_TREE = lazy_pattern(rf"(.*)[/\\]({ACTIVE}|{ARCHIVED})(?:[/\\]\d+){{0,3}}")
_latest_listing: dict[str, dict[str, list[str]]] = {}


def thread_of(name: str) -> tuple[str, str] | None:
    """Returns the thread id in a file's name, and the rollout id that a revert adds, or else `""`."""
    found = _NAME.fullmatch(name)
    return (found[1], found[2] or "") if found else None


def home_of(folder: str) -> str:
    """Returns the Codex home that a folder of rollouts is in. A folder of loose files is its own."""
    return tree[1] if (tree := _TREE.fullmatch(folder)) else folder


def is_archived(path: str) -> bool:
    return (tree := _TREE.fullmatch(os.path.dirname(path))) is not None and tree[2] == ARCHIVED


def rollouts_near(folder: str) -> dict[str, list[str]]:
    """Returns every rollout of a folder's home, by thread."""
    found: dict[str, list[str]] = {}
    for parent, names in _listings(folder):
        for name in names:
            if ids := thread_of(name):
                found.setdefault(ids[0], []).append(parent + os.sep + name)
    return found


def rollouts_of(thread: str, folder: str) -> list[str]:
    """Returns a thread's rollouts. Every fork asks, so the home is listed again only if the last listing fails."""
    home = home_of(folder)
    paths = _latest_listing.get(home, {}).get(thread)
    if paths and all(map(os.path.exists, paths)):
        return paths
    listing = rollouts_near(folder)
    _latest_listing.clear()
    _latest_listing[home] = listing
    return listing.get(thread, [])


def in_order(paths: Iterable[str]) -> list[str]:
    """Returns one copy of each of a thread's rollouts, oldest first.

    It prefers active to archived, and plain to compressed.
    """
    best: dict[tuple[bool, str], str] = {}
    for path in sorted(paths, key=lambda path: (is_archived(path), path.endswith(".zst"), path)):
        name = os.path.basename(path).removesuffix(".zst")
        revert = ids[1] if (ids := thread_of(name)) else ""
        # Rollout ids sort by time. The time in the name is local, so it can run backwards.
        best.setdefault((bool(revert), revert or name), path)
    return [best[key] for key in sorted(best)]


def _listings(folder: str) -> Iterator[tuple[str, list[str]]]:
    tree = _TREE.fullmatch(folder)
    roots = [tree[1] + os.sep + name for name in (ACTIVE, ARCHIVED)] if tree else [folder]
    for root in roots:
        for parent, children, names in os.walk(root):
            yield parent, names
            if not tree:
                children.clear()
