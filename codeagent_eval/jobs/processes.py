"""Runs work in child processes where it would otherwise hold the GIL and freeze the window."""

import gc
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from concurrent.futures import BrokenExecutor, Future
from contextlib import closing, contextmanager, suppress
from itertools import chain
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from codeagent_eval.core.base.errors import AppError, Cancelled
from codeagent_eval.core.logs import operations, redact_logs
from codeagent_eval.core.redaction.own_keys import own_keys, remember_keys
from codeagent_eval.core.text.i18n import language_code, tr, use_language
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.system_processes import lower_priority, resident_bytes

if TYPE_CHECKING:
    from multiprocessing.context import SpawnContext

T = TypeVar("T")
Item = TypeVar("Item")
_ITEMS_WORTH_A_POOL = 4
_MAX_PROCESSES = 4  # Each takes about 60 MB.
_MAX_PROCESSES_BESIDE_WINDOW = 3  # A window takes as much memory as two or three of them.
_MAX_HEAVY_PROCESSES_BESIDE_WINDOW = 2
_MOST_IDLE_BYTES = 150_000_000


def spawn_context() -> "SpawnContext":
    """Returns the context that spawns processes, because forking one that has threads or Qt in it is unsafe."""
    import multiprocessing  # Start-up and most commands do not need it.

    return multiprocessing.get_context("spawn")


class Runner(Protocol):
    """Runs module-level functions whose arguments and results can be pickled."""

    def call(self, cancel: CancelToken, function: Callable[..., T], *arguments: Any) -> T: ...

    def map(self, cancel: CancelToken, function: Callable[[Item], T], items: Sequence[Item]) -> Iterator[T]:
        """Starts the items in order, and yields results as they finish."""
        ...

    def resize(self, processes: int) -> None:
        """Changes how many processes do the work, if the runner has any. Work that has begun is finished first."""
        ...

    def close(self) -> None: ...


class InlineRunner:
    """Runs work in the calling thread. It suits the command line, which has no event loop to keep responsive."""

    def call(self, cancel: CancelToken, function: Callable[..., T], *arguments: Any) -> T:
        cancel.check()
        return function(*arguments)

    def map(self, cancel: CancelToken, function: Callable[[Item], T], items: Sequence[Item]) -> Iterator[T]:
        return (self.call(cancel, function, item) for item in items)

    def resize(self, processes: int) -> None:
        pass

    def close(self) -> None:
        pass


class ProcessRunner:
    """Runs work in a pool of processes, which starts on first use and again if a process dies."""

    def __init__(self, processes: int, *, background: bool = False, holds_state: bool = False) -> None:
        """Unless it `holds_state`, the pool ends when it is idle and has grown large, to give the memory back."""
        self._holds_state = holds_state
        self.processes = processes
        self._background = background
        self._pool: futures.ProcessPoolExecutor | None = None
        self._is_retired = False
        self._closed = False
        self._lock = threading.Lock()

    def call(self, cancel: CancelToken, function: Callable[..., T], *arguments: Any) -> T:
        (result,) = self.results(cancel, [self.submit(function, *arguments)])
        return result

    def map(self, cancel: CancelToken, function: Callable[[Item], T], items: Sequence[Item]) -> Iterator[T]:
        return self.results(cancel, [self.submit(function, item) for item in items])

    def map_with(
        self, other: Runner, cancel: CancelToken, function: Callable[[Item], T], items: Sequence[Item]
    ) -> Iterator[T]:
        """Works like `map`, but the `other` runner takes items too, one at a time, which saves starting a process."""
        waiting = deque(items)
        running: set[Future[T]] = set()
        while waiting:
            # Each child gets a second item in reserve, except near the end, where that would leave the other idle.
            while len(running) < min(2 * self.processes, len(waiting) - 1):
                running.add(self.submit(function, waiting.popleft()))
            yield other.call(cancel, function, waiting.popleft())
            finished = [future for future in running if future.done()]
            running.difference_update(finished)
            yield from self.results(cancel, finished)
        yield from self.results(cancel, list(running))

    def resize(self, processes: int) -> None:
        if processes != self.processes:
            self.processes = processes
            self.retire()

    def retire(self, *, wait: bool = False) -> None:
        """Ends the processes as soon as they are idle, to give their memory back. Later work starts new ones."""
        self._is_retired = True
        self._end_if_unfit(wait=wait)

    def close(self) -> None:
        with self._lock:
            pool = self._pool
            self._pool = None
            self._closed = True
        if pool:
            # The executor has no public way to stop running work before Python 3.14.
            for process in list((pool._processes or {}).values()):
                process.terminate()
            pool.shutdown(cancel_futures=True)

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        """Starts the function, and does not wait for it."""
        with self._lock:
            if self._closed:
                raise Cancelled
            with suppress(BrokenExecutor):
                if self._pool:
                    return self._submit_to(self._pool, function, arguments)
            if self._pool:
                self._pool.shutdown(wait=False)
            self._is_retired = False
            self._pool = futures.ProcessPoolExecutor(self.processes, spawn_context(), prepare_child, (language_code(),))
            return self._submit_to(self._pool, function, arguments)

    def _submit_to(self, pool: "futures.ProcessPoolExecutor", function: Callable[..., T], arguments: Any) -> Future[T]:
        future = pool.submit(_call_in_child, own_keys(), operations.current(), function, *arguments)
        future.add_done_callback(_keep_cancelled)
        if self._background:  # Submitting may have started a process.
            for pid in list(pool._processes or ()):
                lower_priority(pid)
        return future

    def results(self, cancel: CancelToken, started: list[Future[T]]) -> Iterator[T]:
        """Yields the results of what has been submitted, as they finish."""
        finished = cancel.as_completed(started)
        del started  # This lets each result be freed once it has been used.
        try:
            for future in finished:
                yield future.result()
        except BrokenExecutor:
            raise AppError(tr("A helper process stopped, perhaps for lack of memory. Try again.")) from None
        if not self._holds_state:
            self._end_if_unfit()

    def _end_if_unfit(self, *, wait: bool = False) -> None:
        """Ends an idle pool that has been retired or has grown large.

        Python keeps most of the memory that a very long session took, even once the session has been freed.
        """
        with self._lock:
            pool = self._pool
            if pool is None or pool._pending_work_items:
                return
            is_small = all((resident_bytes(pid) or 0) < _MOST_IDLE_BYTES for pid in list(pool._processes or ()))
            if is_small and not self._is_retired:
                return
            self._pool = None
        pool.shutdown(wait=wait)


