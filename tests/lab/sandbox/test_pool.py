"""Lending sandboxes, and ending them."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from codeagent_eval.core.base.errors import Cancelled
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.sandbox.interface import SandboxError, SandboxState
from codeagent_eval.lab.sandbox.pool import Sandboxes
from tests.lab.sandbox.support import descendants, linux_only, program, run
from tests.support.waiting import wait_for

pytestmark = linux_only


@pytest.fixture
def pool(backend):
    with closing(Sandboxes(backend, at_once=1)) as made:
        yield made


def test_a_sandbox_is_used_again_with_nothing_of_its_last_use(pool, sleeper):
    with pool.lease(CancelToken()) as first:
        litter = f"echo x | tee a ~/b /tmp/c /dev/shm/d; mkdir -m 0 locked; sleep {sleeper.seconds} &"
        assert run(first, litter, "shell", keeps_children=True).succeeded
        run(first, "import json, builtins; json.dumps = builtins.print = None")
        wait_for(sleeper.runs)
    with pool.lease(CancelToken()) as second:
        assert second.id == first.id
        found = run(second, "find /workspace /tmp /dev/shm -mindepth 1 ! -name 'main*.sh'", "shell").stdout
        assert (found, sleeper.runs()) == ("/tmp/home\n", False)
        assert run(second, "import json; print(json.dumps(1))").stdout == "1\n"


def test_one_that_a_program_changed_for_good_is_not(pool):
    with pool.lease(CancelToken()) as first:
        assert run(first, "import resource; resource.prlimit(1, resource.RLIMIT_NOFILE, (60, 60))").succeeded
    with pool.lease(CancelToken()) as second:
        assert (second.id != first.id, first.status()) == (True, SandboxState.DESTROYED)


def test_no_more_are_lent_than_the_limit(backend):
    out, most, lock = set(), [], threading.Lock()

    def borrow(_):
        with pool.lease(CancelToken()) as sandbox:
            with lock:
                out.add(sandbox.id)
                most.append(len(out))
            run(sandbox, "pass")
            out.remove(sandbox.id)
            return sandbox.id

    with closing(Sandboxes(backend, at_once=2)) as pool, ThreadPoolExecutor(6) as threads:
        used = set(threads.map(borrow, range(24)))
    assert (max(most), len(used)) == (2, 2)


def test_a_cancel_ends_the_program_and_the_wait_for_a_sandbox(pool, sleeper):
    cancel = CancelToken()

    def borrow():
        with pool.lease(cancel) as sandbox:
            sandbox.execute(program(f"sleep {sleeper.seconds}", "shell"), cancel)

    with ThreadPoolExecutor(2) as threads:
        both = [threads.submit(borrow) for _ in range(2)]
        wait_for(sleeper.runs)
        cancel.cancel()
        assert [type(each.exception()) for each in both] == [Cancelled, Cancelled]
    assert not sleeper.runs()


def test_its_status_follows_its_life(backend, sleeper):
    before, sandbox = descendants(), backend.create(CancelToken())
    assert sandbox.status() is SandboxState.IDLE
    with ThreadPoolExecutor(1) as threads:
        running = threads.submit(run, sandbox, f"sleep {sleeper.seconds}", "shell")
        wait_for(sleeper.runs)
        assert sandbox.status() is SandboxState.BUSY
        sandbox.destroy()
        assert isinstance(running.exception(), SandboxError)
    sandbox.destroy()
    assert (sandbox.status(), descendants() - before, sleeper.runs()) == (SandboxState.DESTROYED, set(), False)


@pytest.mark.parametrize("name", ["auto", "unconfined"])
def test_nothing_outlives_an_app_that_is_killed(backend, sleeper, name):
    source = f"""
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.sandbox.backends import choose
from tests.lab.sandbox.support import run
run(choose("{name}").create(CancelToken()), "setsid sleep {sleeper.seconds}; :", "shell")"""
    with subprocess.Popen([sys.executable, "-c", source]) as owner:
        wait_for(sleeper.runs)
        owner.kill()
    wait_for(lambda: not sleeper.runs())
    assert owner.returncode == -9


def test_a_program_cannot_end_its_supervisor(sandbox):
    run(sandbox, "import os\nfor each in (2, 9, 15, 19): os.kill(1, each)")
    assert run(sandbox, "print(1)").stdout == "1\n"


@pytest.mark.parametrize("path", ["../out", "/tmp/out", "a/../../out"])
def test_a_given_file_must_lie_in_the_workspace(sandbox, path):
    with pytest.raises(SandboxError, match="out"):
        run(sandbox, "pass", files={path: ""})
