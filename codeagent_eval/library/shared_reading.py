"""Lets the passes over one batch of sessions share one reading of each log, and one run of the detectors."""

import logging
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

import msgspec

from codeagent_eval.core.base.errors import InputError, LockedError
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.pricing.prices import PriceBook, Spend
from codeagent_eval.library.reading import read_entries
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.shares import priced_share, restore_usage
from codeagent_eval.library.views import inspection
from codeagent_eval.sources.reader import SourceEntry
from codeagent_eval.store import collections, database, sessions, usage


class SharedReading:
    """Reads each log when a pass first asks for it, and keeps it until the batch is done."""

    def __init__(self, library_ref: LibraryRef) -> None:
        self.library_ref = library_ref
        self._logs: dict[bool, dict[SourceEntry, Session | None]] = {False: {}, True: {}}
        """It holds the readings without detail, and those with it."""
        self._findings: dict[str, tuple[Session, list[Finding]]] = {}

    @cached_property
    def prices(self) -> PriceBook:
        return self.library_ref.price_book()

    def logs(self, entries: Collection[SourceEntry], *, detail: bool) -> dict[SourceEntry, Session]:
        """Returns the sessions that can be read. The scan has reported the others.

        A pass may add to the usage and the sub-agents of what it is given, and must change nothing else in place.
        """
        known = self._logs[detail]
        unread = [entry for entry in entries if entry not in known]
        known.update(dict.fromkeys(unread))
        known.update((reading.entry, reading.session) for reading in read_entries(unread, {}, detail=detail))
        return {entry: _own_copy(session) for entry in entries if (session := known[entry])}

    def add_log(self, entry: SourceEntry, session: Session) -> None:
        """Takes a session that the scan has read, which it does without detail."""
        self._logs[False][entry] = session

    def priced_sessions(self, session_ids: Iterable[str]) -> Iterator[tuple[str, tuple[Session, Spend] | None]]:
        """Yields what `inspection.load` would for each id, or `None` if it has neither a readable log nor a copy.

        A session whose log is locked is left out, so that the next pass tries it again.
        """
        ids = list(session_ids)
        with database.reading(self.library_ref.path) as store:
            rows = sessions.fullest_copies(store, collections.find(store, self.library_ref.collection), ids)
            stored_usage = {key: usage.of_companions(store, row.row) for key, row in rows.items()}
        entries = {key: msgspec.json.decode(row.entry, type=SourceEntry) for key, row in rows.items()}
        logs = self.logs(entries.values(), detail=True)
        for key in ids:
            session = logs.get(entries[key]) if key in entries else None
            try:
                if session and session.id == key:
                    restore_usage(session, entries[key].companions, stored_usage[key])
                    priced = priced_share(session, rows[key].inherited, self.prices)
                else:  # This finds out why, and falls back on the copy.
                    priced = inspection.load(self.library_ref, key)
            except LockedError:
                continue
            except InputError:
                priced = None
            except Exception:  # One unforeseen session must not stop the pass.
                logging.getLogger(__name__).exception("Cannot read %s", key)
                priced = None
            yield key, priced

    def add_findings(self, session: Session, findings: list[Finding] | None) -> None:
        """Takes the findings that grading the session has detected, if it could share them."""
        if findings is not None:
            self._findings[session.id] = (session, findings)

    def findings(self, session: Session) -> list[Finding] | None:
        """Returns the findings that an earlier pass detected in this very session, if any did."""
        graded, findings = self._findings.get(session.id, (None, None))
        return findings if graded == session else None


def _own_copy(session: Session) -> Session:
    return msgspec.structs.replace(session, usage=list(session.usage), subagents=list(session.subagents))