@contextmanager
def in_parallel(
    runner: Runner,
    cancel: CancelToken,
    function: Callable[[Item], T],
    items: Sequence[Item],
    *,
    is_heavy: bool = False,
) -> Iterator[Iterator[T]]:
    """Provides results as they finish. For many items a pool helps the runner, and then ends to free its memory.

    Work that `is_heavy` on memory gets fewer processes beside a window, and then ends the runner's own too.
    """
    if len(items) < _ITEMS_WORTH_A_POOL:
        yield runner.map(cancel, function, items)
        return
    processes = min(os.cpu_count() or 1, _MAX_PROCESSES, len(items) - 1)
    if isinstance(runner, ProcessRunner):
        most = _MAX_HEAVY_PROCESSES_BESIDE_WINDOW if is_heavy else _MAX_PROCESSES_BESIDE_WINDOW
        lacking = max(0, min(processes, most) - runner.processes)
        with closing(ProcessRunner(lacking, background=True)) as pool:
            # The first result is wanted soonest, so a window gets it before the others start and compete with it.
            yield chain(runner.map(cancel, function, items[:1]), _spread([runner, pool], cancel, function, items[1:]))
        if is_heavy:
            runner.retire(wait=True)  # The next work must not add its memory to theirs.
    else:
        with closing(ProcessRunner(processes - 1)) as pool:
            yield pool.map_with(runner, cancel, function, items)


def _spread(
    runners: Sequence[ProcessRunner], cancel: CancelToken, function: Callable[[Item], T], items: Sequence[Item]
) -> Iterator[T]:
    """Gives each of the runners' processes one item at a time, so that their other work never waits behind a queue."""
    waiting = deque(items)
    idle = deque(runner for runner in runners for _ in range(runner.processes))
    running: dict[Future[T], ProcessRunner] = {}
    while waiting or running:
        while waiting and idle:
            runner = idle.popleft()
            running[runner.submit(function, waiting.popleft())] = runner
        finished = cancel.first_completed(running)
        runner = running.pop(finished)
        idle.append(runner)
        yield from runner.results(cancel, [finished])


def _keep_cancelled(future: Future[Any]) -> None:
    """When a process ends, Python 3.11's pool fails every future, and its thread crashes on one that is cancelled."""
    if future.cancelled():
        future.set_exception = lambda exception: None  # type: ignore[method-assign]


def _call_in_child(
    keys: tuple[str, ...], operation: operations.Operation | None, function: Callable[..., T], *arguments: Any
) -> T:
    """Calls the function with the parent's API keys masked, and logs under the parent's trace id."""
    remember_keys(keys)
    with operations.within(operation):
        return function(*arguments)


def collect_rarely() -> None:
    """Makes garbage collection rare. Parsing makes many objects and no cycles, so the default wastes time."""
    if not gc.isenabled():  # It was off for the imports, whose objects stay, so no collection need look at them.
        gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()


def prepare_child(language: str) -> None:
    """Makes this process leave Ctrl+C to its parent, and end when the parent does, even by a kill."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    use_language(language)
    redact_logs(is_child=True)
    collect_rarely()
    if parent := spawn_context().parent_process():

        def follow_parent() -> None:
            parent.join()
            os._exit(1)

        threading.Thread(target=follow_parent, daemon=True).start()
