"""Settles what no one file can: who paid for a request that several hold, and titles offered across files."""

from collections import defaultdict
from collections.abc import Collection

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
        for row, (_, session_id) in listed.items():
            if (requests := now.get(row, set())) != before.get(row, set()):
                retotal(store, row, requests, PriceBook(shelf.prices), stamp="")  # its grade is now stale
                copy = sessions.fullest_copy(store, collection, session_id)
                if copy and copy.presence == Presence.PRESENT:
                    stale.append(msgspec.json.decode(copy.entry, type=Entry))
        sessions.apply_title_offers(store, collection)
        collections.set_settled(store, collection, True)
    return stale


def retotal(store: Store, row: int, inherited: Collection[str], prices: PriceBook, stamp: str) -> None:
    """Work a session's totals out from its stored requests, which does not need its file."""
    if summary := sessions.summary_at(store, row):
        records = usage.of_session(store, row)
        spend = prices.spend([each for each in records if each.request not in inherited], recorded=bool(records))
        summary.tokens, summary.cost_usd = spend.tokens, spend.cost_usd
        sessions.set_totals(store, row, summary, inherited, stamp)


def _inherited_requests(store: Store, collection: int, listed: dict[int, tuple[int, str]]) -> dict[int, set[str]]:
    holders = {
        request: rows
        for request, every in usage.shared_requests(store, collection).items()
        if len(rows := [row for row in every if row in listed]) > 1
    }

    def seniority(row: int) -> tuple[int, int, tuple[int, str]]:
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
