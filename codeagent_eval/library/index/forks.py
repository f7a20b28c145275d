"""Resolves what spans several files: who pays for a request that a fork copied, and titles offered across files."""

from collections import defaultdict
from collections.abc import Collection

import msgspec

from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.pricing.prices import PriceBook
from codeagent_eval.library.index.repricing import reprice
from codeagent_eval.library.index.spend_lines import spend_lines
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.sources.reader import SourceEntry
from codeagent_eval.store import collections, database, request_records, sessions, usage
from codeagent_eval.store.database import Store


def settle(library_ref: LibraryRef) -> list[SourceEntry]:
    """Corrects the totals of forks. Returns those whose own part changed, since they need grading again."""
    with database.reading(library_ref.path) as store:
        collection = collections.find(store, library_ref.collection)
        if collections.is_settled(store, collection):
            return []
    with database.writing(library_ref.path, durable=False) as store:
        store.set_settling_indexes(True)
        listed = sessions.fullest_rows(store, collection)
        now = _inherited_requests(store, listed)
        before = {fork.row: fork.requests for fork in sessions.inheritances(store, collection)}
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
    """Works a session's totals out from its stored requests, without its log."""
    if summary := sessions.summary_at(store, row):
        records = usage.of_session(store, row)
        own = [record for record in records if record.request not in inherited]
        spend = prices.spend(own, recorded=bool(records), lacks_tokens=summary.lacks_tokens)
        usage.replace_spend(store, {row: spend_lines(own, spend, summary.ended_at)})
        summary = msgspec.structs.replace(summary, tokens=spend.tokens, cost_usd=spend.cost_usd, **spend.cost_fields())
        if requests := request_records.load(store, [row]).get(row):
            reprice(requests, own, spend)
            request_records.replace(store, {row: requests})
            summary.rework_usd = Cost.sum(request.cost for request in requests if request.fixes).whole_usd
        sessions.set_totals(store, row, summary, inherited, stamp)


def _inherited_requests(store: Store, listed: dict[int, tuple[int, str]]) -> dict[int, set[str]]:
    """Returns, for each listed fork, the requests that it shares with a session that pays for them."""
    holders = {
        request: rows
        for request, every in usage.shared_requests(store).items()
        if len(rows := [row for row in every if row in listed]) > 1
    }

    def parent_first(row: int) -> tuple[int, int, tuple[int, str]]:
        """Ranks the likely parent first. A fork has no pointer to it, so it is the session that diverged first."""
        records = usage.of_session(store, row)
        own_times = [record.timestamp or 0 for record in records if record.request not in holders]
        return min(own_times, default=-1), len(records), listed[row]

    ranks = {row: parent_first(row) for row in {row for rows in holders.values() for row in rows}}
    inherited: dict[int, set[str]] = defaultdict(set)
    for request, rows in holders.items():
        for row in sorted(rows, key=ranks.__getitem__)[1:]:
            inherited[row].add(request)
    return inherited
