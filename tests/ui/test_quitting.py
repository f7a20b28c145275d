"""Whatever the window is doing, quitting ends every thread and every child process."""

import json
import threading
from multiprocessing import resource_tracker

import pytest

from codeagent_eval.ui.app.send_dialog import SendDialog
from codeagent_eval.ui.lab.code_run_dialog import CodeRunDialog
from codeagent_eval.ui.shared.consent import ConsentDialog
from tests.lab.sandbox.support import descendants, linux_only
from tests.support.claude_log import simple_log
from tests.support.collector import Answer, Collector
from tests.support.lab import write_suite
from tests.support.model_server import ModelServer, Reply
from tests.support.waiting import wait_for

pytestmark = linux_only


@pytest.fixture
def never():
    gate = threading.Event()
    yield gate
    gate.set()


@pytest.fixture
def quit_during(start, projects):
    def run(begin):
        for name in ("one", "two"):
            simple_log(name).write(projects)
        resource_tracker.ensure_running()  # Python's own child, which ends with the process, as test_launch.py checks
        before = descendants()
        ui = start()
        begin(ui)
        assert not ui.desktop.workers.is_idle
        assert descendants() - before
        assert ui.desktop.close()
        wait_for(lambda: not descendants() - before)

    return run


def test_while_indexing(quit_during, projects):
    def begin(ui):
        for n in range(600):
            simple_log(f"more-{n}").write(projects)
        ui.window.commands.run("refresh")
        ui.wait(lambda: ui.session_state.scanner.progress)

    quit_during(begin)


def test_while_judging_in_bulk(quit_during, write_settings, never):
    server = ModelServer()  # not the fixture, whose model process outlives the app
    server.script_reviewers(Reply(gate=never))
    write_settings(judge={"provider": "local", "model": "openai/local", "apiBase": server.url})

    def begin(ui):
        ui.wait(lambda: ui.window.sessions.bulk)
        ui.window.commands.run("bulk-listed")
        ui.click(ui.dialog(ConsentDialog).send)
        ui.wait(lambda: server.calls)

    quit_during(begin)
    server.close()


def test_while_sending_a_trace(quit_during, never):
    def begin(ui):
        ui.window.commands.run("send-trace")
        dialog = ui.dialog(SendDialog)
        dialog.address.setText(collector.url)
        ui.click(dialog.send)
        ui.wait(lambda: collector.requests)

    with Collector() as collector:
        collector.answers = [Answer(gate=never)]
        quit_during(begin)
        never.set()


@pytest.mark.usefixtures("backend")
def test_while_a_trial_runs_in_the_sandbox(quit_during, tmp_path):
    answers = tmp_path / "slow.jsonl"
    answers.write_text(json.dumps({"task_id": "p1", "completion": "import time\ndef plus(x):\n    time.sleep(600)\n"}))

    def begin(ui):
        ui.window.commands.run("lab")
        ui.wait(lambda: ui.window.lab.board)
        ui.window.pages.take_files([str(write_suite(tmp_path, 1)), str(answers)])
        dialog = ui.dialog(CodeRunDialog)
        ui.settle()
        idle = descendants()
        ui.click(dialog.start)
        ui.wait(lambda: ui.window.lab.board.runner.sheet and len(descendants() - idle) > 2)

    quit_during(begin)
