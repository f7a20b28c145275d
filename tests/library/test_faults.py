import os
import random
import signal
import sqlite3
import subprocess
import sys
import time

import pytest

from tests.support.claude_log import START, ClaudeLog, simple_log
from tests.support.platforms import IS_WINDOWS, needs_posix_processes
from tests.support.waiting import wait_for

KILLED = 1 if IS_WINDOWS else -signal.SIGKILL
SAVE_FOREVER = """
from codeagent_eval.cli.entry import execute, use_utf8
use_utf8()
while True:
    execute(["evaluate", "s0"])
"""


def kill_after(command, ready, seconds):
    """Kills the process and its children, `seconds` after it is `ready`. Returns what it had printed."""
    process = subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", start_new_session=True)
    first = ready(process)
    time.sleep(seconds)
    if IS_WINDOWS:
        process.kill()  # Its children end with it.
    else:
        os.killpg(process.pid, signal.SIGKILL)
    return f"{first}{process.stdout.read()}", process.wait()


def test_kills_while_indexing_count_nothing_twice(cli, projects, home):
    for n in range(400):
        log = simple_log(f"s{n}", start=START + n * 10**6)
        log.write(projects)
        log.fork(f"fork{n}").user("more").reply("ok").write(projects)
    library, dice, statuses = home / "app" / "library.db", random.Random(1), []
    for attempt in range(8):
        delay = 0 if attempt == 0 else dice.uniform(0.1, 1.0)
        command = [*cli.command, "sessions", "--search", "nothing has this"]
        statuses.append(kill_after(command, lambda _: wait_for(library.exists), delay)[1])
    assert KILLED in statuses
    totals = cli.json("usage")["totals"]
    assert (totals["sessions"], totals["requests"], totals["tokens"]["input"]) == (800, 2000, 20_000)
    assert sum(each["tokens"]["input"] for each in cli.sessions("--search", "login").values()) == 20_000
    assert sqlite3.connect(library).execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_kills_while_saving_lose_no_result_that_was_reported(cli, projects):
    simple_log("s0").write(projects)
    dice, reported = random.Random(2), set()

    def first_result(process):
        return next(line for line in process.stdout if line.startswith("Saved as"))

    for _ in range(5):
        printed, _ = kill_after([sys.executable, "-c", SAVE_FOREVER], first_result, dice.uniform(0, 0.2))
        reported |= {line.split()[2] for line in printed.splitlines() if line.startswith("Saved as") and " on " in line}
    saved = [each["id"] for each in cli.json("history", "s0")]
    assert len(reported) >= 5
    assert reported <= set(saved)
    assert len(saved) == len(set(saved)) <= len(reported) + 5


@needs_posix_processes
def test_a_full_disk_is_explained_and_loses_nothing(cli, projects, home):
    import resource

    simple_log("s0").write(projects)
    result = cli.json("evaluate")
    for n in range(1, 300):
        simple_log(f"s{n}").write(projects)
    limit = (home / "app" / "library.db").stat().st_size
    run = subprocess.run(
        [*cli.command, "sessions"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
    )
    (message,) = run.stderr.splitlines()
    assert (run.returncode, "free disk space" in message, "rollback" in message) == (1, True, False)
    assert (len(cli.sessions()), cli.json("history", "s0")) == (300, [result])


def test_an_unreadable_folder_is_named_and_its_sessions_stay(cli, projects, monkeypatch):
    simple_log("open").write(projects)
    simple_log("shut").write(projects.parent / "private")
    cli.sessions()
    scandir = os.scandir

    def refuse(path):  # a mode of 000 would not stop root
        if str(path).endswith("private"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    assert "private: Permission denied" in cli("sessions").err
    assert set(cli.sessions()) == {"open", "shut"}


def test_a_truncated_or_emptied_log_is_explained(cli, projects):
    log = simple_log()
    path = log.write(projects)
    cli.sessions()
    log.records = log.records[:3]
    log.write(projects)
    summary = cli.sessions()["s1"]
    assert (summary["tokens"]["input"], "cut short or rewritten" in summary["warnings"][0]) == (10, True)
    path.write_text("")
    assert "has been emptied" in cli("sessions").err
    assert cli.sessions()["s1"] == summary


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_subagents_log_whose_name_is_not_utf8_costs_only_itself(cli, projects):
    simple_log().write(projects)
    ClaudeLog(agentId="a").user("Look").reply("Seen").write(projects / "s1" / "subagents", "agent-\udcff.jsonl")
    assert "its name is not UTF-8" in cli("sessions").err
    assert cli.sessions()["s1"]["tokens"]["input"] == 40
