"""Copies transcripts into the library before their agents delete the logs. It runs after the list is shown."""

import msgspec
from msgspec import Struct

from codeagent_eval.core.model.session import Session
from codeagent_eval.library.index import planning
from codeagent_eval.library.reading import read_entries
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.shares import restore_usage
from codeagent_eval.sources.reader import SourceEntry
from codeagent_eval.store import collections, database, transcripts, usage
from codeagent_eval.store.database import Store
from codeagent_eval.store.transcripts import Uncopied


class CopyBatch(Struct):
    library_ref: LibraryRef
    rows: dict[SourceEntry, Uncopied]

    @property
    def size(self) -> int:
        """Returns roughly how many bytes there are to read."""
        return sum(entry.size for entry in self.rows)


def outstanding(library_ref: LibraryRef) -> list[CopyBatch]:
    """Returns the oldest logs first, since they expire first. Evaluated sessions are copied even with copies off."""
    with database.reading(library_ref.path) as store:
        collection = collections.find(store, library_ref.collection)
        uncopied = transcripts.uncopied(store, collection, only_evaluated=not library_ref.keep_transcripts)
    rows = {msgspec.json.decode(row.entry, type=SourceEntry): row for row in uncopied}
    batches = reversed(planning.batches(library_ref, list(rows)))
    return [CopyBatch(library_ref, {entry: rows[entry] for entry in batch.entries}) for batch in batches]


def copy_batch(batch: CopyBatch) -> int:
    """Copies a batch of sessions, and returns its size. It can run in a child process, and in several at once."""
    library = batch.library_ref.path
    with database.reading(library) as store:
        waiting = set(transcripts.still_uncopied(store, batch.rows.values()))
    entries = [entry for entry, row in batch.rows.items() if row in waiting]
    copies: dict[Uncopied, transcripts.Packed] = {}
    partly_expired: list[str] = []
    readings = list(read_entries(entries, {}, detail=True))  # one that cannot be read now is tried again next time
    with database.reading(library) as store:
        for reading in readings:
            row = batch.rows[reading.entry]
            if reading.session and reading.session.id == row.session_id:
                if _restore_expired_subagents(store, row, reading.entry, reading.session):
                    partly_expired.append(row.session_id)
                copies[row] = transcripts.pack(reading.session)
    with database.writing(library) as store:
        rows = transcripts.still_uncopied(store, copies)
        outweighed = transcripts.keep(store, [copies[row] for row in rows])
        transcripts.set_copied(store, [row.row for row in rows])
        outliving_logs = transcripts.unredacted_copies(store, outweighed + partly_expired)
    for session_id in outliving_logs:  # its copy holds text that its log no longer does
        from codeagent_eval.library.retention.redacted_session import redact_session  # This is rare.

        redact_session(batch.library_ref, session_id, is_log_gone=False)
    return len(batch.rows)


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
