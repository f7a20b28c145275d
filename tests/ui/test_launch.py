"""The app as a process of its own."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.claude_log import simple_log
from tests.support.model_server import Reply
from tests.support.waiting import wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="looks at processes through /proc")


@pytest.fixture
def launch(cli, projects, home):
    simple_log().write(projects)
    started = []

    def launch(*arguments):
        started.append(
            subprocess.Popen([*cli.command, *arguments], start_new_session=True, stderr=subprocess.PIPE, text=True)
        )
        wait_for(lambda: (home / "app" / "library.db").exists() and (home / "app" / "window.lock").exists())
        return started[-1]

    yield launch
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def living(group):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, its_group, *_ = stat.read_text().rpartition(")")[2].split()
            found += [stat.parent.name] if int(its_group) == group and state != "Z" else []
    return found


def test_the_first_paint_loads_no_reader_database_or_chart():
    program = """
import sys
from PySide6.QtWidgets import QApplication
QApplication.exec = lambda _: sys.exit(" ".join(sys.modules))
from codeagent_eval.cli import main
main()"""
    loaded = set(subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr.split())
    assert "codeagent_eval.ui.app.window" in loaded
    assert not loaded & {"peewee", "codeagent_eval.sources", "numpy", "pyqtgraph", "keyring", "click", "Xlib"}


def test_a_second_launch_signals_the_first_and_exits(launch, cli):
    first = launch()
    assert launch().wait(60) == 0
    assert launch("gui", "--evaluate-current").wait(60) == 0
    assert len(wait_for(lambda: cli.json("history"))) == 1
    assert first.poll() is None


def test_a_crash_does_not_block_the_next_launch(launch, cli):
    first = launch()
    wait_for(lambda: len(living(first.pid)) > 2)
    first.kill()
    first.wait()
    wait_for(lambda: not living(first.pid))
    launch("gui", "--evaluate-current")
    assert wait_for(lambda: cli.json("history"))


def test_quitting_during_an_evaluation_is_clean(launch, judge, cli):
    judge.script_reviewers(Reply(gate=threading.Event()))
    process = launch("gui", "--evaluate-current")
    wait_for(lambda: len(judge.calls) == 4)
    process.terminate()
    errors = process.communicate(timeout=60)[1]
    assert (process.returncode, "Traceback" in errors, cli.json("history")) == (0, False, [])
    wait_for(lambda: not living(process.pid))
