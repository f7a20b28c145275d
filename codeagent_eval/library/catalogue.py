"""Lists the indexed sessions, and finds the one that a user means."""

from collections.abc import Sequence

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.session import Listing
from codeagent_eval.core.model.summary import StoredSummaries, Summary, redundant_copies
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.store import collections, database, labels, session_ids, sessions
from codeagent_eval.store.database import Store


def summaries(library_ref: LibraryRef) -> list[Summary]:
    """Returns every session, archived and deleted ones included, with the newest first."""
    return newest_first(stored(library_ref))


def stored(library_ref: LibraryRef, earlier: StoredSummaries | None = None) -> StoredSummaries:
    """Returns every session by its row. One that has not changed since `earlier` is the same object as there.

    Comparing two such results is then quick, and so is freeing the older. On a large library, either would stall the
    window.
    """
    with database.reading(library_ref.path) as store:
        found = sessions.stamped_summaries(store, collections.find(store, library_ref.collection))
        marks = labels.marks(store)
    if marks:
        for _, summary in found.values():
            summary.mark = marks.get(summary.id)
    for row, version in (earlier or {}).items():
        if found.get(row) == version:
            found[row] = version
    return found


def newest_first(found: StoredSummaries) -> list[Summary]:
    every = (summary for _, summary in found.values())
    return sorted(every, key=_recency, reverse=True)


def listed(every: Sequence[Summary], include_all: bool = False) -> list[Summary]:
    """Returns the sessions that the list shows. `include_all` adds archived and empty ones, and sub-agents."""
    shown = set(Listing) - {Listing.DELETED} if include_all else {Listing.LISTED}
    copies = redundant_copies(every)
    return [summary for summary in every if summary.listing in shown and summary.id not in copies]


def current(every: Sequence[Summary]) -> Summary | None:
    """Returns the last session that was active, passing over empty drafts and scheduled runs if there is another."""

    def priority(summary: Summary) -> tuple[bool, bool, int]:
        has_content = summary.user_messages > 0 or summary.score is not None
        return has_content, not summary.automated, summary.updated_at or 0

    return max(listed(every), key=priority, default=None)


def candidates(library_ref: LibraryRef, reference: str) -> list[Summary]:
    """Returns those of `summaries` that `match` could choose for `reference`, and decodes no others."""
    with database.reading(library_ref.path) as store:
        collection = collections.find(store, library_ref.collection)
        if exact := _named(store, collection, [reference]):
            return exact
        return _named(store, collection, _begun_by(reference, session_ids.every(store, collection)))


def subagents(library_ref: LibraryRef) -> list[Summary]:
    """Returns the sessions with a parent that `listed` shows with `include_all`, and decodes no others."""
    with database.reading(library_ref.path) as store:
        collection = collections.find(store, library_ref.collection)
        children = _named(store, collection, session_ids.with_a_parent(store, collection))
        originals = _named(store, collection, [child.copy_of for child in children if child.copy_of])
    copies = redundant_copies([*children, *originals])
    return [child for child in listed(children, include_all=True) if child.parent_id and child.id not in copies]


def _named(store: Store, collection: int, ids: Sequence[str]) -> list[Summary]:
    found = [copy.summary for copy in sessions.fullest_copies(store, collection, ids).values()]
    marks = labels.marks(store)
    for summary in found:
        summary.mark = marks.get(summary.id)
    return sorted(found, key=_recency, reverse=True)


def _recency(summary: Summary) -> tuple[int, int, str]:
    return summary.ended_at or 0, summary.started_at or 0, summary.id


def _spellings(full_id: str) -> tuple[str, str]:
    folded = full_id.casefold()
    return folded, folded.partition(":")[2]


def _begun_by(reference: str, ids: Sequence[str]) -> list[str]:
    wanted = reference.strip().casefold()
    holding = (full_id for full_id in ids if wanted in full_id.casefold())
    return [full_id for full_id in holding if any(name.startswith(wanted) for name in _spellings(full_id))]


def match(reference: str, ids: Sequence[str]) -> str | None:
    """Returns the id that `reference` is, or uniquely begins, with or without the agent's name. Case is ignored."""
    wanted = reference.strip().casefold()
    if reference in ids or not wanted:
        return reference or None
    begun = _begun_by(reference, ids)
    found = [full_id for full_id in begun if wanted in _spellings(full_id)] or begun
    if len(found) > 1:
        raise InputError(
            tr(
                "“{reference}” is ambiguous: it matches {n} ids, such as {first} and {second}. Give more of the id.",
                reference=reference,
                n=len(found),
                first=found[0],
                second=found[1],
            )
        )
    return found[0] if found else None
