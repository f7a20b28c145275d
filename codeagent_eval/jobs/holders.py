"""Names the runner that holds a job, so that another can tell at once when it has died."""

import os
import socket
import uuid

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.jobs.system_processes import has_ended
from codeagent_eval.store import jobs
from codeagent_eval.store.database import Store


def new_holder() -> str:
    """Returns a unique name for a runner, which includes its process id."""
    return f"{uuid.uuid4().hex} {os.getpid()} {_pid_namespace()}"


def busy_queues(store: Store) -> set[str]:
    """Returns the names of the queues that a live runner is working on."""
    return {queue for queue, holder in jobs.holders(store, now_ms()) if not _has_died(holder)}


def release_abandoned_jobs(store: Store) -> None:
    for _, holder in jobs.holders(store, now_ms()):
        if _has_died(holder):
            jobs.renew(store, holder, 0)


def _has_died(holder: str) -> bool:
    """Returns whether the holder's process is known to have ended. If that is unknown, its hold expires instead."""
    parts = holder.split(" ", 2)
    return parts[2:] == [_pid_namespace()] and has_ended(int(parts[1]))


def _pid_namespace() -> str:
    """Names the scope in which a process id is unique. Containers may share a library and a host name."""
    try:
        return f"{socket.gethostname()} {os.stat('/proc/self/ns/pid').st_ino}"  # noqa: PTH116
    except OSError:
        return socket.gethostname()
