import io
import sys

import pytest

from codeagent_eval.cli import progress
from codeagent_eval.core.model.events import SyntaxProgress
from codeagent_eval.jobs.cancel import CancelToken
from tests.support.claude_log import simple_log
from tests.support.waiting import wait_for


class Terminal(io.StringIO):
    def isatty(self):
        return True

    @property
    def screen(self):
        """Returns the lines as they look, after each carriage return has been written over."""
        lines = []
        for line in self.getvalue().split("\n"):
            shown = ""
            for part in line.split("\r"):
                shown = part + shown[len(part) :]
            lines.append(shown.rstrip())
        return lines


@pytest.fixture
def open_terminal(monkeypatch):
    """pytest replaces stderr after the fixtures have run, so the test calls this itself."""

    def opened():
        monkeypatch.setattr(progress, "_PATIENCE_SECONDS", 0)
        monkeypatch.setattr(progress, "_FRAME_SECONDS", 0.001)
        monkeypatch.setattr(sys, "stderr", Terminal())
        return sys.stderr

    return opened


def test_slow_work_shows_a_spinner_that_leaves_no_trace(open_terminal):
    terminal = open_terminal()

    def work():
        wait_for(lambda: terminal.screen[-1].startswith("Working…"))
        progress.note("Half")
        wait_for(lambda: terminal.screen[-1].startswith("Working…"))
        return "done"

    assert progress.SpinningRunner().call(CancelToken(), work) == "done"
    assert terminal.screen == ["Half", ""]


def test_a_count_outlasts_the_spinner_and_its_last_step_clears_it(open_terminal):
    terminal = open_terminal()
    with progress.spinner():
        wait_for(terminal.getvalue)
        progress.report(SyntaxProgress(200, 1500))
    assert terminal.screen == ["Checking syntax: 200 of 1,500"]
    progress.report(SyntaxProgress(1500, 1500))
    assert terminal.screen == [""]


def test_a_pipe_gets_no_progress(capsys):
    with progress.spinner():
        progress.report(SyntaxProgress(1, 2))
    assert capsys.readouterr().err == ""


def test_an_estimate_is_counted_and_keeps_the_order_of_its_sessions(cli, judge, projects, monkeypatch):
    names = [f"task{number}" for number in (3, 0, 4, 1, 2)]
    for name in names:
        simple_log(name, prompt=f"Work on {name}").write(projects)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    outcome = cli("bulk", *names, "--tier", "single", "--dry-run")
    assert "Estimating the cost: 4 of 5" in outcome.err
    assert sorted(names, key=lambda name: outcome.out.index(f"Work on {name}")) == names
