"""Settles what no one file can: who paid for a request that several hold, and titles offered across files."""

from collections import defaultdict

import msgspec

from codeagent_eval.core.prices import PriceBook
from codeagent_eval.library.shelf import Shelf
from codeagent_eval.sources.reader import Entry
from codeagent_eval.store import collections, database, sessions, usage
from codeagent_eval.store.database import Store
from codeagent_eval.store.models import Presence


def settle(shelf: Shelf) -> list[Entry]:
    """Correct the totals of forks. Returns those whose own part changed, which need grading again."""
    with database.writing(shelf.library) as store:
        collection = collections.find(store, shelf.collection)
        if collections.is_settled(store, collection):
            return []
        listed = sessions.fullest_rows(store, collection)
        now = _inherited_requests(store, collection, listed)
        before = {each.row: each.requests for each in sessions.inheritances(store, collection)}
        stale = []
        for row, session_id in listed.items():
            requests = now.get(row, set())
            if requests == before.get(row, set()):
                continue
            copy = sessions.fullest_copy(store, collection, session_id)
            assert copy
            # Totals come from the stored requests, so they are right even if the file is gone.
            own = [record for record in usage.of_session(store, row) if record.request not in requests]
            spend = PriceBook(shelf.prices).spend(own, recorded=True)
            copy.summary.tokens, copy.summary.cost_usd = spend.tokens, spend.cost_usd
            sessions.set_inheritance(store, row, requests, copy.summary)
            if copy.presence == Presence.PRESENT:
                stale.append(msgspec.json.decode(copy.entry, type=Entry))
        sessions.apply_title_offers(store, collection)
        collections.set_settled(store, collection, True)
    return stale


def _inherited_requests(store: Store, collection: int, listed: dict[int, str]) -> dict[int, set[str]]:
    holders = {
        request: rows
        for request, every in usage.shared_requests(store, collection).items()
        if len(rows := [row for row in every if row in listed]) > 1
    }

    def seniority(row: int) -> tuple[int, int, str]:
        """A fork has no pointer to its parent. The session that went its own way first is taken for it."""
        records = usage.of_session(store, row)
        own_times = [record.timestamp or 0 for record in records if record.request not in holders]
        return min(own_times, default=-1), len(records), listed[row]

    ranks = {row: seniority(row) for row in {row for rows in holders.values() for row in rows}}
    inherited: dict[int, set[str]] = defaultdict(set)
    for request, rows in holders.items():
        for row in sorted(rows, key=ranks.__getitem__)[1:]:
            inherited[row].add(request)
    return inherited
