"""Removes a session's secrets from all that the library holds of it, once its log is gone.

Until then the library holds nothing that the log does not. Redacting every session as it is read would take many times
as long as reading it.
"""

import os
from collections.abc import Sequence

from msgspec import Struct

from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.sources import wsl
from codeagent_eval.store import collections, database, transcripts

_BATCH_SESSIONS = 10


class RedactionBatch(Struct):
    library_ref: LibraryRef
    session_ids: Sequence[str]


def outstanding(library_ref: LibraryRef) -> list[RedactionBatch]:
    """Returns the sessions whose logs are gone, from every collection, since some are never scanned again."""
    with database.reading(library_ref.path) as store:
        logs = transcripts.unseen_logs(store, collections.find(store, library_ref.collection))
    is_stopped = wsl.stopped_check()
    gone = [key for key, paths in logs.items() if not any(is_stopped(path) or os.path.exists(path) for path in paths)]
    return [RedactionBatch(library_ref, gone[at : at + _BATCH_SESSIONS]) for at in range(0, len(gone), _BATCH_SESSIONS)]


def redact_batch(batch: RedactionBatch) -> int:
    """Redacts a batch of sessions, and returns its size. It can run in a child process."""
    from codeagent_eval.library.retention.redacted_session import redact_session  # Most scans find no log gone.

    for session_id in batch.session_ids:
        redact_session(batch.library_ref, session_id)
    return len(batch.session_ids)
