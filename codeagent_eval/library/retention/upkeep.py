"""Runs the work that follows a scan and that no list waits for: copying transcripts, redacting and erasing."""

from codeagent_eval.core.model.bus import EventBus
from codeagent_eval.core.model.events import CopyProgress, RedactionProgress
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.processes import Runner
from codeagent_eval.library.progress import run_batches
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.retention import forgetting, keeping, redacting
from codeagent_eval.store import database


def copy_transcripts(batches: list[keeping.CopyBatch], runner: Runner, bus: EventBus, cancel: CancelToken) -> None:
    """Makes the copies. It is safe to cancel or kill at any point, and the next run does the rest."""
    if not batches:
        return
    total = sum(len(batch.rows) for batch in batches)
    with database.held_open(batches[0].library_ref.path):
        run_batches(keeping.copy_batch, batches, total, CopyProgress, runner, bus, cancel)


def remove_secrets(library_ref: LibraryRef, runner: Runner, bus: EventBus, cancel: CancelToken) -> bool:
    """Redacts the sessions whose logs are gone, and finishes any erasing. Returns whether any was redacted."""
    with database.held_open(library_ref.path):
        batches = runner.call(cancel, redacting.outstanding, library_ref)
        total = sum(len(batch.session_ids) for batch in batches)
        run_batches(redacting.redact_batch, batches, total, RedactionProgress, runner, bus, cancel)
        forgetting.finish_erasing(library_ref.path)
    return bool(batches)
