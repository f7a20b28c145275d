"""The real launch, in a process of its own: pytest-qt would take the exceptions for itself."""

import json
import subprocess
import sys

from PySide6.QtGui import QDesktopServices

from tests.support.claude_log import simple_log
from tests.support.logs import logged

SCRIPT = """
import json, threading
from PySide6.QtCore import QTimer
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QApplication, QWidget
from codeagent_eval.cli import main
from codeagent_eval.ui.app.desktop import Desktop

def fail(kind):
    raise kind("postgres://me:" + "hunter" + "2@db")

class Broken(QWidget):
    paints = 0
    def paintEvent(self, event):
        painter = QPainter(self)
        self.paints += 1
        self.update()
        fail(IndexError)

def dialogs():
    return [w for w in QApplication.topLevelWidgets() if type(w).__name__ == "FaultDialog" and w.isVisible()]

def story(desktop):
    broken = Broken(desktop.window)
    for cause in (
        lambda: QTimer.singleShot(0, lambda: fail(ValueError)),
        lambda: desktop.workers.run(lambda _: fail(KeyError), print),
        lambda: [threading.Thread(target=fail, args=[kind]).start() for kind in (TypeError, OSError)],
        broken.show,
    ):
        cause()
        while not dialogs() or (broken.isVisible() and broken.paints < 20):
            yield
        yield from range(10)
        (dialog,) = dialogs()
        dialog.copy.click()
        print(json.dumps(QApplication.clipboard().text()))
        dialog.dismiss.click()
    paints = broken.paints
    while broken.paints < paints + 20:
        yield
    print(len(dialogs()))
    desktop.quit_requested.emit()

def start(desktop, usual=Desktop._start):
    usual(desktop)
    steps, timer = story(desktop), QTimer(desktop, interval=10)
    timer.timeout.connect(lambda: next(steps, None))
    timer.start()

Desktop._start = lambda desktop: start(desktop)
main()
"""


def test_an_error_on_any_thread_shows_one_dialog_and_the_app_lives_on(projects):
    simple_log().write(projects)
    run = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=90)
    assert run.returncode == 0, run.stderr[-3000:]
    slot, worker, threads, paint, still_open = map(json.loads, run.stdout.splitlines())
    for details, kind in ((slot, "Value"), (worker, "Key"), (threads, "Type"), (threads, "OS"), (paint, "Index")):
        assert details.count(f"{kind}Error: ") == 1
        assert "postgres://me:[REDACTED]@db" in details
    assert still_open == 0
    errors = logged("exception")
    assert [each["data"]["errors"][0]["type"] for each in errors].count("IndexError") == 3
    assert errors[1]["traceId"] in worker
    assert "hunter2" not in run.stdout + run.stderr + json.dumps(logged())


def test_help_shows_the_logs_folder(start, home, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toLocalFile()))
    driver = start()
    driver.window.commands.run("log")
    assert opened == [(home / "app" / "logs").as_posix()]
    assert "app.jsonl" in driver.window.toast.message.text()
