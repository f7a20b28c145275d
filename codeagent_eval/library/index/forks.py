"""Settles what no one file can: who paid for a request that several hold, and titles offered across files."""

from collections import defaultdict
from collections.abc import Collection

import msgspec

from codeagent_eval.core.pricing.prices import PriceBook
from codeagent_eval.library.index.spend_lines import spend_lines
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.sources.reader import SourceEntry
from codeagent_eval.store import collections, database, sessions, usage
from codeagent_eval.store.database import Store


def settle(library_ref: LibraryRef) -> list[SourceEntry]:
    """Correct the totals of forks. Returns those whose own part changed, which need grading again."""
    with database.reading(library_ref.path) as store:
        collection = collections.find(store, library_ref.collection)
        if collections.is_settled(store, collection):
            return []
    with database.writing(library_ref.path, durable=False) as store:
        store.set_settling_indexes(True)
        listed = sessions.fullest_rows(store, collection)
        now = _inherited_requests(store, listed)
        before = {each.row: each.requests for each in sessions.inheritances(store, collection)}
        stale = []
        for row, (_, session_id) in listed.items():
            if (requests := now.get(row, set())) != before.get(row, set()):
                retotal(store, row, requests, library_ref.price_book(), stamp="")  # its grade is now stale
                if (copy := sessions.fullest_copies(store, collection, [session_id])[session_id]).is_present:
                    stale.append(msgspec.json.decode(copy.entry, type=SourceEntry))
        sessions.apply_title_offers(store, collection)
        collections.set_settled(store, collection, True)
    return stale


def retotal(store: Store, row: int, inherited: Collection[str], prices: PriceBook, stamp: str) -> None:
    """Work a session's totals out from its stored requests, which does not need its file."""
    if summary := sessions.summary_at(store, row):
        records = usage.of_session(store, row)
        own = [each for each in records if each.request not in inherited]
        spend = prices.spend(own, recorded=bool(records))
        usage.replace_spend(store, {row: spend_lines(own, spend, summary.ended_at)})
        summary = msgspec.structs.replace(summary, tokens=spend.tokens, cost_usd=spend.cost_usd, **spend.cost_fields())
        sessions.set_totals(store, row, summary, inherited, stamp)


def _inherited_requests(store: Store, listed: dict[int, tuple[int, str]]) -> dict[int, set[str]]:
    holders = {
        request: rows
        for request, every in usage.shared_requests(store).items()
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
