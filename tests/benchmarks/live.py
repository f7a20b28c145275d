"""Times how soon a line appended to a long live session shows. Run with `python3 packaging/dev.py bench live LOGS`."""

import argparse
import itertools
import json
import os
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from codeagent_eval.jobs.system_processes import resident_bytes
from tests.benchmarks.driver import drive
from tests.benchmarks.long_logs import SESSION_ID, dated, write_long_log
from tests.benchmarks.measuring import family, peak_memory, processor_seconds, report
from tests.support.environment import scratch_environment

LOGS = {
    "claude-code": f".claude/projects/live/{SESSION_ID}.jsonl",
    "codex": f".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-{SESSION_ID}.jsonl",
}
APPENDS = 8
_SECONDS_BETWEEN_CALLS = 1
_PATIENCE = 20


def appending(desktop, timings):
    """Appends the session's next lines, up to a tool call at a time, with each page open in turn."""
    from tests.benchmarks.scripts import pause, until_indexed

    window, state = desktop.window, desktop.session_state
    yield "starting"
    yield until_indexed(desktop)
    yield from settled(desktop)
    log = Path(state.selected.path)
    lines = iter((Path.home() / "next lines").read_bytes().splitlines(keepends=True))
    places = {
        "the list": lambda: window.sessions.sidebar.model.rows[0].tool_calls,
        "the panel's header": lambda: state.selected.tool_calls,
    }

    def append_and_wait(shown):
        before = {place: read() for place, read in shown.items()}
        with log.open("ab") as file:
            has_result = False  # The Overview shows only the first of several calls that run at once.
            for line in lines:
                file.write(dated(line, time.time()))
                has_result |= b'"tool_result"' in line or b'_call_output"' in line
                if has_result and is_call(line):
                    break
        started = time.perf_counter()
        for place, read in shown.items():
            yield lambda place=place, read=read: read() != before[place] or time.perf_counter() > started + _PATIENCE
            timings[place].append(time.perf_counter() - started)
        yield pause(_SECONDS_BETWEEN_CALLS)

    yield "appending"
    started, used = time.perf_counter(), processor_seconds(os.getpid())
    for _ in range(APPENDS):
        yield from append_and_wait(places)
    window.commands.run("transcript")
    yield lambda: window.sessions.panel.transcript and window.sessions.panel.transcript.rows.rowCount()
    for _ in range(APPENDS):
        yield from append_and_wait({"the transcript": window.sessions.panel.transcript.rows.rowCount})
    window.commands.run("overview")
    yield lambda: window.overview.board and window.overview.board.overview
    for _ in range(APPENDS):
        yield from append_and_wait({"the Overview": lambda: window.overview.board.overview.running})
    ended = time.perf_counter()
    timings["cores"].append((processor_seconds(os.getpid()) - used) / (ended - started))
    yield from settled(desktop)
    timings["graded"].append(time.perf_counter() - ended + _SECONDS_BETWEEN_CALLS)
    timings["resident"] = [(resident_bytes(pid) or 0) // 10**6 for pid in family(os.getpid())]


def is_call(line):
    with suppress(ValueError, KeyError):  # Real logs have damaged lines.
        record = json.loads(line)
        if record["type"] == "assistant":
            return any(block["type"] == "tool_use" for block in record["message"]["content"])
        return record["payload"]["type"] in ("function_call", "custom_tool_call")
    return False


def settled(desktop):
    """Waits until the grade is that of the whole log."""
    state = desktop.session_state
    yield lambda: desktop.workers.is_idle and not state.scanner.live.owes_grade(state.selected.path)


def measure(agent, megabytes, real_logs, home):
    environment = scratch_environment(home, keep=("DISPLAY", "XAUTHORITY"))
    following = write_long_log(home / LOGS[agent], agent, megabytes * 1e6, real_logs)
    (home / "next lines").write_bytes(b"".join(itertools.islice(following, 2000)))
    with peak_memory() as peaks:
        run = drive("live.appending", environment)
    name = f"{agent}, {megabytes} MB"
    places = ("the list", "the panel's header", "the Overview", "the transcript")
    met = [report(f"{name}: a call until {place} shows it (s)", run[place], 1) for place in places]
    report(f"{name}: the last line until all is graded (s)", run["graded"])
    report(f"{name}: cores in use meanwhile", run["cores"])
    met.append(report(f"{name}: longest event-loop gap (ms)", [run["gaps"]["appending"]], 50))
    report(f"{name}: peak memory of all processes, PSS (MB)", [peaks["Pss"]])
    print(f"{name}: each process at the end, RSS (MB): {run['resident']}")
    return all(met)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", type=Path, help="a folder of real Claude Code and Codex logs, which are chained")
    parser.add_argument("--agent", choices=LOGS, action="append")
    parser.add_argument("--megabytes", type=int, default=200)
    options = parser.parse_args()
    met = []
    for agent in options.agent or LOGS:
        with tempfile.TemporaryDirectory() as home:
            met.append(measure(agent, options.megabytes, options.logs, Path(home)))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
