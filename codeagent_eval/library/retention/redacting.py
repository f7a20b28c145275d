"""Removes a session's secrets from all that the library holds of it, once its log is gone.

Until then the library holds nothing that the log does not. Redacting every session as it is read would take many times
as long as reading it.
"""

import os
from collections.abc import Iterable, Sequence

from msgspec import Struct

from codeagent_eval.core.model.session import Session, Step, StepKind, ToolCall, ToolKind
from codeagent_eval.core.redaction.secret_files import names_secrets_file
from codeagent_eval.library import searching
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.sources import wsl
from codeagent_eval.store import collections, database, erasures, retention, sessions, transcripts

_BATCH_SESSIONS = 10


class RedactionBatch(Struct):
    library_ref: LibraryRef
    session_ids: Sequence[str]


def outstanding(library_ref: LibraryRef) -> list[RedactionBatch]:
    """Returns the sessions whose logs are gone, from every collection, since some are never scanned again."""
    with database.reading(library_ref.path) as store:
        logs = retention.unseen_logs(store, collections.find(store, library_ref.collection))
    is_stopped = wsl.stopped_check()
    gone = [key for key, paths in logs.items() if not any(is_stopped(path) or os.path.exists(path) for path in paths)]
    return [RedactionBatch(library_ref, gone[at : at + _BATCH_SESSIONS]) for at in range(0, len(gone), _BATCH_SESSIONS)]


def redact_batch(batch: RedactionBatch) -> int:
    """Redacts a batch of sessions, and returns its size. It can run in a child process."""
    for session_id in batch.session_ids:
        redact_session(batch.library_ref, session_id)
    return len(batch.session_ids)


def redact_session(library_ref: LibraryRef, session_id: str, *, is_log_gone: bool = True) -> None:
    """Redacts all that is stored of a session or, while a shorter log remains, only its copy and search text."""
    # Most scans find no log gone, and do without these.
    from codeagent_eval.core.redaction.scrubbing import Scrubber
    from codeagent_eval.library.retention.redacted_copy import redacted_copy

    with database.reading(library_ref.path) as store:
        state = retention.state(store, session_id)
        kept = transcripts.load(store, session_id)
        is_copy_unredacted = bool(retention.unredacted_copies(store, [session_id]))
    indexed_texts = searching.indexed_texts(library_ref.path, session_id)
    scrubber = Scrubber(kept or _rebuilt_from(indexed_texts.values()), files=indexed_texts.values())
    packed: transcripts.Packed | None = None
    if kept and is_copy_unredacted:
        kept = redacted_copy(kept, scrubber, _inherited(library_ref, session_id))
        packed = transcripts.pack(kept)
    for index, text in indexed_texts.items():
        searching.replace_text(index, session_id, searching.text_of(kept) if kept else scrubber.verbatim(text))
    with database.writing(library_ref.path) as store:
        if retention.state(store, session_id) != state:  # it was forgotten meanwhile, or its log is back
            return
        if packed:
            retention.replace_copy(store, packed)
        elif is_copy_unredacted:  # it is damaged, so it can be neither read nor redacted
            retention.delete_copy(store, session_id)
        if is_log_gone:
            retention.redact_rows(store, session_id, scrubber)
        erasures.request(store)


def _rebuilt_from(indexed_texts: Iterable[str]) -> Session:
    """Returns a session that shows the scrubber the secrets in search text, which has lost its line breaks."""
    steps = []
    for line in (line for text in indexed_texts for line in text.splitlines()):
        step = Step(id="", kind=StepKind.PROMPT, text=line)
        if names_secrets_file(line):
            settings = "\n".join(word for word in line.split() if "=" in word)
            step.calls = [ToolCall(id="", name="", kind=ToolKind.WRITE, paths=(".env",), content=settings)]
        steps.append(step)
    return Session(agent="", native_id="", path="", steps=steps)


def _inherited(library_ref: LibraryRef, session_id: str) -> frozenset[str]:
    with database.reading(library_ref.path) as store:
        copies = sessions.fullest_copies(store, collections.find(store, library_ref.collection), [session_id])
    return copies[session_id].inherited if copies else frozenset()
