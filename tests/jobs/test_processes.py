import os
import signal
import sys
import threading
import time
from concurrent.futures import BrokenExecutor, Future

import pytest

from codeagent_eval.core.base.errors import AppError, Cancelled
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.processes import InlineRunner, ProcessRunner, in_parallel
from codeagent_eval.jobs.system_processes import has_ended


@pytest.fixture
def runner():
    made = ProcessRunner(1)
    yield made
    made.close()


def test_cancel_ends_a_wait_and_cancels_what_was_awaited():
    token, never = CancelToken(), Future()
    threading.Timer(0.01, token.cancel).start()
    with pytest.raises(Cancelled):
        token.result(never)
    assert never.cancelled()


def test_a_dead_process_is_reported_and_replaced(runner):
    first = runner.call(CancelToken(), os.getpid)
    with pytest.raises(AppError, match="helper process stopped"):
        runner.call(CancelToken(), os._exit, 1)
    assert runner.call(CancelToken(), os.getpid) not in (first, os.getpid())


@pytest.mark.parametrize("count", [1, 2, 9])
def test_sharing_does_each_item_once_here_or_in_the_pool(runner, count):
    assert sorted(runner.map_with(InlineRunner(), CancelToken(), abs, range(-count, 0))) == list(range(1, count + 1))


def _pid_of_worker(_):
    return os.getpid()


def test_a_pool_adds_only_the_processes_that_a_windows_runner_lacks(runner, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    with in_parallel(runner, CancelToken(), _pid_of_worker, range(12)) as results:
        pids = list(results)
    assert len(pids) == 12
    assert len(set(pids)) == 2
    assert pids.count(runner.call(CancelToken(), os.getpid)) > 1


def test_many_items_are_given_to_a_windows_runner_one_at_a_time(runner, monkeypatch):
    submitted, submit = [], runner.submit
    monkeypatch.setattr(os, "cpu_count", lambda: 1)
    monkeypatch.setattr(runner, "submit", lambda function, item: submitted.append(item) or submit(function, item))
    with in_parallel(runner, CancelToken(), abs, range(6)) as results:
        assert [(result, len(submitted)) for result in results] == [(n, n + 1) for n in range(6)]


def test_closing_stops_running_work(runner):
    pid, token = runner.call(CancelToken(), os.getpid), CancelToken()
    threading.Timer(0.1, token.cancel).start()
    with pytest.raises(Cancelled):
        runner.call(token, time.sleep, 10_000)
    runner.close()
    assert has_ended(pid)


def test_a_process_that_dies_fails_the_work_behind_a_cancelled_item(runner):
    pid = runner.call(CancelToken(), os.getpid)
    *_, cancelled, last = [runner.submit(time.sleep, 10_000) for _ in range(6)]
    assert cancelled.cancel()
    os.kill(pid, signal.SIGTERM)
    assert isinstance(last.exception(30), BrokenExecutor)


_kept = []


def keep_megabytes(count):
    _kept.append(b"x" * count * 10**6)
    return os.getpid()


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells how large a process is.")
@pytest.mark.parametrize("holds_state", [False, True])
def test_a_process_that_has_grown_large_is_replaced_unless_it_holds_state(holds_state):
    runner = ProcessRunner(1, holds_state=holds_state)
    try:
        small, large, after = (runner.call(CancelToken(), keep_megabytes, count) for count in (1, 160, 1))
    finally:
        runner.close()
    assert small == large
    assert (after == large) == holds_state


@pytest.mark.parametrize(("is_heavy", "most"), [(False, 3), (True, 2)])
def test_a_window_gets_few_processes_and_heavy_work_ends_them(runner, monkeypatch, is_heavy, most):
    monkeypatch.setattr(os, "cpu_count", lambda: 16)
    with in_parallel(runner, CancelToken(), _pid_of_worker, range(12), is_heavy=is_heavy) as results:
        pids = set(results)
    assert 2 <= len(pids) <= most
    assert (runner.call(CancelToken(), os.getpid) not in pids) == is_heavy


def test_a_resized_runner_finishes_its_work_and_then_changes_its_processes():
    runner = ProcessRunner(2)
    try:
        begun = [runner.submit(os.getpid) for _ in range(4)]
        runner.resize(1)
        before = set(runner.results(CancelToken(), begun))
        after = set(runner.map(CancelToken(), _pid_of_worker, range(8)))
    finally:
        runner.close()
    assert len(after) == 1
    assert after.isdisjoint(before)
