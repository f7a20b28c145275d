"""Lists the indexed sessions, and finds the one that a user means."""

from collections.abc import Sequence

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.session import Listing
from codeagent_eval.core.model.summary import Summary, redundant_copies
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.store import collections, database, labels, sessions


def summaries(library_ref: LibraryRef) -> list[Summary]:
    """Every session, however its agent files it, newest first."""
    with database.reading(library_ref.path) as store:
        found = sessions.summaries(store, collections.find(store, library_ref.collection)).values()
        marks = labels.marks(store)
    for summary in found if marks else ():
        summary.mark = marks.get(summary.id)
    return sorted(found, key=lambda each: (each.ended_at or 0, each.started_at or 0, each.id), reverse=True)


def listed(every: Sequence[Summary], include_all: bool = False) -> list[Summary]:
    shown = set(Listing) - {Listing.DELETED} if include_all else {Listing.LISTED}
    copies = redundant_copies(every)
    return [summary for summary in every if summary.listing in shown and summary.id not in copies]


def current(every: Sequence[Summary]) -> Summary | None:
    """The last session that was active, passing over empty drafts and scheduled runs if there is another."""

    def claim(summary: Summary) -> tuple[bool, bool, int]:
        has_content = summary.user_messages > 0 or summary.score is not None
        return has_content, not summary.automated, summary.updated_at or 0

    return max(listed(every), key=claim, default=None)


def match(reference: str, ids: Sequence[str]) -> str | None:
    """The id that `reference` is, or uniquely begins, with or without the agent's name. Case is ignored."""
    wanted = reference.strip().casefold()
    if reference in ids or not wanted:
        return reference or None
    spellings = {each: (each.casefold(), each.partition(":")[2].casefold()) for each in ids}
    exact = [each for each, names in spellings.items() if wanted in names]
    found = exact or [each for each, names in spellings.items() if any(name.startswith(wanted) for name in names)]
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
