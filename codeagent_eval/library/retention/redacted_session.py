"""Removes one session's secrets from its copy, its search text and its rows."""

from collections.abc import Iterable

from codeagent_eval.core.model.session import Session, Step, StepKind, ToolCall, ToolKind
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.redaction.secret_files import names_secrets_file
from codeagent_eval.library import searching
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.retention.redacted_copy import redacted_copy
from codeagent_eval.store import collections, database, erasures, retention, sessions, transcripts


def redact_session(library_ref: LibraryRef, session_id: str, *, is_log_gone: bool = True) -> None:
    """Redacts all that is stored of a session or, while a shorter log remains, only its copy and search text."""
    with database.reading(library_ref.path) as store:
        state = retention.state(store, session_id)
        kept = transcripts.load(store, session_id)
        is_copy_unredacted = bool(transcripts.unredacted_copies(store, [session_id]))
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
