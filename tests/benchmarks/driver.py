"""Starts the real app, works it by one of `scripts`, and prints the timings as JSON."""

import importlib
import json
import os
import subprocess
import sys
import time
from collections import defaultdict


def drive(script, environment, timeout=400):
    command = [sys.executable, "-m", "tests.benchmarks.driver", script]
    return json.loads(
        subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True, timeout=timeout).stdout
    )


def main():
    from PySide6.QtCore import Qt, QTimer

    from codeagent_eval.cli import main as run_app
    from codeagent_eval.ui.app.desktop import Desktop

    start = Desktop._start
    module, _, name = sys.argv.pop().rpartition(".")
    script = getattr(importlib.import_module(f"tests.benchmarks.{module or 'scripts'}"), name)

    def start_and_drive(desktop):
        desktop.window.shell.show_sessions()  # where the scripts begin
        timings = defaultdict(list, gaps={})
        steps = script(desktop, timings)
        state = {"phase": next(steps), "ready": lambda: True, "last": time.perf_counter()}

        def beat():
            now, gaps = time.perf_counter(), timings["gaps"]
            gaps[state["phase"]] = max(gaps.get(state["phase"], 0), (now - state["last"]) * 1000)
            state["last"] = now
            if not state["ready"]():
                return
            step = next(steps, None)
            if step is None:
                timer.stop()
                print(json.dumps(timings))
                desktop.quit_requested.emit()
            elif isinstance(step, int):  # this timer would be most of an idle app's work
                timer.stop()
                QTimer.singleShot(step * 1000, desktop, resume)
            else:
                state["phase" if isinstance(step, str) else "ready"] = step

        def resume():
            state["last"] = time.perf_counter()
            timer.start()

        for failed in (desktop.workers.failed, desktop.window.evaluations.failed):  # or a script would wait for ever
            failed.connect(lambda reason, *_: (print(reason, file=sys.stderr), os._exit(1)))
        timer = QTimer(desktop, interval=2, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(beat)
        timer.start()
        start(desktop)

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), os._exit(1))  # Qt would carry on, and hang
    Desktop._start = start_and_drive
    run_app()


if __name__ == "__main__":
    main()
