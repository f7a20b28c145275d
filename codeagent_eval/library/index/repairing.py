"""Repairs damaged or unfinished rows of the index, so that each costs at most its own title and grade."""

from collections.abc import Collection

import msgspec

from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.pricing.prices import PriceBook
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Words, phrase
from codeagent_eval.library.index.summarising import summarise
from codeagent_eval.library.index.titles import scrubbed_title
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.shares import mark_asides, priced_share
from codeagent_eval.sources.reader import SourceEntry
from codeagent_eval.store import activity, damage, database, sessions, transcripts, usage
from codeagent_eval.store.database import Store
from codeagent_eval.store.sessions import KnownRow


def repair(library_ref: LibraryRef, collection: int) -> None:
    """Resets damaged rows. The scan that follows reads their logs again, or else totals and grades what was kept."""
    with database.reading(library_ref.path) as store:
        if not damage.damaged_rows(store, collection, SourceEntry):
            return
    with database.writing(library_ref.path) as store:
        for row in damage.damaged_rows(store, collection, SourceEntry):
            warnings: list[Words] = []
            if row.session_id and row.summary is None:
                summary = _from_copy(store, row.session_id, library_ref.price_book())
                if summary is None:
                    summary = _from_usage(store, row.row, row.session_id)
                    warnings.append(phrase(mark("Its stored summary was damaged. Only its usage could be restored.")))
                summary.path = row.path
                sessions.set_summary(store, row.row, summary)
            entry = SourceEntry(agent=row.agent, path=row.path, key=row.key, stamp="", modified=0, size=0)
            damage.reset(store, row.row, msgspec.json.encode(entry).decode(), warnings)


def complete_from_copy(store: Store, row: KnownRow, inherited: Collection[str], prices: PriceBook) -> None:
    """Fills in a row that was only counted before its log went away, if there is a copy. Its requests stand."""
    session = transcripts.load(store, row.session_id) if row.session_id else None
    if session is None:
        return
    from codeagent_eval.library.index.activity import pack_activity  # Most scans do without it.

    session.path = row.path
    session.title = scrubbed_title(session)
    mark_asides(session)
    own, spend = priced_share(session, inherited, prices)
    summary = summarise(own, spend)
    sessions.set_summary(store, row.row, summary)
    activity.replace(store, {row.row: pack_activity(own, summary.ended_at)})
    asides = {request.request for request in session.usage if request.is_aside}
    counted = usage.of_session(store, row.row)
    for request in counted:  # Counting sees no steps, so it took nearly all for asides.
        request.is_aside = request.request in asides
    usage.replace_requests(store, {row.row: counted})


def _from_copy(store: Store, session_id: str, prices: PriceBook) -> Summary | None:
    session = transcripts.load(store, session_id)
    return summarise(*priced_share(session, (), prices)) if session else None


def _from_usage(store: Store, row: int, session_id: str) -> Summary:
    summary = sessions.placeholder(session_id)
    requests = usage.of_session(store, row)
    summary.models = tuple(dict.fromkeys(request.model for request in requests if request.model))
    if times := [request.timestamp for request in requests if request.timestamp]:
        summary.started_at = min(times)
        summary.ended_at = summary.updated_at = max(times)
    return summary
