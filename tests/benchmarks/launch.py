"""A first launch on real logs. Run with `python3 packaging/dev.py bench launch`; docs/performance.md has the method."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.library import Bench
from tests.benchmarks.window import EMPTY_WINDOW, first_paint

RUNS, SCREENFUL = 7, 10
# Qt must be loaded by the app and not before it, so this watches from a hook that the app calls just before its loop.
WATCHED_APP = f"""
import json, signal, time
moments, gaps = {{}}, [0]
def watch():
    from PySide6.QtCore import Qt, QTimer
    from PySide6.QtWidgets import QApplication
    application = QApplication.instance()
    (window,) = [each for each in application.topLevelWidgets() if hasattr(each, "first_painted")]
    timer = QTimer(application, interval=2, timerType=Qt.TimerType.PreciseTimer)
    def begin():
        moments["painted"] = moments["beat"] = time.time()
        timer.start()
    def beat():
        now = time.time()
        gaps.append(now - moments["beat"])
        moments["beat"] = now
        graded = [row for row in window.shell.session_state.listing.sessions if row.grade]
        if graded and window.sessions.sidebar.model.rows:
            moments.setdefault("listed", now)
        if len(graded) >= {SCREENFUL}:
            print(json.dumps([moments, max(gaps)]))
            timer.stop()
            application.exit(0)
    window.first_painted.connect(begin)
    timer.timeout.connect(beat)
set_wakeup_fd = signal.set_wakeup_fd
signal.set_wakeup_fd = lambda number: (number >= 0 and watch(), set_wakeup_fd(number))[1]
from codeagent_eval.cli import main
main()
"""


def launch(environment):
    """Returns the milliseconds until the first paint, the first graded row and a screenful, and the longest gap."""
    started = time.time()
    output = subprocess.check_output([sys.executable, "-c", WATCHED_APP], env=environment, timeout=60)
    moments, gap = json.loads(output)
    return *((moments[name] - started) * 1000 for name in ("painted", "listed", "beat")), gap * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, help="a folder in which to keep the corpora between runs")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), parser.parse_args())
        corpus = bench.real_corpus()
        runs = [(first_paint(EMPTY_WINDOW, bench.fresh()), *launch(bench.fresh(corpus))) for _ in range(RUNS)]
    empty, painted, listed, filled, gaps = zip(*runs, strict=True)
    bench.report("first paint, empty Qt window (ms)", empty)
    for name, times, target in (("first paint", painted, 2.5), ("the newest sessions listed and graded", listed, 3)):
        bench.report(f"first launch, {name} (ms)", times)
        bench.report("the same ÷ the empty window", [ms / base for ms, base in zip(times, empty, strict=True)], target)
    bench.report(f"first launch, {SCREENFUL} sessions listed and graded (ms)", filled)
    bench.report("longest event-loop gap until then (ms)", gaps, 50)
    return 0 if all(bench.met) else 1


if __name__ == "__main__":
    sys.exit(main())
