"""The Overview on 25,000 sessions. Run with `python3 packaging/dev.py bench overview`; see docs/performance.md."""

import argparse
import json
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from codeagent_eval.core.base.clock import DAY_MS, now_ms
from tests.benchmarks.measuring import report
from tests.support.claude_log import ClaudeLog, usage
from tests.support.environment import scratch_environment

TARGET_MS = 200
RUNS = 5
MODELS = ("claude-sonnet-4-5", "claude-opus-4-5", "claude-haiku-4-5", "claude-opus-4-1")
QUESTIONS = {
    "a first launch, which picks its period": ("automatic", ""),
    "the last 30 days": ("Last 30 days", ""),
    "the last 365 days": ("Last 365 days", ""),
    "all time": ("", ""),
    "one project, all time": ("", "/home/dev/project-0"),
}


def write_logs(folder, count):
    """Each session has 1 to 11 requests, minutes apart. One in eight reports a defect."""
    chance = random.Random(25)
    for number in range(count):
        project = f"/home/dev/project-{min(chance.randrange(40), chance.randrange(40))}"
        log = ClaudeLog(f"session-{number}", now_ms() - DAY_MS - chance.randrange(600 * DAY_MS), cwd=project)
        model = chance.choice(MODELS)
        for request in range(chance.randint(1, 11)):
            log.clock += chance.randrange(900_000)
            is_report = request and chance.random() < 1 / 8
            log.user("That's wrong, it still crashes." if is_report else f"Now add page {request}")
            edit = {"file_path": f"{project}/page{request}.md", "content": f"Page {request}\n"}
            call = {"type": "tool_use", "id": f"call-{number}-{request}", "name": "Write", "input": edit}
            log.reply([call], model=model, tokens=usage(output=chance.randrange(9000))).result(call["id"])
            log.reply("I added it.", model=model)
        log.write(folder / Path(project).name)


def open_sessions():
    from codeagent_eval.core.base.paths import AppPaths
    from codeagent_eval.service.app import App
    from codeagent_eval.service.scope import Scope
    from codeagent_eval.service.sessions import Sessions

    return Sessions(App(AppPaths.from_environment()), Scope())


def index():
    """The logs name no real repository, so fates are then written into the summaries, as matching would."""
    from codeagent_eval.jobs.cancel import CancelToken
    from codeagent_eval.service.lessons import update_sightings

    sessions = open_sessions()
    with closing(sessions.app):
        sessions.refresh(CancelToken())
        update_sightings(sessions, CancelToken())
    with closing(sqlite3.connect(sessions.library_ref.path)) as library, library:
        library.execute(
            "UPDATE sessions SET summary = json_set(summary, '$.fate', iif(id % 5, 'shipped', 'discarded'))"
        )


def ask(period, project):
    """Prints the times of this process's first answer, of a second, and of the lessons."""
    from codeagent_eval.jobs.cancel import CancelToken
    from codeagent_eval.monitor.overview import OverviewFilter
    from codeagent_eval.monitor.periods import named_period
    from codeagent_eval.service import overview

    sessions = open_sessions()

    def timed(work):
        started = time.perf_counter(), time.process_time()
        result = work()
        return result, [(time.perf_counter() - started[0]) * 1000, (time.process_time() - started[1]) * 1000]

    def answer():
        name = overview.period_with_data(sessions, OverviewFilter()) if period == "automatic" else period
        chosen = OverviewFilter(period=named_period(name), project=project or None, is_exact=True)
        return chosen, overview.overview_of(sessions, chosen)

    (chosen, found), cold = timed(answer)
    _, warm = timed(answer)
    listing = sessions.listing()
    _, lessons = timed(lambda: overview.lessons_in(sessions, chosen, listing, CancelToken()))
    assert len(found.costliest) == 3
    assert found.period.shipped.of
    assert "numpy" not in sys.modules
    counts = [found.period.sessions, found.period.requests]
    print(json.dumps({"cold": cold, "warm": warm, "lessons": lessons, "counts": counts}))


def in_new_process(environment, call):
    command = [sys.executable, "-c", f"from tests.benchmarks.overview import *; {call}"]
    return subprocess.check_output(command, env=environment)


def measure(folder, count):
    environment = scratch_environment(folder / "home") | {"CLAUDE_CONFIG_DIR": str(folder / "claude")}
    if not (folder / "claude").exists():
        write_logs(folder / "claude" / "projects", count)
        in_new_process(environment, "index()")
    met = []
    for name, question in QUESTIONS.items():
        runs = [json.loads(in_new_process(environment, f"ask(*{question!r})")) for _ in range(RUNS)]
        print("{}: {:,} sessions, {:,} requests".format(name, *runs[0]["counts"]))
        met.append(report("  a new process's first answer (ms)", [run["cold"][0] for run in runs], TARGET_MS))
        report("  its processor time (ms)", [run["cold"][1] for run in runs])
        met.append(report("  a second answer (ms)", [run["warm"][0] for run in runs], TARGET_MS))
        report("  the lessons, which follow (ms)", [run["lessons"][0] for run in runs])
    return all(met)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=25_000)
    parser.add_argument("--folder", type=Path, help="a folder in which to keep the logs and the library between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        return 0 if measure(options.folder or Path(scratch), options.sessions) else 1


if __name__ == "__main__":
    sys.exit(main())
