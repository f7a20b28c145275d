"""Lists the indexed sessions, and finds the one that a user means."""

from collections.abc import Sequence

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.session import Listing
from codeagent_eval.core.model.summary import StoredSummaries, Summary, redundant_copies
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.store import collections, database, labels, sessions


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
    return sorted(every, key=lambda row: (row.ended_at or 0, row.started_at or 0, row.id), reverse=True)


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


def match(reference: str, ids: Sequence[str]) -> str | None:
    """Returns the id that `reference` is, or uniquely begins, with or without the agent's name. Case is ignored."""
    wanted = reference.strip().casefold()
    if reference in ids or not wanted:
        return reference or None
    spellings = {full_id: (full_id.casefold(), full_id.partition(":")[2].casefold()) for full_id in ids}
    exact = [full_id for full_id, names in spellings.items() if wanted in names]
    found = exact or [full_id for full_id, names in spellings.items() if any(name.startswith(wanted) for name in names)]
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
