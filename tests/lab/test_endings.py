"""However the app ends during a trial, it does so at once and leaves nothing running."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from codeagent_eval.core.base.errors import Cancelled
from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.cases import drafting
from codeagent_eval.lab.cases.kind import CaseRunSetup, Mode
from codeagent_eval.lab.cases.loading import load_case
from codeagent_eval.lab.runs import RunState
from codeagent_eval.service.app import App
from codeagent_eval.service.lab import playing
from tests.lab.sandbox.support import Sleeper, descendants, is_alive, linux_only
from tests.support.cases import steps, write_case
from tests.support.waiting import wait_for

pytestmark = [linux_only, pytest.mark.usefixtures("backend")]
PROMPTLY = 10
"""In seconds, with room for a busy machine. The command would last for minutes."""


def stubborn(sleeper):
    return f"trap '' TERM HUP; setsid sleep {sleeper.seconds} & wait"


@pytest.mark.parametrize("mode", [Mode.REPLAY, Mode.AGENT])
def test_closing_the_app_pauses_a_run(tmp_path, mode):
    app, sleeper, before = App(AppPaths.from_environment()), Sleeper(), descendants()
    path = write_case(tmp_path, reference_solution=steps(("Bash", {"command": stubborn(sleeper)})))
    draft = drafting.draft(
        [(path, load_case(path))], CaseRunSetup(mode), [drafting.agent_contestant(stubborn(sleeper))]
    )
    prepared = playing.prepare(app, draft, playing.RunOptions())
    records = playing.start(app, prepared)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(playing.play, app, prepared, CancelToken())
        wait_for(sleeper.runs)
        app.close()
        assert isinstance(running.exception(PROMPTLY), Cancelled)
    assert (sleeper.runs(), descendants() - before, records.results().progress.state) == (False, set(), RunState.PAUSED)


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_an_agent_does_not_outlive_the_command(cli, tmp_path, ending):
    sleeper = Sleeper()
    command = [*cli.command, "lab", "case", write_case(tmp_path), "--agent", stubborn(sleeper), "--yes"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        wait_for(sleeper.runs)
        children, started = descendants(process.pid), time.monotonic()
        getattr(process, ending)()
    wait_for(lambda: not any(map(is_alive, children)), PROMPTLY)
    assert (sleeper.runs(), time.monotonic() - started < PROMPTLY) == (False, True)
