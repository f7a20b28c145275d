"""Starts the real app, works it as a user would, and prints the timings as JSON."""

import json
import time

SELECTIONS = 7


def script(desktop, timings):
    """Yields a phase's name to begin it, or a condition to wait for."""
    window, workspace = desktop.window, desktop.workspace
    yield "starting and first indexing"
    yield lambda: workspace.scanner.last and workspace.view and desktop.workers.is_idle
    yield "opening sessions"
    model, view = window.sidebar.model, window.sidebar.list

    shown = []

    def record():
        window.panel.repaint()
        shown.append(time.perf_counter())

    window.panel.shown.connect(record)
    for _ in range(SELECTIONS):
        for session in ("claude-code:short-0", "claude-code:long"):
            index, started = model.index(model.position_of(session)), time.perf_counter()
            shown.clear()
            view.setCurrentIndex(index)
            yield lambda: workspace.view and desktop.workers.is_idle
        timings["select"].append((shown[0] - started) * 1000)
    window.panel.shown.disconnect(record)
    for phase in ("first deep evaluation", "second evaluation, which adds the trend"):
        yield phase
        window.panel.header.evaluate.click()
        yield lambda: not window.evaluations.running and desktop.workers.is_idle
        assert workspace.result.tier == "panel", workspace.result.fallbacks
    yield lambda: window.panel.history.trend
    window.panel.scroller.ensureWidgetVisible(window.panel.history)
    for phase in (None, "idle"):
        if phase:
            yield phase
        until = time.perf_counter() + 1
        yield lambda until=until: time.perf_counter() > until


def main():
    from PySide6.QtCore import Qt, QTimer

    from codeagent_eval.cli import main as run_app
    from codeagent_eval.ui.desktop import Desktop

    start = Desktop._start

    def start_and_drive(desktop):
        timings = {"select": [], "gaps": {}}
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
            else:
                state["phase" if isinstance(step, str) else "ready"] = step

        timer = QTimer(desktop, interval=2, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(beat)
        timer.start()
        start(desktop)

    Desktop._start = start_and_drive
    run_app()


if __name__ == "__main__":
    main()
