"""Names the runner that holds a job, so that another can tell at once when it has died."""

import os
import socket
import uuid

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.store import jobs
from codeagent_eval.store.database import Store


def new_holder() -> str:
    return f"{uuid.uuid4().hex} {os.getpid()} {_place()}"


def busy_queues(store: Store) -> set[str]:
    return {queue for queue, holder in jobs.holders(store, now_ms()) if not _has_died(holder)}


def free_jobs_of_the_dead(store: Store) -> None:
    for _, holder in jobs.holders(store, now_ms()):
        if _has_died(holder):
            jobs.renew(store, holder, 0)


def _has_died(holder: str) -> bool:
    """Where that cannot be told, its hold runs out instead."""
    parts = holder.split(" ", 2)
    if os.name != "posix" or parts[2:] != [_place()]:
        return False
    try:
        os.kill(int(parts[1]), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


def _place() -> str:
    """Within which a process id means one process: containers may share a library and a host name."""
    try:
        return f"{socket.gethostname()} {os.stat('/proc/self/ns/pid').st_ino}"  # noqa: PTH116
    except OSError:
        return socket.gethostname()
