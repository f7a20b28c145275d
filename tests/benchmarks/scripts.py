"""What the driver does. A script yields a phase's name to begin it, a condition to wait for, or seconds to sleep."""

import os
import pickle
import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

from codeagent_eval.library.index.backlog import backlog_of
from tests.benchmarks.measuring import processor_seconds
from tests.support.claude_log import simple_log

SELECTIONS, JUMPS, IDLE_SECONDS = 7, 40, 70
FRAMES = 200
MONITOR_VIEWS = ("quality", "tools", "errors", "live", "budgets", "spend")
SEARCHES = ("the", "TodoItem", "npm run dev", "更新", "py", "a", "no session has this", '"no such file or directory"')


def until_indexed(desktop):
    session_state, window = desktop.session_state, desktop.window
    return lambda: (
        session_state.scanner.last
        and session_state.view
        and desktop.workers.is_idle
        and window.sessions.panel.is_settled
    )


def pause(seconds):
    until = time.perf_counter() + seconds
    return lambda: time.perf_counter() > until


def evaluating(desktop, timings):
    window, session_state, shown = desktop.window, desktop.session_state, []
    yield "starting and first indexing"
    yield until_indexed(desktop)
    yield "opening sessions"
    model, view = window.sessions.sidebar.model, window.sessions.sidebar.list

    def record():
        window.sessions.panel.repaint()
        shown.append(time.perf_counter())

    window.sessions.panel.shown.connect(record)
    for _ in range(SELECTIONS):
        for session in ("claude-code:short-0", "claude-code:long"):
            index, started = model.index(model.position_of(session)), time.perf_counter()
            shown.clear()
            view.setCurrentIndex(index)
            yield lambda: shown and desktop.workers.is_idle
        timings["select"].append((shown[0] - started) * 1000)
    window.sessions.panel.shown.disconnect(record)
    for phase in ("first deep evaluation", "second evaluation, which adds the trend"):
        yield phase
        window.commands.run("evaluate-again")  # or the second would come from the cache
        yield lambda: not window.evaluations.running and desktop.workers.is_idle
        assert session_state.result.tier == "panel", session_state.result.fallbacks
    yield lambda: window.sessions.panel.history.trend
    window.sessions.panel.scroller.ensureWidgetVisible(window.sessions.panel.history)
    yield pause(1)


def first_launch(desktop, timings):
    yield "indexing"
    scanner = desktop.session_state.scanner
    yield lambda: scanner.last
    graded = time.perf_counter()
    yield lambda: not scanner.is_checking
    timings["syntax"].append(time.perf_counter() - graded)
    yield until_indexed(desktop)
    assert not backlog_of(desktop.session_state.sessions.library_ref).has_unchecked


