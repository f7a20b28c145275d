import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from codeagent_eval.core.base.errors import AppError, Cancelled
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.queue import IN_BATCHES, Paused, Queue
from codeagent_eval.store import database, jobs


@pytest.fixture
def library(tmp_path):
    return tmp_path / "library.db"


@pytest.fixture
def queue(library):
    made = Queue(library, "test")
    made.add({name: name.upper() for name in "abcde"})
    return made


def run(queue, work=lambda job, _: job.payload, at_once=1, cancel=None):
    return queue.run(work, at_once, lambda *_: None, cancel or CancelToken())


def test_jobs_run_in_order_and_one_failure_stops_no_other(queue, library):
    def work(job, _):
        if job.subject == "b":
            raise AppError("no")
        if job.subject == "d":
            raise KeyError("a bug")
        return job.payload

    Queue(library, "other").add({"a": "theirs"})
    told = []
    ended = queue.run(work, 1, lambda *count: told.append(count), CancelToken())
    assert [job.outcome or job.error[:9] for job in ended] == ["A", "no", "C", "Something", "E"]
    assert (told, queue.jobs(), len(Queue(library, "other").jobs())) == ([(n, 5) for n in range(6)], [], 1)


@pytest.mark.parametrize("stop", [Paused("key"), Cancelled()])
def test_a_stopped_run_is_resumed_where_it_was(queue, stop):
    def work(job, _):
        if job.subject == "c":
            raise stop
        return "first"

    for _ in range(5):  # a stop is not the job's fault, however often it happens
        with pytest.raises(type(stop)):
            run(queue, work)
    assert [job.outcome for job in run(queue)] == ["first", "first", "C", "D", "E"]


def test_three_failures_in_a_row_pause_the_rest(queue):
    def fail(*_):
        raise AppError("down")

    with pytest.raises(Paused, match=r"3 in a row failed\. down"):
        run(queue, fail)
    assert [job.subject for job in queue.jobs() if job.is_open] == ["d", "e"]


def test_cancelling_reaches_the_job_in_hand(queue):
    cancel = CancelToken()

    def work(_, stop):
        cancel.cancel()
        stop.sleep(600)

    with pytest.raises(Cancelled):
        run(queue, work, cancel=cancel)
    assert len(run(queue)) == 5


def test_a_dead_runners_job_is_taken_over_but_not_for_ever(queue, library):
    with database.writing(library) as store:
        for _ in range(3):
            jobs.take(store, "test", "dead", now=1, until=1)
        jobs.take(store, "test", "dead", now=0, until=1)
    first, second, *_ = run(queue)
    assert ("stopped 3 times" in first.error, second.outcome) == (True, "B")


def test_two_runners_never_take_the_same_job(queue):
    both, seen = threading.Barrier(2), []

    def work(job, _):
        seen.append(job.subject)
        if job.subject in "ab":
            both.wait(30)
        return "done"

    with ThreadPoolExecutor(2) as pool:
        assert all(pool.map(lambda _: run(queue, work), range(2)))
    assert sorted(seen) == list("abcde")


def test_batches_do_each_job_once_and_take_one_that_was_cut_short_alone(library):
    queue, held = Queue(library, "test"), []
    queue.add({str(n): f"job {n}" for n in range(120)})
    with database.writing(library) as store:
        jobs.take(store, "test", "dead", 0, 0)

    def work(job, _):
        held.append(sum(each.is_open and each.starts > 0 for each in queue.jobs()))
        return job.payload

    assert [each.outcome for each in run(queue, work, IN_BATCHES)] == [f"job {n}" for n in range(120)]
    assert (len(held), held[0], max(held)) == (120, 1, 50)
