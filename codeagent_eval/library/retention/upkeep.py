"""Redacts and erases what has lost its log. It follows a scan, and no list waits for it."""

from codeagent_eval.core.model.bus import EventBus
from codeagent_eval.core.model.events import RedactionProgress
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.processes import Runner
from codeagent_eval.library.progress import run_batches
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.retention import forgetting, redacting
from codeagent_eval.store import database


def remove_secrets(library_ref: LibraryRef, runner: Runner, bus: EventBus, cancel: CancelToken) -> bool:
    """Redacts the sessions whose logs are gone, and finishes any erasing. Returns whether any was redacted."""
    with database.held_open(library_ref.path):
        batches = runner.call(cancel, redacting.outstanding, library_ref)
        total = sum(len(batch.session_ids) for batch in batches)
        run_batches(redacting.redact_batch, batches, total, RedactionProgress, runner, bus, cancel)
        forgetting.finish_erasing(library_ref.path)
    return bool(batches)