def reading(desktop, timings):
    window = desktop.window
    yield "starting"
    yield until_indexed(desktop)
    yield pause(0.5)
    yield "opening its transcript"
    started = time.perf_counter()
    window.commands.run("transcript")
    yield lambda: window.sessions.panel.transcript and window.sessions.panel.transcript.rows.rowCount()
    view = window.sessions.panel.transcript.view
    view.repaint()
    timings["open"].append((time.perf_counter() - started) * 1000)
    yield "moving through it"
    for row in range(3, view.rows.rowCount(), view.rows.rowCount() // JUMPS + 1):
        started = time.perf_counter()
        view.reveal(row)
        view.viewport().repaint()
        timings["jump"].append((time.perf_counter() - started) * 1000)
        yield pause(0.05)
    yield "finding in it"
    finder = window.sessions.panel.transcript.finder
    for query in ("test_29981.py", "passed"):
        started = time.perf_counter()
        finder.open_at_first_match(query)
        yield lambda: not finder.is_waiting_to_jump
        timings["find"].append((time.perf_counter() - started) * 1000)


def tracing(desktop, timings):
    window = desktop.window
    yield "starting"
    yield until_indexed(desktop)
    yield pause(0.5)
    yield "opening its trace"
    started = time.perf_counter()
    window.commands.run("trace")
    yield lambda: window.sessions.panel.trace and window.sessions.panel.trace.model.trace
    page = window.sessions.panel.trace
    page.repaint()
    timings["open"].append((time.perf_counter() - started) * 1000)
    yield lambda: page.overview.plots and desktop.workers.is_idle
    yield pause(0.5)
    view, bar, spans = page.view, page.view.verticalScrollBar(), len(page.model.trace)

    def frames(name, act):
        """A frame is the change and all the painting that it brings about."""
        for n in range(FRAMES):
            started = time.perf_counter()
            act(n)
            QApplication.sendPostedEvents()
            timings[f"frame, {name}"].append((time.perf_counter() - started) * 1000)
            yield pause(0.01)

    yield "moving through it"
    yield from frames("wheel", lambda n: bar.setValue(bar.maximum() // 2 + 3 * n * bar.singleStep()))
    yield from frames("scroll bar dragged", lambda n: bar.setValue(bar.maximum() * n // FRAMES))
    yield from frames("zooming", lambda n: view.zoom(1 if n % 50 < 25 else -1))
    yield from frames("choosing a span", lambda n: view.reveal(spans * n // FRAMES))
    view.fold_all(True)
    yield pause(0.1)
    yield from frames("turns folded", lambda n: bar.setValue(bar.maximum() * n // FRAMES))
    yield "finding"
    started = time.perf_counter()
    page.finder.field.setText("test_case passed")
    yield lambda: page.model.matches
    timings["find"].append((time.perf_counter() - started) * 1000)
    timings["spans"].append(spans)
    timings["megabytes"].append(len(pickle.dumps(page.model.trace)) / 1e6)


def watching(desktop, timings):
    yield "starting"
    yield until_indexed(desktop)
    yield "watching"
    before = processor_seconds(os.getpid())
    yield IDLE_SECONDS
    timings["idle"].append(100 * (processor_seconds(os.getpid()) - before) / IDLE_SECONDS)
    folder, model = Path(os.environ["CLAUDE_CONFIG_DIR"]) / "projects" / "live", desktop.window.sessions.sidebar.model
    log = simple_log("live", start=round(time.time() * 1000))
    try:
        for prompts in range(1, 8):
            log.write(folder)
            started = time.perf_counter()
            yield lambda n=prompts: (model.rows[0].native_id, model.rows[0].user_messages) == ("live", n)
            timings["live"].append(time.perf_counter() - started)
            log.user("more")
            yield pause(0.7)
    finally:
        (folder / "live.jsonl").unlink()
        folder.rmdir()


def finding(desktop, timings):
    window, session_filter = desktop.window, desktop.window.session_filter
    yield "starting"
    yield until_indexed(desktop)
    yield "searching and filtering"
    for text in SEARCHES * 3:
        started = time.perf_counter()
        window.sessions.sidebar.search.setText(text)
        yield lambda text=text: session_filter.matched_text == text
        window.sessions.sidebar.list.repaint()
        timings[f"search {text}"].append((time.perf_counter() - started) * 1000)
        yield lambda: desktop.workers.is_idle
    window.sessions.sidebar.search.clear()
    some = session_filter.rows[0]
    changes = [
        {"grade": "A"},
        {"model": some.models[0]},
        {"project": some.project},
        {"order": "cost"},
        {"order": "worst"},
    ]
    for change in changes * 3:
        yield pause(0.05)
        started = time.perf_counter()
        session_filter.refine(**change)
        window.sessions.sidebar.list.repaint()
        timings["filter"].append((time.perf_counter() - started) * 1000)
        yield pause(0.05)
        session_filter.clear_filters()


def _open_monitor(desktop, timings):
    window, shown = desktop.window, []

    def record():
        if not shown:
            window.repaint()
            shown.append(time.perf_counter())

    yield "opening the Monitor"
    started = time.perf_counter()
    window.commands.run("monitor")
    window.monitor.when_ready(lambda board: board.answered.connect(record))
    yield lambda: shown
    timings["opening"].append((shown[0] - started) * 1000)
    yield lambda: desktop.workers.is_idle


def opening_the_monitor(desktop, timings):
    yield "starting"
    yield until_indexed(desktop)
    yield from _open_monitor(desktop, timings)


def opening_the_monitor_at_once(desktop, timings):
    """It does not wait for the scan, so nothing has been preloaded."""
    yield "starting"
    yield lambda: desktop.session_state.view
    yield from _open_monitor(desktop, timings)


def monitoring(desktop, timings):
    window, shown = desktop.window, []

    def timed(name, act):
        shown.clear()
        started = time.perf_counter()
        act()
        yield lambda: shown
        timings[name].append((shown[0] - started) * 1000)
        yield lambda: desktop.workers.is_idle

    def record():
        window.repaint()
        shown.append(time.perf_counter())

    yield from opening_the_monitor(desktop, timings)
    board = window.monitor.board
    board.answered.connect(record)
    yield "using the Monitor"
    filters = board.filters
    filters.period.choose(None)
    yield lambda: desktop.workers.is_idle
    for view in MONITOR_VIEWS * 3:
        yield from timed(view, lambda view=view: board.show_view(view))
        for box, index in ((filters.period, 8), (filters.project, 1), (filters.model, 1), (filters.agent, 1)):
            for each in (index, 0):
                yield from timed(view, lambda box=box, each=each: box.setCurrentIndex(each))
    yield "leading to sessions"
    for _ in range(3):
        started = time.perf_counter()
        board.view.cost.click()
        window.repaint()
        timings["leading"].append((time.perf_counter() - started) * 1000)
        yield lambda: desktop.workers.is_idle
        window.session_filter.clear_filters()
        yield from timed("spend", lambda: window.commands.run("monitor"))
    yield "following a running session"
    calls, log = board.view.requests.card.value, simple_log("running", start=int(time.time() * 1000))
    folder = Path(os.environ["CLAUDE_CONFIG_DIR"]) / "projects" / "running"
    try:
        for _ in range(4):
            before, started = calls.text(), time.perf_counter()
            log.tool("Bash", command="make").write(folder)
            yield lambda before=before: calls.text() != before
            timings["following"].append(time.perf_counter() - started)
            yield pause(3)
        del timings["following"][0]  # a new file needs a whole scan
    finally:
        (folder / "running.jsonl").unlink()
