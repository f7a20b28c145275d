"""The window's speed targets. Run with `python3 packaging/dev.py bench window`; docs/performance.md has the method.

With the argument `trace`, only the Trace tab's.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from codeagent_eval.store import database, model_calls
from tests.benchmarks.driver import drive
from tests.benchmarks.measuring import report
from tests.support.claude_log import START, ClaudeLog, simple_log
from tests.support.environment import scratch_environment
from tests.support.model_server import ModelServer

PAINT_RUNS, DRIVEN_RUNS, OTHER_SESSIONS, TRANSCRIPT_STEPS = 25, 5, 2000, 30_000
TRACE_STEPS, FRAME_MS = 26_316, 33  # which make 50,000 spans
EMPTY_WINDOW = """
import os, time
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QMainWindow
class Window(QMainWindow):
    def paintEvent(self, event):
        QTimer.singleShot(0, lambda: (print(time.time(), flush=True), os._exit(0)))
application = QApplication([])
window = Window()
window.show()
application.exec()
"""
OUR_WINDOW = """
import os, time
from PySide6.QtWidgets import QApplication
run = QApplication.exec
def watch_and_run(application):
    (window,) = [each for each in application.topLevelWidgets() if each.isVisible()]
    window.first_painted.disconnect()
    window.first_painted.connect(lambda: (print(time.time(), flush=True), os._exit(0)))
    return run()
QApplication.exec = watch_and_run
from codeagent_eval.cli import main
main()
"""


def long_log(steps):
    source = "".join(f"def step_{n}(value):\n    return value + {n}\n\n\n" for n in range(40))
    long = ClaudeLog("long", START - 10**8)
    for n in range(steps):
        if n % 20 == 0:
            long.user(f"Now do part {n} of the refactoring, and keep the tests passing.")
        elif n % 20 == 19:
            long.reply(f"Part {n} is done.\n\n```python\n{source[:172]}```")
        elif n % 4 == 0:
            long.tool("Write", file_path=f"/home/dev/shop/module_{n}.py", content=source)
        elif n % 4 == 1:
            long.tool("Bash", "test_case PASSED\n" * 150, error=n % 9 == 0, command=f"pytest tests/test_{n}.py")
        else:
            long.tool("Read", source * 2, file_path=f"/home/dev/shop/module_{n}.py")
            long.records[-1]["toolUseResult"] = {"file": {"content": source * 2}}
    return long


def write_sessions(projects):
    for n in range(OTHER_SESSIONS):
        simple_log(f"short-{n}", f"修复 task {n}", START + n * 60_000).write(projects / f"project-{n % 20}")
    return long_log(1000).write(projects / "long").stat().st_size


def first_paint(program, environment):
    started = time.time()
    finished = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, check=True)
    return (float(finished.stdout) - started) * 1000


def evaluate_twice(environment, app_home, server):
    app_home.mkdir()
    judge = {"provider": "local", "model": "openai/local", "apiBase": server.url}
    (app_home / "settings.json").write_text(json.dumps({"judge": judge}))
    with database.writing(app_home / "library.db") as store:
        model_calls.approve(store, [server.host])
    return drive("evaluating", environment | {"CODEAGENT_EVAL_HOME": str(app_home)})


def read_transcript(home):
    environment = scratch_environment(home, keep=("DISPLAY", "XAUTHORITY", "QT_QPA_PLATFORM"))
    size = long_log(TRANSCRIPT_STEPS).write(home / ".claude" / "projects" / "long").stat().st_size
    runs, name = [drive("reading", environment) for _ in range(3)], f"{TRANSCRIPT_STEPS:,} steps"
    report(f"{name} in {size / 1e6:.0f} MB, transcript read and shown (ms)", [run["open"][0] for run in runs])
    report(f"{name}, a step unfolded and shown (ms)", [ms for run in runs for ms in run["jump"]])
    report(f"{name}, a word found (ms)", [ms for run in runs for ms in run["find"]])
    return [
        report(f"{name}, longest event-loop gap, {phase} (ms)", [run["gaps"][phase] for run in runs], 50)
        for phase in runs[0]["gaps"]
    ]


def scroll_trace():
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        environment = scratch_environment(home, keep=("DISPLAY", "XAUTHORITY", "QT_QPA_PLATFORM"))
        size = long_log(TRACE_STEPS).write(home / ".claude" / "projects" / "long").stat().st_size
        runs = [drive("tracing", environment) for _ in range(3)]
    name = f"{runs[0]['spans'][0]:,} spans"
    report(f"{name} in {size / 1e6:.0f} MB, trace read and shown (ms)", [run["open"][0] for run in runs])
    report(f"{name}, passed between processes (MB)", runs[0]["megabytes"])
    report(f"{name}, text found (ms)", [run["find"][0] for run in runs])
    met = []
    for action in (key for key in runs[0] if key.startswith("frame")):
        report(f"{name}, median {action} (ms)", [statistics.median(run[action]) for run in runs])
        met.append(report(f"{name}, slowest {action} (ms)", [max(run[action]) for run in runs], FRAME_MS))
    return met + [
        report(f"{name}, longest event-loop gap, {phase} (ms)", [run["gaps"][phase] for run in runs], 50)
        for phase in runs[0]["gaps"]
        if phase != "starting"
    ]


def main():
    if sys.argv[1:] == ["trace"]:
        return 0 if all(scroll_trace()) else 1
    server = ModelServer()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        environment = scratch_environment(home, keep=("DISPLAY", "XAUTHORITY", "QT_QPA_PLATFORM"))
        size = write_sessions(home / ".claude" / "projects")
        print(f"{OTHER_SESSIONS + 1} sessions; the long one has 1,000 steps in {size / 1e6:.1f} MB")
        pairs = [
            (first_paint(EMPTY_WINDOW, environment), first_paint(OUR_WINDOW, environment)) for _ in range(PAINT_RUNS)
        ]
        runs = [evaluate_twice(environment, home / f"app-{n}", server) for n in range(DRIVEN_RUNS)]
    server.close()
    report("first paint, empty Qt window (ms)", [empty for empty, _ in pairs])
    report("first paint, the app (ms)", [ours for _, ours in pairs])
    met = [report("first paint, ratio", [ours / empty for empty, ours in pairs], 2.5)]
    met.append(report("1,000-step session selected and shown (ms)", [ms for run in runs for ms in run["select"]], 100))
    for phase in runs[0]["gaps"]:
        met.append(report(f"longest event-loop gap, {phase} (ms)", [run["gaps"][phase] for run in runs], 50))
    with tempfile.TemporaryDirectory() as scratch:
        met += read_transcript(Path(scratch))
    met += scroll_trace()
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
