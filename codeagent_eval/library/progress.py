"""Reports how far work that runs in batches has come."""

from collections.abc import Callable, Iterable

from codeagent_eval.core.model.bus import EventBus
from codeagent_eval.core.model.events import Event


def publish_progress(counts: Iterable[int], total: int, progress: Callable[[int, int], Event], bus: EventBus) -> None:
    """Waits for each batch's count of finished items, and publishes their sum so far."""
    done = 0
    for count in counts:
        done += count
        bus.publish(progress(done, total))
