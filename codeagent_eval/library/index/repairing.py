"""Repairs damaged rows of the index, so that each costs at most its own title and grade."""

import msgspec

from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.pricing.prices import PriceBook
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Words, phrase
from codeagent_eval.library.index.summarising import summarise
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.shares import priced_share
from codeagent_eval.sources.reader import SourceEntry
from codeagent_eval.store import damage, database, sessions, transcripts, usage
from codeagent_eval.store.database import Store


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
