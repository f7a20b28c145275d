"""Runs work in batches, and reports how far it has come."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from codeagent_eval.core.model.bus import EventBus
from codeagent_eval.core.model.events import Event
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.processes import Runner, in_parallel

Batch = TypeVar("Batch")


def run_batches(
    work: Callable[[Batch], int],
    batches: Sequence[Batch],
    total: int,
    progress: Callable[[int, int], Event],
    runner: Runner,
    bus: EventBus,
    cancel: CancelToken,
) -> None:
    """Runs the batches in parallel. `work` returns how many of the `total` items it has finished."""
    done = 0
    with in_parallel(runner, cancel, work, batches, is_heavy=True) as counts:
        for count in counts:
            done += count
            bus.publish(progress(done, total))
