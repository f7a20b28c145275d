"""Makes, redacts, measures and deletes the library's copies of transcripts."""

import subprocess
from contextlib import suppress

from codeagent_eval.core.base.desktop import own_command
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.processes import lower_priority
from codeagent_eval.library.retention import forgetting, keeping, upkeep
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.store import database, erasures, transcripts
from codeagent_eval.store.transcripts import Space

_BYTES_WORTH_DETACHING = 30_000_000


def update_copies(sessions: Sessions, cancel: CancelToken, *, may_detach: bool = False) -> bool:
    """Copies what has changed, and redacts what has lost its log. Returns whether any session was redacted.

    With `may_detach`, a large amount of copying is left to a process that outlives this one.
    """
    app = sessions.app
    library_ref = sessions.library_ref
    try:
        batches = app.background.call(cancel, keeping.outstanding, library_ref)
        is_large = sum(batch.size for batch in batches) >= _BYTES_WORTH_DETACHING
        if not (may_detach and is_large and _start_detached(sessions)):
            upkeep.copy_transcripts(batches, app.background, app.bus, cancel)
    finally:  # Secrets must be removed even if the disk is too full for copies.
        has_redacted = upkeep.remove_secrets(library_ref, app.background, app.bus, cancel)
    return has_redacted


def space(sessions: Sessions) -> Space:
    with database.reading(sessions.library_ref.path) as store:
        return transcripts.space(store)


def delete_unevaluated(sessions: Sessions) -> int:
    """Deletes every copy that no saved result quotes, frees the space, and returns how many there were."""
    library = sessions.library_ref.path
    with database.writing(library) as store:
        deleted = transcripts.delete_unevaluated(store)
        erasures.request(store)
    database.shrink(library)
    forgetting.finish_erasing(library, forgetting.FIRST_PATIENCE)
    return deleted


def _start_detached(sessions: Sessions) -> bool:
    sources = [f"--source={source}" for source in sessions.scope.sources]
    quiet = subprocess.DEVNULL
    flags = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    with suppress(OSError):
        command = [*own_command(), "copies", *sources]
        child = subprocess.Popen(
            command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True, creationflags=flags
        )
        lower_priority(child.pid)
        return True
    return False
