"""Makes, redacts, measures and deletes the library's copies of transcripts."""

import subprocess
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from codeagent_eval.core.base.desktop import own_command
from codeagent_eval.jobs import turns
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.system_processes import lower_priority
from codeagent_eval.library.retention import forgetting, keeping, upkeep
from codeagent_eval.service.session_index import SessionIndex
from codeagent_eval.store import database, erasures, transcripts
from codeagent_eval.store.transcripts import Space

if TYPE_CHECKING:
    from codeagent_eval.library.index.refresh import Refresh

_BYTES_WORTH_DETACHING = 30_000_000


def update_copies(sessions: SessionIndex, cancel: CancelToken, after: "Refresh | None" = None) -> bool:
    """Copies what has changed, and redacts what has lost its log. Returns whether any session was redacted.

    A command passes the scan that it comes `after`. If that left much to copy or to grade, a process that outlives
    this one does it.
    """
    try:
        sizes = keeping.uncopied_sizes(sessions.library_ref)
        is_worth_leaving = after is not None and (after.has_ungraded or sum(sizes) >= _BYTES_WORTH_DETACHING)
        is_left = is_worth_leaving and _leave_to_another_process(sessions)
        if sizes and not is_left:
            sessions.run_passes([keeping.CopyPass()], cancel)
    finally:  # Secrets must be removed even if the disk is too full for copies.
        has_redacted = remove_secrets(sessions, cancel)
    return has_redacted


def remove_secrets(sessions: SessionIndex, cancel: CancelToken) -> bool:
    """Redacts what has lost its log, and returns whether any session was redacted."""
    return upkeep.remove_secrets(sessions.library_ref, sessions.app.background, sessions.app.bus, cancel)


@contextmanager
def own_turn(sessions: SessionIndex) -> Iterator[None]:
    """Waits for any other `copies` command on the library to end, so that no work is done twice."""
    library = sessions.library_ref.path
    with ExitStack() as held:
        with turns.turn(_waiting_lock(sessions)):
            held.enter_context(turns.turn(library.with_name(f"{library.name}-copying")))
        yield


def _waiting_lock(sessions: SessionIndex) -> Path:
    """Returns the lock that a `copies` command for this collection holds until its turn begins."""
    library_ref = sessions.library_ref
    collection = zlib.crc32(library_ref.collection.encode())
    return library_ref.path.with_name(f"{library_ref.path.name}-waiting-{collection:08x}")


def space(sessions: SessionIndex) -> Space:
    with database.reading(sessions.library_ref.path) as store:
        return transcripts.space(store)


def delete_unevaluated(sessions: SessionIndex) -> int:
    """Deletes every copy that no saved result quotes, frees the space, and returns how many there were."""
    library = sessions.library_ref.path
    with database.writing(library) as store:
        deleted = transcripts.delete_unevaluated(store)
        erasures.request(store)
    database.shrink(library)
    forgetting.finish_erasing(library, forgetting.FIRST_PATIENCE)
    return deleted


def _leave_to_another_process(sessions: SessionIndex) -> bool:
    """Starts the `copies` command, unless one is already waiting for its turn. Returns whether the work will be done.

    One that is at work will not do, since it may have scanned already, or be busy with another collection.
    """
    if turns.is_taken(_waiting_lock(sessions)):
        return True
    scope = sessions.scope
    sources = [f"--source={source}" for source in scope.sources] + ["--demo"] * scope.demo + ["--lab"] * scope.lab
    quiet = subprocess.DEVNULL
    flags = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    with suppress(OSError):
        command = [*own_command(), "copies", *sources]
        # In a session of its own, Linux would give it half of the processor whatever its priority.
        child = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, process_group=0, creationflags=flags)
        lower_priority(child.pid)
        return True
    return False
