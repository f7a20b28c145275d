"""Copies transcripts into the library before their agents delete the logs. It runs after the list is shown."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import msgspec

from codeagent_eval.core.model.events import CopyProgress
from codeagent_eval.core.model.session import Session
from codeagent_eval.library.passes import Pass, by_session
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.shares import restore_usage
from codeagent_eval.sources.reader import SourceEntry
from codeagent_eval.store import collections, database, transcripts, usage
from codeagent_eval.store.database import Store
from codeagent_eval.store.transcripts import Uncopied

if TYPE_CHECKING:
    from codeagent_eval.library.shared_reading import SharedReading


_Rows = dict[str, list[Uncopied]]


class CopyPass(Pass[list[Uncopied]]):
    """Copies the logs that have changed. Evaluated sessions are copied even with copies off."""

    def outstanding(self, library_ref: LibraryRef, only: list[str] | None) -> _Rows:
        return by_session(_uncopied(library_ref), only)

    def in_order(self, jobs: _Rows, entries: Mapping[str, SourceEntry]) -> list[str]:
        """Takes the oldest logs first, since they expire first."""
        return super().in_order(jobs, entries)[::-1]

    def run(self, reading: "SharedReading", jobs: _Rows) -> None:
        _copy(reading, [row for rows in jobs.values() for row in rows])

    def progress(self, done: int, total: int) -> CopyProgress:
        return CopyProgress(done, total)


def uncopied_sizes(library_ref: LibraryRef) -> list[int]:
    """Returns roughly how many bytes each log has that is still to be copied."""
    return [_entry(row).size for row in _uncopied(library_ref)]


def _uncopied(library_ref: LibraryRef) -> list[Uncopied]:
    with database.reading(library_ref.path) as store:
        collection = collections.find(store, library_ref.collection)
        return transcripts.uncopied(store, collection, only_evaluated=not library_ref.keep_transcripts)


def _entry(row: Uncopied) -> SourceEntry:
    return msgspec.json.decode(row.entry, type=SourceEntry)


def _copy(reading: "SharedReading", planned: list[Uncopied]) -> None:
    """Copies a batch of sessions. It can run in a child process, and in several at once."""
    library = reading.library_ref.path
    with database.reading(library) as store:
        waiting = {_entry(row): row for row in transcripts.still_uncopied(store, planned)}
    copies: dict[Uncopied, transcripts.Packed] = {}
    partly_expired: list[str] = []
    logs = reading.logs(waiting, detail=True)  # one that cannot be read now is tried again next time
    with database.reading(library) as store:
        for entry, session in logs.items():
            row = waiting[entry]
            if session.id == row.session_id:
                if _restore_expired_subagents(store, row, entry, session):
                    partly_expired.append(row.session_id)
                copies[row] = transcripts.pack(session)
    with database.writing(library) as store:
        rows = transcripts.still_uncopied(store, copies)
        outweighed = transcripts.keep(store, [copies[row] for row in rows])
        transcripts.set_copied(store, [row.row for row in rows])
        outliving_logs = transcripts.unredacted_copies(store, outweighed + partly_expired)
    for session_id in outliving_logs:  # its copy holds text that its log no longer does
        from codeagent_eval.library.retention.redacted_session import redact_session  # This is rare.

        redact_session(reading.library_ref, session_id, is_log_gone=False)


def _restore_expired_subagents(store: Store, row: Uncopied, entry: SourceEntry, session: Session) -> bool:
    """Adds back, from the earlier copy, the sub-agents whose files expired first. Returns whether there were any."""
    requests_before = len(session.usage)
    restore_usage(session, entry.companions, usage.of_companions(store, row.row))
    if len(session.usage) == requests_before:
        return False
    earlier = transcripts.load(store, session.id)
    if earlier is None:
        return False
    present = {subagent.id for subagent in session.subagents}
    expired = [subagent for subagent in earlier.subagents if subagent.id not in present]
    session.subagents += expired
    return bool(expired)
